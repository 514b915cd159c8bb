//! GPU threads, emulated with loops. One host thread runs a whole block, one phase at a time.

use std::vec;
use std::vec::Vec;

use super::running;
use super::scope::{Job, Scope};
use crate::plan::{Cursor, Instance, KernelKind, Parameters};

/// The address of the running block's shared memory. Panics unless `launch`, which comes from a
/// `DynamicShared`, is the running launch.
#[inline(always)]
#[track_caller]
pub fn shared_memory_of(launch: u64) -> u64 {
    let address = running::with(|running| (running.job.launch == launch).then_some(running.shared));
    address.flatten().expect("this shared memory is not an argument of the running kernel")
}

/// A value for each thread of a block.
pub struct Slots<T>(pub(super) Vec<T>);

impl<T> Slots<T> {
    #[inline(always)]
    pub fn new(initial: T, threads: u32) -> Self
    where
        T: Copy,
    {
        Self(vec![initial; threads as usize])
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &T {
        &self.0[number as usize]
    }

    #[inline(always)]
    pub fn of(&mut self, number: u32) -> &mut T {
        &mut self.0[number as usize]
    }

    #[inline(always)]
    pub fn map<U>(&self, make: impl Fn(&T) -> U) -> Slots<U> {
        assert_between_phases();
        Slots(self.0.iter().map(make).collect())
    }

    #[inline(always)]
    pub fn update<U>(&mut self, other: &Slots<U>, change: impl Fn(&mut T, &U)) {
        assert_between_phases();
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| change(own, other));
    }
}

/// Within a phase, each CPU thread would process the values of all threads, while a GPU thread processes only its own.
#[inline(always)]
fn assert_between_phases() {
    assert!(
        running::is_between_phases(),
        "a `PerThread` is mapped or updated within a phase: there, call `get`"
    );
}

/// Runs `work` for threads `0..threads` of the block.
#[inline(always)]
fn each_thread<'a>(block: &Cursor<'a>, threads: u32, mut work: impl FnMut(Cursor<'a>)) {
    for number in 0..threads {
        let cursor = Cursor { number, local: block.plan.local(number), ..*block };
        cursor.scope.running.set(cursor.position([0; 3]));
        work(cursor);
    }
}

/// Runs `work` for threads `0..threads` of the block, as one phase.
#[inline(always)]
pub fn phase<'a>(block: &Cursor<'a>, threads: u32, work: impl FnMut(Cursor<'a>)) {
    running::begin_phase();
    each_thread(block, threads, work);
    block.scope.running.set(block.origin());
    running::end_phase();
}

/// Runs a phase, and collects the value that each thread returns.
#[inline(always)]
pub fn map_phase<'a, T>(block: &Cursor<'a>, work: impl Fn(Cursor<'a>) -> T) -> Slots<T> {
    let mut values = Vec::with_capacity(block.plan.threads() as usize);
    phase(
        block,
        block.plan.threads(),
        #[inline(always)]
        |cursor| values.push(work(cursor)),
    );
    Slots(values)
}

/// Chooses between a kernel's two CPU builds: baseline and AVX2.
///
/// rustc puts a method into the codegen unit of its type, and a free function into that of its module. These are
/// methods so that the kernels of different modules compile in parallel.
pub trait Dispatch: Instance {
    /// Runs the blocks of a job with the fastest build that this processor supports.
    ///
    /// # Safety
    ///
    /// The requirements of [`run_blocks`] apply.
    unsafe fn dispatch(job: &Job<'_>) {
        // A program that is already compiled with FMA enabled needs no second build.
        #[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
        if has_avx2() {
            // SAFETY: the processor has these features, and the caller guarantees that the job is valid.
            return unsafe { Self::run_avx2(job) };
        }
        // SAFETY: as the caller promises.
        unsafe { Self::run(job) }
    }

    /// The same loops, compiled so that `fma` and `floor` are single instructions. The results are identical.
    ///
    /// # Safety
    ///
    /// The requirements of [`run_blocks`] apply, and the processor must support the enabled target features.
    #[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
    #[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2")]
    unsafe fn run_avx2(job: &Job<'_>) {
        // SAFETY: as the caller promises.
        unsafe { Self::run(job) }
    }
}

impl<I: Instance> Dispatch for I {}

#[cfg(all(target_arch = "x86_64", not(target_feature = "fma")))]
fn has_avx2() -> bool {
    use std::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2")
}

/// Runs the blocks of a job.
///
/// # Safety
///
/// The job's parameters are a validated `Parameters<A>`, and no other job of the launch runs any of the same blocks.
#[inline(always)]
pub unsafe fn run_blocks<I: Instance, A: Copy>(job: &Job<'_>, body: impl Fn(&Cursor<'_>, &A)) {
    // SAFETY: as the caller promises.
    let Parameters { extent, arguments } = unsafe { job.parameters.cast::<Parameters<A>>().read_unaligned() };
    let plan = I::PLAN;
    let shared =
        if const { matches!(I::PLAN.kind, KernelKind::Block) } { shared_memory_of(job.launch) } else { 0 };
    let scope = Scope { launch: job.launch, shared, running: job.running };
    let [columns, rows, _] = job.grid.map(u64::from);
    for index in job.blocks.clone() {
        let block = [index % columns, index / columns % rows, index / columns / rows].map(|i| i as u32);
        let first = Cursor { plan, extent, block, number: 0, local: [0; 3], scope };
        // The `const` conditions remove the unused branches, and their copies of the body, before the
        // optimizer sees them.
        if const { matches!(I::PLAN.kind, KernelKind::Block) } {
            job.running.set(first.origin());
            running::begin_block();
            body(&first, &arguments);
        } else if const { matches!(I::PLAN.kind, KernelKind::Tile) } {
            each_thread(
                &first,
                plan.threads(),
                #[inline(always)]
                |cursor| body(&cursor, &arguments),
            );
        } else {
            let origin = first.origin();
            let along = |axis: usize| 0..plan.block[axis].min(extent[axis] - origin[axis]);
            for z in along(2) {
                for y in along(1) {
                    for x in along(0) {
                        let cursor = Cursor { local: [x, y, z], ..first };
                        job.running.set(cursor.position([0; 3]));
                        body(&cursor, &arguments);
                    }
                }
            }
        }
    }
}

//! Threads, barriers and shared memory.

use core::arch::asm;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

pub use super::scope::shared_memory_of;
use super::scope::{Scope, register};
use crate::plan::{Cursor, Instance, KernelKind, Parameters};

/// This thread's value.
pub struct Slots<T>(pub(super) T);

impl<T> Slots<T> {
    #[inline(always)]
    pub fn new(initial: T, _threads: u32) -> Self {
        Self(initial)
    }

    #[inline(always)]
    pub fn get(&self, _number: u32) -> &T {
        &self.0
    }

    #[inline(always)]
    pub fn of(&mut self, _number: u32) -> &mut T {
        &mut self.0
    }

    #[inline(always)]
    pub fn map<U>(&self, make: impl Fn(&T) -> U) -> Slots<U> {
        Slots(make(&self.0))
    }

    #[inline(always)]
    pub fn update<U>(&mut self, other: &Slots<U>, change: impl Fn(&mut T, &U)) {
        change(&mut self.0, &other.0);
    }
}

#[inline(always)]
pub(super) fn barrier() {
    // SAFETY: the instruction only synchronizes. The optimizer may duplicate it into divergent branches, which
    // `barrier.sync` allows and `bar.sync` does not.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

/// Runs `work` if this thread's index is below `threads`, then waits at the block's barrier.
#[inline(always)]
pub fn phase<'a>(cursor: &Cursor<'a>, threads: u32, mut work: impl FnMut(Cursor<'a>)) {
    if threads == cursor.plan.threads() || cursor.number < threads {
        work(*cursor);
    }
    barrier();
}

/// Runs a phase, and keeps the value that this thread returns.
#[inline(always)]
pub fn map_phase<'a, T>(cursor: &Cursor<'a>, work: impl Fn(Cursor<'a>) -> T) -> Slots<T> {
    let value = work(*cursor);
    barrier();
    Slots(value)
}

/// The body of a PTX entry.
///
/// # Safety
///
/// `parameters` points to a validated `Parameters<A>`, and the launch uses the plan's block shape and
/// shared memory size.
#[inline(always)]
pub unsafe fn run_thread<I: Instance, A>(parameters: *const u8, body: impl Fn(&Cursor<'_>, &A)) {
    // SAFETY: this emits only a PTX comment, which the host reads when it loads the module.
    unsafe { asm!("// cutex signature {}", const I::PLAN.signature >> 1, options(nomem, nostack)) };
    let (parameters, copy) = (parameters.cast::<Parameters<A>>(), &mut MaybeUninit::uninit());
    // SAFETY: as the caller promises, and an entry's parameter is aligned to 16. Unlike a copy, a reference leaves
    // `#[constant]` arguments in the constant bank.
    let parameters: &Parameters<A> = unsafe {
        if const { align_of::<A>() <= 16 } { &*parameters } else { copy.write(parameters.read_unaligned()) }
    };
    let plan = I::PLAN;
    let number = register!("%tid.x");
    // SAFETY: the caller guarantees the block size. This hint removes most bounds checks on shared memory.
    unsafe { core::hint::assert_unchecked(number < plan.threads()) };
    // libnvvm ignores that hint, but it does infer a range from a mask and a minimum.
    #[cfg(rust_cuda)]
    let number = (number & (plan.threads().next_power_of_two() - 1)).min(plan.threads() - 1);
    let block = [register!("%ctaid.x"), register!("%ctaid.y"), register!("%ctaid.z")];
    let extent = parameters.extent;
    let cursor = Cursor { plan, extent, block, number, local: plan.local(number), scope: Scope(PhantomData) };
    let [x, y, z] = cursor.position([0; 3]);
    let inside = (x < extent[0]) & (plan.axes < 2 || y < extent[1]) & (plan.axes < 3 || z < extent[2]);
    if plan.kind != KernelKind::Thread || inside {
        body(&cursor, &parameters.arguments);
    }
}

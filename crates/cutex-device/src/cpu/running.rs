//! Thread-local state for the job that a host thread is running. Handles look it up here, because most of their methods
//! have no thread parameter.

use core::cell::{Cell, RefCell};
use core::ptr;
use std::vec;

use super::races::Races;
use super::scope::Job;
use crate::plan::Plan;

/// The state of a running job.
pub struct Running<'a> {
    pub job: &'a Job<'a>,
    /// The address of the block's shared memory.
    pub shared: u64,
    /// `None` unless the device checks for races.
    pub races: Option<RefCell<Races>>,
}

/// Set while the code between a block's phases is running.
const BETWEEN_PHASES: u8 = 1;
/// Set if the device checks for races.
const CHECKING: u8 = 2;

std::thread_local! {
    static RUNNING: Cell<*const Running<'static>> = const { Cell::new(ptr::null()) };
    /// If no flag is set, an access needs no check, so the fast path costs one comparison.
    static FLAGS: Cell<u8> = const { Cell::new(0) };
}

/// Restores the previously running job, even after a panic. Jobs can nest, because a kernel can launch another.
struct Restore(*const Running<'static>, u8);

impl Drop for Restore {
    fn drop(&mut self) {
        RUNNING.set(self.0);
        FLAGS.set(self.1);
    }
}

/// Calls `work` with `job` as this thread's running job.
pub fn enter(plan: &Plan, job: &Job<'_>, checks_races: bool, work: impl FnOnce()) {
    let mut memory = vec![0u128; job.shared_bytes.div_ceil(size_of::<u128>())];
    let races = checks_races.then(|| Races::new(plan.span(), plan.axes).into());
    let running = Running { job, shared: memory.as_mut_ptr() as u64, races };
    let flags = if checks_races { CHECKING } else { 0 };
    let _restore = Restore(RUNNING.replace((&raw const running).cast()), FLAGS.replace(flags));
    work();
}

/// Calls `work` with the running job, if this thread has one.
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&Running<'_>) -> T) -> Option<T> {
    // SAFETY: the pointer is null, or is set by a call of `enter` that has not returned.
    unsafe { RUNNING.get().as_ref() }.map(work)
}

/// This uses `try_with` because, unlike `get`, it is inlined into every codegen unit.
#[inline(always)]
pub fn needs_checks() -> bool {
    FLAGS.try_with(Cell::get).is_ok_and(|flags| flags != 0)
}

pub fn is_between_phases() -> bool {
    FLAGS.get() & BETWEEN_PHASES != 0
}

/// Marks the start of a block in a `Block` kernel.
pub fn begin_block() {
    FLAGS.set(FLAGS.get() | BETWEEN_PHASES);
    with(|running| running.races.as_ref().map(|races| races.borrow_mut().begin_block()));
}

pub fn begin_phase() {
    FLAGS.set(FLAGS.get() & !BETWEEN_PHASES);
}

/// Marks a barrier, after which the code between phases runs.
pub fn end_phase() {
    FLAGS.set(FLAGS.get() | BETWEEN_PHASES);
    with(|running| running.races.as_ref().map(|races| races.borrow_mut().end_phase()));
}

//! Threads, barriers and shared memory.

use core::arch::{asm, global_asm};
use core::marker::PhantomData;

use crate::plan::{Cursor, Duty, Instance, Parameters};

// All shared memory is this one array, whose size the launch sets. Declared within `asm!`, the optimizer would
// clone it, and threads would get different buffers.
global_asm!(".extern .shared .align 16 .b8 cutex_shared_memory[];");

macro_rules! register {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: it reads a value that is constant for the thread.
        unsafe { asm!(concat!("mov.u32 {}, ", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
        value
    }};
}

/// On the GPU nothing can outlive its launch, so there is nothing to check.
#[derive(Clone, Copy)]
pub struct Scope<'a>(PhantomData<&'a core::cell::Cell<()>>);

impl Scope<'_> {
    #[inline(always)]
    pub fn assert_launch(&self, _launch: u64) {}

    #[inline(always)]
    pub fn assert_in_phase(&self) {}

    #[inline(always)]
    pub fn shared_memory(&self) -> u64 {
        register!("cutex_shared_memory").into()
    }
}

/// This thread's value.
pub struct Slots<T>(T);

impl<T> Slots<T> {
    #[inline(always)]
    pub fn new(initial: T, _threads: u32) -> Self {
        Self(initial)
    }

    #[inline(always)]
    pub fn of(&mut self, _number: u32) -> &mut T {
        &mut self.0
    }
}

/// Runs `work` for this thread, then waits for the block.
#[inline(always)]
pub fn phase<'a>(cursor: &Cursor<'a>, mut work: impl FnMut(Cursor<'a>)) {
    work(*cursor);
    // SAFETY: it only waits. The optimizer may clone it into divergent branches, which `barrier.sync` allows and
    // `bar.sync` does not.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

/// The body of a PTX entry.
///
/// # Safety
///
/// `parameters` is a checked `Parameters<A>`, and the launch has the shape and the shared memory of the plan.
#[inline(always)]
pub unsafe fn run_thread<I: Instance, A>(parameters: *const u8, body: impl Fn(&Cursor<'_>, A)) {
    // SAFETY: it is a comment, which the host reads when it loads the module.
    unsafe { asm!("// cutex signature {}", const I::PLAN.signature >> 1, options(nomem, nostack)) };
    // SAFETY: as the caller promises.
    let parameters = unsafe { parameters.cast::<Parameters<A>>().read_unaligned() };
    let plan = I::PLAN;
    let number = register!("%tid.x");
    // SAFETY: as the caller promises. Knowing it removes most bounds checks on shared memory.
    unsafe { core::hint::assert_unchecked(number < plan.threads()) };
    let block = [register!("%ctaid.x"), register!("%ctaid.y"), register!("%ctaid.z")];
    let extent = parameters.extent;
    let cursor = Cursor { plan, extent, block, number, local: plan.local(number), scope: Scope(PhantomData) };
    let [x, y, z] = cursor.position([0; 3]);
    let inside = (x < extent[0]) & (plan.axes < 2 || y < extent[1]) & (plan.axes < 3 || z < extent[2]);
    if plan.duty != Duty::Thread || inside {
        body(&cursor, parameters.arguments);
    }
}

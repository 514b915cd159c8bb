//! What a thread knows about the launch that it belongs to.

use core::arch::{asm, global_asm};
use core::marker::PhantomData;

// All shared memory is in this one array, whose size the launch sets. If it were declared within `asm!`, the optimizer
// could duplicate the declaration, and threads would get different buffers.
global_asm!(".extern .shared .align 16 .b8 cutex_shared_memory[];");

macro_rules! register {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: the instruction only reads a value that is constant for the thread.
        unsafe { asm!(concat!("mov.u32 {}, ", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
        value
    }};
}
pub(super) use register;

/// On the GPU nothing can outlive its launch, so there is nothing to check.
#[derive(Clone, Copy)]
pub struct Scope<'a>(pub(super) PhantomData<&'a core::cell::Cell<()>>);

impl Scope<'_> {
    #[inline(always)]
    pub fn assert_launch(&self, _launch: u64) {}

    #[inline(always)]
    pub fn shared_memory(&self) -> u64 {
        shared_memory_of(0)
    }
}

/// The address of the block's shared memory.
#[inline(always)]
pub fn shared_memory_of(_launch: u64) -> u64 {
    register!("cutex_shared_memory").into()
}

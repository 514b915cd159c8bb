//! What a thread knows about the launch that it belongs to.

use core::cell::Cell;
use core::ops::Range;

/// A range of a launch's blocks, which one host thread runs.
pub struct Job<'a> {
    /// The kernel's `Parameters`.
    pub parameters: *const u8,
    /// The launch's ID, which is also stored in its outputs.
    pub launch: u64,
    /// The number of blocks along each axis.
    pub grid: [u32; 3],
    /// The linear indices of the blocks to run, with x varying fastest.
    pub blocks: Range<u64>,
    /// The shared memory per block, in bytes.
    pub shared_bytes: usize,
    /// The position of the running thread, for panic messages.
    pub running: &'a Cell<[u32; 3]>,
}

/// Identifies the launch that a thread belongs to, and its block's shared memory.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(super) launch: u64,
    pub(super) shared: u64,
    pub(super) running: &'a Cell<[u32; 3]>,
}

impl Scope<'_> {
    #[inline(always)]
    pub fn assert_launch(&self, launch: u64) {
        assert!(launch == self.launch, "this output is not an argument of the running kernel");
    }

    #[inline(always)]
    pub fn shared_memory(&self) -> u64 {
        self.shared
    }
}

//! A value for each thread of a block.

use core::fmt;

use crate::arch::thread::Slots;
use crate::{Rank, Tile};

/// A value that each thread of a block keeps from phase to phase. On the GPU it lives in registers.
///
/// [`Block::map`](crate::Block::map) and [`Block::per_thread`](crate::Block::per_thread) make one, and the block's
/// collectives take one.
pub struct PerThread<T>(pub(crate) Slots<T>);

impl<T> PerThread<T> {
    /// Returns the calling thread's value. Call this within a phase.
    #[inline(always)]
    pub fn get<D: Rank>(&self, tile: Tile<'_, D>) -> T
    where
        T: Copy,
    {
        *self.0.get(tile.number())
    }

    /// Computes a new value from each thread's value. Call this between phases. It has no barrier, and
    /// `make` must not write memory.
    #[inline(always)]
    pub fn map<U>(&self, make: impl Fn(&T) -> U) -> PerThread<U> {
        PerThread(self.0.map(make))
    }

    /// Updates each thread's value from the same thread's value in `other`. Like [`map`](Self::map), this is called
    /// between phases and has no barrier.
    #[inline(always)]
    pub fn update<U>(&mut self, other: &PerThread<U>, change: impl Fn(&mut T, &U)) {
        self.0.update(&other.0, change);
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerThread").finish_non_exhaustive()
    }
}

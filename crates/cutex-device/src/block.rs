//! Kernels whose threads work together, phase by phase.

use core::fmt;
use core::marker::PhantomData;

use crate::arch::thread::{Slots, phase};
use crate::plan::{Cursor, Duty, Enter};
use crate::sealed::Sealed;
use crate::{D1, D2, D3, Rank, Role, Tile};

/// A block of threads that work together, through [`Shared`](crate::Shared) memory.
///
/// Such a kernel is a series of phases: closures that every thread runs, each followed by a barrier. The code
/// between them belongs to the block as a whole. It steers (loops, sizes, offsets) and may read textures and
/// slices, but must not write anything: the CPU runs it once, and the GPU once in every thread.
/// Likewise a `Cell` that a phase captures is one for the block on the CPU: keep state in a [`PerThread`].
///
/// ```
/// # use cutex_device::*;
/// # static MODULE: Module = unsafe { Module::new("example", "") };
/// #[kernel(block = 256)]
/// pub fn reverse(mut block: Block1d, #[shared] row: Shared<f32, 256>, input: Slice1d<f32>, out: Out1d<f32>) {
///     block.each(|tile| row.write(tile.local(), input.read(tile.position(0))));
///     block.each(|tile| {
///         if let Some(at) = tile.first() {
///             out.set(at, row.read(255 - tile.local()));
///         }
///     });
/// }
/// # fn main() {}
/// ```
pub struct Block<'a, D: Rank> {
    cursor: Cursor<'a>,
    marker: PhantomData<D>,
}

/// A block of a launch with one axis.
pub type Block1d<'a> = Block<'a, D1>;
/// A block of a launch with two axes.
pub type Block2d<'a> = Block<'a, D2>;
/// A block of a launch with three axes.
pub type Block3d<'a> = Block<'a, D3>;

/// A value that each thread of a block keeps from phase to phase. On the GPU it lives in registers.
pub struct PerThread<T>(Slots<T>);

impl<D: Rank> Block<'_, D> {
    /// One phase: every thread runs `work`, then waits for the others.
    #[doc(alias = "__syncthreads")]
    #[inline(always)]
    pub fn each(&mut self, work: impl Fn(Tile<'_, D>)) {
        phase(
            &self.cursor,
            #[inline(always)]
            |cursor| work(Tile::new(cursor)),
        );
    }

    /// One phase, in which every thread has its own part of `state`.
    #[inline(always)]
    pub fn each_with<T>(&mut self, state: &mut PerThread<T>, work: impl Fn(Tile<'_, D>, &mut T)) {
        phase(
            &self.cursor,
            #[inline(always)]
            |cursor| work(Tile::new(cursor), state.0.of(cursor.number)),
        );
    }

    /// Gives every thread its own copy of `initial`, for [`each_with`](Self::each_with).
    #[inline(always)]
    pub fn per_thread<T: Copy>(&self, initial: T) -> PerThread<T> {
        PerThread(Slots::new(initial, self.cursor.plan.threads()))
    }

    /// The index of the block's first element.
    #[inline(always)]
    pub fn origin(&self) -> D::Of<u32> {
        D::trim(self.cursor.origin())
    }

    /// The block's place among the blocks of the launch.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn index(&self) -> D::Of<u32> {
        D::trim(self.cursor.block)
    }

    /// The extent of the launch.
    #[inline(always)]
    pub fn extent(&self) -> D::Of<u32> {
        D::trim(self.cursor.extent)
    }
}

impl<D: Rank> fmt::Debug for Block<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block").field("index", &&self.cursor.block[..D::AXES]).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerThread").finish_non_exhaustive()
    }
}

impl<D: Rank> Sealed for Block<'_, D> {}

impl<D: Rank> Role for Block<'_, D> {
    type Rank = D;
    type Extent = D::Of<usize>;
    const DUTY: Duty = Duty::Block;
}

#[doc(hidden)]
impl<'a, D: Rank> Enter<'a> for Block<'a, D> {
    #[inline(always)]
    unsafe fn enter(cursor: &'a Cursor<'a>) -> Self {
        Self { cursor: *cursor, marker: PhantomData }
    }
}

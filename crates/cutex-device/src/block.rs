//! Kernels whose threads cooperate, in phases that are separated by barriers.

use core::fmt;
use core::marker::PhantomData;

use crate::arch::collective;
use crate::arch::thread::{Slots, map_phase, phase};
use crate::plan::{Cursor, Enter, KernelKind};
use crate::sealed::Sealed;
use crate::{D1, D2, D3, Index, PerThread, Rank, Role, SharedArray, Tile};

/// A block of threads that work together, through [`Shared`](crate::Shared) memory.
///
/// A `Block` kernel is a series of phases. A phase is a closure that every thread runs, followed by a barrier. The code
/// between phases is uniform across the block: it handles control flow (loops, sizes, offsets), calls collectives such
/// as [`sum`](Self::sum), and may read textures and slices. It must not write memory, because the CPU runs it once per
/// block while the GPU runs it in every thread; on the CPU, such a write panics. For the same reason, a `Cell` that a
/// phase captures is shared by the whole block on the CPU, so keep per-thread state in a [`PerThread`].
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
    pub(crate) cursor: Cursor<'a>,
    marker: PhantomData<D>,
}

/// A block of a launch with one axis.
pub type Block1d<'a> = Block<'a, D1>;
/// A block of a launch with two axes.
pub type Block2d<'a> = Block<'a, D2>;
/// A block of a launch with three axes.
pub type Block3d<'a> = Block<'a, D3>;

/// The one thread of a block that runs a [`Block::once`] phase. It grants write access to the block's element of a
/// [`BlockOut`](crate::BlockOut).
#[derive(Clone, Copy, Debug)]
pub struct Leader<'a, D: Rank>(Tile<'a, D>);

impl<'a, D: Rank> Leader<'a, D> {
    /// The leader's [`Tile`]. The leader is thread 0 of its block.
    #[inline(always)]
    pub fn tile(self) -> Tile<'a, D> {
        self.0
    }
}

impl<D: Rank> Block<'_, D> {
    /// Runs one phase: every thread calls `work`, then waits at a barrier.
    #[doc(alias = "__syncthreads")]
    #[inline(always)]
    pub fn each(&mut self, work: impl Fn(Tile<'_, D>)) {
        phase(
            &self.cursor,
            self.threads(),
            #[inline(always)]
            |cursor| work(Tile::new(cursor)),
        );
    }

    /// Runs one phase, in which every thread has mutable access to its own value in `state`.
    #[inline(always)]
    pub fn each_with<T>(&mut self, state: &mut PerThread<T>, work: impl Fn(Tile<'_, D>, &mut T)) {
        phase(
            &self.cursor,
            self.threads(),
            #[inline(always)]
            |cursor| work(Tile::new(cursor), state.0.of(cursor.number)),
        );
    }

    /// Runs one phase, and collects the value that `work` returns in each thread.
    #[inline(always)]
    pub fn map<T>(&mut self, work: impl Fn(Tile<'_, D>) -> T) -> PerThread<T> {
        PerThread(map_phase(
            &self.cursor,
            #[inline(always)]
            |cursor| work(Tile::new(cursor)),
        ))
    }

    /// Runs one phase on thread 0 only, while the other threads wait at the barrier.
    #[doc(alias = "threadIdx.x == 0")]
    #[inline(always)]
    pub fn once(&mut self, work: impl Fn(Leader<'_, D>)) {
        phase(
            &self.cursor,
            1,
            #[inline(always)]
            |cursor| work(Leader(Tile::new(cursor))),
        );
    }

    /// Reads an element of shared memory between phases. The value is the same in every thread, so the block can branch
    /// and loop on it. The call ends with a barrier, so that no thread changes the element before all have read it.
    #[inline(always)]
    #[track_caller]
    pub fn read<S: SharedArray>(&mut self, shared: S, index: impl Index<D1>) -> S::Element {
        collective::begin_uniform_read();
        let value = shared.read_element(index);
        collective::end_uniform_read(&self.cursor);
        value
    }

    /// The number of threads in the block.
    #[doc(alias = "blockDim")]
    #[inline(always)]
    pub fn threads(&self) -> u32 {
        self.cursor.plan.threads()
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

    /// The block's index in the grid.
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

impl<D: Rank> Sealed for Block<'_, D> {}

impl<D: Rank> Role for Block<'_, D> {
    type Rank = D;
    type Extent = D::Of<usize>;
    const KIND: KernelKind = KernelKind::Block;
}

#[doc(hidden)]
impl<'a, D: Rank> Enter<'a> for Block<'a, D> {
    #[inline(always)]
    unsafe fn enter(cursor: &'a Cursor<'a>) -> Self {
        Self { cursor: *cursor, marker: PhantomData }
    }
}

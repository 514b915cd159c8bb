//! A thread's position in its launch.

use core::fmt;
use core::marker::PhantomData;

use crate::arch::scope::Scope;
use crate::plan::{Cursor, Enter, KernelKind};
use crate::rank::within;
use crate::sealed::Sealed;
use crate::{D1, D2, D3, Index, Rank, Role, WARP_SIZE};

/// One element of a launch's extent. It grants write access to that element of an [`Out`](crate::Out).
///
/// A kernel whose first parameter is a `Thread` runs once for each element, and never outside the extent.
#[derive(Clone, Copy)]
pub struct Thread<'a, D: Rank> {
    position: [u32; 3],
    extent: [u32; 3],
    pub(crate) scope: Scope<'a>,
    marker: PhantomData<D>,
}

/// A thread of a launch with one axis.
pub type Thread1d<'a> = Thread<'a, D1>;
/// A thread of a launch with two axes.
pub type Thread2d<'a> = Thread<'a, D2>;
/// A thread of a launch with three axes.
pub type Thread3d<'a> = Thread<'a, D3>;

impl<'a, D: Rank> Thread<'a, D> {
    #[inline(always)]
    fn new(cursor: &Cursor<'a>, offset: [u32; 3]) -> Self {
        Self {
            position: cursor.position(offset),
            extent: cursor.extent,
            scope: cursor.scope,
            marker: PhantomData,
        }
    }

    /// The element's index.
    #[inline(always)]
    pub fn position(self) -> D::Of<u32> {
        D::trim(self.position)
    }

    /// The element's centre in texel coordinates: its index plus a half.
    #[inline(always)]
    pub fn center(self) -> D::Of<f32> {
        let [x, y, z] = self.position;
        D::trim([x as f32 + 0.5, y as f32 + 0.5, z as f32 + 0.5])
    }

    /// The element's centre in normalized coordinates, in which the extent spans `0..1`.
    #[inline(always)]
    pub fn normalized(self) -> D::Of<f32> {
        let along = |axis: usize| (self.position[axis] as f32 + 0.5) / self.extent[axis] as f32;
        D::trim([along(0), along(1), along(2)])
    }

    /// The extent of the launch.
    #[inline(always)]
    pub fn extent(self) -> D::Of<u32> {
        D::trim(self.extent)
    }
}

impl<D: Rank> fmt::Debug for Thread<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Thread").field("position", &&self.position[..D::AXES]).finish_non_exhaustive()
    }
}

impl<D: Rank> Sealed for Thread<'_, D> {}

impl<D: Rank> Index<D> for Thread<'_, D> {
    #[inline(always)]
    fn xyz(self) -> [u32; 3] {
        D::pad(self.position(), 0)
    }
}

impl<D: Rank> Role for Thread<'_, D> {
    type Rank = D;
    type Extent = D::Of<usize>;
    const KIND: KernelKind = KernelKind::Thread;
}

#[doc(hidden)]
impl<'a, D: Rank> Enter<'a> for Thread<'a, D> {
    #[inline(always)]
    unsafe fn enter(cursor: &'a Cursor<'a>) -> Self {
        Self::new(cursor, [0; 3])
    }
}

/// One hardware thread and the elements that it owns. The kernel's `tile` option sets their number. They are strided by
/// the block size along each axis, so that neighbouring threads access neighbouring memory.
///
/// A kernel whose first parameter is a `Tile` runs once for each hardware thread, and so does each phase of a
/// [`Block`](crate::Block). At the upper edges of a launch, some or all of a tile can lie outside the extent.
#[derive(Clone, Copy)]
pub struct Tile<'a, D: Rank> {
    pub(crate) cursor: Cursor<'a>,
    marker: PhantomData<D>,
}

/// A tile of a launch with one axis.
pub type Tile1d<'a> = Tile<'a, D1>;
/// A tile of a launch with two axes.
pub type Tile2d<'a> = Tile<'a, D2>;
/// A tile of a launch with three axes.
pub type Tile3d<'a> = Tile<'a, D3>;

impl<'a, D: Rank> Tile<'a, D> {
    #[inline(always)]
    pub(crate) fn new(cursor: Cursor<'a>) -> Self {
        Self { cursor, marker: PhantomData }
    }

    /// The element at an offset in the tile. `None` outside the tile, and outside the launch's extent.
    #[inline(always)]
    pub fn at(self, offset: D::Of<u32>) -> Option<Thread<'a, D>> {
        let offset = D::pad(offset, 0);
        let thread = Thread::new(&self.cursor, offset);
        let owned =
            within::<D>(offset, self.cursor.plan.tile) & within::<D>(thread.position, self.cursor.extent);
        if owned { Some(thread) } else { None }
    }

    /// The tile's first element, which is its only one by default. `None` outside the launch's extent.
    #[inline(always)]
    pub fn first(self) -> Option<Thread<'a, D>> {
        self.at(D::trim([0; 3]))
    }

    /// The index of the element at an offset in the tile, whether or not it lies within the extent.
    #[inline(always)]
    pub fn position(self, offset: D::Of<u32>) -> D::Of<u32> {
        D::trim(self.cursor.position(D::pad(offset, 0)))
    }

    /// The hardware thread's index in its block, along each axis.
    #[doc(alias = "threadIdx")]
    #[inline(always)]
    pub fn local(self) -> D::Of<u32> {
        D::trim(self.cursor.local)
    }

    /// The hardware thread's linear index in its block, from 0.
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.cursor.number
    }

    /// The hardware thread's lane index in its warp, from 0 to 31.
    #[doc(alias = "laneid")]
    #[inline(always)]
    pub fn lane(self) -> u32 {
        self.cursor.number % WARP_SIZE
    }

    /// The index of the thread's warp in its block, from 0. A warp consists of 32 threads with consecutive
    /// [`number`](Self::number)s.
    #[inline(always)]
    pub fn warp(self) -> u32 {
        self.cursor.number / WARP_SIZE
    }

    /// A block-stride loop: calls `work` for this thread's share of `0..count`. Together, the threads of
    /// a block visit each index once.
    #[inline(always)]
    pub fn share(self, count: u32, mut work: impl FnMut(u32)) {
        let threads = self.cursor.plan.threads();
        for round in 0..count / threads {
            work(round * threads + self.cursor.number);
        }
        if self.cursor.number < count % threads {
            work(count - count % threads + self.cursor.number);
        }
    }

    /// The extent of the launch.
    #[inline(always)]
    pub fn extent(self) -> D::Of<u32> {
        D::trim(self.cursor.extent)
    }
}

impl<D: Rank> fmt::Debug for Tile<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.cursor.position([0; 3]);
        f.debug_struct("Tile").field("position", &&position[..D::AXES]).finish_non_exhaustive()
    }
}

impl<D: Rank> Sealed for Tile<'_, D> {}

impl<D: Rank> Role for Tile<'_, D> {
    type Rank = D;
    type Extent = D::Of<usize>;
    const KIND: KernelKind = KernelKind::Tile;
}

#[doc(hidden)]
impl<'a, D: Rank> Enter<'a> for Tile<'a, D> {
    #[inline(always)]
    unsafe fn enter(cursor: &'a Cursor<'a>) -> Self {
        Self::new(*cursor)
    }
}

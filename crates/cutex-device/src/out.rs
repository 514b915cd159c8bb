//! Buffers that a kernel writes.

use core::marker::PhantomData;

use crate::arch::check;
use crate::arch::memory::{load, store};
use crate::arg::{ArgError, ArgValidator};
use crate::handle::wrapper;
use crate::signature::{digest, label};
use crate::view::{Checked, RawView, Space};
use crate::{D1, D2, D3, Element, Index, KernelArg, Leader, Rank, Thread};

/// An output buffer in which each thread can access only its own element. A buffer's `out` method returns one.
///
/// Its size must be the extent of the launch. An element whose size is a multiple of 8 or 16 bytes, such as
/// `[f32; 4]`, is written with vector stores.
#[repr(C)]
pub struct Out<'a, D: Rank, T: Element> {
    raw: RawView,
    marker: PhantomData<(&'a (), *mut (D, T))>,
}

/// An output with one axis.
pub type Out1d<'a, T> = Out<'a, D1, T>;
/// An output with two axes.
pub type Out2d<'a, T> = Out<'a, D2, T>;
/// An output with three axes.
pub type Out3d<'a, T> = Out<'a, D3, T>;

wrapper!(Out<D: Rank, T: Element>, RawView);

// SAFETY: the launch checks the device and the size, and binds the output to its own threads.
unsafe impl<D: Rank, T: Element> KernelArg for Out<'_, D, T> {
    const SIGNATURE: u64 = digest(&[label("Out"), D::AXES as u64, T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        check.take_output(&mut self.raw);
        check.require(self.raw.size == check.extent, ArgError::Extent(self.raw.size));
    }
}

impl<D: Rank, T: Element> Out<'_, D, T> {
    /// Writes the thread's element.
    #[inline(always)]
    pub fn set(self, at: Thread<'_, D>, value: T) {
        // SAFETY: see `address`.
        unsafe { store(Space::Global, self.address(at), value) }
    }

    /// Reads the thread's element.
    #[inline(always)]
    pub fn get(self, at: Thread<'_, D>) -> T {
        // SAFETY: see `address`.
        unsafe { load(Space::Global, self.address(at)) }
    }

    /// The address is in bounds and exclusive: a `Thread` lies within its launch's extent, which is this output's size,
    /// and no other thread has the same position.
    #[inline(always)]
    fn address(self, at: Thread<'_, D>) -> u64 {
        at.scope.assert_launch(self.raw.launch);
        self.raw.address_of::<D, T>(at.xyz())
    }
}

/// A buffer with one element for each block of the launch, which the block writes in
/// [`Block::once`](crate::Block::once). A buffer's `block_out` method returns one.
///
/// Its size must be the grid size: along each axis, the extent of the launch divided by `block * tile`, rounded up.
#[repr(C)]
pub struct BlockOut<'a, D: Rank, T: Element> {
    raw: RawView,
    marker: PhantomData<(&'a (), *mut (D, T))>,
}

wrapper!(BlockOut<D: Rank, T: Element>, RawView);

// SAFETY: the launch checks the device and the size, and binds the output to its own blocks.
unsafe impl<D: Rank, T: Element> KernelArg for BlockOut<'_, D, T> {
    const SIGNATURE: u64 = digest(&[label("BlockOut"), D::AXES as u64, T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        check.take_output(&mut self.raw);
        check.require(self.raw.size == check.grid(), ArgError::Grid(self.raw.size));
    }
}

impl<D: Rank, T: Element> BlockOut<'_, D, T> {
    /// Writes the block's element.
    #[inline(always)]
    pub fn set(self, leader: Leader<'_, D>, value: T) {
        // SAFETY: see `address`.
        unsafe { store(Space::Global, self.address(leader), value) }
    }

    /// Reads the block's element.
    #[inline(always)]
    pub fn get(self, leader: Leader<'_, D>) -> T {
        // SAFETY: see `address`.
        unsafe { load(Space::Global, self.address(leader)) }
    }

    /// The address is in bounds and exclusive: a block lies within its launch's grid, which is this output's size, and
    /// each block has one leader.
    #[inline(always)]
    fn address(self, leader: Leader<'_, D>) -> u64 {
        let cursor = leader.tile().cursor;
        cursor.scope.assert_launch(self.raw.launch);
        self.raw.address_of::<D, T>(cursor.block)
    }
}

/// A buffer that a kernel can write at any index. Its accesses are `unsafe`, because the kernel must rule
/// out data races itself. A buffer's `scatter` method returns one. [`Out`] and
/// [`Atomics`](crate::Atomics) are the safe alternatives.
#[repr(C)]
pub struct Scatter<'a, D: Rank, T: Element> {
    raw: RawView,
    marker: PhantomData<(&'a (), *mut (D, T))>,
}

wrapper!(Scatter<D: Rank, T: Element>, RawView);

// SAFETY: the launch checks the device, and that no other running launch uses this buffer as an output.
unsafe impl<D: Rank, T: Element> KernelArg for Scatter<'_, D, T> {
    const SIGNATURE: u64 = digest(&[label("Scatter"), D::AXES as u64, T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        check.take_output(&mut self.raw);
    }
}

impl<D: Rank, T: Element> Scatter<'_, D, T> {
    /// Writes an element.
    ///
    /// # Safety
    ///
    /// No other thread of the launch reads or writes this element, unless that thread is in the same block and the
    /// barrier at the end of a phase separates the two accesses.
    ///
    /// # Panics
    ///
    /// If the index is out of range.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, index: impl Index<D>, value: T) {
        let address = self.raw.checked_address::<D, T>(index.xyz());
        // SAFETY: the index was bounds-checked, and the caller rules out a race.
        unsafe {
            check::write(Checked::Scatter(D::AXES), address, index.xyz(), &value);
            store(Space::Global, address, value)
        }
    }

    /// Reads an element.
    ///
    /// # Safety
    ///
    /// No other thread of the launch writes this element, unless that thread is in the same block and the barrier at
    /// the end of a phase separates the two accesses.
    ///
    /// # Panics
    ///
    /// If the index is out of range.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, index: impl Index<D>) -> T {
        let address = self.raw.checked_address::<D, T>(index.xyz());
        check::read(Checked::Scatter(D::AXES), address, index.xyz());
        // SAFETY: the index was bounds-checked, and the caller rules out a race.
        unsafe { load(Space::Global, address) }
    }

    /// The size in elements.
    #[inline(always)]
    pub fn size(self) -> D::Of<u32> {
        D::trim(self.raw.size)
    }
}

//! Buffers that a kernel reads.

use core::marker::PhantomData;

use crate::arch::memory::{load, load_run, prefetch};
use crate::arg::{Check, digest, label};
use crate::handle::wrapper;
use crate::rank::within;
use crate::repeat::repeat;
use crate::view::{RawView, Space};
use crate::{D1, D2, D3, Element, Index, KernelArg, Rank};

/// A buffer that a kernel reads, by any index. A buffer gives one from its `slice` method.
///
/// An element whose size is a multiple of 8 or 16 bytes, such as `[f32; 4]`, is read with vector loads.
#[doc(alias = "__ldg")]
#[repr(C)]
pub struct Slice<'a, D: Rank, T: Element> {
    raw: RawView,
    marker: PhantomData<&'a (D, T)>,
}

/// A slice with one axis.
pub type Slice1d<'a, T> = Slice<'a, D1, T>;
/// A slice with two axes.
pub type Slice2d<'a, T> = Slice<'a, D2, T>;
/// A slice with three axes.
pub type Slice3d<'a, T> = Slice<'a, D3, T>;

wrapper!(Slice<D: Rank, T: Element>, RawView);

// SAFETY: the launch checks that the slice is of its device, unless it has no element to reach.
unsafe impl<D: Rank, T: Element> KernelArg for Slice<'_, D, T> {
    const SIGNATURE: u64 = digest(&[label("Slice"), D::AXES as u64, T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut Check) {
        if !self.is_empty() {
            check.owned_by(self.raw.owner);
        }
    }
}

/// A slice with no elements, which suits every device: for an argument that a kernel can do without.
impl<D: Rank, T: Element> Default for Slice<'_, D, T> {
    fn default() -> Self {
        Self {
            raw: RawView { address: 0, plane: 0, launch: 0, size: [0; 3], row: 0, owner: 0 },
            marker: PhantomData,
        }
    }
}

impl<D: Rank, T: Element> Slice<'_, D, T> {
    /// The element at an index.
    ///
    /// # Panics
    ///
    /// If the index is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: impl Index<D>) -> T {
        // SAFETY: the element exists, and the shared borrow keeps writers away.
        unsafe { load(Space::ReadOnly, self.raw.checked_address::<D, T>(index.xyz())) }
    }

    /// The element at an index, or `None` out of range.
    #[inline(always)]
    pub fn get(self, index: impl Index<D>) -> Option<T> {
        if !within::<D>(index.xyz(), self.raw.size) {
            return None;
        }
        // SAFETY: the index is in range.
        Some(unsafe { self.read_unchecked(index) })
    }

    /// The element at an index, with no check.
    ///
    /// # Safety
    ///
    /// The index is in range.
    #[inline(always)]
    pub unsafe fn read_unchecked(self, index: impl Index<D>) -> T {
        // SAFETY: the caller vouches for the element, and the shared borrow keeps writers away.
        unsafe { load(Space::ReadOnly, self.raw.address_of::<D, T>(index.xyz())) }
    }

    /// `N` neighbours along x, from an index, with no check. They share one address, which saves its arithmetic.
    ///
    /// # Safety
    ///
    /// All of them are in range.
    #[inline(always)]
    pub unsafe fn read_run_unchecked<const N: usize>(self, index: impl Index<D>) -> [T; N] {
        let first = self.raw.address_of::<D, T>(index.xyz());
        if const { cfg!(rust_cuda) } {
            // SAFETY: the caller vouches for the elements, and the shared borrow keeps writers away.
            return unsafe { load_run(Space::ReadOnly, first) };
        }
        // With the loop written here, rustc adds each offset last, and ptxas then keeps all the loads in flight.
        let mut run = [T::zeroed(); N];
        repeat!(offset in N => {
            // SAFETY: as above.
            run[offset] = unsafe { load(Space::ReadOnly, first + (offset * size_of::<T>()) as u64) };
        });
        run
    }

    /// Asks the GPU to bring an element into its L1 cache, for a later read. Out of range, and on the CPU, it does nothing.
    #[inline(always)]
    pub fn prefetch(self, index: impl Index<D>) {
        if within::<D>(index.xyz(), self.raw.size) {
            prefetch(self.raw.address_of::<D, T>(index.xyz()));
        }
    }

    /// Whether it has no elements, as only the [`default`](Self::default) slice does.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.raw.size[0] == 0
    }

    /// The size in elements.
    #[inline(always)]
    pub fn size(self) -> D::Of<u32> {
        D::trim(self.raw.size)
    }
}

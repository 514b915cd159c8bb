//! Buffers that a kernel reads.

use core::marker::PhantomData;

use crate::arch::memory::load;
use crate::handle::argument;
use crate::rank::within;
use crate::view::{RawView, Space};
use crate::{D1, D2, D3, Element, Index, Rank};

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

argument!(Slice<D: Rank, T: Element>, RawView, D::AXES, T::SIGNATURE);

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

    /// The size in elements.
    #[inline(always)]
    pub fn size(self) -> D::Of<u32> {
        D::trim(self.raw.size)
    }
}

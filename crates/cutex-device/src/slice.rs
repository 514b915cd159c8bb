//! Buffers that a kernel reads.

use core::marker::PhantomData;

use crate::arch::memory::{load, load_run, prefetch};
use crate::arg::ArgValidator;
use crate::handle::wrapper;
use crate::rank::within;
use crate::repeat::repeat;
use crate::signature::{digest, label};
use crate::view::{RawView, Space};
use crate::{D1, D2, D3, Element, Index, KernelArg, Rank};

/// A read-only buffer that a kernel can read at any index. A buffer's `slice` method returns one.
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

// SAFETY: the launch checks that the slice belongs to its device, unless the slice is empty and so cannot be accessed.
unsafe impl<D: Rank, T: Element> KernelArg for Slice<'_, D, T> {
    const SIGNATURE: u64 = digest(&[label("Slice"), D::AXES as u64, T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        if !self.is_empty() {
            check.owned_by(self.raw.owner);
        }
    }
}

/// An empty slice, which is valid on every device. Pass it for an optional argument of a kernel.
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
        // SAFETY: the index is bounds-checked, and the shared borrow rules out concurrent writes.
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

    /// The element at an index, without a bounds check.
    ///
    /// # Safety
    ///
    /// The index is in range.
    #[inline(always)]
    pub unsafe fn read_unchecked(self, index: impl Index<D>) -> T {
        // SAFETY: the caller guarantees that the index is in range, and the shared borrow rules out concurrent writes.
        unsafe { load(Space::ReadOnly, self.raw.address_of::<D, T>(index.xyz())) }
    }

    /// Reads `N` consecutive elements along x, starting at `index`, without a bounds check. The address
    /// is computed only once.
    ///
    /// # Safety
    ///
    /// All `N` elements are in range.
    #[inline(always)]
    pub unsafe fn read_run_unchecked<const N: usize>(self, index: impl Index<D>) -> [T; N] {
        let first = self.raw.address_of::<D, T>(index.xyz());
        if const { cfg!(rust_cuda) } {
            // SAFETY: the caller guarantees that the elements are in range, and the shared borrow rules
            // out concurrent writes.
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

    /// Asks the GPU to prefetch an element into its L1 cache. This does nothing on the CPU, or if the
    /// index is out of range.
    #[inline(always)]
    pub fn prefetch(self, index: impl Index<D>) {
        if within::<D>(index.xyz(), self.raw.size) {
            prefetch(self.raw.address_of::<D, T>(index.xyz()));
        }
    }

    /// Whether the slice has no elements. Only the [`default`](Self::default) slice is empty.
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

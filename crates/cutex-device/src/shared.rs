//! Memory that the threads of a block share.

use core::fmt;
use core::marker::PhantomData;

use crate::arch::check;
use crate::arch::memory::{load, load_run, store};
use crate::arg::{ArgError, ArgValidator};
use crate::atomics::atomic_methods;
use crate::plan::Cursor;
use crate::sealed::Sealed;
use crate::signature::{digest, label};
use crate::view::{Checked, Space};
use crate::{D1, Element, Index, KernelArg, arch};

/// Each array starts at a multiple of the widest access.
const ALIGNMENT: usize = 16;

/// `N` elements that the threads of a block share. A [`Block`](crate::Block) kernel takes it as a parameter
/// marked `#[shared]`, which the host does not pass.
///
/// Access it within phases. Writes made in one phase are visible in later phases. An element's value is unspecified
/// until it is written, and also while another thread writes it in the same phase. An out-of-range index panics.
#[doc(alias = "__shared__")]
#[derive(Clone, Copy)]
pub struct Shared<'a, T: Element, const N: usize> {
    start: u64,
    marker: PhantomData<(&'a Cursor<'a>, *mut T)>,
}

impl<T: Element, const N: usize> fmt::Debug for Shared<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").field("size", &N).finish_non_exhaustive()
    }
}

/// How `#[kernel]` lays out shared memory.
#[diagnostic::on_unimplemented(message = "a `#[shared]` parameter has the type `Shared<T, N>`, not `{Self}`")]
pub trait SharedMemory<'a> {
    /// The size of the array in bytes, including alignment padding.
    const BYTES: usize;

    /// # Safety
    ///
    /// `offset` is a multiple of 16, and `BYTES` bytes at that offset in the block's shared memory are
    /// reserved for this array.
    unsafe fn at(cursor: &'a Cursor<'a>, offset: usize) -> Self;
}

#[doc(hidden)]
impl<'a, T: Element, const N: usize> SharedMemory<'a> for Shared<'a, T, N> {
    const BYTES: usize = (size_of::<T>() * N).next_multiple_of(ALIGNMENT);

    #[inline(always)]
    unsafe fn at(cursor: &'a Cursor<'a>, offset: usize) -> Self {
        Self { start: cursor.scope.shared_memory() + offset as u64, marker: PhantomData }
    }
}

/// [`Shared`] memory whose size the launch chooses. It is an ordinary argument of a [`Block`](crate::Block) kernel, and the
/// host passes `DynamicShared::new(size)`. A kernel may take several.
#[doc(alias("extern __shared__", "sharedMemBytes"))]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DynamicShared<T: Element> {
    /// The ID of the launch that this was passed to, or 0.
    launch: u64,
    size: u64,
    /// The byte offset of the array in the block's shared memory.
    offset: u32,
    marker: PhantomData<*mut T>,
}

impl<T: Element> fmt::Debug for DynamicShared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynamicShared").field("size", &self.size).finish_non_exhaustive()
    }
}

// SAFETY: the launch reserves a separate range for this array, and rejects more shared memory than the device has.
unsafe impl<T: Element> KernelArg for DynamicShared<T> {
    const SIGNATURE: u64 = digest(&[label("DynamicShared"), T::SIGNATURE]);

    #[inline]
    fn visit(&mut self, check: &mut ArgValidator) {
        check.require(check.plan.has_phases(), ArgError::NoBlock);
        (self.launch, self.offset) = (check.launch, check.shared_bytes as u32);
        let bytes = (self.size as usize).saturating_mul(size_of::<T>());
        check.shared_bytes =
            check.shared_bytes.saturating_add(bytes.div_ceil(ALIGNMENT).saturating_mul(ALIGNMENT));
    }
}

impl<T: Element> DynamicShared<T> {
    /// Requests `size` elements for each block. Only host code can call this.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(size: usize) -> Self {
        Self { launch: 0, size: size as u64, offset: 0, marker: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.size as u32
    }

    #[inline(always)]
    #[track_caller]
    fn start(self) -> u64 {
        arch::thread::shared_memory_of(self.launch) + u64::from(self.offset)
    }
}

impl<T: Element, const N: usize> Shared<'_, T, N> {
    /// The number of elements.
    #[inline(always)]
    pub fn size(self) -> u32 {
        N as u32
    }

    #[inline(always)]
    fn start(self) -> u64 {
        self.start
    }
}

/// [`Shared`] or [`DynamicShared`] memory.
pub trait SharedArray: Sealed + Copy {
    /// The type of its elements.
    type Element: Element;

    #[doc(hidden)]
    fn read_element(self, index: impl Index<D1>) -> Self::Element;
}

/// Implements the accessors of `Shared` and `DynamicShared`, in terms of their `start` and `size` methods.
macro_rules! accesses {
    ([$($parameters:tt)*] $array:ty) => {
        impl<$($parameters)*> Sealed for $array {}

        impl<$($parameters)*> SharedArray for $array {
            type Element = T;

            #[inline(always)]
            #[track_caller]
            fn read_element(self, index: impl Index<D1>) -> T {
                self.read(index)
            }
        }

        impl<$($parameters)*> $array {
            /// Reads an element.
            #[inline(always)]
            #[track_caller]
            pub fn read(self, index: impl Index<D1>) -> T {
                let address = self.address(index);
                check::read(Checked::Shared, address, index.xyz());
                // SAFETY: the index was bounds-checked, and any bit pattern is a valid `T`. The CPU runs a block on one
                // host thread. On the GPU the access is inline PTX that is opaque to the compiler, so a race only makes
                // the value unspecified.
                unsafe { load(Space::Shared, address) }
            }

            /// Reads `COUNT` consecutive elements, starting at `first`, with a single bounds check.
            #[inline(always)]
            #[track_caller]
            pub fn read_run<const COUNT: usize>(self, first: impl Index<D1>) -> [T; COUNT] {
                let [first, ..] = first.xyz();
                if u64::from(first).saturating_add(COUNT as u64) > u64::from(self.size()) {
                    arch::out_of_range(1, [first.max(self.size()), 0, 0], [self.size(), 1, 1]);
                }
                for index in first..first + COUNT as u32 {
                    check::read(Checked::Shared, self.address_unchecked(index), [index, 0, 0]);
                }
                // SAFETY: as in `read`, for each element.
                unsafe { load_run(Space::Shared, self.address_unchecked(first)) }
            }

            /// Writes an element.
            #[inline(always)]
            #[track_caller]
            pub fn write(self, index: impl Index<D1>, value: T) {
                let address = self.address(index);
                // SAFETY: as in `read`.
                unsafe {
                    check::write(Checked::Shared, address, index.xyz(), &value);
                    store(Space::Shared, address, value)
                }
            }

            atomic_methods!(Space::Shared, D1);

            #[inline(always)]
            #[track_caller]
            fn address(self, index: impl Index<D1>) -> u64 {
                let index = index.xyz();
                if index[0] >= self.size() {
                    arch::out_of_range(1, index, [self.size(), 1, 1]);
                }
                self.address_unchecked(index[0])
            }

            #[inline(always)]
            fn address_unchecked(self, index: u32) -> u64 {
                self.start() + u64::from(index) * size_of::<T>() as u64
            }
        }
    };
}
accesses!([T: Element, const N: usize] Shared<'_, T, N>);
accesses!([T: Element] DynamicShared<T>);

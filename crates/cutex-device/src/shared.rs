//! Memory that the threads of a block share.

use core::fmt;
use core::marker::PhantomData;

use crate::arch::memory::{load, store};
use crate::arch::thread::Scope;
use crate::atomics::atomic_methods;
use crate::plan::Cursor;
use crate::view::Space;
use crate::{D1, Element, Index, arch};

/// `N` elements that the threads of a block share. A [`Block`](crate::Block) kernel takes it as a parameter
/// marked `#[shared]`, which the host does not pass.
///
/// Use it within phases. What one phase writes, the later ones see. An element has an unspecified value until
/// it is written, and while another thread of the same phase writes it. An index out of range panics.
#[doc(alias = "__shared__")]
#[derive(Clone, Copy)]
pub struct Shared<'a, T: Element, const N: usize> {
    start: u64,
    scope: Scope<'a>,
    marker: PhantomData<*mut T>,
}

impl<T: Element, const N: usize> fmt::Debug for Shared<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").field("size", &N).finish_non_exhaustive()
    }
}

/// How `#[kernel]` lays out shared memory.
#[diagnostic::on_unimplemented(message = "a `#[shared]` parameter has the type `Shared<T, N>`, not `{Self}`")]
pub trait SharedMemory<'a> {
    /// The room that it takes.
    const BYTES: usize;

    /// # Safety
    ///
    /// `offset` is a multiple of 16, and the block's shared memory has `BYTES` bytes there for this alone.
    unsafe fn at(cursor: &'a Cursor<'a>, offset: usize) -> Self;
}

#[doc(hidden)]
impl<'a, T: Element, const N: usize> SharedMemory<'a> for Shared<'a, T, N> {
    const BYTES: usize = (size_of::<T>() * N).next_multiple_of(16);

    #[inline(always)]
    unsafe fn at(cursor: &'a Cursor<'a>, offset: usize) -> Self {
        Self { start: cursor.scope.shared_memory() + offset as u64, scope: cursor.scope, marker: PhantomData }
    }
}

impl<T: Element, const N: usize> Shared<'_, T, N> {
    /// Reads an element.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: impl Index<D1>) -> T {
        // SAFETY: the element exists and any bits are a `T`. The CPU runs a block on one thread; on the GPU the
        // access is an instruction that the compiler cannot see into, so a race only makes the value unspecified.
        unsafe { load(Space::Shared, self.address(index)) }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    pub fn write(self, index: impl Index<D1>, value: T) {
        // SAFETY: as in `read`.
        unsafe { store(Space::Shared, self.address(index), value) }
    }

    atomic_methods!(Space::Shared, D1);

    #[inline(always)]
    #[track_caller]
    fn address(self, index: impl Index<D1>) -> u64 {
        self.scope.assert_in_phase();
        let index = index.xyz();
        if index[0] >= N as u32 {
            arch::out_of_range(1, index, [N as u32, 1, 1]);
        }
        self.start + u64::from(index[0]) * size_of::<T>() as u64
    }
}

//! Tables of handles.

use core::marker::PhantomData;

use crate::arch::memory::load;
use crate::handle::argument;
use crate::view::{RawView, Space};
use crate::{D1, Handle, Index};

/// An array of textures or surfaces of one type, which a thread indexes at run time. It comes from a
/// `cutex::HandleTable`.
#[repr(C)]
pub struct Table<'a, H: Handle> {
    raw: RawView,
    marker: PhantomData<&'a H>,
}

argument!(Table<H: Handle>, RawView, H::SIGNATURE);

impl<H: Handle> Table<'_, H> {
    /// The handle at an index.
    ///
    /// # Panics
    ///
    /// If the index is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: impl Index<D1>) -> H {
        // SAFETY: the entry exists, and the host filled it with a handle of this type and device.
        unsafe { load(Space::ReadOnly, self.raw.checked_address::<D1, H>(index.xyz())) }
    }

    /// The handle at an index, or `None` out of range.
    #[inline(always)]
    pub fn get(self, index: impl Index<D1>) -> Option<H> {
        if index.xyz()[0] < self.size() { Some(self.read(index)) } else { None }
    }

    /// The number of handles.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.raw.size[0]
    }
}

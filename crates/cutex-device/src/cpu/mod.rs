//! The CPU implementation of the primitive operations. `gpu` has the same items.

pub mod atomic;
pub mod check;
pub mod collective;
pub mod half2;
pub mod math;
pub mod memory;
pub mod print;
mod races;
pub mod running;
pub mod scope;
pub mod surface;
pub mod texture;
pub mod thread;

use crate::owner::is_gpu;

/// Panics if a handle belongs to a GPU. Host code can hold such a handle, but cannot dereference its addresses.
#[inline(always)]
pub fn assert_accessible(owner: u32) {
    assert!(!is_gpu(owner), "this handle's storage is on a GPU: pass it to a kernel, or download the data");
}

#[cold]
#[track_caller]
pub fn out_of_range(axes: usize, index: [u32; 3], size: [u32; 3]) -> ! {
    panic!(
        "the index {:?} is out of range for the size {:?}",
        &index.map(u32::cast_signed)[..axes],
        &size[..axes]
    )
}

/// The host has no PTX entries.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($($unused:tt)*) => {};
}

//! The leaf operations on the CPU. `gpu` has the same items.

pub mod atomic;
pub mod math;
pub mod memory;
pub mod surface;
pub mod texture;
pub mod thread;

/// Host code can hold a GPU's handle, whose addresses mean nothing here.
#[inline(always)]
pub fn assert_reachable(owner: u32) {
    assert!(owner & 1 == 0, "this handle's storage is on a GPU: pass it to a kernel, or download the data");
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

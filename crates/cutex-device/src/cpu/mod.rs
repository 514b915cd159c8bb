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
pub mod surface;
pub mod texture;
pub mod thread;

use core::cell::RefCell;
use std::vec::Vec;

/// Panics if a handle belongs to a GPU. Host code can hold such a handle, but cannot dereference its addresses.
#[inline(always)]
pub fn assert_accessible(owner: u32) {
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

std::thread_local! {
    /// The `(output address, launch ID)` pairs of the launches that this host thread has in progress.
    static CLAIMED: RefCell<Vec<(u64, u64)>> = const { RefCell::new(Vec::new()) };
}

/// Claims an output for a launch, and returns whether no other running launch has claimed it. An `Out` cannot be sent
/// to another thread, but it can be copied, and a thread that is waiting for one launch may start another.
pub fn claim_output(address: u64, launch: u64) -> bool {
    let claim = |claimed: &RefCell<Vec<(u64, u64)>>| {
        let mut claimed = claimed.borrow_mut();
        claimed.push((address, launch));
        claimed.iter().all(|claim| claim.0 != address || claim.1 == launch)
    };
    CLAIMED.try_with(claim).unwrap_or(false)
}

/// Releases the outputs that a launch has claimed.
pub fn release_outputs(launch: u64) {
    // `try_with` fails only while the thread is exiting, when it has no claims.
    let _ = CLAIMED.try_with(|claimed| claimed.borrow_mut().retain(|claim| claim.1 != launch));
}

/// The host has no PTX entries.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($($unused:tt)*) => {};
}

//! The leaf operations on the CPU. `gpu` has the same items.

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

std::thread_local! {
    /// The outputs of the launches that this thread is making, each with its launch.
    static CLAIMED: RefCell<Vec<(u64, u64)>> = const { RefCell::new(Vec::new()) };
}

/// Whether no other running launch has this output. An `Out` cannot leave its thread, but it can be copied, and
/// a thread that waits for one launch may make another.
pub fn claim_output(address: u64, launch: u64) -> bool {
    let claim = |claimed: &RefCell<Vec<(u64, u64)>>| {
        let mut claimed = claimed.borrow_mut();
        claimed.push((address, launch));
        claimed.iter().all(|claim| claim.0 != address || claim.1 == launch)
    };
    CLAIMED.try_with(claim).unwrap_or(false)
}

/// Ends a launch's claims.
pub fn release_outputs(launch: u64) {
    // A thread that is ending has none.
    let _ = CLAIMED.try_with(|claimed| claimed.borrow_mut().retain(|claim| claim.1 != launch));
}

/// The host has no PTX entries.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($($unused:tt)*) => {};
}

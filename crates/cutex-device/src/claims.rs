//! The outputs that running launches of the CPU device have claimed.

use core::cell::RefCell;
use std::vec::Vec;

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

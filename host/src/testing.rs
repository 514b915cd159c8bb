//! Support for cutex's own tests of synchronization. This module is not part of the stable interface.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::backend::deferred::{self, IGNORES_WAITS};
use crate::{Device, Result};

/// A CPU device that runs queued work only when something waits for it.
///
/// # Safety
///
/// Host code does not read or write through a handle while another thread waits for the device.
pub unsafe fn deferred_cpu() -> Result<Device> {
    Device::new(deferred::open(), None)
}

/// Calls `step` as if all its waits for a [`deferred_cpu`] had been removed from the code.
///
/// # Safety
///
/// All host memory that `step` passes to the device stays allocated until the queue is next synchronized, and is not
/// borrowed at that time.
pub unsafe fn without_waits<T>(step: impl FnOnce() -> T) -> T {
    IGNORES_WAITS.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(step));
    IGNORES_WAITS.set(false);
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

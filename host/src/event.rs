//! Points in a device's queue.

use std::time::Duration;

use crate::{Device, Result};

/// A point in a device's queue, for waiting and for timing. [`Device::record`] makes one.
#[derive(Debug)]
pub struct Event {
    device: Device,
    raw: u64,
}

impl Device {
    /// Marks the end of the work given so far.
    pub fn record(&self) -> Result<Event> {
        Ok(Event { raw: self.0.backend.record()?, device: self.clone() })
    }
}

impl Event {
    /// Waits for the work before this event. A kernel's panic shows as in [`Device::synchronize`].
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: this device made the event, which is live.
        unsafe { self.device.0.backend.wait_for(self.raw) }?;
        self.device.0.backend.check_panics()
    }

    /// Waits for both events, and gives the device's time from `start` to this one: zero if `start` is later.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        self.device.check_same(&start.device, "the starting event")?;
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: this device made both events, which are live.
        unsafe { self.device.0.backend.elapsed(start.raw, self.raw) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this device made the event, and nothing uses it again.
        unsafe { self.device.0.backend.destroy_event(self.raw) }
    }
}

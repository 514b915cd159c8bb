//! Events, which mark points in a device's queue.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::context::panics::Report;
use crate::{Device, Result, backend};

/// A point in a device's queue, for synchronization and timing, like a CUDA event. [`Device::record`] creates one.
pub struct Event {
    raw: Box<dyn backend::Event>,
    /// The panic reports of the work before the event.
    reports: Vec<Arc<Report>>,
    device: Device,
}

impl Device {
    /// Records an event after the work queued so far.
    pub fn record(&self) -> Result<Event> {
        self.record_as(true)
    }

    pub(crate) fn record_as(&self, timed: bool) -> Result<Event> {
        Ok(Event { raw: self.0.queue.record(timed)?, reports: self.0.panics.reports(), device: self.clone() })
    }

    /// Makes this queue's later work wait for an event of another queue on the same hardware. The host does not wait.
    ///
    /// From then on, a kernel panic on that queue is an error on this one too, until [`recover`](Self::recover) is
    /// called on this queue.
    #[doc(alias("cudaStreamWaitEvent", "cuStreamWaitEvent"))]
    pub fn wait_event(&self, event: &Event) -> Result<()> {
        self.check_same_context(&event.device, || format!("the event that {self} is to wait for"))?;
        self.0.panics.watch(&event.reports);
        self.0.queue.wait_event(&*event.raw)
    }
}

impl Event {
    /// Waits for the work before this event. A kernel panic is reported as in [`Device::synchronize`].
    pub fn synchronize(&self) -> Result<()> {
        self.raw.wait()?;
        self.device.check_panics()
    }

    /// Whether the work before this event has completed. This does not wait.
    #[doc(alias("cudaEventQuery", "cuEventQuery"))]
    pub fn is_done(&self) -> Result<bool> {
        self.raw.is_done()
    }

    /// Waits for both events, and returns the device time from `start` to this event, or zero if `start` is later.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        self.device.check_same(&start.device, "the starting event")?;
        start.synchronize()?;
        self.synchronize()?;
        self.raw.elapsed_since(&*start.raw)
    }

    /// The `CUevent`, which other libraries' streams can wait for. It is valid as long as `self` lives. `None` on the
    /// CPU.
    pub fn cuda_event(&self) -> Option<*mut std::ffi::c_void> {
        self.raw.cuda_event().map(|event| event as _)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // The reports point into memory that the device's context owns, so they must be dropped before the device.
        self.reports.clear();
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}

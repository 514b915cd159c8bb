//! Where a job runs, and whom it reports to.

use cutex::Device;

use super::note::Note;
use crate::{Error, Result};

/// Receives a job's progress and warnings, and can cancel the job. Its methods are called on the thread that runs the
/// job, and do nothing by default. `()` is an observer that ignores everything.
pub trait Observer: Sync {
    /// Receives the fraction of the work that is done.
    fn progress(&self, _fraction: f64) {}

    /// Receives a warning.
    fn note(&self, _note: &Note) {}

    /// If this returns true, the job ends with [`Error::Cancelled`] after its current step.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// Reports progress, and returns an error if the job is to stop.
pub(super) fn report(observer: &dyn Observer, fraction: f64) -> Result<()> {
    observer.progress(fraction);
    if observer.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
}

/// The device, the memory budget and the observer of a job.
#[derive(Clone)]
#[must_use]
pub struct Resources<'a> {
    pub(super) device: Device,
    pub(super) memory: Option<u64>,
    pub(super) observer: &'a dyn Observer,
}

impl<'a> Resources<'a> {
    /// Creates resources that use this device and up to four fifths of its free memory, with no observer.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), memory: None, observer: &() }
    }

    /// Sets the memory budget of a projection or a reconstruction in bytes, for the device and the host together. A
    /// larger job runs in slabs.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Sets the observer.
    pub fn observer(self, observer: &'a dyn Observer) -> Self {
        Self { observer, ..self }
    }

    /// Notes that exact weights would be faster, if this is the CPU.
    pub(super) fn note_slow_weights(&self) {
        if !self.device.is_gpu() {
            self.observer.note(&Note::SlowHardwareWeights);
        }
    }
}

impl std::fmt::Debug for Resources<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resources")
            .field("device", &self.device)
            .field("memory", &self.memory)
            .finish_non_exhaustive()
    }
}

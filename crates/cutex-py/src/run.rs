//! Runs a call's work on a queue.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cutex::DeviceChoice;
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{Result, ensure};
use crate::queue::Queue;
use crate::threads;

impl Queue {
    /// Runs `work` without the GIL. On a GPU the work is only queued, and `arrays` are kept alive until it is done.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        arrays: &[&Array],
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.check_usable()?;
        let device = self.device();
        for array in arrays {
            let own = array.gpu.map_or(DeviceChoice::Cpu, DeviceChoice::Cuda);
            ensure!(own == device.choice(), "an array is on {own}, and the call runs on {}", device.choice());
        }
        if !device.is_gpu() {
            return threads::run(py, Some(device), |_| work());
        }
        ensure!(
            !self.is_adopted() || !device.is_capturing()?,
            PyRuntimeError: "cutex cannot be captured in a CUDA graph: call it outside the capture"
        );
        py.detach(|| {
            // Kernels that were queued before a panic still use the arrays.
            let result = catch_unwind(AssertUnwindSafe(work));
            let kept = arrays.iter().filter(|array| array.needs_keeping(self));
            self.keep(
                kept.map(|array| {
                    (array.owner.clone(), array.extent().end.saturating_sub(array.extent().start))
                }),
            );
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

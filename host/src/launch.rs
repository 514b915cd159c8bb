//! Validates each launch, in the same way on every device.

use cutex_device::__private::{ArgError, Queue, Submission};
use cutex_device::Launcher;

use crate::limits::{MAX_AXIS_LENGTH, XYZ, check_size};
use crate::{Device, Error, Result};

/// The maximum number of blocks in a CUDA grid along y and along z.
const GRID: usize = 65_535;

#[doc(hidden)]
impl Queue for Device {}

impl Launcher for Device {
    type Error = Error;

    #[inline]
    fn owner(&self) -> u32 {
        self.0.owner
    }

    unsafe fn submit(&self, submission: &Submission) -> Result<()> {
        let Submission { kernel, extent, refused, .. } = *submission;
        let refuse = |reason: String| Err(Error::Launch { kernel: kernel.name.to_owned(), reason });
        let span = kernel.plan.span().map(|length| length as usize);
        let limit =
            [MAX_AXIS_LENGTH, MAX_AXIS_LENGTH.min(span[1] * GRID), MAX_AXIS_LENGTH.min(span[2] * GRID)];
        if let Err(error) = check_size("a launch", XYZ, extent, limit) {
            return refuse(error.to_string());
        }
        let grid = [0, 1, 2].map(|axis| extent[axis].div_ceil(span[axis]) as u32);
        if let Some((index, problem)) = refused {
            let (name, axes) = (kernel.arguments[index], kernel.plan.axes);
            let shown = |size: [u32; 3]| {
                axes.max(size.iter().rposition(|&length| length > 1).map_or(0, |last| last + 1))
            };
            return match problem {
                ArgError::OtherDevice => Err(Error::OtherDevice {
                    what: format!("the argument `{name}` of the kernel `{}`", kernel.name),
                }),
                ArgError::Extent(size) => refuse(format!(
                    "its output `{name}` has the size {:?}, but the extent of the launch is {:?}; they must be equal",
                    &size[..shown(size)],
                    &extent[..axes],
                )),
                ArgError::Grid(size) => refuse(format!(
                    "its output `{name}` has the size {:?}, but the launch has {:?} blocks of {:?} elements; it needs one \
                     element for each block",
                    &size[..shown(size)],
                    &grid[..axes],
                    &span[..axes],
                )),
                ArgError::NoBlock => {
                    refuse(format!("`{name}` is shared memory, so its first parameter must be a `Block`"))
                }
                ArgError::InUse => {
                    refuse(format!("its output `{name}` belongs to a launch that is still running"))
                }
            };
        }
        let (wanted, limit) = (submission.shared_bytes, self.limits().shared_memory);
        if wanted > limit {
            return refuse(format!(
                "it needs {wanted} bytes of shared memory, and the device's limit is {limit}"
            ));
        }
        // SAFETY: the caller guarantees valid parameters, and their handles passed the checks above. The queue's report
        // word is released only after the queue's last work.
        unsafe { self.0.queue.launch(submission, grid, self.0.panics.address()) }
    }
}

//! Distributes the blocks of a launch over the CPU's cores.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cutex_device::__private::{Job, Submission, run_job};
use rayon::prelude::*;

use crate::{Error, Result};

/// The number of jobs for each rayon thread, which is enough to balance blocks of unequal cost.
const JOBS_PER_THREAD: u64 = 32;

/// # Safety
///
/// The parameters match the kernel, their handles have been validated, and the grid covers the extent.
pub unsafe fn run(
    submission: &Submission,
    grid: [u32; 3],
    checks_races: bool,
    is_interrupted: &AtomicBool,
) -> Result<()> {
    let Submission { kernel, launch, shared_bytes, .. } = *submission;
    let parameters = submission.parameters as usize;
    let blocks: u64 = grid.into_iter().map(u64::from).product();
    // The race checker finds races between blocks only within one job, so it gets a single job.
    let jobs = if checks_races { 1 } else { rayon::current_num_threads() as u64 * JOBS_PER_THREAD };
    let each = blocks.div_ceil(jobs);

    let failure = (0..blocks.div_ceil(each) as usize).into_par_iter().find_map_first(|index| {
        if is_interrupted.load(Relaxed) {
            return Some(Error::Launch {
                kernel: kernel.name.to_owned(),
                reason: "it was interrupted".into(),
            });
        }
        let (first, running) = (index as u64 * each, Cell::new([0; 3]));
        let job = Job {
            parameters: parameters as _,
            launch,
            grid,
            blocks: first..blocks.min(first + each),
            shared_bytes,
            running: &running,
        };
        // SAFETY: the caller guarantees valid parameters, which outlive this call, and no two jobs share a block.
        let payload =
            catch_unwind(AssertUnwindSafe(|| unsafe { run_job(kernel, &job, checks_races) })).err()?;
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Some(Error::Panic {
            kernel: kernel.name.to_owned(),
            thread: Some(running.get()[..kernel.plan.axes].to_vec()),
            message: Some(message.unwrap_or("no message").to_owned()),
        })
    });
    failure.map_or(Ok(()), Err)
}

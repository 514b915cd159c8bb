//! Runs the pieces of a read or a write on several threads.

use anyhow::Result;
use rayon::prelude::*;

/// The bytes of an uncompressed array that one task reads.
pub const TASK_BYTES: usize = 1 << 20;

/// One piece of work.
pub type Task<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

/// Runs the tasks on rayon's threads, and stops early if one fails.
pub fn run(tasks: Vec<Task<'_>>) -> Result<()> {
    run_at_most(usize::MAX, tasks)
}

/// [`run`], with a limit on how many tasks run at a time.
pub fn run_at_most(at_once: usize, tasks: Vec<Task<'_>>) -> Result<()> {
    let in_sequence = tasks.len().div_ceil(at_once.max(1)).max(1);
    tasks.into_par_iter().with_min_len(in_sequence).try_for_each(|task| task())
}

/// How many chunks to decode at a time, so that they take about as much memory as the output that they fill.
pub fn decoders(chunk_bytes: usize, output_bytes: usize) -> usize {
    (output_bytes / chunk_bytes.max(1)).max(1)
}

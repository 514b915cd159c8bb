//! Runs a job of any size within a memory budget.
//!
//! A job reads its input in batches of planes. Each batch passes through the [`Stage`]s, and the [`FinalStage`] adds it
//! to a block of the output. The planner chooses the sizes of the batches and the blocks from what the stages declare, and
//! the pipeline overlaps reading, transfers, kernels and writing.

mod pipeline;
mod planner;
mod range;
mod stage;
#[cfg(test)]
mod tests;
mod upload;

pub use pipeline::{Job, Progress};
pub use planner::{MAX_BUDGET, TRANSFER_BYTES, available_memory, row_bytes};
pub use range::{even_length, overlap, pieces, relative, steps, with_halo};
pub use stage::{Batch, BatchPlanes, FinalStage, Memory, Source, Stage, Tiling};
pub use upload::upload_dtype;

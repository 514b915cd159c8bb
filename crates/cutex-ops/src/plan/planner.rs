//! Chooses the blocks of the output and the batches of the input that fit a memory budget.

use std::ops::Range;

use cutex::Device;

use super::range::{even_length, steps};
use super::stage::{BatchPlanes, FinalStage, Memory, Source, Stages, Tiling, input_part};
use super::upload::upload_dtype;
use crate::Result;
use crate::data::{DType, Part};
use crate::error::ensure;

/// A job that can be split runs no faster with more memory than this.
pub const MAX_BUDGET: usize = 16 << 30;
/// The usual size of one transfer. It is small enough that the kernels start early.
pub const TRANSFER_BYTES: usize = 64 << 20;
/// A job takes at most this many fifths of the free memory, because allocations are rounded up and other programs run too.
const FIFTHS_OF_FREE_MEMORY: u64 = 4;
/// The staging memory for downloads takes at most the budget divided by this.
const DOWNLOAD_DIVISOR: usize = 40;
/// The number of batches that are on the device at once. One is uploaded while the other is worked on.
pub const BATCHES_IN_FLIGHT: usize = 2;
/// An out-of-memory error recommends this multiple of what the smallest plan needs, because some allocations grow with
/// the budget.
const ADVICE_FACTOR: f64 = 1.5;

/// The bytes that a job may take: the user's limit, or most of what the device has free.
pub fn available_memory(device: &Device, limit: Option<u64>) -> Result<usize> {
    let bytes = limit.unwrap_or(u64::MAX).min(device.free_memory()? / 5 * FIFTHS_OF_FREE_MEMORY);
    Ok(usize::try_from(bytes).unwrap_or(isize::MAX as usize))
}

/// The pitch of a buffer whose rows are `bytes` bytes long.
pub fn row_bytes(device: &Device, bytes: usize) -> usize {
    bytes.next_multiple_of(device.limits().pitch_alignment)
}

pub struct Plan {
    /// Each block of the output, with the batches that add up to it, as the final stage gets them.
    pub blocks: Vec<(Part, Vec<Part>)>,
    pub blocks_in_flight: usize,
    /// The number of [runs](FinalStage::runs) of planes that the input is divided into.
    pub runs: usize,
    /// The size of the largest batch.
    pub batch_size: [usize; 3],
    /// The maximum number of rows that are downloaded at a time. It is at least one plane of a block.
    pub download_rows: usize,
}

pub struct Planner<'a> {
    pub device: &'a Device,
    pub budget: usize,
    pub source: Source,
    pub stages: Stages<'a>,
    pub last: &'a dyn FinalStage,
}

impl Planner<'_> {
    pub fn plan(&self) -> Result<Plan> {
        let Tiling { mut block, blocks_in_flight, batch } = self.last.tiling(&self.source);
        // All counts of planes here are those within one run.
        let runs = self.last.runs();
        let ((columns, output), planes) = (self.last.output(), self.source.size[2] / runs);
        let (wanted, is_exact) = match batch {
            BatchPlanes::Exactly(wanted) => (wanted, true),
            BatchPlanes::AtLeast(wanted) => (wanted.div_ceil(runs).min(planes), false),
        };
        let output_row = self.float_row(columns);
        let download_rows = ((self.budget / DOWNLOAD_DIVISOR).min(TRANSFER_BYTES) / output_row).max(1);
        loop {
            let blocks: Vec<_> = steps(&output.planes, block[0])
                .flat_map(|planes| {
                    steps(&output.rows, block[1]).map(move |rows| Part::new(planes.clone(), rows))
                })
                .collect();
            let download_rows = download_rows.max(blocks[0].rows.len()).min(blocks[0].lines());
            let rows = blocks.iter().map(|block| self.rows_read(block, planes)).max().unwrap_or(0).max(1);
            let Memory { mut fixed, per_plane } = self.memory(&blocks, rows);
            let per_plane = runs * per_plane;
            fixed += output_row * (download_rows + blocks[0].lines() * blocks.len().min(blocks_in_flight));

            let fitting = self.budget.saturating_sub(fixed) / per_plane;
            if fitting < wanted
                && let Some(smaller) = self.last.shrink(block)
            {
                block = smaller;
                continue;
            }
            let least = if is_exact { wanted } else { 1 };
            ensure!(
                fitting >= least,
                Memory,
                "{} bytes of memory are too few for this job, which needs about {:.0}",
                self.budget,
                (fixed + least * per_plane) as f64 * ADVICE_FACTOR
            );
            let batch =
                if is_exact { wanted } else { self.batch_planes(wanted, fitting, [runs * rows, planes]) };
            let batches = |block: Part| {
                let part = |planes: Range<usize>| {
                    Part::new(
                        planes.start..planes.start + runs * planes.len(),
                        self.last.input_rows(&block, &planes),
                    )
                };
                let batches = steps(&(0..planes), batch).map(part).filter(|part| part.lines() > 0).collect();
                (block, batches)
            };
            let blocks = blocks.into_iter().map(batches).collect();
            return Ok(Plan {
                blocks,
                blocks_in_flight,
                runs,
                batch_size: [self.source.size[0], rows, runs * batch],
                download_rows,
            });
        }
    }

    fn float_row(&self, columns: usize) -> usize {
        row_bytes(self.device, columns * size_of::<f32>())
    }

    /// The number of rows that are read for a block.
    fn rows_read(&self, block: &Part, planes: usize) -> usize {
        let rows = self.last.input_rows(block, &(0..planes));
        if rows.is_empty() { 0 } else { input_part(self.stages, &Part::new(0..planes, rows)).rows.len() }
    }

    /// The memory of the stages and of the batches, which have at most `rows` rows.
    fn memory(&self, blocks: &[Part], rows: usize) -> Memory {
        let (Source { size: [columns, ..], dtype, .. }, mut total) = (self.source, Memory::default());
        for Memory { fixed, per_plane } in blocks.iter().map(|block| self.last.memory(block)) {
            total = Memory { fixed: total.fixed.max(fixed), per_plane: total.per_plane.max(per_plane) };
        }
        for Memory { fixed, per_plane } in self.stages.iter().map(|stage| stage.memory(rows)) {
            total = Memory { fixed: total.fixed + fixed, per_plane: total.per_plane + per_plane };
        }
        // The stages ping-pong between the batch and one more buffer. A type that the device converts also
        // needs a copy there.
        let float_copies = BATCHES_IN_FLIGHT + usize::from(!self.stages.is_empty());
        let staging = columns * upload_dtype(dtype).size();
        let unconverted = if upload_dtype(dtype) == DType::F32 { 0 } else { row_bytes(self.device, staging) };
        total.per_plane += rows * (float_copies * self.float_row(columns) + staging + unconverted);
        total
    }

    /// Chooses the number of planes in a batch, which is at most `fitting`. If possible it is a multiple of the
    /// source's chunk size, so that each chunk is decoded only once.
    fn batch_planes(&self, wanted: usize, fitting: usize, [rows, planes]: [usize; 2]) -> usize {
        let columns = self.source.size[0];
        let chunk = self.source.chunking.map_or(1, |chunking| chunking.planes).min(planes);
        let batch = (TRANSFER_BYTES / (rows * self.float_row(columns))).max(wanted).max(chunk).min(fitting);
        if (2..=batch).contains(&chunk) {
            planes.min(batch / chunk * chunk)
        } else {
            even_length(planes, batch)
        }
    }
}

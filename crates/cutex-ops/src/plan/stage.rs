//! What the stages of a job declare to the planner.

use std::ops::Range;

use cutex::Buffer3d;

use crate::Result;
use crate::data::{Chunking, DType, Part};

/// How a job's input is stored.
#[derive(Clone, Copy)]
pub struct Source {
    /// The size: `[columns, rows, planes]`.
    pub size: [usize; 3],
    pub dtype: DType,
    pub chunking: Option<Chunking>,
}

/// A part of an array on the device. It lies at the origin of its buffer, which may be larger.
pub type Batch<'a> = (&'a Buffer3d<f32>, &'a Part);

/// The device memory that a stage holds besides its input and its output.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    pub fixed: usize,
    /// The bytes for each plane of a batch.
    pub per_plane: usize,
}

/// A step that maps some rows of some planes to rows of the same planes. The result has no more columns or rows than
/// the input.
pub trait Stage {
    /// The rows of the input that these rows of the result depend on.
    fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        rows
    }

    /// The memory that the stage needs for batches with this number of rows.
    fn memory(&self, _rows: usize) -> Memory {
        Memory::default()
    }

    /// Queues the stage's work. The input has just the rows that the output needs, and both lie at the origins of their
    /// buffers.
    fn apply(&self, input: Batch, output: (&mut Buffer3d<f32>, &Part)) -> Result<()>;
}

pub type Stages<'a> = &'a [&'a dyn Stage];

/// The part of their input that some stages need for a part of their result.
pub fn input_part(stages: Stages, Part { planes, rows, .. }: &Part) -> Part {
    Part::new(planes.clone(), stages.iter().rfold(rows.clone(), |rows, stage| stage.input_rows(rows)))
}

/// How a final stage would like its job to be split.
pub struct Tiling {
    /// The planes and the rows of a block of the output.
    pub block: [usize; 2],
    /// The number of blocks that are on the device at once. With two, one is written while the next is computed.
    pub blocks_in_flight: usize,
    pub batch: BatchPlanes,
}

/// The number of planes in a batch. The blocks shrink to make room for it.
#[derive(Clone, Copy)]
pub enum BatchPlanes {
    /// Exactly this many planes, because the result depends on the number.
    Exactly(usize),
    /// At least this many planes if possible. Smaller batches are slow, but are accepted once the blocks cannot shrink
    /// further.
    AtLeast(usize),
}

/// The last step of a job, which accumulates the batches into a block of the output.
pub trait FinalStage {
    /// The number of columns of the output, and the part of the output that is computed.
    fn output(&self) -> (usize, Part);

    /// The fastest tiling, if the memory allows it.
    fn tiling(&self, source: &Source) -> Tiling;

    /// The number of equal runs of consecutive planes that the input is divided into, for a stage that needs the
    /// corresponding planes of all runs together. A batch then holds the planes `a..a + k` of each run in turn, and its
    /// part has the planes `a..a + runs * k`.
    fn runs(&self) -> usize {
        1
    }

    /// The next smaller size of a block, unless this is the smallest.
    fn shrink(&self, block: [usize; 2]) -> Option<[usize; 2]>;

    /// The rows of these planes of the input that contribute to a block.
    fn input_rows(&self, block: &Part, planes: &Range<usize>) -> Range<usize>;

    /// The memory that the stage needs while it works on a block.
    fn memory(&self, block: &Part) -> Memory;

    /// Queues the contribution of a batch to a block, which starts as zeros. The batch may have more rows than it needs.
    fn add(&mut self, input: Batch, output: (&mut Buffer3d<f32>, &Part)) -> Result<()>;

    /// The fraction of the work that [`finish`](Self::finish) does.
    fn share_of_finish(&self) -> f64 {
        0.0
    }

    /// Completes a block after its last batch. It reports the fraction that it has done to `progress`.
    fn finish(&mut self, _output: &mut Buffer3d<f32>, _progress: &dyn Fn(f64) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

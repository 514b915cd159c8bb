//! SIRT and CGLS. All views of a block are collected on the device, and then the solver runs on that block.

use std::ops::Range;

use cutex::{Buffer3d, Device};

use crate::data::Part;
use crate::error::ensure;
use crate::plan::{Batch, BatchPlanes, FinalStage, Memory, Progress, Source, Tiling, row_bytes};
use crate::tomo::back::Back;
use crate::tomo::geometry::{Geometry, Grid};
use crate::tomo::projector::{MAX_SCRATCH_BYTES, Projector};
use crate::tomo::solve::{Cgls, Sirt};
use crate::tomo::transpose::Transpose;
use crate::{Result, Weights};

/// The number of scans, and of volumes, that a solver holds.
const COPIES: usize = 3;
/// The projection's scratch takes the budget divided by this. The back-projection's scratch and the transfers share an
/// equal amount.
const SCRATCH_DIVISOR: usize = 10;
/// The projection's scratch holds at least this many slices.
const MIN_SCRATCH_SLICES: usize = 4;
/// An out-of-memory error recommends this multiple of the size of the arrays, which leaves room for the scratch and the
/// transfers.
const ADVICE_FACTOR: f64 = 1.5;

#[derive(Clone, Copy)]
pub enum Solver {
    Sirt { non_negative: bool },
    Cgls,
}

pub struct Problem<'a> {
    pub device: &'a Device,
    pub geometry: &'a Geometry,
    pub grid: Grid,
    /// Whether each row is a scan of its own slice. Such a stack is solved in as many slabs as the memory calls for, and any
    /// other scan is one problem.
    pub is_stack: bool,
    pub weights: Weights,
    pub solver: Solver,
    pub is_matched: bool,
    pub iterations: usize,
}

pub struct Iterative<'a> {
    problem: Problem<'a>,
    slices: Range<usize>,
    thickness: usize,
    scratch_bytes: usize,
    projections: Option<Buffer3d<f32>>,
}

impl Problem<'_> {
    fn rows(&self, slices: &Range<usize>) -> Range<usize> {
        if self.is_stack { slices.clone() } else { 0..self.geometry.size()[1] }
    }

    fn volume_bytes(&self, slices: usize) -> usize {
        let [nx, ny, _] = self.grid.size();
        row_bytes(self.device, nx * size_of::<f32>()) * ny * slices
    }

    /// The bytes of the scans and the volumes that a solver holds for some slices.
    fn bytes(&self, slices: &Range<usize>) -> usize {
        let [columns, _, views] = self.geometry.size();
        let scan = row_bytes(self.device, columns * size_of::<f32>()) * self.rows(slices).len() * views;
        COPIES * (scan + self.volume_bytes(slices.len()))
    }
}

impl<'a> Iterative<'a> {
    pub fn new(problem: Problem<'a>, slices: Range<usize>, budget: usize) -> Result<Self> {
        let slices = if problem.is_stack { slices } else { 0..problem.grid.size()[2] };
        let least = problem.bytes(&if problem.is_stack { 0..1 } else { slices.clone() });
        let scratch_bytes = (budget / SCRATCH_DIVISOR).min(MAX_SCRATCH_BYTES);
        let min_scratch = problem.volume_bytes(MIN_SCRATCH_SLICES);
        let room = budget.saturating_sub(scratch_bytes + scratch_bytes.max(min_scratch));
        ensure!(
            least <= room,
            Memory,
            "this method needs about {:.0} bytes at once, and has {budget}; FBP can run in slabs",
            (least + min_scratch) as f64 * ADVICE_FACTOR
        );
        let thickness = if problem.is_stack { slices.len().min(room / least) } else { slices.len() };
        Ok(Self { problem, slices, thickness, scratch_bytes, projections: None })
    }

    fn back_scratch_bytes(&self) -> usize {
        self.scratch_bytes / 2
    }
}

impl FinalStage for Iterative<'_> {
    fn output(&self) -> (usize, Part) {
        let [nx, ny, _] = self.problem.grid.size();
        (nx, Part::new(self.slices.clone(), 0..ny))
    }

    fn tiling(&self, _: &Source) -> Tiling {
        Tiling {
            block: [self.thickness, self.problem.grid.size()[1]],
            blocks_in_flight: 1,
            batch: BatchPlanes::AtLeast(1),
        }
    }

    fn shrink(&self, [thickness, rows]: [usize; 2]) -> Option<[usize; 2]> {
        (self.problem.is_stack && thickness > 1).then_some([thickness - 1, rows])
    }

    fn input_rows(&self, block: &Part, _: &Range<usize>) -> Range<usize> {
        self.problem.rows(&block.planes)
    }

    fn memory(&self, block: &Part) -> Memory {
        let Self { problem, scratch_bytes, .. } = self;
        let scratch =
            problem.volume_bytes(MIN_SCRATCH_SLICES).max(*scratch_bytes) + self.back_scratch_bytes();
        // The block is one of the solver's volumes.
        let fixed = problem.bytes(&block.planes) - problem.volume_bytes(block.planes.len()) + scratch;
        Memory { fixed, per_plane: 0 }
    }

    fn add(&mut self, (input, part): Batch, (_, block): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let ([columns, _, views], rows) = (self.problem.geometry.size(), self.problem.rows(&block.planes));
        let allocate = || Buffer3d::for_overwrite(self.problem.device, [columns, rows.len(), views]);
        let projections = self.projections.take().map_or_else(allocate, Ok)?;
        let size = [columns, rows.len(), part.planes.len()];
        let batch = input.region([0, rows.start - part.rows.start, 0], size)?;
        Ok(self
            .projections
            .insert(projections)
            .region_mut([0, 0, part.planes.start], size)?
            .copy_from(batch)?)
    }

    fn share_of_finish(&self) -> f64 {
        1.0
    }

    fn finish(&mut self, volume: &mut Buffer3d<f32>, progress: Progress) -> Result<()> {
        let Some(projections) = self.projections.take() else { return Ok(()) };
        let Problem { device, geometry, grid, weights, solver, is_matched, iterations, .. } = self.problem;
        let (geometry, grid) = (
            geometry.with_rows(projections.size()[1]),
            Grid::new(volume.size(), grid.voxel())?.centered_at(grid.center()),
        );
        let mut projector = Projector::new(device, &geometry, &grid, weights)?
            .scratch_limit(self.scratch_bytes as u64)
            .matched(is_matched);
        projector.transpose = Transpose::new(self.back_scratch_bytes());
        projector.back = Back::new(self.back_scratch_bytes());
        let repeat = |step: &mut dyn FnMut() -> Result<()>| {
            (1..=iterations).try_for_each(|done| {
                step()?;
                device.synchronize()?;
                progress(done as f64 / iterations as f64)
            })
        };
        match solver {
            Solver::Sirt { non_negative } => {
                let mut sirt = Sirt::new(&mut projector, &projections)?.non_negative(non_negative);
                repeat(&mut || sirt.step(volume))
            }
            Solver::Cgls => {
                let mut cgls = Cgls::new(&mut projector, &projections, volume)?;
                repeat(&mut || cgls.step().map(drop))
            }
        }
    }
}

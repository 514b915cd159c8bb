//! Gridding reconstruction. A slab's views are transformed as they arrive, and then its slices are computed.

use std::ops::Range;

use cutex::Buffer3d;
use cutex_kernels::tomo::fourier::MAX_SLICES;

use super::fbp::chunk_slices;
use crate::Result;
use crate::data::Part;
use crate::plan::{Batch, BatchPlanes, FinalStage, Memory, Progress, Source, Tiling};
use crate::tomo::filter::Filter;
use crate::tomo::fourier::Gridding;
use crate::tomo::projector::Projector;
use crate::tomo::setup::Setup;

/// Slabs have about this size, so that writing starts early and overlaps the kernels.
const SLAB_BYTES: usize = 512 << 20;
/// The minimum number of views in a batch. That many rows fill one thread block of the shortest FFT.
const MIN_VIEWS: usize = 16;

pub struct Fourier<'a> {
    setup: &'a Setup,
    gridding: Gridding,
    slices: Range<usize>,
}

impl<'a> Fourier<'a> {
    pub fn new(projector: &'a Projector, filter: Filter, slices: Range<usize>) -> Result<Self> {
        Ok(Self {
            setup: &projector.setup,
            gridding: Gridding::new(&projector.setup, (filter, projector.padding))?,
            slices,
        })
    }
}

impl FinalStage for Fourier<'_> {
    fn output(&self) -> (usize, Part) {
        let [nx, ny, _] = self.setup.layout.grid.size();
        (nx, Part::new(self.slices.clone(), 0..ny))
    }

    fn tiling(&self, source: &Source) -> Tiling {
        let [nx, ny, _] = self.setup.layout.grid.size();
        let chunk = chunk_slices(self.setup, source).unwrap_or(0).max(1);
        let thickness =
            (SLAB_BYTES / (self.setup.row_bytes(nx) * ny)).max(chunk).next_multiple_of(MAX_SLICES);
        let block = [thickness.min(self.slices.len()), ny];
        Tiling { block, blocks_in_flight: 2, batch: BatchPlanes::AtLeast(MIN_VIEWS) }
    }

    fn shrink(&self, [thickness, rows]: [usize; 2]) -> Option<[usize; 2]> {
        let thinner = if thickness > 2 * MAX_SLICES {
            thickness * 3 / 4 / MAX_SLICES * MAX_SLICES
        } else {
            thickness / 2
        };
        (thinner > 0).then_some([thinner, rows])
    }

    fn input_rows(&self, block: &Part, views: &Range<usize>) -> Range<usize> {
        self.setup.layout.rows(views, &block.planes)
    }

    fn memory(&self, block: &Part) -> Memory {
        let rows = self.input_rows(block, &(0..self.setup.layout.scan[2])).len();
        Memory {
            fixed: self.gridding.bytes(self.setup, block.planes.len()),
            per_plane: self.gridding.filtering.bytes_for_row(self.setup) * rows,
        }
    }

    fn add(&mut self, input: Batch, (_, block): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        self.gridding.add(self.setup, input, &block.planes, self.setup.device.limits().layers)
    }

    fn share_of_finish(&self) -> f64 {
        0.5
    }

    fn finish(&mut self, volume: &mut Buffer3d<f32>, progress: Progress) -> Result<()> {
        self.gridding.finish(self.setup, volume, 0)?;
        progress(1.0)
    }
}

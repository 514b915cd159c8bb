//! Forward projection of slabs of slices into blocks of views.

use std::ops::Range;

use cutex::Buffer3d;

use crate::Result;
use crate::data::Part;
use crate::plan::{
    Batch, BatchPlanes, FinalStage, Memory, Source, TRANSFER_BYTES, Tiling, even_length, overlap,
};
use crate::tomo::forward::Forward;
use crate::tomo::projector::{MAX_SCRATCH_BYTES, Projector};
use crate::tomo::setup::Setup;

/// Each copy of a slab, and the scratch, takes at most the budget divided by this. The projections get the rest.
const SLAB_DIVISOR: usize = 8;
/// Each slab costs a full pass over the block of projections, so slabs are larger than other transfers.
const MAX_SLAB_BYTES: usize = 4 * TRANSFER_BYTES;
/// A block with few rows and all views depends on the smallest part of the volume, so a block is shrunk to this many
/// rows before its number of views is reduced.
const MIN_BAND_ROWS: usize = 4;

pub struct Project<'a> {
    setup: &'a Setup,
    forward: Forward,
    views: Range<usize>,
    thickness: usize,
    scratch_bytes: usize,
}

impl<'a> Project<'a> {
    pub fn new(projector: &'a Projector, views: Range<usize>, budget: usize) -> Self {
        let (setup, share) = (&projector.setup, budget / SLAB_DIVISOR);
        let [nx, ny, nz] = setup.layout.grid.size();
        let thickness = even_length(nz, share.min(MAX_SLAB_BYTES) / (setup.row_bytes(nx) * ny));
        let scratch_bytes = share.min(MAX_SCRATCH_BYTES).max(Forward::min_scratch_bytes(setup));
        Self { setup, forward: Forward::new(scratch_bytes), views, thickness, scratch_bytes }
    }
}

impl FinalStage for Project<'_> {
    fn output(&self) -> (usize, Part) {
        let [columns, rows, _] = self.setup.layout.scan;
        (columns, Part::new(self.views.clone(), 0..rows))
    }

    fn tiling(&self, _: &Source) -> Tiling {
        Tiling {
            block: [self.views.len(), self.setup.layout.scan[1]],
            blocks_in_flight: 2,
            batch: BatchPlanes::Exactly(self.thickness),
        }
    }

    fn shrink(&self, [views, rows]: [usize; 2]) -> Option<[usize; 2]> {
        if views > 1 && rows <= MIN_BAND_ROWS {
            return Some([even_length(self.views.len(), views * 3 / 4), rows]);
        }
        (rows > 1).then(|| [views, even_length(self.setup.layout.scan[1], rows * 3 / 4)])
    }

    fn input_rows(&self, block: &Part, slices: &Range<usize>) -> Range<usize> {
        let layout = &self.setup.layout;
        let is_seen = !overlap(&layout.rows(&block.planes, slices), &block.rows).is_empty();
        if is_seen { 0..layout.grid.size()[1] } else { 0..0 }
    }

    fn memory(&self, _: &Part) -> Memory {
        Memory { fixed: self.scratch_bytes, per_plane: 0 }
    }

    fn add(&mut self, (volume, slab): Batch, output: (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        self.forward.add(self.setup, (volume, &slab.planes), output)
    }
}

//! Filtered back-projection of batches of views into slabs of slices.

use std::ops::Range;

use cutex::Buffer3d;

use crate::Result;
use crate::data::Part;
use crate::plan::{Batch, BatchPlanes, FinalStage, Memory, Source, Tiling, even_length};
use crate::tomo::back::Back;
use crate::tomo::filter::{Filter, Filtering};
use crate::tomo::layout::Symmetry;
use crate::tomo::projector::Projector;
use crate::tomo::route::Route;
use crate::tomo::setup::Setup;

/// The slabs take at most this many fifths of the budget, and the views get the rest.
const FIFTHS_FOR_SLABS: usize = 3;
/// Independent slices are made in slabs of about this size, so that writing starts early and overlaps the kernels.
const THIN_SLAB_BYTES: usize = 256 << 20;
/// The thickness of such a slab is a multiple of this, so that the back-projection kernels do no work on padding
/// slices.
const THIN_SLAB_SLICES: usize = 32;
/// With fewer views than this in a batch, the back-projection spends its time on reading and writing the slab.
const MIN_VIEWS: usize = 16;

/// For a stack, the number of slices that one compressed chunk spans. A thinner slab would have that chunk decoded
/// several times.
pub(super) fn chunk_slices(setup: &Setup, source: &Source) -> Option<usize> {
    let Symmetry::Stack { step, .. } = setup.layout.symmetry else { return None };
    Some(source.chunking.map_or(0.0, |chunking| chunking.rows as f64 * step.abs()).ceil() as usize)
}

pub struct Fbp<'a> {
    setup: &'a Setup,
    filtering: Filtering,
    back: Back,
    slices: Range<usize>,
    budget: usize,
}

impl<'a> Fbp<'a> {
    pub fn new(
        projector: &'a Projector,
        filter: Filter,
        slices: Range<usize>,
        budget: usize,
    ) -> Result<Self> {
        let setup = &projector.setup;
        // The planner limits the views of a batch, so the scratch needs no limit of its own.
        Ok(Self {
            setup,
            filtering: Filtering::new(setup, (filter, projector.padding))?,
            back: Back::new(usize::MAX),
            slices,
            budget,
        })
    }
}

impl FinalStage for Fbp<'_> {
    fn output(&self) -> (usize, Part) {
        let [nx, ny, _] = self.setup.layout.grid.size();
        (nx, Part::new(self.slices.clone(), 0..ny))
    }

    fn tiling(&self, source: &Source) -> Tiling {
        let ([nx, ny, _], slices) = (self.setup.layout.grid.size(), self.slices.len());
        let slice_bytes = self.setup.row_bytes(nx) * ny;
        let fitting = self.budget / 5 * FIFTHS_FOR_SLABS / slice_bytes;
        let mut thickness = if slices <= fitting { slices } else { even_length(slices, fitting / 2) };
        if let Some(chunk) = chunk_slices(self.setup, source) {
            let thin = (THIN_SLAB_BYTES / slice_bytes).max(chunk).max(1).next_multiple_of(THIN_SLAB_SLICES);
            if 2 * thin <= fitting {
                thickness = thin.min(slices);
            }
        }
        Tiling { block: [thickness, ny], blocks_in_flight: 2, batch: BatchPlanes::AtLeast(MIN_VIEWS) }
    }

    fn runs(&self) -> usize {
        self.setup.back_runs()
    }

    fn shrink(&self, [thickness, rows]: [usize; 2]) -> Option<[usize; 2]> {
        (thickness > 1).then(|| [even_length(self.slices.len(), thickness * 3 / 4), rows])
    }

    fn input_rows(&self, block: &Part, views: &Range<usize>) -> Range<usize> {
        self.setup.layout.rows(views, &block.planes)
    }

    fn memory(&self, block: &Part) -> Memory {
        let route = Route::new(self.setup, &(0..self.setup.layout.scan[2]), &block.planes);
        Memory {
            fixed: self.filtering.table_bytes(),
            per_plane: route.bytes_for_view(self.setup, Some(&self.filtering)),
        }
    }

    fn add(&mut self, input: Batch, (volume, block): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        self.back.add(self.setup, Some(&mut self.filtering), input, (volume, &block.planes))
    }
}

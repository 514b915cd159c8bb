//! Chooses the back-projection kernel for a slab, and the detector rows that are packed for it.

use std::ops::Range;

use cutex_kernels::tomo::half::tensor_back::Footprint;
use cutex_kernels::tomo::view::AxialMap;

use super::filter::Filtering;
use super::half::{self, HalfMethod, Images};
use super::layout::{Symmetry, slices_to_rows};
use super::setup::Setup;
use crate::Weights;

pub struct Route {
    pub kernel: Kernel,
    /// The detector rows that the slab projects onto.
    pub seen: Range<usize>,
    /// The rows of each view that are packed.
    pub packed: Range<usize>,
}

/// Up to this many slices of a parallel beam are back-projected one at a time.
const MAX_SINGLE_SLICES: usize = 2;

pub enum Kernel {
    /// The kernel for one or two slices of a parallel beam that has [`Symmetry::Stack`] with a `side` of 2.
    Slices {
        to_rows: AxialMap,
    },
    /// The kernel for [`Symmetry::Stack`]. A thread takes `quads` groups of four slices.
    Stack {
        to_rows: AxialMap,
        side: usize,
        quads: usize,
    },
    /// The kernel for [`Symmetry::Mirrored`]. `upper` has the slices of the upper half that the slab contains or mirrors.
    Mirrored {
        row_sum: usize,
        upper: Range<usize>,
    },
    General,
    /// The tensor cores' kernel for [`Symmetry::Stack`].
    Tensor {
        to_rows: AxialMap,
        footprint: Footprint,
    },
    /// The kernel with half weights for all other geometries.
    Images(Images),
}

impl Route {
    pub fn new(
        Setup { layout, weights, half, .. }: &Setup,
        views: &Range<usize>,
        slices: &Range<usize>,
    ) -> Self {
        let seen = layout.rows(views, slices);
        let (kernel, packed) = match layout.symmetry {
            Symmetry::Stack { first, step, .. }
                if let Some(HalfMethod::Tensor { footprint: Some(footprint), .. }) = *half
                    && slices.len() >= half::MIN_SLICES =>
            {
                (Kernel::Tensor { to_rows: slices_to_rows(first, step), footprint }, 0..slices.len())
            }
            _ if let Some(HalfMethod::Images(images)) = *half => (Kernel::Images(images), seen.clone()),
            Symmetry::Stack { first, step, side: 2 } if slices.len() <= MAX_SINGLE_SLICES => {
                (Kernel::Slices { to_rows: slices_to_rows(first, step) }, 0..slices.len())
            }
            Symmetry::Stack { first, step, side } => {
                let quads = if slices.len() > super::transpose::THIN_SLICES { 4 } else { 1 };
                (
                    Kernel::Stack { to_rows: slices_to_rows(first, step), side, quads },
                    0..slices.len().div_ceil(4).next_multiple_of(quads),
                )
            }
            Symmetry::Mirrored { row_sum } if *weights == Weights::Hardware => {
                let all = layout.grid.size()[2];
                let upper =
                    (all / 2).max(slices.start).max(all - slices.end)..slices.end.max(all - slices.start);
                let packed = layout.rows_below(layout.scan[1].max(row_sum + 1), views, &upper);
                (Kernel::Mirrored { row_sum, upper }, packed)
            }
            _ => (Kernel::General, seen.clone()),
        };
        Self { kernel, seen, packed }
    }

    /// The scratch memory that each view takes.
    pub fn bytes_for_view(&self, setup: &Setup, filtering: Option<&Filtering>) -> usize {
        let (width, rows) = (filtering.map_or(setup.layout.scan[0], Filtering::width), self.packed.len());
        let packed = match self.kernel {
            Kernel::Slices { .. } | Kernel::Stack { .. } => 4 * setup.row_bytes(width) * rows,
            Kernel::Mirrored { .. } => 2 * setup.row_bytes(width) * rows,
            Kernel::General => setup.row_bytes(width) * rows,
            Kernel::Tensor { footprint, .. } => half::view_fragment_bytes(setup, footprint, [width, rows]),
            Kernel::Images(_) => half::image_bytes(setup.turns, [width, rows]).div_ceil(setup.turns),
        };
        let filtered = filtering.map_or(0, |filtering| filtering.bytes_for_row(setup) * self.seen.len());
        (filtered + packed).max(1)
    }
}

//! Chooses the back-projection kernel for a slab, and the detector rows that are packed for it.

use std::ops::Range;

use cutex_kernels::tomo::view::AxialMap;

use super::filter::Filtering;
use super::layout::{Symmetry, slices_to_rows};
use super::setup::Setup;
use crate::Weights;

pub struct Route {
    pub kernel: Kernel,
    /// The detector rows that the slab projects onto.
    pub seen: Range<usize>,
    /// The rows that are packed of each view.
    pub packed: Range<usize>,
}

/// Up to so many slices of a parallel beam are back-projected one at a time.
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
}

impl Route {
    pub fn new(Setup { layout, weights, .. }: &Setup, views: &Range<usize>, slices: &Range<usize>) -> Self {
        let seen = layout.rows(views, slices);
        let (kernel, packed) = match layout.symmetry {
            Symmetry::Stack { first, step, side: 2 } if slices.len() <= MAX_SINGLE_SLICES => {
                (Kernel::Slices { to_rows: slices_to_rows(first, step) }, 0..slices.len())
            }
            Symmetry::Stack { first, step, side } => {
                let quads = if slices.len() > 8 { 4 } else { 1 };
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
        let floats = match self.kernel {
            Kernel::Slices { .. } | Kernel::Stack { .. } => 4,
            Kernel::Mirrored { .. } => 2,
            Kernel::General => 1,
        };
        let columns = setup.layout.scan[0];
        let row = setup.row_bytes(filtering.map_or(columns, Filtering::width));
        let filtered = filtering.map_or(0, |filtering| filtering.bytes_for_row(setup) * self.seen.len());
        (filtered + row * self.packed.len() * floats).max(1)
    }
}

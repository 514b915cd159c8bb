//! The power of two that brings data of any magnitude into the range of `f16`.

use cutex_device::{Atomics, Block3d, D1, KernelArg, Slice1d, kernel};

use crate::tomo::view::{Projections, Rays};
use crate::tools::unroll;

/// The number of rows that a thread searches.
const ROWS: u32 = 16;
/// Scaled magnitudes are below `2^(EXPONENT + 1)`, which leaves headroom for a cone beam's weights and for the partial
/// sums in `f16`.
const EXPONENT: u32 = 8;
const EXPONENT_BIAS: u32 = 127;
const MANTISSA_BITS: u32 = 23;

/// Computes a tight upper bound on the finite magnitudes, and merges its bits into `peak` with an atomic maximum. If
/// `rays` is given, the adjoint's weights are applied.
#[kernel(block = [256, 1, 1], tile = [1, ROWS, 1])]
pub fn find_peak(mut block: Block3d, from: Projections, rays: Slice1d<Rays>, peak: Atomics<D1, u32>) {
    let [_, _, view] = block.origin();
    let rays = rays.get(from.first_view + view);
    let magnitudes = block.map(
        #[inline(always)]
        |tile| {
            let ([column, first, _], mut largest) = (tile.position([0; 3]), 0.0f32);
            unroll!(k in ROWS => {
                let value = from.weighted(None, column, (from.first_row + first + k as u32) as i32, view).abs();
                largest = largest.max(if value.is_finite() { value } else { 0.0 });
            });
            // The weight is convex along the rows, so it is greatest in the first or in the last.
            let weight = |row: u32| rays.map_or(1.0, |rays| rays.length_in_voxel(column, from.first_row + row));
            (largest * weight(first).max(weight((first + ROWS).min(from.rows) - 1))).min(f32::MAX).to_bits()
        },
    );
    let largest = block.max(&magnitudes);
    block.once(|_| _ = peak.fetch_max(0, largest));
}

/// The result of [`find_peak`].
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Peak<'a>(pub Slice1d<'a, u32>);

impl Peak<'_> {
    /// The biased exponent of [`unit`](Self::unit).
    #[inline(always)]
    fn exponent(self) -> u32 {
        (self.0.read(0) >> MANTISSA_BITS).max(EXPONENT + 1) - EXPONENT
    }

    /// The factor from the data to the stored values.
    #[inline(always)]
    pub(super) fn scale(self) -> f32 {
        f32::from_bits((2 * EXPONENT_BIAS - self.exponent()) << MANTISSA_BITS)
    }

    /// The factor from the stored values back to the data.
    #[inline(always)]
    pub(super) fn unit(self) -> f32 {
        f32::from_bits(self.exponent() << MANTISSA_BITS)
    }
}

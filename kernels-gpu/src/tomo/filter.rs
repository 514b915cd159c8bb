//! The weighting and filtering of FBP and FDK.
//!
//! The filter is a direct convolution. It takes one multiplication for each pair of columns, which is a fraction of the
//! cost of back-projecting the row, and it works at any width. A thread computes four columns of eight views, and the
//! kernel is compute-bound.

use core::f32::consts::{FRAC_PI_4, PI};

use bytemuck::{Pod, Zeroable};
use cutex_device::math::{atan2, fma, sin, sqrt};
use cutex_device::{Floats, KernelArg, Out3d, Slice1d, Slice3d, Thread3d, Tile3d, kernel};

use super::Quad;
use super::view::{Projections, Rays, dot};
use crate::tools::unroll;

const BLOCK: [u32; 3] = [32, 1, 4];
/// The views that a thread convolves.
const VIEWS: u32 = 8;

/// The weight of one view, and the geometry that the redundancy weights need.
#[derive(Clone, Copy, Debug, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct ViewWeight {
    /// The direction of the ray through the volume's centre, scaled as [`Rays`] are.
    pub central: [f32; 3],
    /// The angular interval of the view in radians, divided by the width of a pixel at the axis.
    pub gain: f32,
    /// The radians since the start of a short scan.
    pub angle: f32,
    /// The column of the central ray.
    pub axis: f32,
}

/// The redundancy weighting, for rays that are measured twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, KernelArg)]
#[repr(u32)]
pub enum Redundancy {
    /// The views' gains already account for redundant rays.
    None,
    /// For a full turn: the weight is 1/2, and rises to 1 where the conjugate ray misses the detector.
    FullTurn,
    /// For a short scan: Parker's weights.
    Parker,
}

/// Applies the cosine and redundancy weights, and pads each row to a multiple of four columns. `overscan` is half of the
/// angle by which a short scan exceeds 180 degrees.
#[kernel(block = BLOCK)]
pub fn apply_weights(
    at: Thread3d,
    from: Projections,
    (rays, weights): (Slice1d<Rays>, Slice1d<ViewWeight>),
    (redundancy, overscan): (Redundancy, f32),
    to: Out3d<Quad>,
) {
    let [quad, row, view] = at.position();
    let (rays, weight) = (rays.read(from.first_view + view), weights.read(from.first_view + view));
    let mut values = [0.0; 4];
    unroll!(k in 4 => if let Some(value) = from.data.get([4 * quad + k as u32, row, view]) {
        let (column, central) = (4 * quad + k as u32, weight.central);
        let ray = rays.direction(column, from.first_row + row);
        let redundancy_weight = match redundancy {
            Redundancy::None => 1.0,
            Redundancy::FullTurn => full_turn_weight(column as f32, weight.axis, from.data.size()[0] as f32),
            Redundancy::Parker => {
                let across = fma(central[0], ray[1], -central[1] * ray[0]);
                parker(weight.angle, [fma(central[0], ray[0], central[1] * ray[1]), across], overscan)
            }
        };
        values[k] = value * redundancy_weight * weight.gain * dot(ray, central) / sqrt(dot(ray, ray));
    });
    to.set(at, values);
}

/// The redundancy weight for an offset detector: `w(u) / (w(u) + w(u'))`, where `u'` is the conjugate ray, and the
/// window `w` falls smoothly to zero at the edges of the detector.
#[inline(always)]
fn full_turn_weight(column: f32, axis: f32, columns: f32) -> f32 {
    let from_edge = |column: f32| (column + 0.5).min(columns - 0.5 - column);
    let fade = from_edge(axis).min(columns / 8.0).max(1.0);
    let window = |column: f32| {
        let t = (from_edge(column) / fade).clamp(0.0, 1.0);
        t * t * fma(t, -2.0, 3.0)
    };
    window(column) / (window(column) + window(2.0 * axis - column))
}

/// The conjugate of the ray `(angle, fan)` is `(angle + PI + 2 * fan, -fan)`, where `fan` is the angle of `direction`.
#[inline(never)]
fn parker(angle: f32, direction: [f32; 2], overscan: f32) -> f32 {
    let fan = atan2(direction[1], direction[0]);
    let rise = if angle < 2.0 * (overscan - fan) {
        angle / (overscan - fan)
    } else if angle > PI - 2.0 * fan {
        (PI + 2.0 * overscan - angle) / (overscan + fan)
    } else {
        return 1.0;
    };
    let root = sin(FRAC_PI_4 * rise);
    root * root
}

/// Convolves each row with the filter. If the input is `quads` wide, `taps[quads + to - from]` holds the impulse response
/// at the distance between the output quad `to` and the input quad `from`, and at the next three columns.
#[kernel(block = BLOCK, tile = [1, 1, VIEWS])]
pub fn convolve(tile: Tile3d, input: Slice3d<Quad>, taps: Slice1d<Quad>, output: Out3d<Quad>) {
    let Some(first) = tile.first() else { return };
    let ([to, row, view], [quads, rows, views]) = (first.position(), input.size());
    assert!((row < rows) & (view < views) & (quads < 1 << 30) & (quads + to < taps.size()));
    let (mut sums, mut later) = ([[0.0; 4]; VIEWS as usize], taps.read(quads + to));
    for from in 0..quads {
        // SAFETY: it is before the one that was just read.
        let earlier = unsafe { taps.read_unchecked(quads + to - from - 1) };
        let ([_, a, b, c], [d, e, f, g]) = (earlier, later);
        unroll!(k in VIEWS => {
            // SAFETY: the row and the views are in range, as is asserted above.
            let [p, q, r, s] = unsafe { input.read_unchecked([from, row, (view + k as u32 * BLOCK[2]).min(views - 1)]) };
            let sum = sums[k].add_scaled([d, e, f, g], p).add_scaled([c, d, e, f], q);
            sums[k] = sum.add_scaled([b, c, d, e], r).add_scaled([a, b, c, d], s);
        });
        later = earlier;
    }
    unroll!(k in VIEWS => if let Some(at) = tile.at([0, 0, k as u32]) {
        output.set(at, sums[k]);
    });
}

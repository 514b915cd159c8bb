//! The weighting and filtering of FBP and FDK.

use core::f32::consts::{FRAC_PI_4, PI};

use bytemuck::{Pod, Zeroable};
use cutex_device::math::{atan2, fma, sin, sqrt};
use cutex_device::{Block3d, D3, KernelArg, Out3d, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::Quad;
use super::view::{Projections, Rays, dot};
use crate::fft::{Complex, Plan, Points, THREADS};
use crate::tools::{assert_within, unroll};

/// The weight of one view, and the geometry that the redundancy weights need.
#[derive(Clone, Copy, Debug, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct ViewWeight {
    /// The direction of the ray through the volume's centre, scaled as [`Rays`] are.
    pub central: [f32; 3],
    /// The angular interval of the view in radians, divided by the width of a pixel at the axis.
    pub gain: f32,
    /// The angle from the start of a short scan, in radians.
    pub angle: f32,
    /// The column of the central ray.
    pub axis: f32,
    /// On a rolled detector, the axis moves by `roll * (row - axis_row)` columns.
    pub roll: f32,
    pub axis_row: f32,
    /// The sub-pixel shift in columns: before weighting, column `c` is resampled at `c + shift`. `axis` is a column of
    /// the resampled row.
    pub shift: f32,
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
#[kernel(block = [32, 1, 4])]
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
        let value = if weight.shift == 0.0 { value } else { shifted(from, [column, row, view], weight.shift) };
        let axis = fma(weight.roll, (from.first_row + row) as f32 - weight.axis_row, weight.axis);
        let ray = rays.direction(column, from.first_row + row);
        let redundancy_weight = match redundancy {
            Redundancy::None => 1.0,
            Redundancy::FullTurn => full_turn_weight(column as f32, axis, from.data.size()[0] as f32),
            Redundancy::Parker => {
                let across = fma(central[0], ray[1], -central[1] * ray[0]);
                parker(weight.angle, [fma(central[0], ray[0], central[1] * ray[1]), across], overscan)
            }
        };
        values[k] = value * redundancy_weight * weight.gain * dot(ray, central) / sqrt(dot(ray, ray));
    });
    to.set(at, values);
}

/// The value at `column + shift`, by quadratic interpolation through three columns.
#[inline(always)]
fn shifted(from: Projections, [column, row, view]: [u32; 3], shift: f32) -> f32 {
    let read = |column: u32| from.data.read([column.min(from.data.size()[0] - 1), row, view]);
    let (left, own, right) = (read(column.saturating_sub(1)), read(column), read(column + 1));
    fma(0.5 * shift, fma(shift, fma(own, -2.0, left + right), right - left), own)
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

/// Parker's weight for a short scan. The conjugate of the ray `(angle, fan)` is `(angle + PI + 2 * fan, -fan)`, where
/// `fan` is the angle of `direction`.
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

/// The range of input columns and the range of output columns of one launch of the convolution.
#[derive(Clone, Copy, Debug, KernelArg)]
#[repr(C)]
pub struct Segment {
    pub first_input: u32,
    pub input_end: u32,
    pub first_output: u32,
    pub output_end: u32,
    /// The real part of the filter gives the first `half` outputs, and the imaginary part gives those that follow.
    pub half: u32,
}

/// Convolves one segment of each row of `views` views, and multiplies by the view's gain unless `gains` is empty. The
/// first input segment overwrites the output, and the later ones add to it.
///
/// # Safety
///
/// The launch has one block along z.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn convolve(
    mut block: Block3d,
    #[shared] points: Points,
    (plan, spectrum): (Plan, Slice1d<Complex>),
    (input, gains, views): (Slice3d<f32>, Slice1d<f32>, u32),
    segment: Segment,
    output: Scatter<D3, f32>,
) {
    let ([_, row, _], Segment { first_input, input_end, first_output, output_end, half }) =
        (block.index(), segment);
    assert_within([output_end, views, row + 1], [output.size()[0], output.size()[2], output.size()[1]]);
    plan.convolve(
        (&mut block, points),
        spectrum,
        #[inline(always)]
        |view, index| {
            let column = first_input + index;
            let value = if column < input_end { input.get([column, row, view]).unwrap_or(0.0) } else { 0.0 };
            [value * gains.get(view).unwrap_or(1.0), 0.0]
        },
        #[inline(always)]
        |view, index, values| {
            unroll!(n in 2 => {
                let at = [first_output + index + n as u32 * half, row, view];
                if (index < half) & (view < views) & (at[0] < output_end) {
                    // SAFETY: each index of each view is stored once, and the two halves do not overlap.
                    unsafe { output.write(at, if first_input == 0 { values[n] } else { output.read(at) + values[n] }) };
                }
            });
        },
    );
}

/// Adds the contribution of edge padding, which extends each row with its first and its last value. `responses` holds
/// the filter's response to the padding on each side, for an edge value of 1.
#[kernel(block = [64, 1, 4])]
pub fn add_edge_responses(
    at: Thread3d,
    (input, gains, columns): (Slice3d<f32>, Slice1d<f32>, u32),
    responses: Slice1d<[f32; 2]>,
    output: Out3d<f32>,
) {
    let [column, row, view] = at.position();
    let [before, after] = responses.read(column);
    let sum = fma(input.read([0, row, view]), before, input.read([columns - 1, row, view]) * after);
    output.set(at, fma(sum, gains.get(view).unwrap_or(1.0), output.get(at)));
}

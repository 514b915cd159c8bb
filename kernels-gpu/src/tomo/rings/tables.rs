//! The filters that stripe removal applies to its tables. Tables are extended beyond their edges by reflection.

use cutex_device::{KernelArg, Out3d, Slice1d, Slice3d, Thread3d, kernel};

use crate::tools::unroll;

const BLOCK: [u32; 3] = [64, 1, 4];
/// The maximum window size of a rank filter.
pub const MAX_TAPS: usize = 32;

/// Reflects an index that may lie far outside.
#[inline(always)]
fn reflected(index: i32, length: u32) -> u32 {
    if (index as u32) < length {
        return index as u32;
    }
    let folded = index.rem_euclid(2 * length as i32) as u32;
    folded.min(2 * length - 1 - folded)
}

/// Returns the value of rank `rank`, counted from 0, among the first `count` values. The remaining values must be
/// infinite.
#[inline(always)]
fn ranked<const N: usize>(values: [f32; N], count: u32, rank: u32) -> f32 {
    let mut result = f32::NEG_INFINITY;
    unroll!(n in const N => if (n as u32) < count {
        let mut below = 0;
        unroll!(other in const N => below += u32::from(values[other] < values[n]));
        result = if below <= rank { result.max(values[n]) } else { result };
    });
    result
}

/// A filter window: an odd number of evenly spaced elements, along the columns or along the bins.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Window {
    pub taps: u32,
    /// The step in columns and in bins.
    pub step: [u32; 2],
}

/// Writes the value of rank `rank` in the window around each element. If the output is a profile, the window is centred
/// on the middle bin. If `about` is not empty, the absolute deviations from that profile are ranked instead.
#[kernel(block = BLOCK)]
pub fn rank_filter(
    at: Thread3d,
    table: Slice3d<f32>,
    (window, rank): (Window, u32),
    about: Slice3d<f32>,
    out: Out3d<f32>,
) {
    let ([column, row, bin], [columns, _, bins]) = (at.position(), table.size());
    let (bin, middle) = (bin + (bins - at.extent()[2]) / 2, about.get([column, row, 0]));
    let mut values = [f32::INFINITY; MAX_TAPS];
    unroll!(n in MAX_TAPS => if (n as u32) < window.taps {
        let along = |index: u32, axis: usize, length: u32| {
            reflected(index as i32 + (n as i32 - window.taps as i32 / 2) * window.step[axis] as i32, length)
        };
        let value = table.read([along(column, 0, columns), row, along(bin, 1, bins)]);
        values[n] = middle.map_or(value, |middle| (value - middle).abs());
    });
    out.set(at, ranked(values, window.taps, rank));
}

/// Subtracts from `table` the moving average of `trend` over `width` columns. `width` is odd.
#[kernel(block = BLOCK)]
pub fn subtract_mean(at: Thread3d, table: Slice3d<f32>, trend: Slice3d<f32>, width: u32, out: Out3d<f32>) {
    let ([column, row, bin], own, mut sum) = (at.position(), table.read(at), 0.0);
    for n in 0..width as i32 {
        sum += own - trend.read([reflected(column as i32 + n - width as i32 / 2, trend.size()[0]), row, bin]);
    }
    out.set(at, sum / width as f32);
}

/// The first difference along the columns: each value minus that of the previous column.
#[kernel(block = BLOCK)]
pub fn steps(at: Thread3d, table: Slice3d<f32>, out: Out3d<f32>) {
    let [column, row, bin] = at.position();
    out.set(at, table.read(at) - table.read([column.saturating_sub(1), row, bin]));
}

/// Integrates the first differences that the profile `known` does not account for, and subtracts the median of the
/// result over five columns. That leaves the stripes that are one or two columns wide.
#[kernel(block = BLOCK)]
pub fn narrow_pulses(at: Thread3d, steps: Slice3d<f32>, known: Slice3d<f32>, out: Out3d<f32>) {
    let [column, row, bin] = at.position();
    let step = |offset: i32| {
        let column = column.wrapping_add_signed(offset);
        steps.get([column, row, bin]).unwrap_or(0.0) - known.get([column, row, 0]).unwrap_or(0.0)
    };
    out.set(at, -ranked([-step(0) - step(-1), -step(0), 0.0, step(1), step(1) + step(2)], 5, 2));
}

/// Zeroes the values whose magnitude is at most their row's limit, and then adds a profile.
#[kernel(block = BLOCK)]
pub fn keep_large(at: Thread3d, limits: Slice1d<f32>, profile: Slice3d<f32>, table: Out3d<f32>) {
    let ([column, row, _], value) = (at.position(), table.get(at));
    table.set(at, profile.read([column, row, 0]) + if value.abs() > limits.read(row) { value } else { 0.0 });
}

/// Subtracts the stripes, with their magnitude clamped to their row's limit.
#[kernel(block = BLOCK)]
pub fn subtract_limited(at: Thread3d, stripes: Slice3d<f32>, limits: Slice1d<f32>, table: Out3d<f32>) {
    let limit = limits.read(at.position()[1]);
    table.set(at, table.get(at) - stripes.read(at).min(limit).max(-limit));
}

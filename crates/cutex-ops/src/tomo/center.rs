//! Finds the axis of a parallel-beam scan.

use std::f64::consts::{PI, TAU};

use super::coverage::Coverage;
use crate::Error;
use crate::error::invalid;

/// The most pairs of opposite views that are compared, and the most bands of rows in each.
const PAIRS: usize = 4;
const BANDS: usize = 8;
/// The most degrees by which a scan may fall short of half a turn.
const MAX_SHORTFALL: f64 = 5.0;

/// The column that the axis of a parallel-beam scan falls on, counting from the centre of column 0.
///
/// Views half a turn apart are mirror images about it. A scan that stops just short of half a turn is continued
/// from views near its two ends. `view` is asked for a few views, and gives the line integrals of
/// some rows, the same ones each time.
pub fn find_center<E: From<Error>>(
    degrees: &[f64],
    columns: usize,
    mut view: impl FnMut(usize) -> Result<Vec<f32>, E>,
) -> Result<f64, E> {
    let fail = |reason: String| E::from(invalid!(CenterNotFound, "cannot find the axis: {reason}"));
    if degrees.len() < 2 || columns < 8 || degrees.iter().any(|angle| !angle.is_finite()) {
        return Err(fail("that takes finite angles, two views and eight columns".into()));
    }
    let offsets =
        Coverage::new(&degrees.iter().map(|angle| angle.to_radians()).collect::<Vec<_>>(), TAU).offsets;
    let mut order: Vec<_> = (0..degrees.len()).collect();
    order.sort_by(|&a, &b| offsets[a].total_cmp(&offsets[b]));
    order.dedup_by_key(|view| offsets[*view]);
    let (first, last) = (offsets[order[0]], offsets[order[order.len() - 1]]);
    let overscan = last - first - PI;
    if overscan < -MAX_SHORTFALL.to_radians() {
        return Err(fail(format!(
            "that takes half a turn, and the scan spans {:.1} degrees",
            (last - first).to_degrees()
        )));
    }

    let mut profile = |angle: f64| -> Result<Vec<Vec<f64>>, E> {
        let next = order.partition_point(|&view| offsets[view] < angle).clamp(1, order.len() - 1);
        // Past an end, the second view is twice as far in as the angle is out, so that extrapolation does not amplify the noise.
        let inner = |end: f64| order.partition_point(|&view| offsets[view] < end + 2.0 * (end - angle));
        let a = order[if angle > last { inner(last).clamp(1, next) - 1 } else { next - 1 }];
        let b = order[if angle < first { inner(first).clamp(next, order.len() - 1) } else { next }];
        let (t, near, far) = ((angle - offsets[a]) / (offsets[b] - offsets[a]), view(a)?, view(b)?);
        if near.is_empty() || near.len() != far.len() || !near.len().is_multiple_of(columns) {
            return Err(fail(format!(
                "a view has {} values, which are not the same rows of {columns}",
                near.len()
            )));
        }
        let values: Vec<_> = near
            .iter()
            .zip(far)
            .map(|(&near, far)| f64::from(near) * (1.0 - t) + f64::from(far) * t)
            .collect();
        Ok(values
            .chunks((values.len() / columns).div_ceil(BANDS) * columns)
            .map(|band| smooth_sum(band, columns))
            .collect())
    };
    let count = if overscan > 0.2 { PAIRS } else { 1 };
    let mut pairs = Vec::new();
    for pair in 0..count {
        let angle = first + overscan * (pair as f64 + 0.5) / count as f64;
        pairs.extend(profile(angle)?.into_iter().zip(profile(angle + PI)?));
    }

    // A column and its mirror image sum to twice the axis. Only a full turn has its axis near an edge.
    let least = (columns / if overscan > 0.9 * PI { 16 } else { 4 }).max(4);
    let sums = least..2 * columns - 1 - least;
    let costs: Vec<_> = sums.clone().map(|sum| mismatch(&pairs, sum)).collect();
    let best =
        (1..costs.len() - 1).filter(|&i| costs[i] < 0.5).min_by(|&a, &b| costs[a].total_cmp(&costs[b]));
    let best = best.ok_or_else(|| fail("opposite views do not match about any column".into()))?;
    let [before, at, after] = [costs[best - 1], costs[best], costs[best + 1]];
    let shift = (before - after) / (2.0 * (before - 2.0 * at + after));
    Ok(((sums.start + best) as f64 + if shift.abs() <= 1.0 { shift } else { 0.0 }) / 2.0)
}

/// Sums some rows, and smooths the sum with the kernel `[1, 2, 1]`.
fn smooth_sum(rows: &[f64], columns: usize) -> Vec<f64> {
    let sum: Vec<f64> = (0..columns).map(|column| rows.iter().skip(column).step_by(columns).sum()).collect();
    (0..columns).map(|i| sum[i.saturating_sub(1)] + 2.0 * sum[i] + sum[(i + 1).min(columns - 1)]).collect()
}

/// The squared difference of the mirrored profiles where they overlap, divided by their variance there. It is near 1
/// where both have only noise.
fn mismatch(pairs: &[(Vec<f64>, Vec<f64>)], sum: usize) -> f64 {
    let (mut difference, mut variance) = (0.0, 0.0);
    for (a, b) in pairs {
        let overlap = (sum + 1).saturating_sub(a.len())..a.len().min(sum + 1);
        let (a, b) = (&a[overlap.clone()], &b[overlap]);
        let mean = a.iter().chain(b).sum::<f64>() / (2 * a.len()) as f64;
        for (a, b) in a.iter().zip(b.iter().rev()) {
            difference += (a - b).powi(2);
            variance += (a - mean).powi(2) + (b - mean).powi(2);
        }
    }
    difference / variance
}

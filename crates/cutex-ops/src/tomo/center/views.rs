//! Prepares views for matching, and picks the best match.

use std::f64::consts::TAU;
use std::ops::Range;

use cutex::{Buffer3d, Device};

use crate::error::invalid;
use crate::tomo::coverage::Coverage;
use crate::tomo::rings::remove_rings;
use crate::{Error, Result};

/// With fewer views than this, stripes are left in.
pub const STRIPE_VIEWS: usize = 31;
/// The background is the mean over the detector's width divided by this, on each side.
const BACKGROUND_DIVISOR: usize = 32;
const MIN_BACKGROUND_COLUMNS: usize = 4;
/// The mismatch from which two views count as unrelated. Noise alone gives 1.
const MAX_MISMATCH: f64 = 0.5;

pub fn not_found(reason: &str) -> Error {
    invalid!(CenterNotFound, "cannot find the axis: {reason}")
}

/// The views with different angles, in order, each with its radians from the start of the scanned arc.
pub fn sorted(degrees: &[f64], columns: usize) -> Result<Vec<(usize, f64)>> {
    if degrees.len() < 2 || columns < 8 || degrees.iter().any(|angle| !angle.is_finite()) {
        return Err(not_found("that takes finite angles, two views and eight columns"));
    }
    let offsets =
        Coverage::new(&degrees.iter().map(|angle| angle.to_radians()).collect::<Vec<_>>(), TAU).offsets;
    let mut order: Vec<_> = offsets.into_iter().enumerate().collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    order.dedup_by_key(|(_, angle)| *angle);
    Ok(order)
}

/// Averages each view's rows into at most so many bands, and removes their stripes. The result is `[view][band][column]`.
pub fn clean_bands<E: From<Error>>(
    views: &[usize],
    [columns, most]: [usize; 2],
    read: &mut dyn FnMut(usize) -> Result<Vec<f32>, E>,
) -> Result<Vec<f32>, E> {
    let (mut bands, mut length) = (Vec::new(), None);
    for &view in views {
        let values = read(view)?;
        if values.is_empty()
            || values.len() != *length.get_or_insert(values.len())
            || !values.len().is_multiple_of(columns)
        {
            return Err(not_found(&format!(
                "a view has {} values, which are not the same rows of {columns}",
                values.len()
            ))
            .into());
        }
        for band in values.chunks((values.len() / columns).div_ceil(most) * columns) {
            let rows = (band.len() / columns) as f32;
            bands.extend(
                (0..columns).map(|column| band[column..].iter().step_by(columns).sum::<f32>() / rows),
            );
        }
    }
    if views.len() < STRIPE_VIEWS {
        return Ok(bands);
    }
    let clean = || -> Result<_> {
        let mut scan = Buffer3d::from_slice(
            &Device::cpu(),
            [columns, bands.len() / columns / views.len(), views.len()],
            &bands,
        )?;
        // The axis is not known yet, so no stripe has a mirror image.
        remove_rings(&mut scan, Some(-1.0))?;
        Ok(scan.to_vec()?)
    };
    Ok(clean()?)
}

/// Smooths a row with the kernel `[1, 2, 1]`.
pub fn smoothed(row: &[f64]) -> Vec<f64> {
    (0..row.len())
        .map(|i| row[i.saturating_sub(1)] + 2.0 * row[i] + row[(i + 1).min(row.len() - 1)])
        .collect()
}

/// Subtracts what varies slowly along a row. The window narrows towards the ends, so that a slope leaves nothing there.
pub fn without_background(row: &[f64]) -> Vec<f64> {
    let (reach, mut sums) = ((row.len() / BACKGROUND_DIVISOR).max(MIN_BACKGROUND_COLUMNS), vec![0.0]);
    row.iter().enumerate().for_each(|(i, value)| sums.push(sums[i] + value));
    let detail = |i: usize| {
        let reach = reach.min(i).min(row.len() - 1 - i);
        row[i] - (sums[i + reach + 1] - sums[i - reach]) / (2 * reach + 1) as f64
    };
    (0..row.len()).map(detail).collect()
}

/// A column and its mirror image sum to twice the axis. These are the sums to try. Only a full turn has its axis near an edge.
pub fn sums(columns: usize, is_full_turn: bool) -> Range<usize> {
    let least = if is_full_turn { (columns / 64).max(8).min(columns / 4) } else { columns / 4 }.max(4);
    least..2 * columns - 1 - least
}

/// The axis from the mismatches of consecutive sums, if one of them is a match.
pub fn best_center(first_sum: usize, costs: &[f64]) -> Option<f64> {
    let matches = (1..costs.len().saturating_sub(1)).filter(|&i| costs[i] < MAX_MISMATCH);
    let best = matches.min_by(|&a, &b| costs[a].total_cmp(&costs[b]))?;
    let [before, at, after] = [costs[best - 1], costs[best], costs[best + 1]];
    let shift = (before - after) / (2.0 * (before - 2.0 * at + after));
    Some(((first_sum + best) as f64 + if shift.abs() <= 1.0 { shift } else { 0.0 }) / 2.0)
}

/// Ranks a trial by the mismatches of its detail and of its whole profiles. The detail of an object's edge is its own mirror
/// image, but there the whole profiles slope in opposite ways, and their mismatch rises above that of noise.
pub fn rank(detail: f64, whole: f64) -> f64 {
    detail + MAX_MISMATCH * (whole - 1.0).max(0.0)
}

/// Compares pairs of values that should be equal.
#[derive(Default)]
pub struct Mismatch {
    difference: f64,
    variance: f64,
}

impl Mismatch {
    pub fn add(&mut self, pairs: impl Iterator<Item = (f64, f64)>) {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for (a, b) in pairs {
            (count, sum, squares) = (count + 2.0, sum + a + b, squares + a * a + b * b);
            self.difference += (a - b) * (a - b);
        }
        self.variance += squares - sum * sum / f64::max(count, 1.0);
    }

    /// The squared differences over the variance. A part of the energy of all the data counts as unmatched, so that a narrow
    /// overlap of air is no match.
    pub fn cost(&self, energy: f64) -> f64 {
        const UNMATCHED: f64 = 1e-5;
        (self.difference + UNMATCHED * energy) / (self.variance + UNMATCHED * energy)
    }
}

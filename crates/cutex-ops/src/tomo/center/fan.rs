//! The axis of a fan beam, or of the middle rows of a cone beam.
//!
//! The ray at the angle `g` from the central one is measured again at `-g`, after the source has turned by `180 - 2 g` degrees.

use std::f64::consts::{PI, TAU};

use rayon::prelude::*;

use super::matching::{Mismatch, best_center, rank, refine, sums};
use super::views::{not_found, read_bands, smoothed, sorted, without_background};
use crate::Result;

/// The most views that are read.
const MAX_VIEWS: usize = 720;
/// The coarse search tries about so many axes, with about so many columns of each view.
const COARSE_SUMS: usize = 512;
const COARSE_COLUMNS: usize = 256;
/// A trial counts if it has at least so many pairs of rays.
const MIN_PAIRS: usize = 64;
/// The steps of the table from angles to views, for each view.
const TABLE_STEPS: usize = 4;

struct Sinogram<'a> {
    rows: Vec<Vec<f64>>,
    angles: &'a [f64],
    /// For evenly spaced angles over a turn, the position among the views. It is NaN where the scan has none.
    positions: &'a [f64],
    /// The distance from the source to the detector, in pixels.
    distance: f64,
}

impl Sinogram<'_> {
    fn compare(&self, sum: usize, column_step: usize) -> Mismatch {
        let (columns, steps) = (self.rows[0].len(), self.positions.len() - 1);
        // Each pair is taken once, from its column that is right of the axis.
        let turn =
            |column: usize| (column, PI - 2.0 * ((column as f64 - sum as f64 / 2.0) / self.distance).atan());
        let turns: Vec<_> = (sum.div_ceil(2)..columns.min(sum + 1)).step_by(column_step).map(turn).collect();
        let mut mismatch = Mismatch::default();
        let pair = |row: &[f64], angle: f64, &(column, turn): &(usize, f64)| {
            let place = (angle + turn) / TAU % 1.0 * steps as f64;
            let (before, after) = (self.positions[place as usize], self.positions[place as usize + 1]);
            let position = before + (after - before).max(0.0) * place.fract();
            let value = |view: usize| self.rows[view % self.rows.len()][sum - column];
            let (view, t) = (position as usize, position.fract());
            (before + after).is_finite().then(|| (row[column], value(view) * (1.0 - t) + value(view + 1) * t))
        };
        let views = self.rows.iter().zip(self.angles);
        mismatch
            .add(views.flat_map(|(row, &angle)| turns.iter().filter_map(move |turn| pair(row, angle, turn))));
        mismatch
    }

    fn cost(&self, sum: usize, column_step: usize, energy: f64) -> f64 {
        let mismatch = self.compare(sum, column_step);
        if mismatch.count < MIN_PAIRS { f64::INFINITY } else { mismatch.cost(energy * mismatch.count as f64) }
    }

    /// `whole` is this sinogram with its background.
    fn search(&self, whole: &Self, is_full_turn: bool) -> Option<f64> {
        let (columns, values) = (self.rows[0].len(), self.rows.iter().flatten());
        // This is the energy of the whole detector, for each pair that is compared.
        let energy =
            values.map(|value| value * value).sum::<f64>() / (columns * self.rows.len()) as f64 * 100.0;
        let (sums, step) = (sums(columns, is_full_turn), (2 * columns).div_ceil(COARSE_SUMS));
        let coarse: Vec<_> = sums.clone().step_by(step).collect();
        let cost = |of: &Self, sum: usize| of.cost(sum, columns.div_ceil(COARSE_COLUMNS), energy);
        let costs = coarse.par_iter().map(|&sum| (rank(cost(self, sum), cost(whole, sum)), sum));
        let (_, best) = costs.filter(|(cost, _)| cost.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let near = best.saturating_sub(2 * step).max(sums.start)..sums.end.min(best + 2 * step + 1);
        best_center(
            near.start,
            &near.into_par_iter().map(|sum| self.cost(sum, 1, energy)).collect::<Vec<_>>(),
        )
    }
}

/// [`find_center`](super::find_center), for a source that is `distance` pixels from the detector.
pub fn find_fan_center(
    degrees: &[f64],
    columns: usize,
    distance: f64,
    view: &mut dyn FnMut(usize) -> Result<Vec<f32>>,
) -> Result<f64> {
    let order = sorted(degrees, columns)?;
    let count = order.len().clamp(2, MAX_VIEWS);
    let taken = (0..count).map(|n| order[n * (order.len() - 1) / (count - 1)]);
    let (views, mut angles): (Vec<_>, Vec<_>) = taken.map(|(view, angle)| (view, angle - order[0].1)).unzip();
    let span = angles[count - 1];
    if span < PI - (columns as f64 / 2.0 / distance).atan() {
        return Err(not_found(&format!(
            "that takes half a turn, and the scan spans {:.1} degrees",
            span.to_degrees()
        )));
    }
    // The first view closes the turn. No ray is interpolated across a gap of more than a few steps.
    angles.push(TAU);
    let position = |step: usize| {
        let angle = TAU * step as f64 / (TABLE_STEPS * count) as f64;
        let next = angles.partition_point(|&own| own <= angle).min(count);
        let gap = angles[next] - angles[next - 1];
        if gap > 4.0 * span / count as f64 { f64::NAN } else { next as f64 - (angles[next] - angle) / gap }
    };
    let positions: Vec<_> = (0..=TABLE_STEPS * count).map(position).collect();
    let [[raw, raw_detail], [whole, detail]] = read_bands(&views, [columns, 1], view)?.map(|bands| {
        let values: Vec<_> = bands.into_iter().map(f64::from).collect();
        let rows: Vec<_> = values.chunks(columns).map(smoothed).collect();
        let details = rows.iter().map(|row| without_background(row)).collect();
        [rows, details].map(|rows| Sinogram { rows, angles: &angles, positions: &positions, distance })
    });
    let is_full_turn = span > 1.9 * PI;
    let estimates = [
        [&detail, &whole].into_iter().find_map(|sinogram| sinogram.search(&whole, is_full_turn)),
        raw.search(&raw, is_full_turn),
    ];
    let forms = [raw, raw_detail, whole, detail];
    let center = refine(estimates, columns, &|form, sum| forms[form as usize].compare(sum, 1));
    center.ok_or_else(|| not_found("the rays that are measured twice do not match about any column"))
}

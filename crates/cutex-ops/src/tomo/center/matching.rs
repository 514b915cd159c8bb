//! Compares the rays that are measured twice about trial axes, and picks the best match.

use std::ops::Range;

use rayon::prelude::*;

/// The mismatch from which two views count as unrelated. Noise alone gives 1.
const MAX_MISMATCH: f64 = 0.5;
/// The final fit tries so many half columns on each side of the first estimate.
const FIT_RADIUS: usize = 4;
/// Estimates that are more columns apart than this belong to different matches.
const MAX_DISAGREEMENT: f64 = 1.5;
/// The factor by which processing must lower the residual for its fit to be used.
const MIN_RESIDUAL_RATIO: f64 = 3.0;
/// Noise alone rarely moves a fit by more columns than this. If two fits differ by more, half of that factor is enough.
const NOISE_SHIFT: f64 = 0.25;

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
    pub count: usize,
}

impl Mismatch {
    pub fn add(&mut self, pairs: impl Iterator<Item = (f64, f64)>) {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for (a, b) in pairs {
            (count, sum, squares) = (count + 2.0, sum + a + b, squares + a * a + b * b);
            self.difference += (a - b) * (a - b);
            self.count += 1;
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

/// The four forms of the data that are matched, from the least processed to the most.
#[derive(Clone, Copy)]
pub enum Form {
    Raw,
    /// Without the background.
    RawDetail,
    /// Without stripes.
    Clean,
    /// Without either.
    CleanDetail,
}

/// Compares the data in one form about a trial axis, which is given as the sum of a column and its mirror image.
pub type Compare<'a> = &'a (dyn Fn(Form, usize) -> Mismatch + Sync);

/// Finds the axis near one of two estimates: that from the clean data, and that from the raw data.
pub fn refine([clean, raw]: [Option<f64>; 2], columns: usize, compare: Compare) -> Option<f64> {
    let trials = |form: Form, estimate: f64| -> (usize, Vec<Mismatch>) {
        let middle = (2.0 * estimate).round() as usize;
        let sums = middle.saturating_sub(FIT_RADIUS)..(middle + FIT_RADIUS + 1).min(2 * columns - 1);
        (sums.start, sums.into_par_iter().map(|sum| compare(form, sum)).collect())
    };
    // A narrow overlap at the detector's edge can match by chance, but it then accounts for little of the signal.
    let explained = |form: Form, estimate: f64| {
        trials(form, estimate)
            .1
            .iter()
            .map(|trial| trial.variance - trial.difference)
            .fold(f64::MIN, f64::max)
    };
    let estimate = match (clean, raw) {
        (Some(clean), Some(raw)) if (clean - raw).abs() > MAX_DISAGREEMENT => {
            let is_better = |form: Form| explained(form, raw) > explained(form, clean);
            if is_better(Form::Clean) && (is_better(Form::CleanDetail) || is_better(Form::RawDetail)) {
                raw
            } else {
                clean
            }
        }
        _ => clean.or(raw)?,
    };
    let forms = [Form::Raw, Form::RawDetail, Form::Clean, Form::CleanDetail];
    let fits = forms.into_iter().filter_map(|form| Fit::new(trials(form, estimate)));
    Some(fits.reduce(Fit::or_better).map_or(estimate, |fit| fit.center))
}

/// An axis, and the mean squared difference of the rays that are paired about it.
struct Fit {
    center: f64,
    residual: f64,
}

impl Fit {
    fn new((first_sum, trials): (usize, Vec<Mismatch>)) -> Option<Self> {
        let center = best_center(first_sum, &trials.iter().map(|trial| trial.cost(0.0)).collect::<Vec<_>>())?;
        // The residual at the axis itself is that of a parabola through the nearest three trials.
        let position = 2.0 * center - first_sum as f64;
        let nearest = (position.round() as usize).clamp(1, trials.len() - 2);
        let [before, at, after] =
            [nearest - 1, nearest, nearest + 1].map(|i| trials[i].difference / trials[i].count as f64);
        let t = position - nearest as f64;
        let residual = at + t * (after - before) / 2.0 + t * t * (before - 2.0 * at + after) / 2.0;
        Some(Self { center, residual: residual.max(0.0) })
    }

    /// Removing stripes or the background also removes some of the object's signal, which makes a clean scan's axis less
    /// accurate. So a fit to more processed data must leave a much smaller residual, which removing noise alone cannot do.
    fn or_better(self, next: Self) -> Self {
        let disagrees = (next.center - self.center).abs() > NOISE_SHIFT;
        let ratio = if disagrees { MIN_RESIDUAL_RATIO / 2.0 } else { MIN_RESIDUAL_RATIO };
        if next.residual * ratio < self.residual { next } else { self }
    }
}

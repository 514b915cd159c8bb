//! Looks at a few views of a scan, for signs that it does not match its description.

use std::ops::Range;

use crate::Result;

/// The maximum number of views that are inspected.
const VIEWS: usize = 8;
/// The value at each end of a row is the mean of up to this many columns.
const END_COLUMNS: usize = 4;
/// A row counts as truncated if the value at its end exceeds this fraction of the largest line integral.
const END_FRACTION: f64 = 0.1;
/// The object reaches a row whose mean is above this fraction of the middle row's.
const REACH_FRACTION: f64 = 0.02;
/// The last view counts as a repeat of the first if its squared distance to the first is smaller than that between
/// adjacent views. The difference must exceed `REPEAT_ERRORS` standard errors, and `REPEAT_FRACTION` of the growth in
/// squared distance from one angular step to two. For a smooth object, a true repeat gives a fraction of one third.
const REPEAT_ERRORS: f64 = 6.0;
const REPEAT_FRACTION: f64 = 0.25;
/// Angles span a turn if they miss it by less than this fraction of a step.
const STEP_TOLERANCE: f64 = 0.1;

/// Reads some rows of a view as line integrals.
pub type Read<'a> = &'a dyn Fn(usize, Range<usize>) -> Result<Vec<f32>>;

pub struct Inspection<'a> {
    pub read: Read<'a>,
    /// The columns, the rows and the views.
    pub scan: [usize; 3],
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Inspection<'_> {
    /// The mean of each column, over some rows of some views.
    pub fn profile(&self, rows: Range<usize>) -> Result<Vec<f64>> {
        let ([columns, _, views], mut sums) = (self.scan, vec![0.0; self.scan[0]]);
        let count = views.min(VIEWS);
        for view in (0..count).map(|n| n * views / count) {
            for (index, value) in (self.read)(view, rows.clone())?.into_iter().enumerate() {
                sums[index % columns] += f64::from(value) / (count * rows.len()) as f64;
            }
        }
        Ok(sums)
    }

    /// Whether the object reaches the first or the last row.
    pub fn is_axially_truncated(&self) -> Result<bool> {
        let (rows, level) =
            (self.scan[1], |row: usize| self.profile(row..row + 1).map(|profile| mean(&profile).abs()));
        Ok(level(0)?.max(level(rows - 1)?) > REACH_FRACTION * level(rows / 2)?)
    }

    /// Whether the last view repeats the first, although the evenly spaced angles stop one step short of a full turn.
    /// For a parallel beam, `parallel_axis` is the column of the rotation axis, and a mirrored repeat after half a turn
    /// is detected too.
    pub fn repeats_first_view(
        &self,
        degrees: &[f64],
        parallel_axis: Option<f64>,
        rows: Range<usize>,
    ) -> Result<bool> {
        let ([columns, _, views], &[first, second, _, _, .., last]) = (self.scan, degrees) else {
            return Ok(false);
        };
        let spans = |turn: f64| {
            ((last + second - 2.0 * first).abs() - turn).abs() < STEP_TOLERANCE * (second - first).abs()
        };
        let mirror = parallel_axis.filter(|_| spans(180.0)).map(|axis| (2.0 * axis).round() as usize);
        if mirror.is_none() && !spans(360.0) {
            return Ok(false);
        }
        let read = |view: usize| (self.read)(view, rows.clone());
        let (start, end) =
            ([read(0)?, read(1)?, read(2)?], [read(views - 1)?, read(views - 2)?, read(views - 3)?]);
        let turned = |index: usize| {
            mirror.map_or(Some(index % columns), |sum| {
                sum.checked_sub(index % columns).filter(|&column| column < columns)
            })
        };
        let pairs: Vec<_> = (0..start[0].len())
            .filter_map(|index| Some([index, index / columns * columns + turned(index)?]))
            .collect();
        let distance = |a: &[f32], b: &[f32], sides: [usize; 2]| {
            pairs.iter().map(|pair| f64::from(a[pair[sides[0]]] - b[pair[sides[1]]]).powi(2)).sum::<f64>()
        };
        let apart = |steps: usize| {
            distance(&start[0], &start[steps], [0, 0]).min(distance(&end[0], &end[steps], [1, 1]))
        };
        let (gain, growth) = (apart(1) - distance(&start[0], &end[0], [0, 1]), apart(2) - apart(1));
        let error = apart(1) * (2.0 / pairs.len() as f64).sqrt();
        Ok(growth > 0.0 && gain > (REPEAT_FRACTION * growth).max((REPEAT_ERRORS * error).min(0.9 * apart(1))))
    }
}

/// For each end of a [profile](Inspection::profile), whether it is far from zero.
pub fn truncated_ends(profile: &[f64]) -> [bool; 2] {
    let largest = profile.iter().fold(0.0f64, |largest, value| largest.max(value.abs()));
    let count = END_COLUMNS.min(profile.len().div_ceil(16));
    [&profile[..count], &profile[profile.len() - count..]].map(|end| mean(end) > END_FRACTION * largest)
}

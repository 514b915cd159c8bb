//! The axis of a parallel beam.

use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;

use super::matching::{Mismatch, best_center, rank, refine, sums};
use super::views::{STRIPE_VIEWS, not_found, read_bands, smoothed, sorted, without_background};
use crate::Error;

/// The most pairs of opposite views that are compared, and the most bands of rows in each.
const PAIRS: usize = 4;
const BANDS: usize = 8;
/// The most degrees by which a scan may fall short of half a turn.
const MAX_SHORTFALL: f64 = 5.0;

/// A band of rows in one view, and the same band half a turn later.
type Pair = (Vec<f64>, Vec<f64>);

/// The column that the axis of a parallel-beam scan falls on, counting from the centre of column 0.
///
/// Views half a turn apart are mirror images about it. A scan that stops just short of half a turn is continued
/// from views near its two ends. Stripes and an uneven background are removed if they disturb the match. `view` is asked for some dozens of
/// views, and gives the line integrals of some rows, the same ones each time.
pub fn find_center<E: From<Error>>(
    degrees: &[f64],
    columns: usize,
    mut view: impl FnMut(usize) -> Result<Vec<f32>, E>,
) -> Result<f64, E> {
    let order = sorted(degrees, columns)?;
    let (first, last) = (order[0].1, order[order.len() - 1].1);
    let overscan = last - first - PI;
    if overscan < -MAX_SHORTFALL.to_radians() {
        let span = (last - first).to_degrees();
        return Err(
            not_found(&format!("that takes half a turn, and the scan spans {span:.1} degrees")).into()
        );
    }
    let count = if overscan > 0.2 { PAIRS } else { 1 };
    let angles = (0..count).map(|pair| first + overscan * (pair as f64 + 0.5) / count as f64);
    let blends: Vec<_> =
        angles.flat_map(|angle| [angle, angle + PI]).map(|angle| blend(&order, angle)).collect();

    let spread = (0..STRIPE_VIEWS).map(|n| n * order.len() / STRIPE_VIEWS);
    let mut indices: Vec<_> = blends.iter().flat_map(|(indices, _)| *indices).chain(spread).collect();
    indices.sort_unstable();
    indices.dedup();
    let views: Vec<_> = indices.iter().map(|&index| order[index].0).collect();
    let bands = read_bands(&views, [columns, BANDS], &mut view)?;
    let length = bands[0].len() / views.len();
    let profiles = |bands: &[f32], &(pair, t): &([usize; 2], f64)| -> Vec<_> {
        let [near, far] =
            pair.map(|index| &bands[indices.partition_point(|&own| own < index) * length..][..length]);
        let values: Vec<_> = near
            .iter()
            .zip(far)
            .map(|(&near, &far)| f64::from(near) * (1.0 - t) + f64::from(far) * t)
            .collect();
        values.chunks(columns).map(smoothed).collect()
    };
    let [raw, clean] = bands.map(|bands| -> Vec<Pair> {
        blends
            .chunks(2)
            .flat_map(|pair| profiles(&bands, &pair[0]).into_iter().zip(profiles(&bands, &pair[1])))
            .collect()
    });
    let forms = [&raw, &details(&raw), &clean, &details(&clean)];
    let sums = sums(columns, overscan > 0.9 * PI);
    let estimates = [search(&clean, forms[3], &sums), best_center(sums.start, &costs(&raw, &sums))];
    let center = refine(estimates, columns, &|form, sum| compare(forms[form as usize], sum));
    Ok(center.ok_or_else(|| not_found("opposite views do not match about any column"))?)
}

fn details(pairs: &[Pair]) -> Vec<Pair> {
    pairs.iter().map(|(a, b)| (without_background(a), without_background(b))).collect()
}

/// Compares each profile with the mirror image of its opposite, in which the columns `i` and `sum - i` trade places.
fn compare(pairs: &[Pair], sum: usize) -> Mismatch {
    let mut mismatch = Mismatch::default();
    for (a, b) in pairs {
        let overlap = (sum + 1).saturating_sub(a.len())..a.len().min(sum + 1);
        mismatch.add(a[overlap.clone()].iter().copied().zip(b[overlap].iter().rev().copied()));
    }
    mismatch
}

fn costs(pairs: &[Pair], sums: &Range<usize>) -> Vec<f64> {
    let energy = pairs.iter().flat_map(|(a, b)| a.iter().chain(b)).map(|value| value * value).sum();
    sums.clone().into_par_iter().map(|sum| compare(pairs, sum).cost(energy)).collect()
}

/// The indices of the two views that give the one at an angle, and the weight of the second.
fn blend(order: &[(usize, f64)], angle: f64) -> ([usize; 2], f64) {
    let (first, last) = (order[0].1, order[order.len() - 1].1);
    let next = order.partition_point(|view| view.1 < angle).clamp(1, order.len() - 1);
    // Past an end, the second view is twice as far in as the angle is out, so that extrapolation does not amplify the noise.
    let inner = |end: f64| order.partition_point(|view| view.1 < end + 2.0 * (end - angle));
    let a = if angle > last { inner(last).clamp(1, next) - 1 } else { next - 1 };
    let b = if angle < first { inner(first).clamp(next, order.len() - 1) } else { next };
    ([a, b], (angle - order[a].1) / (order[b].1 - order[a].1))
}

/// Matches the profiles' detail. A smooth object has none above the noise, and then the whole profiles are matched.
fn search(pairs: &[Pair], details: &[Pair], sums: &Range<usize>) -> Option<f64> {
    let [detail, whole] = [details, pairs].map(|pairs| costs(pairs, sums));
    let ranked = |trial: usize| rank(detail[trial], whole[trial]);
    let best = (0..detail.len())
        .filter(|&trial| detail[trial].is_finite())
        .min_by(|&a, &b| ranked(a).total_cmp(&ranked(b)));
    let near = best.map_or(0..0, |best| best.saturating_sub(2)..detail.len().min(best + 3));
    best_center(sums.start + near.start, &detail[near]).or_else(|| best_center(sums.start, &whole))
}

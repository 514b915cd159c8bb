//! The angular interval that each view covers, which is its weight in filtered back-projection.

use std::f64::consts::{PI, TAU};

/// A gap between views counts as wide if it exceeds the typical gap by this factor.
const WIDE_GAP: f64 = 1.8;
/// Angles that differ by less than this many radians are treated as equal.
const SAME_ANGLE: f64 = 1e-5;
/// The minimum width of a missing wedge in degrees: for the widest gap, and for any other.
const MIN_WEDGE: [f64; 2] = [10.0, 30.0];

#[derive(Debug)]
pub struct Coverage {
    /// The angular interval of each view, in radians.
    pub intervals: Vec<f64>,
    /// The angle of each view from the start of the scanned arc, which ends at the widest gap.
    pub offsets: Vec<f64>,
    /// The length of that arc.
    pub arc: f64,
    /// The number of missing wedges.
    pub wedges: usize,
    /// The start and the width of each gap that is wider than `WIDE_GAP` times the typical gap.
    gaps: Vec<(f64, f64)>,
}

impl Coverage {
    /// A view covers the angles that are nearest to it, and views at the same angle split that interval evenly. A gap
    /// that is wide, and much wider than nearly all others, is a missing wedge. A view at the edge of a wedge extends
    /// as far into the wedge as it does on its other side.
    pub fn new(radians: &[f64], period: f64) -> Self {
        Self::with_wedges_from(radians, period, MIN_WEDGE)
    }

    /// The coverage of a full turn, in which the two views next to a gap share the gap's interval. The views opposite a
    /// gap get no weight, and their neighbours take over their intervals, so that the two halves of the turn still
    /// match.
    pub fn bridged(radians: &[f64]) -> Self {
        let bridge = |radians: &[f64]| Self::with_wedges_from(radians, TAU, [f64::INFINITY; 2]);
        let mut all = bridge(radians);
        let is_opposite = |angle: f64, &(start, width): &(f64, f64)| {
            (SAME_ANGLE..width - SAME_ANGLE).contains(&(angle + PI + SAME_ANGLE - start).rem_euclid(TAU))
        };
        let kept: Vec<_> = (0..radians.len())
            .filter(|&view| !all.gaps.iter().any(|gap| is_opposite(radians[view], gap)))
            .collect();
        if kept.len() > radians.len() / 2 {
            let intervals = bridge(&kept.iter().map(|&view| radians[view]).collect::<Vec<_>>()).intervals;
            all.intervals.fill(0.0);
            kept.into_iter().zip(intervals).for_each(|(view, interval)| all.intervals[view] = interval);
        }
        all
    }

    fn with_wedges_from(radians: &[f64], period: f64, min_wedge: [f64; 2]) -> Self {
        let folded: Vec<_> = radians.iter().map(|angle| (angle + SAME_ANGLE).rem_euclid(period)).collect();
        let mut order: Vec<_> = (0..folded.len()).collect();
        order.sort_by(|&a, &b| folded[a].total_cmp(&folded[b]));
        let groups: Vec<_> = order.chunk_by(|&a, &b| folded[b] - folded[a] < SAME_ANGLE).collect();
        let (count, angle) = (groups.len(), |group: usize| folded[groups[group][0]]);
        let after =
            |i: usize| if i + 1 < count { angle(i + 1) - angle(i) } else { angle(0) + period - angle(i) };
        let gaps: Vec<_> = (0..count).map(after).collect();
        let mut ranked: Vec<_> = (0..count).collect();
        ranked.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));
        let (widest, usual) = (ranked[0], gaps[ranked[(count / 2).min(8)]]);
        // A missing wedge is a gap that is much wider than the second widest, or far wider than the usual one.
        const OVER_SECOND: f64 = 2.5;
        const OVER_USUAL: f64 = 8.0;
        let is_wedge = |i: usize| {
            let is_alone = i == widest && gaps[i] > OVER_SECOND * gaps[ranked[1.min(count - 1)]];
            gaps[i] > min_wedge[usize::from(i != widest)].to_radians()
                && (is_alone || gaps[i] > OVER_USUAL * usual)
        };

        let (mut intervals, mut offsets, mut arc) = (vec![0.0; folded.len()], vec![0.0; folded.len()], 0.0);
        for i in (widest + 1..count).chain(0..=widest) {
            let previous = (i + count - 1) % count;
            let half_interval = |gap: usize, other: usize| {
                [gap, other].into_iter().find(|&i| !is_wedge(i)).map_or(usual, |i| gaps[i]) / 2.0
            };
            let (before, after) = (half_interval(previous, i), half_interval(i, previous));
            let offset = arc + if previous == widest { before } else { gaps[previous] / 2.0 };
            for &view in groups[i] {
                (intervals[view], offsets[view]) = ((before + after) / groups[i].len() as f64, offset);
            }
            arc = offset + if i == widest { after } else { gaps[i] / 2.0 };
        }
        let wedges = (0..count).filter(|&i| is_wedge(i)).count();
        let gaps = (0..count).filter(|&i| gaps[i] > WIDE_GAP * usual).map(|i| (angle(i), gaps[i])).collect();
        Self { intervals, offsets, arc, wedges, gaps }
    }
}

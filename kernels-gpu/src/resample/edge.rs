//! What lies beyond an image's edges, as `scipy.ndimage` defines it.

use super::prefilter::POLE;
use crate::Mode;

/// The greatest integer that is not above `x`, which is within the range of `i32`.
#[inline(always)]
pub(super) fn floor(x: f64) -> i32 {
    let cut = x as i32;
    cut - i32::from(f64::from(cut) > x)
}

/// Up to here an `f64` tells pixels apart.
pub const FURTHEST: f64 = 1e15;

/// Brings a coordinate to within `reach` pixels of the image, past which the edge has no more influence. `None`
/// stands for the fill value, which is also what a NaN gives.
#[inline(always)]
pub(super) fn fold_coordinate(mode: Mode, x: f64, size: u32, reach: f64) -> Option<f64> {
    if (x >= 0.0) & (x <= f64::from(size - 1)) {
        return Some(x);
    }
    let folded = if mode == Mode::Constant { f64::NAN } else { fold_outer_coordinate(mode, x, size, reach) };
    (!folded.is_nan()).then_some(folded)
}

/// Inlined, the rare paths of this file would take most of a kernel's registers.
#[inline(never)]
fn fold_outer_coordinate(mode: Mode, x: f64, size: u32, reach: f64) -> f64 {
    let length = f64::from(size);
    let last = length - 1.0;
    let (period, shift) = match mode {
        Mode::GridConstant if x > -reach && x < last + reach => return x,
        Mode::Nearest if x < 0.0 => return x.max(1.0 - reach),
        Mode::Nearest if x > 0.0 => return x.min(last + reach - 1.0),
        Mode::Constant | Mode::GridConstant | Mode::Nearest => return f64::NAN,
        Mode::Mirror => ((2.0 * last).max(1.0), 0.0),
        Mode::Reflect => (2.0 * length, 1.0),
        Mode::GridWrap => (length, 0.0),
    };
    if !(-FURTHEST..=FURTHEST).contains(&x) {
        return f64::NAN;
    }
    let turn = x - period * (x / period) as i64 as f64;
    // Which side of a fold a coordinate is left on decides the ties of order 0.
    let folded = if x < 0.0 {
        if mode == Mode::GridWrap || turn < -last - shift { turn + period } else { -turn - shift }
    } else if turn >= length {
        period - turn - shift
    } else {
        turn
    };
    // Far coordinates round too coarsely to land within the period.
    folded.max(-1.0).min(length)
}

/// The pixel that an index stands for, or -1 for the fill value. `size` is at most 2^30.
#[inline(always)]
pub(super) fn fold_index(mode: Mode, index: i32, size: u32) -> i32 {
    if (index as u32) < size { index } else { fold_outer_index(mode, index, size as i32) }
}

#[inline(never)]
fn fold_outer_index(mode: Mode, index: i32, size: i32) -> i32 {
    let (period, shift) = match mode {
        Mode::GridConstant => return -1,
        Mode::Nearest => return if index < 0 { 0 } else { size - 1 },
        // Within the image, SciPy's splines take `Constant` for `Mirror`.
        Mode::Constant | Mode::Mirror => (2 * size - 2, 0),
        Mode::Reflect => (2 * size, 1),
        Mode::GridWrap => (size, 0),
    };
    let turn = index.rem_euclid(period.max(1));
    if turn < size { turn } else { period - turn - shift }
}

/// The coefficients along one axis that make up a value near an edge.
#[derive(Clone, Copy)]
pub(super) struct Taps {
    pub indices: [u32; 4],
    pub weights: [f32; 4],
    /// The weight of the fill value.
    pub fill: f32,
}

impl Taps {
    /// Takes the weights of `count` coefficients from `first` on, and moves them onto ones that are in range.
    #[inline(never)]
    pub fn fold(&mut self, mode: Mode, first: i32, count: u32, size: u32) {
        let (taps, last) = (0..count.min(4) as usize, size as i32 - 1);
        if mode != Mode::GridConstant && (mode != Mode::Nearest || count == 2) {
            taps.for_each(|tap| self.indices[tap] = fold_index(mode, first + tap as i32, size) as u32);
            return;
        }
        // Beyond the edge the samples are a constant, and so are the coefficients, but for the edge's own excess.
        // That fades by the pole with each step. So no coefficient need be stored out there.
        let (start, given) = (first.min(last + 1 - count as i32).max(0), core::mem::take(&mut self.weights));
        let mut add = |index: i32, weight: f32| self.weights[(index - start) as usize % 4] += weight;
        for tap in taps {
            let (index, weight) = (first + tap as i32, given[tap]);
            let (edge, inner) =
                if index < 0 { (0, last.min(1)) } else { (index.min(last), (last - 1).max(0)) };
            let pole = if count == 2 { 0.0 } else { POLE };
            let excess = (0..edge.abs_diff(index)).fold(weight, |excess, _| excess * pole);
            add(edge, excess);
            if mode == Mode::Nearest {
                // The constant is the edge's sample, which these shares of the outer two coefficients give.
                add(edge, (weight - excess) * ((4.0 + POLE) / (5.0 + POLE)));
                add(inner, (weight - excess) * (1.0 / (5.0 + POLE)));
            } else {
                self.fill += weight - excess;
            }
            self.indices[tap] = (start + tap as i32).min(last) as u32;
        }
    }
}

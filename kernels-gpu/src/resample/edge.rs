//! The boundary modes of `scipy.ndimage`, applied to coordinates, indices and spline taps.

use super::bspline::POLE;
use crate::Mode;

/// The greatest integer that is not above `x`, which is within the range of `i32`.
#[inline(always)]
pub(crate) fn floor(x: f64) -> i32 {
    let truncated = x as i32;
    truncated - i32::from(f64::from(truncated) > x)
}

/// The largest coordinate at which an `f64` still resolves a fraction of a pixel.
pub const MAX_COORDINATE: f64 = 1e15;

/// Applies the boundary mode to a coordinate, which brings it to within `reach` pixels of the image. Further out, the
/// pixels at the edge have no influence. Returns `None` if the result is the fill value, as it is for a NaN.
#[inline(always)]
pub(crate) fn fold_coordinate(mode: Mode, x: f64, size: u32, reach: f64) -> Option<f64> {
    if (x >= 0.0) & (x <= f64::from(size - 1)) {
        return Some(x);
    }
    let folded = if mode == Mode::Constant { f64::NAN } else { fold_outer_coordinate(mode, x, size, reach) };
    (!folded.is_nan()).then_some(folded)
}

/// The rare paths of this file are not inlined, because they would take most of a kernel's registers.
#[inline(never)]
fn fold_outer_coordinate(mode: Mode, x: f64, size: u32, reach: f64) -> f64 {
    let length = f64::from(size);
    let last = length - 1.0;
    let (period, shift) = match mode {
        Mode::GridConstant if x > -reach && x < last + reach => return x,
        Mode::Nearest if x < 0.0 => return x.max(1.0 - reach),
        Mode::Nearest if x > 0.0 => return x.min(last + reach - 1.0),
        Mode::Itk if x >= -0.5 && x < last + 0.5 => {
            return if reach > 1.0 { x } else { x.max(0.0).min(last) };
        }
        Mode::Constant | Mode::GridConstant | Mode::Nearest | Mode::Itk => return f64::NAN,
        Mode::Mirror => ((2.0 * last).max(1.0), 0.0),
        Mode::Reflect => (2.0 * length, 1.0),
        Mode::GridWrap => (length, 0.0),
    };
    if !(-MAX_COORDINATE..=MAX_COORDINATE).contains(&x) {
        return f64::NAN;
    }
    let phase = x - period * (x / period) as i64 as f64;
    // The side of the reflection that a coordinate ends up on decides how order 0 breaks ties.
    let folded = if x < 0.0 {
        if mode == Mode::GridWrap || phase < -last - shift { phase + period } else { -phase - shift }
    } else if phase >= length {
        period - phase - shift
    } else {
        phase
    };
    // The clamp is needed because rounding errors can put a very large coordinate outside the period.
    folded.max(-1.0).min(length)
}

/// Applies the boundary mode to an index. Returns an index that is in range, or -1 for the fill value. `size` is at
/// most 2^30.
#[inline(always)]
pub(crate) fn fold_index(mode: Mode, index: i32, size: u32) -> i32 {
    if (index as u32) < size { index } else { fold_outer_index(mode, index, size as i32) }
}

#[inline(never)]
fn fold_outer_index(mode: Mode, index: i32, size: i32) -> i32 {
    let (period, shift) = match mode {
        Mode::GridConstant => return -1,
        Mode::Nearest => return if index < 0 { 0 } else { size - 1 },
        // For a position within the image, SciPy's splines treat `Constant` as `Mirror`.
        Mode::Constant | Mode::Mirror | Mode::Itk => (2 * size - 2, 0),
        Mode::Reflect => (2 * size, 1),
        Mode::GridWrap => (size, 0),
    };
    let phase = index.rem_euclid(period.max(1));
    if phase < size { phase } else { period - phase - shift }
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
    /// Applies the boundary mode to the `count` taps from `first` on, by moving their weights onto coefficients that
    /// are in range.
    #[inline(never)]
    pub fn fold(&mut self, mode: Mode, first: i32, count: u32, size: u32) {
        let (taps, last) = (0..count.min(4) as usize, size as i32 - 1);
        if mode != Mode::GridConstant && (mode != Mode::Nearest || count == 2) {
            taps.for_each(|tap| self.indices[tap] = fold_index(mode, first + tap as i32, size) as u32);
            return;
        }
        // Beyond the edge the samples are constant. The coefficients there are that constant plus a transient, which
        // decays by the factor `POLE` at each step. They follow from the outer coefficients, and need no storage.
        let (start, given) = (first.min(last + 1 - count as i32).max(0), core::mem::take(&mut self.weights));
        let mut add = |index: i32, weight: f32| self.weights[(index - start) as usize % 4] += weight;
        for tap in taps {
            let (index, weight) = (first + tap as i32, given[tap]);
            let (edge, inner) =
                if index < 0 { (0, last.min(1)) } else { (index.min(last), (last - 1).max(0)) };
            let pole = if count == 2 { 0.0 } else { POLE };
            let transient = (0..edge.abs_diff(index)).fold(weight, |transient, _| transient * pole);
            add(edge, transient);
            if mode == Mode::Nearest {
                // The constant is the sample at the edge, which is this weighted sum of the outer two coefficients.
                add(edge, (weight - transient) * ((4.0 + POLE) / (5.0 + POLE)));
                add(inner, (weight - transient) * (1.0 / (5.0 + POLE)));
            } else {
                self.fill += weight - transient;
            }
            self.indices[tap] = (start + tap as i32).min(last) as u32;
        }
    }
}

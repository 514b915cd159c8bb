//! The inverse trigonometric functions.

use super::helpers::polynomial;
use super::pair::{DoubleFloat, PI};
use crate::arch::math::{fma, sqrt};

const RIGHT_ANGLE: DoubleFloat = DoubleFloat { high: PI.high / 2.0, low: PI.low / 2.0 };

/// Coefficients of `(atan(t) - t) / t^3` as a polynomial in `t^2`, for `|t|` up to 1.
const ARCTANGENT: [f32; 9] = [
    -3.333_33e-1,
    1.999_853e-1,
    -1.426_401_6e-1,
    1.095_087_8e-1,
    -8.399_284e-2,
    5.788_057_3e-2,
    -3.109_559_2e-2,
    1.086_755_6e-2,
    -1.782_469_3e-3,
];
/// Coefficients of `(asin(s) - s) / s^3` as a polynomial in `s^2`, for `|s|` up to [`ASIN_THRESHOLD`].
const ARCSINE: [f32; 6] =
    [1.666_657_3e-1, 7.504_824_5e-2, 4.382_134e-2, 3.668_788e-2, -1.118_479_3e-3, 5.602_067_7e-2];
/// At or above this threshold, `acos(x)` is computed as `2 asin(sqrt((1 - x) / 2))`.
const ASIN_THRESHOLD: f32 = 0.6;

/// Evaluates an odd function near zero. The linear term is returned separately, so that the caller rounds only once.
#[inline(always)]
fn odd<const N: usize>(x: f32, square: f32, coefficients: [f32; N]) -> DoubleFloat {
    DoubleFloat { high: x, low: x * square * polynomial(square, coefficients) }
}

/// The arcsine of a magnitude below [`ASIN_THRESHOLD`], or the arccosine of a larger one.
#[inline(always)]
fn smaller_angle(size: f32) -> DoubleFloat {
    if size < ASIN_THRESHOLD {
        return odd(size, size * size, ARCSINE);
    }
    let square = fma(size, -0.5, 0.5);
    odd(2.0 * sqrt(square), square, ARCSINE)
}

#[inline(always)]
pub fn asin(x: f32) -> f32 {
    let angle = smaller_angle(x.abs());
    if x.abs() < ASIN_THRESHOLD { angle } else { RIGHT_ANGLE.plus(angle.negated()) }.rounded().copysign(x)
}

#[inline(always)]
pub fn acos(x: f32) -> f32 {
    let angle = smaller_angle(x.abs());
    let (start, is_added) = if x.abs() < ASIN_THRESHOLD { (RIGHT_ANGLE, x < 0.0) } else { (PI, false) };
    if x >= ASIN_THRESHOLD { angle } else { start.plus(if is_added { angle } else { angle.negated() }) }
        .rounded()
}

#[inline(always)]
pub fn atan(x: f32) -> f32 {
    let is_steep = x.abs() > 1.0;
    let t = if is_steep { 1.0 / x.abs() } else { x.abs() };
    let angle = odd(t, t * t, ARCTANGENT);
    if is_steep { RIGHT_ANGLE.plus(angle.negated()) } else { angle }.rounded().copysign(x)
}

#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (smaller, larger) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // If both arguments are zero the ratio is taken as 0, and if both are infinite it is taken as 1.
    let t = if smaller == larger { f32::from(larger != 0.0) } else { smaller / larger };
    let angle = odd(t, t * t, ARCTANGENT);
    let whole = match (is_steep, x.is_sign_negative()) {
        (false, false) => angle,
        (true, false) => RIGHT_ANGLE.plus(angle.negated()),
        (true, true) => RIGHT_ANGLE.plus(angle),
        (false, true) => PI.plus(angle.negated()),
    };
    whole.rounded().copysign(y)
}

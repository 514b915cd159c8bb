//! Exponentials, logarithms, and what is built on them.

use super::helpers::{ROUNDER, polynomial, two_to};
use super::pair::{DoubleFloat, LN_2, LOG2_E};
use crate::arch::math::{fma, to_i32, trunc};

/// Coefficients of `(exp(r) - 1 - r) / r^2`, for `|r| <= ln(2) / 2`.
const EXPONENTIAL: [f32; 5] = [4.999_999_4e-1, 1.666_652e-1, 4.166_827_7e-2, 8.368_874e-3, 1.382_018_3e-3];
/// Coefficients of `(ln(1 + f) - f) / f^2`, where `1 + f` is within a factor of `sqrt(2)` of 1.
const LOGARITHM: [f32; 9] = [
    -4.999_998_8e-1,
    3.333_332_5e-1,
    -2.500_161e-1,
    2.000_200_5e-1,
    -1.660_841e-1,
    1.418_085e-1,
    -1.324_808_4e-1,
    1.291_300_7e-1,
    -7.619_102e-2,
];
/// Coefficients of `(atanh(s) - s - s^3 / 3) / s^5` as a polynomial in `s^2`, for `|s|` up to 0.1716.
const ATANH: [f32; 3] = [2.000_007_6e-1, 1.427_354_2e-1, 1.170_995e-1];
/// Coefficients of `(tanh(x) - x) / x^3` as a polynomial in `x^2`, for `|x|` up to [`TANH_THRESHOLD`].
const HYPERBOLIC_TANGENT: [f32; 6] =
    [-3.333_331_6e-1, 1.333_272e-1, -5.389_453_5e-2, 2.145_779_3e-2, -7.665_812_5e-3, 1.741_756_7e-3];
const TANH_THRESHOLD: f32 = 0.75;
const THIRD: DoubleFloat = DoubleFloat { high: 1.0 / 3.0, low: -9.934_108e-9 };

/// If `|x|` exceeds this, `2^x` underflows to zero or overflows to infinity.
const LARGEST_POWER: f32 = 160.0;

/// Clamps the magnitude to [`LARGEST_POWER`]. NaN is passed through.
#[inline(always)]
fn limited(power: f32) -> f32 {
    if power.abs() > LARGEST_POWER { LARGEST_POWER.copysign(power) } else { power }
}

/// Returns `exp(r) * 2^n`, where `rounded` is the integer `n` plus [`ROUNDER`].
#[inline(always)]
fn scaled_exp(r: f32, rounded: f32) -> f32 {
    let power = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    // Scaling by two factors lets the result be subnormal or infinite, with only one rounding.
    (1.0 + fma(r * r, polynomial(r, EXPONENTIAL), r))
        * two_to(power >> 1)
        * two_to(power.wrapping_sub(power >> 1))
}

#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = limited(x);
    let rounded = fma(x, LOG2_E.high, ROUNDER);
    let power = rounded - ROUNDER;
    scaled_exp(fma(power, -LN_2.low, fma(power, -LN_2.high, x)), rounded)
}

#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    let x = limited(x);
    let rounded = x + ROUNDER;
    scaled_exp((x - (rounded - ROUNDER)) * LN_2.high, rounded)
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let square = x * x;
    let size = if x.abs() < TANH_THRESHOLD {
        fma(x * square, polynomial(square, HYPERBOLIC_TANGENT), x)
    } else {
        1.0 - 2.0 / (exp(2.0 * x.abs()) + 1.0)
    };
    size.copysign(x)
}

/// Splits a positive number into `(factor, power)`, with `x = factor * 2^power` and `factor` within a
/// factor of `sqrt(2)` of 1.
#[inline(always)]
fn split(x: f32) -> (f32, f32) {
    let (bits, offset) =
        if x < f32::MIN_POSITIVE { ((x * two_to(24)).to_bits(), 24) } else { (x.to_bits(), 0) };
    let power = bits.wrapping_sub(core::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    (f32::from_bits(bits.wrapping_sub((power as u32) << 23)), (power - offset) as f32)
}

/// Returns `ordinary` if `x` has a finite logarithm, and otherwise the special value: an infinity or NaN.
#[inline(always)]
fn logarithm_or(x: f32, ordinary: f32) -> f32 {
    if x > 0.0 && x < f32::INFINITY {
        ordinary
    } else if x == 0.0 {
        f32::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        f32::NAN
    }
}

#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let (factor, power) = split(x);
    let f = factor - 1.0;
    logarithm_or(x, fma(power, LN_2.high, f + fma(f * f, polynomial(f, LOGARITHM), power * LN_2.low)))
}

#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let (factor, power) = split(x);
    let f = factor - 1.0;
    logarithm_or(
        x,
        power + fma(f, LOG2_E.high, fma(f * f * polynomial(f, LOGARITHM), LOG2_E.high, f * LOG2_E.low)),
    )
}

/// The base-2 logarithm of a positive number, to about 34 bits. `pow` needs the extra bits, because it multiplies this
/// error by the exponent.
#[inline(always)]
fn precise_log2(x: f32) -> DoubleFloat {
    // ln(factor) = 2 atanh(s), where s = (factor - 1) / (factor + 1).
    let (factor, power) = split(x);
    let (above, below) = (factor - 1.0, DoubleFloat::sum(1.0, factor));
    let reciprocal = 1.0 / below.high;
    let high = above * reciprocal;
    let s = DoubleFloat { high, low: fma(-high, below.low, fma(-high, below.high, above)) * reciprocal };
    let square = s.times(s);
    let series = THIRD.plus(square.scaled(polynomial(square.high, ATANH)));
    let fraction = s.plus(square.times(s).times(series)).times(LOG2_E.scaled(2.0));
    DoubleFloat { high: power, low: 0.0 }.plus(fraction)
}

#[inline(always)]
pub fn pow(x: f32, y: f32) -> f32 {
    let product = precise_log2(x.abs()).scaled(y);
    let size = if x != 0.0 && x.is_finite() && product.high.abs() <= LARGEST_POWER {
        let rounded = product.high + ROUNDER;
        let r = DoubleFloat { high: product.high - (rounded - ROUNDER), low: product.low }.times(LN_2);
        scaled_exp(r.rounded(), rounded)
    } else if (x.abs() > 1.0) == (y > 0.0) {
        f32::INFINITY
    } else {
        0.0
    };
    // The special cases are those of C's `powf`.
    let is_integer = trunc(y) == y;
    let is_odd = is_integer && y.abs() < two_to(24) && to_i32(y) & 1 == 1;
    if y == 0.0 || x == 1.0 || (x == -1.0 && y.is_infinite()) {
        1.0
    } else if x.is_nan() || y.is_nan() || (x < 0.0 && x.is_finite() && !is_integer) {
        f32::NAN
    } else if is_odd {
        size.copysign(x)
    } else {
        size
    }
}

//! The sine, the cosine and the tangent.
//!
//! Range reduction subtracts a multiple of pi, which is split into three floats. Huge arguments are instead multiplied
//! by the bits of 1 / (2 pi) in integer arithmetic. Those bits are selected from constants rather than indexed, so that
//! no table is placed in local memory.

use core::f32::consts::{FRAC_1_PI, FRAC_2_PI};

use super::helpers::{ROUNDER, polynomial, two_to};
use super::pair::{DoubleFloat, PI};
use crate::arch::math::fma;

/// The third part of pi: its difference from the two floats in [`PI`].
const PI_REST: f32 = -3.430_249e-15;
/// Up to this magnitude, the rounding error of `x / pi` leaves the reduced argument within the polynomials' ranges.
const FAST_REDUCTION_LIMIT: f32 = 65_536.0;

/// Coefficients of `(sin(r) - r) / r^3` as a polynomial in `r^2`, for `|r|` up to 1.59.
const SINE: [f32; 5] = [-1.666_666_7e-1, 8.333_350_5e-3, -1.984_308_6e-4, 2.762_623_1e-6, -2.548_057_4e-8];
/// Coefficients of `(tan(r) - r) / r^3` as a polynomial in `r^2`, for `|r|` up to 0.8.
const TANGENT: [f32; 7] = [
    3.333_335_5e-1,
    1.333_246_8e-1,
    5.408_268_4e-2,
    2.116_193_6e-2,
    1.115_317_6e-2,
    -3.187_241e-4,
    4.580_106_6e-3,
];

/// Returns `false` for NaN.
#[inline(always)]
fn is_moderate(x: f32) -> bool {
    x.abs() <= FAST_REDUCTION_LIMIT
}

/// `x - multiple * pi`.
#[inline(always)]
fn reduce(x: f32, multiple: f32) -> f32 {
    fma(multiple, -PI_REST, fma(multiple, -PI.low, fma(multiple, -PI.high, x)))
}

/// Returns `sin(r + half_turns * pi)`.
#[inline(always)]
fn sine_near_zero(r: f32, half_turns: u32) -> f32 {
    let square = r * r;
    // Near pi / 2, rounding errors could push the result above 1.
    let sine = fma(r * square, polynomial(square, SINE), r).abs().min(1.0);
    f32::from_bits(sine.to_bits() | (r.to_bits() ^ half_turns << 31) & 1 << 31)
}

#[inline(always)]
pub fn sin(x: f32) -> f32 {
    if !is_moderate(x) {
        return huge_sine(x, 0);
    }
    let rounded = fma(x.abs(), FRAC_1_PI, ROUNDER);
    sine_near_zero(reduce(x.abs(), rounded - ROUNDER), rounded.to_bits() ^ x.to_bits() >> 31)
}

#[inline(always)]
pub fn cos(x: f32) -> f32 {
    if !is_moderate(x) {
        return huge_sine(x, 1 << 62);
    }
    let rounded = fma(x.abs(), FRAC_1_PI, 0.5) + ROUNDER;
    sine_near_zero(reduce(x.abs(), rounded - ROUNDER - 0.5), rounded.to_bits())
}

#[inline(always)]
pub fn tan(x: f32) -> f32 {
    let (r, quarter_turns) = if !is_moderate(x) {
        huge_quarter_turns(x)
    } else {
        let rounded = fma(x, FRAC_2_PI, ROUNDER);
        let multiple = (rounded - ROUNDER) * 0.5;
        // This first difference is exact.
        let first = fma(multiple, -PI.high, x);
        let second = DoubleFloat { high: -PI.low, low: -PI_REST }.scaled(multiple);
        let (larger, smaller) =
            if first.abs() < second.high.abs() { (second.high, first) } else { (first, second.high) };
        let DoubleFloat { high, low } = DoubleFloat::sum(larger, smaller);
        (DoubleFloat::sum(high, low + second.low), rounded.to_bits())
    };
    let square = r.high * r.high;
    let tangent = DoubleFloat::sum(
        r.high,
        fma(r.high * square, polynomial(square, TANGENT), fma(r.low, square, r.low)),
    );
    if quarter_turns & 1 == 0 {
        return if x == 0.0 { x } else { tangent.high };
    }
    // One step of Newton's method corrects the reciprocal for the low part.
    let guess = -1.0 / tangent.high;
    fma(guess, fma(guess, tangent.low, fma(guess, tangent.high, 1.0)), guess)
}

/// The fractional part of `x / (2 pi)` for a huge `x`, in units of 2^-64.
#[inline(always)]
fn turns(x: f32) -> u64 {
    // The bits of 1 / (2 pi), after 32 zeros.
    const BITS: [u64; 4] =
        [0x0000_0000_28be_60db, 0x9391_054a_7f09_d5f4, 0x7d4d_3770_36d8_a566, 0x4f10_e410_7f94_58ea];
    let mantissa = u64::from(x.to_bits() & 0x7f_ffff | 0x80_0000);
    // The skipped bits contribute only whole turns. `|x|` is `mantissa * 2^(biased exponent - 150)`.
    let skipped = (x.to_bits() >> 23 & 255).wrapping_sub(150 - 32);
    let (first, second, third) = match skipped / 64 {
        0 => (BITS[0], BITS[1], BITS[2]),
        1 => (BITS[1], BITS[2], BITS[3]),
        _ => (BITS[2], BITS[3], 0),
    };
    let window = |high: u64, low: u64| high << (skipped % 64) | low >> 1 >> (63 - skipped % 64);
    let carry = (mantissa * (window(second, third) >> 32)) >> 32;
    let turns = mantissa.wrapping_mul(window(first, second)).wrapping_add(carry);
    if x < 0.0 { turns.wrapping_neg() } else { turns }
}

/// Splits an angle into a remainder in radians and the nearest multiple of `2^-bits` turns.
#[inline(always)]
fn split(turns: u64, bits: u32) -> (DoubleFloat, u32) {
    let multiple = turns.wrapping_add(1 << (63 - bits)) >> (64 - bits);
    let rest = turns.wrapping_sub(multiple << (64 - bits)) as i64;
    let high = rest as f32;
    let low = rest.wrapping_sub(high as i64) as f32;
    let DoubleFloat { high, low } = DoubleFloat { high, low }.times(PI.scaled(two_to(-63)));
    (DoubleFloat::sum(high, low), multiple as u32)
}

/// The sine of `x` plus a phase in units of 2^-64 turns.
#[inline(never)]
fn huge_sine(x: f32, phase: u64) -> f32 {
    let (r, half_turns) = split(turns(x).wrapping_add(phase), 1);
    if x.is_finite() { sine_near_zero(r.high, half_turns) } else { f32::NAN }
}

#[inline(always)]
fn huge_quarter_turns(x: f32) -> (DoubleFloat, u32) {
    if x.is_finite() { split(turns(x), 2) } else { (DoubleFloat { high: f32::NAN, low: 0.0 }, 0) }
}

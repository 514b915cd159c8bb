//! What the transcendental functions share.

use crate::arch::math::fma;

/// Adding this to a number below 2^22 rounds it to an integer, which the sum's low bits then hold.
pub const ROUNDER: f32 = 12_582_912.0;

/// Evaluates a polynomial by Horner's rule. The constant coefficient comes first.
///
/// The coefficients in these modules minimize the largest relative error of their functions. Each was rounded to `f32`
/// before the later ones were fitted.
#[inline(always)]
pub fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[N - 1];
    for index in 2..N + 1 {
        sum = fma(sum, x, coefficients[N - index]);
    }
    sum
}

/// 2 to the power of an integer from -126 to 127.
#[inline(always)]
pub fn two_to(power: i32) -> f32 {
    f32::from_bits((power.wrapping_add(127) as u32) << 23)
}

//! Operations on pairs of 16-bit floats.

use half::f16;

use super::math::{from_f16, to_f16};

#[inline]
pub fn from_f32([low, high]: [f32; 2]) -> u32 {
    join(to_f16(low).to_bits(), to_f16(high).to_bits())
}

#[inline]
pub fn to_f32(pair: u32) -> [f32; 2] {
    [from_f16(f16::from_bits(pair as u16)), from_f16(f16::from_bits((pair >> 16) as u16))]
}

// An `f32` has more than twice the precision of an `f16`, so double rounding gives the same result as a
// single rounding.
macro_rules! operators {
    ($($name:ident $operator:tt),*) => {$(
        pub fn $name(a: u32, b: u32) -> u32 {
            let (a, b) = (to_f32(a), to_f32(b));
            from_f32([a[0] $operator b[0], a[1] $operator b[1]])
        }
    )*};
}
operators!(add +, sub -, mul *);

/// Rounds an inexact value to the neighbour whose last bit is set, so that a second rounding sees no false tie.
#[inline]
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let is_beyond = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(is_beyond)) | u32::from(f64::from(nearest) != value))
}

pub fn fma(a: u32, b: u32, c: u32) -> u32 {
    let (a, b, c) = (to_f32(a), to_f32(b), to_f32(c));
    let half = |n: usize| round_to_odd(f64::from(a[n] * b[n]) + f64::from(c[n]));
    from_f32([half(0), half(1)])
}

#[inline]
pub fn splat_low(pair: u32) -> u32 {
    (pair & 0xffff) * 0x1_0001
}

#[inline]
pub fn splat_high(pair: u32) -> u32 {
    (pair >> 16) * 0x1_0001
}

#[inline]
pub fn join(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

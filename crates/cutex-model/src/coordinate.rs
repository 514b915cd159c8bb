//! Maps a coordinate to the texels that a sample reads along one axis.

use crate::{Address, Shape};

/// A position is a fixed-point texel coordinate with 9 fractional bits, one more than the filter's 8-bit weights.
pub(crate) const POSITION_BITS: u32 = 9;

/// The number of fractional bits that a normalized coordinate keeps along an axis of a level. Larger levels keep more.
#[inline(always)]
pub(crate) fn normalized_bits(shape: Shape, mipmapped: bool, size: [u32; 3], axis: usize) -> u32 {
    let widest = match (axis, shape.axes()) {
        (2, _) => 0,
        (_, 1) => size[0],
        _ => size[0].max(size[1]),
    };
    let deep = shape == Shape::D3 && size[2] > 2300;
    let plain = !mipmapped && matches!(shape, Shape::D1 | Shape::D2);
    21 + u32::from(widest > 8192 || deep) + u32::from(widest > if plain { 65536 } else { 16384 })
}

/// NaN and subnormal coordinates act as 0.
#[inline(always)]
fn flush(x: f32) -> f32 {
    if x.abs() >= f32::MIN_POSITIVE { x } else { 0.0 }
}

#[inline(always)]
fn floor(x: f64) -> i64 {
    let cut = x as i64;
    cut - i64::from(cut as f64 > x)
}

/// Converts a texel coordinate to a fixed-point position.
#[inline(always)]
pub(crate) fn texel_position(x: f32) -> i32 {
    // Every texture is far smaller than this, and texel coordinates do not wrap, so the clamp changes no result.
    const FAR: f32 = 1_000_000.0;
    floor(f64::from(flush(x).clamp(-FAR, FAR)) * f64::from(1 << POSITION_BITS)) as i32
}

/// Converts a normalized coordinate to a fixed-point position, after rounding it down to `bits` fractional bits.
#[inline(always)]
pub(crate) fn normalized_position(x: f32, size: u32, address: Address, bits: u32) -> i32 {
    // At or above this magnitude, every `f32` is an even integer, so the clamp does not affect wrapping or mirroring.
    const FAR: f32 = (1 << 25) as f32;
    let one = 1i64 << bits;
    let fixed = floor(f64::from(flush(x).clamp(-FAR, FAR)) * one as f64);
    let fixed = match address {
        Address::Wrap | Address::Mirror => fixed & (2 * one - 1),
        Address::Clamp | Address::Border => fixed.clamp(-4 * one, 4 * one),
    };
    scale(fixed, size, bits)
}

/// Converts a cube face coordinate in -1..=1 to a fixed-point position.
pub(crate) fn face_position(x: f32, size: u32, bits: u32) -> i32 {
    let half = 1i64 << (bits - 1);
    scale(floor(f64::from(flush(x)) * half as f64) + half, size, bits)
}

#[inline(always)]
fn scale(fixed: i64, size: u32, bits: u32) -> i32 {
    ((fixed * i64::from(size)) >> (bits - POSITION_BITS)) as i32
}

/// The texel that a position falls in.
#[inline(always)]
pub(crate) fn nearest(position: i32) -> i32 {
    position >> POSITION_BITS
}

/// The distance from the centre of texel 0, rounded to 1/256 of a texel.
#[inline(always)]
pub(crate) fn steps(position: i32) -> i32 {
    (position - 255) >> 1
}

/// The first of the two texels that a linear filter blends, and the weight of the second, in units of 1/256.
#[inline(always)]
pub(crate) fn linear_taps(position: i32, size: u32, address: Address) -> (i32, u32) {
    let steps = steps(position);
    let steps = if address == Address::Clamp { steps.min((size as i32 - 1) << 8).max(0) } else { steps };
    (steps >> 8, steps as u32 & 255)
}

/// Applies an address mode to an index. Border mode leaves an out-of-range index unchanged.
#[inline(always)]
pub(crate) fn fold(index: i32, size: u32, address: Address) -> i32 {
    let size = size as i32;
    match address {
        _ if (0..size).contains(&index) => index,
        Address::Border => index,
        Address::Clamp => index.min(size - 1).max(0),
        Address::Wrap => index.rem_euclid(size),
        Address::Mirror => {
            let turn = index.rem_euclid(2 * size);
            turn.min(2 * size - 1 - turn)
        }
    }
}

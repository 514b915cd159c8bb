//! The filter's sum of weighted texels, with the hardware's truncations.

use crate::footprint::{Planes, Quad, Tap};
use crate::{Channel, Format, srgb};

/// Blends the texels of one or two levels, and returns the bits of an `f32` for each channel.
#[inline]
pub(crate) fn blend(format: Format, levels: &[Planes]) -> [u32; 4] {
    let mut lanes = [0; 4];
    for (c, lane) in lanes.iter_mut().enumerate().take(format.channels) {
        let sum = |widen: fn(u32) -> i32| {
            taps(levels).map(|tap| widen(tap.stored[c]) * tap.weight as i32).sum::<i32>()
        };
        // Normalized integers blend in 16 bits.
        let signed = |value: i32| (value.max(-32767) as f32 / 32767.0).to_bits();
        let unsigned = |value: i32| (value as f32 / 65535.0).to_bits();
        *lane = match format.channel_at(c) {
            Channel::Unorm8 => unsigned((sum(|v| v as i32) * 257 + 128) >> 8),
            Channel::Unorm16 => unsigned((sum(|v| v as i32) + 128) >> 8),
            Channel::Snorm16 => signed((sum(|v| (v as i16).into()) + 128) >> 8),
            Channel::Snorm8 => {
                // Shifts that approximate a scaling by 32767 / (127 * 256).
                let sum = sum(|v| (v as i8).into());
                signed(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3))
            }
            Channel::F16 => blend_floats::<Half>(levels, c),
            Channel::Srgb8 => blend_floats::<Srgb>(levels, c),
            _ => blend_floats::<Single>(levels, c),
        };
    }
    lanes
}

fn taps(levels: &[Planes]) -> impl Iterator<Item = &Tap> {
    levels.iter().flat_map(Planes::quads).flatten().filter(|tap| tap.live)
}

/// A format that is blended in floating point. An exponent `e` denotes magnitudes below 2^e.
pub(crate) trait Float {
    /// The number of bits that a tap keeps when it is aligned to the largest exponent in its plane.
    const KEPT: i32;
    /// The significant bits of the result.
    const DIGITS: i32;
    /// The exponent of the result's smallest normal numbers.
    const LEAST: i32;
    const NAN: u32;

    /// Returns a texel's value, and the exponent that is used to align it.
    fn split(stored: u32) -> (f32, i32);
}

fn exponent(value: f32) -> i32 {
    (value.to_bits() >> 23 & 255) as i32 - 126
}

pub(crate) struct Single;
impl Float for Single {
    const KEPT: i32 = 28;
    const DIGITS: i32 = 24;
    const LEAST: i32 = -125;
    const NAN: u32 = 0x7fff_ffff;

    fn split(stored: u32) -> (f32, i32) {
        let value = flush(f32::from_bits(stored));
        (value, exponent(value))
    }
}

pub(crate) struct Half;
impl Float for Half {
    const KEPT: i32 = 15;
    const DIGITS: i32 = 11;
    const LEAST: i32 = -13;
    const NAN: u32 = 0x7fff_e000;

    fn split(stored: u32) -> (f32, i32) {
        let value = f32::from_bits(Channel::F16.decode(stored));
        (value, exponent(value).max(Self::LEAST))
    }
}

pub(crate) struct Srgb;
impl Float for Srgb {
    const KEPT: i32 = 8;
    const DIGITS: i32 = Half::DIGITS;
    const LEAST: i32 = Half::LEAST;
    const NAN: u32 = Half::NAN;

    fn split(stored: u32) -> (f32, i32) {
        // Each group of eight consecutive codes uses the exponent of its last code.
        (srgb::decode(stored as u8), exponent(srgb::decode(stored as u8 | 7)))
    }
}

#[inline(always)]
pub(crate) fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

#[inline(always)]
pub(crate) fn two_to(power: i32) -> f64 {
    f64::from_bits(((power + 1023) as u64) << 52)
}

/// A sum in units of 2^(exponent - KEPT - 8).
#[derive(Clone, Copy)]
pub(crate) struct Partial {
    pub sum: i64,
    pub exponent: i32,
}

impl Partial {
    pub const ZERO: Self = Self { sum: 0, exponent: -200 };

    /// The exact weighted sum of a plane's taps, after each is aligned and truncated toward zero.
    fn of<F: Float>(quad: &Quad, channel: usize) -> Self {
        let taps = quad.map(|tap| {
            if tap.weight == 0 { (0.0, Self::ZERO.exponent) } else { F::split(tap.stored[channel]) }
        });
        let largest = taps.iter().fold(Self::ZERO.exponent, |largest, tap| largest.max(tap.1));
        let scale = two_to(F::KEPT - largest);
        let cut = |i: usize| (f64::from(taps[i].0) * scale) as i64 * i64::from(quad[i].weight);
        Self::new(cut(0) + cut(1) + cut(2) + cut(3), largest)
    }

    /// Converts a plane's sum from the units of its largest exponent to those of the adder between planes.
    #[inline(always)]
    pub fn new(sum: i64, largest: i32) -> Self {
        // The adder between planes aligns in steps of four bits.
        let exponent = ((largest + 2) & !3) - 2;
        Self { sum: sum << (largest - exponent), exponent }
    }

    /// Adds both planes of a level in one step. Each term is rounded down to the unit of the largest exponent.
    #[inline(always)]
    pub fn add(self, [near, far]: [Self; 2]) -> Self {
        let exponent = self.exponent.max(near.exponent).max(far.exponent);
        let aligned = |term: Self| term.sum >> (exponent - term.exponent).min(63);
        Self { sum: aligned(self) + aligned(near) + aligned(far), exponent }
    }

    /// The `f32` bits of a sum that is not zero. It is rounded once, with ties away from zero.
    #[inline(always)]
    pub fn round<F: Float>(self) -> u32 {
        let unit = self.exponent - F::KEPT - 8;
        let magnitude = self.sum.unsigned_abs();
        let length = magnitude.ilog2() as i32 + 1;
        let dropped = ((length + unit).max(F::LEAST) - F::DIGITS - unit).clamp(0, 62);
        let rounded = (magnitude + (1 << dropped >> 1)) >> dropped;
        flush((rounded as i64 as f64 * two_to(unit + dropped)) as f32).to_bits()
            | u32::from(self.sum < 0) << 31
    }
}

fn blend_floats<F: Float>(levels: &[Planes], channel: usize) -> u32 {
    let (mut special, mut all_minus_zero) = (0.0, true);
    for tap in taps(levels) {
        let value = F::split(tap.stored[channel]).0;
        special += if value.is_finite() { 0.0 } else { value };
        all_minus_zero &= value == 0.0 && value.is_sign_negative();
    }
    if special != 0.0 {
        return if special.is_nan() { F::NAN } else { special.to_bits() };
    }

    let mut total = Partial::ZERO;
    for level in levels {
        let mut planes = [Partial::ZERO; 2];
        for (plane, quad) in planes.iter_mut().zip(level.quads()) {
            *plane = Partial::of::<F>(quad, channel);
        }
        total = total.add(planes);
    }
    if total.sum == 0 { u32::from(all_minus_zero) << 31 } else { total.round::<F>() }
}

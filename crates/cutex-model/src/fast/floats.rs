//! Blends one floating-point channel, with a texel in each lane.

use wide::{f32x4, f64x2, i32x4};

use super::cell::{Cell, Quad, short_dot};
use crate::blend::{Float, Half, Partial, Single, Srgb, flush, two_to};
use crate::{Format, srgb};

const EXPONENT: i32 = 0x7f80_0000;
const SIGN: i32 = i32::MIN;
/// A sum has at most 40 bits, so multiplying by this factor changes only how ties are rounded: away from zero.
const NUDGE: f64 = 1.0 + 1.0 / (1u64 << 45) as f64;

pub trait Lanes: Float {
    /// [`Float::split`] for four texels: the `f32` bits of their values, and those of the powers of two that align them.
    fn split_lanes(stored: i32x4) -> (i32x4, i32x4);
}

impl Lanes for Single {
    #[inline(always)]
    fn split_lanes(stored: i32x4) -> (i32x4, i32x4) {
        (stored, stored & i32x4::splat(EXPONENT))
    }
}

impl Lanes for Half {
    #[inline(always)]
    fn split_lanes(stored: i32x4) -> (i32x4, i32x4) {
        let magnitude = stored & i32x4::splat(0x7fff);
        let normal = (magnitude << 13) + i32x4::splat((127 - 15) << 23);
        let subnormal = bits(magnitude.round_float() * f32x4::splat(1.0 / (1 << 24) as f32));
        let not_finite = magnitude.simd_gt(i32x4::splat(0x7bff)) & i32x4::splat(EXPONENT);
        let values = magnitude.simd_lt(i32x4::splat(0x400)).select(subnormal, normal) | not_finite;
        let powers = max(values & i32x4::splat(EXPONENT), i32x4::splat((Self::LEAST + 126) << 23));
        (values | (stored ^ magnitude) << 16, powers)
    }
}

impl Lanes for Srgb {
    #[inline(always)]
    fn split_lanes(stored: i32x4) -> (i32x4, i32x4) {
        let decode = |codes: i32x4| {
            let [a, b, c, d] = codes.to_array();
            let decode = |code: i32| srgb::decode(code as u8);
            bits(f32x4::from_array([decode(a), decode(b), decode(c), decode(d)]))
        };
        (decode(stored), decode(stored | i32x4::splat(7)) & i32x4::splat(EXPONENT))
    }
}

#[inline(always)]
fn bits(values: f32x4) -> i32x4 {
    values.to_bits().cast_signed()
}

#[inline(always)]
fn floats(bits: i32x4) -> f32x4 {
    f32x4::from_bits(bits.cast_unsigned())
}

/// The larger of two powers of two. SSE2 has this operation only for floats.
#[inline(always)]
fn max(a: i32x4, b: i32x4) -> i32x4 {
    bits(floats(a).fast_max(floats(b)))
}

#[inline(always)]
fn shuffle(lanes: i32x4, [a, b, c, d]: [usize; 4]) -> i32x4 {
    let lanes = lanes.to_array();
    i32x4::from_array([lanes[a], lanes[b], lanes[c], lanes[d]])
}

/// One channel of four texels.
#[derive(Clone, Copy)]
struct Taps {
    values: i32x4,
    powers: i32x4,
    weights: i32x4,
}

impl Taps {
    /// # Safety
    ///
    /// The cell was built for texels of this format, and `channel` is one of the format's channels.
    #[inline(always)]
    unsafe fn read<F: Lanes>(quad: &Quad<'_>, format: Format, channel: usize) -> Self {
        // SAFETY: as the caller promises.
        let read = |corner| unsafe { quad.read(format, corner, channel) };
        let (values, powers) = F::split_lanes(i32x4::from_array([read(0), read(1), read(2), read(3)]));
        Self { values, powers, weights: quad.weights }
    }

    /// The alignment powers of the texels with non-zero weight, and 0 for the others.
    #[inline(always)]
    fn weighted_powers(self) -> i32x4 {
        self.powers & self.weights.simd_gt(i32x4::ZERO)
    }

    /// Aligns each texel to the largest power in its plane, and truncates it to an integer of `KEPT` bits.
    #[inline(always)]
    fn cut<F: Float>(self, largest: i32x4) -> i32x4 {
        // Adding to the exponent field scales the kept bits into the integer part. The mask clears values
        // that are subnormal, or so small that the addition would wrap around. A value with zero weight
        // may overflow, which is harmless.
        let kept = i32x4::splat(F::KEPT << 23);
        let is_kept = (self.values & i32x4::splat(EXPONENT)).simd_gt(max(largest, kept) - kept);
        floats((self.values + (i32x4::splat((126 + F::KEPT) << 23) - largest)) & is_kept).fast_trunc_int()
    }

    /// A mask of the lanes whose value is not -0.
    #[inline(always)]
    fn others(self) -> i32x4 {
        (self.values & i32x4::splat(SIGN | EXPONENT)).simd_gt(i32x4::splat(SIGN))
    }
}

#[inline(always)]
fn exponent(power: i32) -> i32 {
    (power >> 23) - 126
}

/// The largest power among a plane's texels with non-zero weight, broadcast to every lane.
#[inline(always)]
fn largest_power(taps: Taps) -> i32x4 {
    let largest = taps.weighted_powers();
    let largest = max(largest, shuffle(largest, [2, 3, 0, 1]));
    max(largest, shuffle(largest, [1, 0, 3, 2]))
}

/// The sum of the products of the lanes, which `f64` holds exactly.
#[inline(always)]
fn exact_dot(values: i32x4, weights: i32x4) -> f64 {
    let low = f64x2::from_i32x4_lower2;
    let high = |lanes: i32x4| low(shuffle(lanes, [2, 3, 2, 3]));
    let [left, right] = (low(values) * low(weights) + high(values) * high(weights)).to_array();
    left + right
}

/// The exact weighted sum of a plane's values, each truncated toward zero, and the exponent that sets the sum's unit.
#[inline(always)]
fn sum_plane<F: Float>(taps: Taps) -> (f64, i32) {
    let largest = largest_power(taps);
    (exact_dot(taps.cut::<F>(largest), taps.weights), exponent(largest.to_array()[0]))
}

/// [`sum_plane`] for both planes of a 3D cell at once, from the cell's [rows](Cell::rows).
#[inline(always)]
fn sum_planes<F: Float>(upper: Taps, lower: Taps) -> [Partial; 2] {
    let largest = max(upper.weighted_powers(), lower.weighted_powers());
    let largest = max(largest, shuffle(largest, [1, 0, 3, 2]));
    let (a, b, weights) =
        (upper.cut::<F>(largest), lower.cut::<F>(largest), upper.weights | lower.weights << 16);
    // A value has at most 28 bits and a sign. It is split into two parts that each fit in 16 bits, and
    // whose weighted sums fit in 32.
    let low = short_dot((a & i32x4::splat(0xffff) | b << 16) & i32x4::splat(0x7fff_7fff), weights);
    let high = short_dot(a >> 15 & i32x4::splat(0xffff) | b << 1 & i32x4::splat(!0xffff), weights);
    let (low, high) =
        ((low + shuffle(low, [1, 0, 3, 2])).to_array(), (high + shuffle(high, [1, 0, 3, 2])).to_array());
    let plane = |lane: usize| {
        Partial::new((i64::from(high[lane]) << 15) + i64::from(low[lane]), exponent(largest.to_array()[lane]))
    };
    [plane(0), plane(2)]
}

/// The sum of one channel over the cells so far.
struct Sum {
    total: Partial,
    /// The latest result of [`sum_plane`].
    plane: (f64, i32),
    largest_power: i32x4,
    /// A mask of the lanes in which some value was not -0.
    others: i32x4,
    /// The same mask, counting only values with non-zero weight.
    weighted_others: i32x4,
}

impl Sum {
    /// # Safety
    ///
    /// The requirements of [`Taps::read`] apply.
    #[inline(always)]
    unsafe fn read<F: Lanes>(&mut self, quad: &Quad<'_>, format: Format, channel: usize) -> Taps {
        // SAFETY: as the caller promises.
        let taps = unsafe { Taps::read::<F>(quad, format, channel) };
        self.largest_power = max(self.largest_power, taps.powers);
        self.others |= taps.others();
        self.weighted_others |= taps.others() & taps.weights.simd_gt(i32x4::ZERO);
        taps
    }

    /// # Safety
    ///
    /// The cell was built for texels of this format, and `channel` is one of the format's channels.
    #[inline(always)]
    unsafe fn add<F: Lanes>(&mut self, format: Format, is_volume: bool, cell: &Cell<'_>, channel: usize) {
        if is_volume {
            let [upper, lower] = cell.rows();
            // SAFETY: as the caller promises.
            let (upper, lower) =
                unsafe { (self.read::<F>(&upper, format, channel), self.read::<F>(&lower, format, channel)) };
            self.total = self.total.add(sum_planes::<F>(upper, lower));
        } else {
            // SAFETY: as the caller promises.
            self.plane = sum_plane::<F>(unsafe { self.read::<F>(&cell.quad(), format, channel) });
            self.total = self.total.add([Partial::new(self.plane.0 as i64, self.plane.1), Partial::ZERO]);
        }
    }
}

/// Blends one channel, and returns its `f32` bits. Returns `None` if a texel is not finite, or if the sign of a zero
/// result depends on a texel with zero weight.
///
/// # Safety
///
/// The cells were built for texels of this format, and `channel` is one of the format's channels.
#[inline(always)]
pub unsafe fn blend<F: Lanes>(
    format: Format,
    is_volume: bool,
    mipmapped: bool,
    fine: &Cell<'_>,
    coarse: Option<&Cell<'_>>,
    channel: usize,
) -> Option<u32> {
    let none = i32x4::ZERO;
    let mut all = Sum {
        total: Partial::ZERO,
        plane: (0.0, 0),
        largest_power: none,
        others: none,
        weighted_others: none,
    };
    // SAFETY: as the caller promises.
    unsafe {
        all.add::<F>(format, is_volume, fine, channel);
        if let Some(coarse) = coarse {
            all.add::<F>(format, is_volume, coarse, channel);
        }
    }
    if all.largest_power.simd_eq(i32x4::splat(EXPONENT)).any() {
        core::hint::cold_path();
        return None;
    }
    let is_one_plane = !is_volume && !mipmapped;
    let (sum, exponent) = if is_one_plane { all.plane } else { (all.total.sum as f64, all.total.exponent) };
    if sum == 0.0 {
        // If the sign of the zero depends on a texel with zero weight, return `None` so that the scalar model decides.
        return if all.weighted_others.any() { Some(0) } else { all.others.none().then_some(SIGN as u32) };
    }
    let unit = two_to(exponent - F::KEPT - 8);
    if F::DIGITS == Single::DIGITS {
        return Some(flush((sum * (unit * NUDGE)) as f32).to_bits());
    }
    if (sum * unit).abs() < two_to(F::LEAST - 1) {
        return Some(Partial { sum: sum as i64, exponent }.round::<F>());
    }
    // Round to nearest with ties away from zero: add half a unit in the last place, then clear the bits
    // below that place.
    let half = 1 << (52 - F::DIGITS);
    Some((f64::from_bits(((sum * unit).to_bits() + half) & !(2 * half - 1)) as f32).to_bits())
}

/// A faster [`blend`] for one plane of `f32` texels. It also returns `None` for values so small that subnormals matter.
///
/// # Safety
///
/// The cell was built for texels of this format, and `channel` is one of the format's channels.
#[inline(always)]
pub unsafe fn blend_normal_plane(format: Format, cell: &Cell<'_>, channel: usize) -> Option<u32> {
    /// At or above this power, subnormal texels truncate to zero, and no result is subnormal.
    const LEAST_POWER: i32 = 40 << 23;
    // SAFETY: as the caller promises.
    let taps = unsafe { Taps::read::<Single>(&cell.quad(), format, channel) };
    let largest = largest_power(taps);
    if (taps.powers.simd_eq(i32x4::splat(EXPONENT)) | largest.simd_lt(i32x4::splat(LEAST_POWER))).any() {
        core::hint::cold_path();
        return taps.values.simd_eq(i32x4::ZERO).all().then_some(0);
    }
    let scale = floats(i32x4::splat((2 * 127 + Single::KEPT - 1) << 23) - largest);
    let sum = exact_dot((floats(taps.values) * scale).fast_trunc_int(), taps.weights);
    let unit = f64::from(floats(largest).to_array()[0]) * (NUDGE * two_to(1 - Single::KEPT - 8));
    Some(((sum * unit) as f32).to_bits())
}

//! A short cut for the commonest sample: linear filtering of `f32` texels at texel coordinates, away from the edges.
//!
//! It is `blend` for one plane of ordinary numbers, with the four taps side by side in an SSE2 register. Other
//! processors take the long way, to the same bits.

#![allow(unsafe_code, reason = "the intrinsics only compute, and every x86-64 processor has them")]

use core::arch::x86_64::*;

use crate::{Filter, SamplerState};

const EXPONENT: i32 = 0x7f80_0000;
/// From this exponent on, subnormal taps are cut to nothing and no result is subnormal.
const ORDINARY: i32 = 40 << 23;

/// The part of a level in which a linear sample touches no edge.
#[derive(Clone, Copy, Debug)]
pub struct Interior {
    /// From the centre of the first texel to that of the last, in half steps of 1/256.
    span: [u32; 2],
}

/// The four texels of a sample in the [`Interior`].
pub struct Cell {
    /// The index of the first. It is never the last of its row or column.
    pub first: [u32; 2],
    /// The weight of each, in 16 bits.
    weights: u64,
}

impl Interior {
    /// It is empty unless the sampler is linear.
    pub fn new(size: [u32; 3], sampler: &SamplerState) -> Self {
        let along = |axis: usize| {
            if sampler.filter == Filter::Linear {
                (size[axis] - 1).saturating_mul(512).min(1 << 30)
            } else {
                0
            }
        };
        Self { span: [along(0), along(1)] }
    }

    /// The cell of a coordinate, if it lies within.
    #[inline(always)]
    pub fn cell(&self, [x, y]: [f32; 2]) -> Option<Cell> {
        // A coordinate that is huge or NaN becomes i32::MIN. Like a negative one, it wraps to beyond the span.
        // SAFETY: the target has SSE2.
        let from_centre = |x: f32| unsafe { _mm_cvttss_si32(_mm_set_ss(x * 512.0)) }.wrapping_sub(255) as u32;
        let (x, y) = (from_centre(x), from_centre(y));
        if x >= self.span[0] || y >= self.span[1] {
            return None;
        }
        // With all 256 to share, `quad_weights` comes to `[256 - a - b, a, b, 0] + last * [1, -1, -1, 1]`.
        let (a, b) = (u64::from(x >> 1 & 255), u64::from(y >> 1 & 255));
        let last = (a * b + 128) >> 8;
        let weights =
            (256 + (a << 16 | b << 32) - a - b).wrapping_add(last * (1 + (1 << 48) - (1 << 16) - (1 << 32)));
        Some(Cell { first: [x >> 9, y >> 9], weights })
    }
}

impl Cell {
    /// What [`Unit::sample`](crate::Unit::sample) gives for one channel of the four texels, row by row. `None`
    /// leaves the sample to it, because a value is tiny or not finite.
    #[inline(always)]
    pub fn blend(&self, [a, b, c, d]: [i32; 4]) -> Option<u32> {
        // SAFETY: the target has SSE2.
        unsafe {
            let (taps, zero) = (_mm_setr_epi32(a, b, c, d), _mm_setzero_si128());
            let weights = _mm_unpacklo_epi16(_mm_cvtsi64_si128(self.weights as i64), zero);
            // Each tap's exponent, as a power of two, and the largest of those with weight in every lane.
            let powers = _mm_and_si128(taps, _mm_set1_epi32(EXPONENT));
            let largest = _mm_andnot_si128(_mm_cmpeq_epi32(weights, zero), powers);
            let largest = _mm_max_epi16(largest, _mm_shuffle_epi32::<0b01_00_11_10>(largest));
            let largest = _mm_max_epi16(largest, _mm_shuffle_epi32::<0b10_11_00_01>(largest));
            let not_finite = _mm_cmpeq_epi32(powers, _mm_set1_epi32(EXPONENT));
            if _mm_movemask_epi8(_mm_or_si128(not_finite, _mm_cmplt_epi32(largest, _mm_set1_epi32(ORDINARY))))
                != 0
            {
                core::hint::cold_path();
                return (_mm_movemask_epi8(_mm_cmpeq_epi32(taps, zero)) == 0xffff).then_some(0);
            }

            // 2^27 / largest makes integers of the 28 bits that the taps keep.
            let scale = _mm_castsi128_ps(_mm_sub_epi32(_mm_set1_epi32((2 * 127 + 27) << 23), largest));
            let cut = _mm_cvttps_epi32(_mm_mul_ps(_mm_castsi128_ps(taps), scale));
            let high = |pair: __m128i| _mm_cvtepi32_pd(_mm_unpackhi_epi64(pair, pair));
            let sums = _mm_add_pd(
                _mm_mul_pd(_mm_cvtepi32_pd(cut), _mm_cvtepi32_pd(weights)),
                _mm_mul_pd(high(cut), high(weights)),
            );
            let sum = _mm_cvtsd_f64(_mm_add_sd(sums, _mm_unpackhi_pd(sums, sums)));
            // The sum has at most 36 bits, so it is exact, and the nudge only moves ties away from zero.
            const NUDGED: f64 = (1.0 + 1.0 / (1u64 << 40) as f64) / (1u64 << (27 + 8)) as f64;
            Some(((sum * (f64::from(_mm_cvtss_f32(_mm_castsi128_ps(largest))) * NUDGED)) as f32).to_bits())
        }
    }
}

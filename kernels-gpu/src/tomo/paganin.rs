//! Paganin's filter, which divides the spectrum of the transmission by `1 + alpha * (kx^2 + ky^2)`.
//!
//! Rows go through the FFT, with two views as the real and the imaginary part. For each `kx`, the impulse response along the
//! columns is a sum of a few exponentials, so recursive filters apply it. They need no padding, and their loads are coalesced.

use core::f32::consts::{PI, TAU};

use cutex_device::math::{exp, fma, ln, sqrt};
use cutex_device::{Block3d, D3, Floats, Scatter, Slice3d, Thread2d, kernel};

use super::counts::MIN_TRANSMISSION;
use crate::fft::{Complex, Plan, Points, THREADS, conjugate};
use crate::tools::{assert_within, unroll};

/// The impulse response is one exponential, minus the part that lies beyond the Nyquist frequency. That part is an
/// integral over exponentials of alternating sign, which the trapezoidal rule evaluates at these decay rates. Each rate
/// is `e` times the one before it.
const RATES: [f32; 7] = [0.014_715_178, 0.04, 0.108_731_27, 0.295_562_24, 0.803_421_5, 2.183_926, 5.936_526];
const TERMS: usize = RATES.len() + 1;

/// Transforms the transmission of each row, padded with its edge values. Each plane of the spectra holds two views.
///
/// # Safety
///
/// The launch has a block for each part of the plan, and no more.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn transmission_spectra(
    mut block: Block3d,
    #[shared] points: Points,
    plan: Plan,
    input: Slice3d<f32>,
    spectra: Scatter<D3, Complex>,
) {
    let ([_, pair, _], [columns, rows, views], length) = (block.index(), input.size(), plan.length());
    assert_within([length, rows, pair + 1], spectra.size());
    assert!((columns > 0) & (rows > 0) & (pair < views.div_ceil(2)));
    plan.transform(
        (&mut block, points),
        length,
        #[inline(always)]
        |row, index| {
            // The first half of the padding repeats the last column, and the second wraps around to the first.
            let column = if 2 * index < columns + length { index.min(columns - 1) } else { 0 };
            let transmission = |view: u32| {
                // SAFETY: each of the three indices is clamped to its axis.
                exp(-unsafe { input.read_unchecked([column, row.min(rows - 1), view.min(views - 1)]) })
            };
            [transmission(2 * pair), transmission(2 * pair + 1)]
        },
        #[inline(always)]
        |row, frequency, value| {
            if (row < rows) & (frequency < length) {
                // SAFETY: each frequency of each row is stored once.
                unsafe { spectra.write([frequency, row, pair], value) };
            }
        },
    );
}

/// Filters along the columns, which are extended with their edge values. The output is `count` rows from the row
/// `first` on, conjugated and scaled for the inverse transform. `alpha` is in squared pixels.
#[kernel(block = [128, 1])]
pub fn filter_columns(
    at: Thread2d,
    spectra: Slice3d<Complex>,
    alpha: f32,
    [first, count]: [u32; 2],
    output: Scatter<D3, Complex>,
) {
    let ([frequency, pair], [length, rows, _]) = (at.position(), spectra.size());
    let across = TAU * frequency.min(length - frequency) as f32 / length as f32;
    let level = fma(alpha * across, across, 1.0);
    // At a distance `n >= 1`, the response is the sum of `amplitude * ratio^n`.
    let (mut ratios, mut amplitudes) =
        ([exp(-sqrt(level / alpha)); TERMS], [0.5 / sqrt(level * alpha); TERMS]);
    unroll!(n in RATES.len() => {
        let (real, imaginary) = (fma(alpha, PI * PI - RATES[n] * RATES[n], level), alpha * TAU * RATES[n]);
        ratios[n + 1] = -exp(-RATES[n]);
        amplitudes[n + 1] = -RATES[n] / PI * imaginary / fma(real, real, imaginary * imaginary);
    });
    // The centre tap is chosen so that the DC gain is exact.
    let (mut tails, mut middle) = ([0.0; TERMS], 1.0 / level);
    unroll!(n in TERMS => {
        tails[n] = ratios[n] / (1.0 - ratios[n]);
        middle -= 2.0 * amplitudes[n] * tails[n];
    });
    unroll!(pass in 2 => {
        let row_at = |step: u32| if pass == 0 { step } else { rows - 1 - step };
        let (edge, mut states) = (spectra.read([frequency, row_at(0), pair]), [[0.0; 2]; TERMS]);
        unroll!(n in TERMS => states[n] = edge.scale(tails[n]));
        for step in 0..if pass == 0 { first + count } else { rows - first } {
            let value = spectra.read([frequency, row_at(step), pair]);
            let mut sum = value.scale(0.5 * middle);
            unroll!(n in TERMS => {
                sum = sum.add_scaled(states[n], amplitudes[n]);
                states[n] = states[n].add_scaled(value, 1.0).scale(ratios[n]);
            });
            let index = [frequency, row_at(step).wrapping_sub(first), pair];
            if index[1] < count {
                // SAFETY: no other thread has this frequency of this pair.
                unsafe {
                    let before = if pass == 0 { [0.0; 2] } else { output.read(index) };
                    output.write(index, before.add_scaled(conjugate(sum), 1.0 / length as f32));
                }
            }
        }
    });
}

/// Transforms the rows back, and turns them into line integrals. `size` is that of the result.
///
/// # Safety
///
/// The launch has a block for each part of the plan, and no more.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn filtered_integrals(
    mut block: Block3d,
    #[shared] points: Points,
    plan: Plan,
    spectra: Slice3d<Complex>,
    (output, size, first_view): (Scatter<D3, f32>, [u32; 3], u32),
) {
    let ([_, pair, _], [columns, rows, views]) = (block.index(), size);
    assert_within(size, output.size());
    plan.transform(
        (&mut block, points),
        plan.length(),
        #[inline(always)]
        |row, index| spectra.get([index, row, pair]).unwrap_or([0.0; 2]),
        #[inline(always)]
        |row, column, value| {
            unroll!(n in 2 => {
                let view = first_view + 2 * pair + n as u32;
                if (column < columns) & (row < rows) & (view < views) {
                    let transmission = conjugate(value)[n];
                    // Unlike `max`, this comparison propagates a NaN.
                    let integral = -ln(if transmission < MIN_TRANSMISSION { MIN_TRANSMISSION } else { transmission });
                    // SAFETY: each column of each row is stored once.
                    unsafe { output.write([column, row, view], integral) };
                }
            });
        },
    );
}

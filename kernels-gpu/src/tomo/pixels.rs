//! Zinger removal and binning, which both work within each view.

use cutex_device::math::{exp, ln};
use cutex_device::{Out3d, Slice3d, Thread3d, kernel};

use super::counts::MIN_TRANSMISSION;
use crate::tools::unroll;

/// A pixel is compared with those at this distance, so that a cluster of zingers does not hide itself.
pub const ZINGER_REACH: u32 = 2;
/// A zinger's line integral lies below those of its neighbours by `ZINGER_SPREADS` times their spread, and by at least
/// `MIN_ZINGER`.
const ZINGER_SPREADS: f32 = 3.0;
const MIN_ZINGER: f32 = 0.05;

/// The comparators of Batcher's odd-even merge sort for eight values.
#[rustfmt::skip]
const NETWORK: [[usize; 2]; 19] = [
    [0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [1, 2], [5, 6],
    [0, 4], [1, 5], [2, 6], [3, 7], [2, 4], [3, 5], [1, 2], [3, 4], [5, 6],
];

/// Returns `index - distance` and `index + distance`. If one of them is out of range, the other replaces it.
#[inline(always)]
fn either_side(index: u32, distance: u32, length: u32) -> [u32; 2] {
    let (before, after) = (index.wrapping_sub(distance), index + distance);
    let other = if before < length {
        before
    } else if after < length {
        after
    } else {
        index
    };
    [other, if after < length { after } else { other }]
}

/// Replaces each line integral that is far below its neighbours with their median. The input starts at the detector's row
/// `first_rows[0]`, and the output at `first_rows[1]`.
#[kernel(block = [64, 4, 1])]
pub fn remove_zingers(at: Thread3d, input: Slice3d<f32>, first_rows: [u32; 2], rows: u32, out: Out3d<f32>) {
    let ([column, row, view], [columns, ..]) = (at.position(), input.size());
    let row = row + first_rows[1];
    let read = |column: u32, row: u32| input.read([column, row - first_rows[0], view]);
    let mut around = [0.0; 8];
    if rows >= 2 * ZINGER_REACH {
        let [left, right] = either_side(column, ZINGER_REACH, columns);
        let [above, below] = either_side(row, ZINGER_REACH, rows);
        unroll!(n in 9 => if n != 4 {
            around[n - usize::from(n > 4)] = read([left, column, right][n % 3], [above, row, below][n / 3]);
        });
    } else {
        unroll!(n in 8 => around[n] = read(either_side(column, ZINGER_REACH + n as u32 / 2, columns)[n % 2], row));
    }
    unroll!(n in NETWORK.len() => {
        let [a, b] = NETWORK[n];
        (around[a], around[b]) = (around[a].min(around[b]), around[a].max(around[b]));
    });
    // The extremes are left out, because they may be zingers too. A pixel of a thin line has two neighbours with
    // similar values, so it is kept.
    let (value, margin) = (read(column, row), (ZINGER_SPREADS * (around[6] - around[1])).max(MIN_ZINGER));
    out.set(at, if value < around[1] - margin { 0.5 * (around[3] + around[4]) } else { value });
}

/// Averages blocks of pixels. If the line integrals came from counts, it averages their transmission, as a detector would.
#[kernel(block = [64, 4, 1])]
pub fn bin_pixels(at: Thread3d, input: Slice3d<f32>, factors: [u32; 2], is_counts: bool, out: Out3d<f32>) {
    let ([column, row, view], mut total) = (at.position(), 0.0);
    for y in row * factors[1]..(row + 1) * factors[1] {
        let mut sum = 0.0;
        for x in column * factors[0]..(column + 1) * factors[0] {
            let value = input.read([x, y, view]);
            sum += if is_counts { exp(-value) } else { value };
        }
        total += sum;
    }
    let mean = total / (factors[0] * factors[1]) as f32;
    out.set(at, if is_counts { -ln(mean.max(MIN_TRANSMISSION)) } else { mean });
}

//! The kernels of stripe removal that pass over all views.

use cutex_device::math::fma;
use cutex_device::{Block3d, D3, Out3d, Scatter, Shared, Slice2d, Slice3d, Thread3d, Tile3d, kernel};

use crate::tools::unroll;

/// The maximum number of views whose values are sorted. A longer scan is subsampled evenly to this number.
const SORTED: u32 = 2048;
pub const SORT_THREADS: u32 = 256;
/// The number of views that a thread corrects.
const RUN: u32 = 16;

/// The first of `count` items that belongs to a bin.
#[inline(always)]
fn bin_start(bin: u32, bins: u32, count: u32) -> u32 {
    (bin * count).div_ceil(bins)
}

/// The mean of each bin of consecutive views, and its roughness: the mean magnitude of the second difference along the views.
#[kernel(block = [64, 1, 4])]
pub fn bin_views(at: Thread3d, scan: Slice3d<f32>, means: Out3d<f32>, roughness: Out3d<f32>) {
    let ([column, row, bin], [.., bins], [.., views]) = (at.position(), at.extent(), scan.size());
    let (start, end) = (bin_start(bin, bins, views), bin_start(bin + 1, bins, views));
    let read = |view: u32| scan.read([column, row, view.min(views - 1)]);
    let (mut previous, mut own, mut sum, mut rough) = (read(start.saturating_sub(1)), read(start), 0.0, 0.0);
    for view in start..end {
        let next = read(view + 1);
        (sum, rough) = (sum + own, rough + fma(own, -2.0, previous + next).abs());
        (previous, own) = (own, next);
    }
    means.set(at, sum / (end - start) as f32);
    roughness.set(at, rough / (end - start) as f32);
}

/// Interpolates each dead column between the two columns that `sources` holds for it. For a live column, both are the
/// column itself.
///
/// # Safety
///
/// `sources` holds only the indices of live columns.
#[kernel(block = [64, 1, 4])]
pub unsafe fn fill_dead(at: Thread3d, sources: Slice2d<[u32; 2]>, scan: Scatter<D3, f32>) {
    let [column, row, view] = at.position();
    let [left, right] = sources.read([column, row]);
    if left != column {
        let t = if left == right { 0.0 } else { (column - left) as f32 / (right - left) as f32 };
        // SAFETY: only dead columns are written, each element by one thread, and only live ones are read.
        unsafe {
            scan.write(at, fma(scan.read([right, row, view]), t, scan.read([left, row, view]) * (1.0 - t)))
        };
    }
}

/// Subtracts from each view the offsets of its bin.
#[kernel(block = [64, 1, 4])]
pub fn subtract_offsets(at: Thread3d, offsets: Slice3d<f32>, scan: Out3d<f32>) {
    let ([column, row, view], [.., views]) = (at.position(), at.extent());
    scan.set(at, scan.get(at) - offsets.read([column, row, view * offsets.size()[2] / views]));
}

/// Maps the bits of a float to an integer with the same order, and back.
#[inline(always)]
fn ordered(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

type Keys<'a> = Shared<'a, i32, { SORTED as usize }>;

/// Sorts the first `length` keys with Batcher's bitonic network. `length` is a power of two.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn sort(block: &mut Block3d, keys: Keys, length: u32) {
    for stage in 0..length.trailing_zeros() {
        for step in (0..stage + 1).rev() {
            block.each(
                #[inline(always)]
                |tile| {
                    unroll!(n in SORTED / SORT_THREADS / 2 => {
                        let pair = tile.number() + n as u32 * SORT_THREADS;
                        let low = (pair + (pair >> step << step)) % SORTED;
                        // The first step of a stage mirrors its runs, so that all comparisons have one direction.
                        let high = (low ^ if step == stage { (2 << step) - 1 } else { 1 << step }) % SORTED;
                        if 2 * pair < length {
                            let (a, b) = (keys.read(low), keys.read(high));
                            keys.write(low, a.min(b));
                            keys.write(high, a.max(b));
                        }
                    });
                },
            );
        }
    }
}

/// On the CPU, a sequential sort in one thread gives the same order faster.
#[cfg(not(target_arch = "nvptx64"))]
fn sort(block: &mut Block3d, keys: Keys, length: u32) {
    block.once(|_| {
        let own = &mut [0; SORTED as usize][..length as usize];
        (0..).zip(own.iter_mut()).for_each(|(index, key): (u32, _)| *key = keys.read(index));
        own.sort_unstable();
        (0..).zip(own.iter()).for_each(|(index, &key): (u32, _)| keys.write(index, key));
    });
}

/// Sorts each column's values, and writes the mean of each bin of consecutive ranks. Each block takes one column.
#[kernel(block = [SORT_THREADS, 1, 1])]
pub fn bin_ranks(mut block: Block3d, #[shared] keys: Keys, scan: Slice3d<f32>, table: Scatter<D3, f32>) {
    let ([column, row, plane], [.., views], [.., bins]) = (block.index(), scan.size(), table.size());
    assert!(plane == 0);
    let count = views.min(SORTED);
    let length = count.next_power_of_two();
    block.each(
        #[inline(always)]
        |tile| {
            tile.share(length, |index| {
                let view = if views > SORTED { index * views / SORTED } else { index };
                let value = scan.get([column, row, view]).unwrap_or(f32::INFINITY);
                keys.write(index, ordered(value.to_bits().cast_signed()));
            });
        },
    );
    sort(&mut block, keys, length);
    block.each(
        #[inline(always)]
        |tile| {
            let bin = tile.number();
            if bin < bins {
                let (start, end, mut sum) =
                    (bin_start(bin, bins, count), bin_start(bin + 1, bins, count), 0.0);
                for rank in start..end {
                    sum += f32::from_bits(ordered(keys.read(rank)).cast_unsigned());
                }
                // SAFETY: no other block has this column, and no other thread has this bin.
                unsafe { table.write([column, row, bin], sum / (end - start) as f32) };
            }
        },
    );
}

/// Remaps each column's values with the curve that takes its rank bins, `ranked`, to their `smoothed` values. The
/// correction is linear between the bins, and constant beyond them.
#[kernel(block = [64, 1, 4], tile = [1, 1, RUN])]
pub fn equalize(tile: Tile3d, ranked: Slice3d<f32>, smoothed: Slice3d<f32>, scan: Out3d<f32>) {
    let Some(first) = tile.first() else { return };
    let [column, row, _] = first.position();
    let knot = |bin: u32| {
        let value = ranked.read([column, row, bin]);
        (value, smoothed.read([column, row, bin]) - value)
    };
    let (mut low, mut values) = (knot(0), [0.0; RUN as usize]);
    unroll!(k in RUN => if let Some(at) = tile.at([0, 0, k as u32]) {
        values[k] = scan.get(at);
    });
    let mut corrections = [low.1; RUN as usize];
    for bin in 1..ranked.size()[2] {
        let high = knot(bin);
        let (scale, change) = (1.0 / (high.0 - low.0).max(f32::MIN_POSITIVE), high.1 - low.1);
        unroll!(k in RUN => {
            #[allow(clippy::manual_clamp)]
            let t = ((values[k] - low.0) * scale).max(0.0).min(1.0);
            corrections[k] = fma(t, change, corrections[k]);
        });
        low = high;
    }
    unroll!(k in RUN => if let Some(at) = tile.at([0, 0, k as u32]) {
        scan.set(at, values[k] + corrections[k]);
    });
}

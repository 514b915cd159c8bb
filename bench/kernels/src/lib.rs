//! Kernels that only the benchmarks need. `../../twins.cu` has their CUDA C++ equivalents.

#![no_std]

use cutex_device::math::{cos, fma, sin};
use cutex_device::{
    Block1d, Block2d, BlockOut, D1, Out1d, Out2d, Shared, Slice1d, Slice2d, Texture2d, Thread1d, Thread2d,
    kernel,
};

cutex_device::module!();

pub mod samples;

/// Does almost no work, to time the launch overhead.
#[kernel]
pub fn touch(at: Thread1d, image: Texture2d<f32>, out: Out1d<f32>) {
    out.set(at, image.sample([0.5, 0.5]));
}

#[inline(always)]
fn transformed(at: Thread2d, [a, b]: [[f32; 3]; 2]) -> [f32; 2] {
    let [x, y] = at.center();
    [fma(a[0], x, fma(a[1], y, a[2])), fma(b[0], x, fma(b[1], y, b[2]))]
}

/// One bilinear sample for each pixel.
#[kernel]
pub fn bilinear(at: Thread2d, image: Texture2d<f32>, matrix: [[f32; 3]; 2], out: Out2d<f32>) {
    out.set(at, image.sample(transformed(at, matrix)));
}

/// One cubic sample for each pixel.
#[kernel]
pub fn cubic(at: Thread2d, image: Texture2d<f32>, matrix: [[f32; 3]; 2], out: Out2d<f32>) {
    out.set(at, image.sample_cubic(transformed(at, matrix)));
}

const TAPS: u32 = 9;
const WIDE: u32 = 32 + TAPS - 1;
const HIGH: u32 = 16 + TAPS - 1;

/// A separable filter in shared memory, with zeros beyond the edges.
#[kernel(block = [32, 16])]
pub fn smooth(
    mut block: Block2d,
    #[shared] patch: Shared<f32, { (WIDE * HIGH) as usize }>,
    #[shared] rows: Shared<f32, { (32 * HIGH) as usize }>,
    image: Slice2d<f32>,
    weights: [f32; TAPS as usize],
    out: Out2d<f32>,
) {
    let [left, top] = block.origin().map(|start| start.wrapping_sub(TAPS / 2));
    block.each(|tile| {
        tile.share(WIDE * HIGH, |i| {
            patch
                .write(i, image.get([left.wrapping_add(i % WIDE), top.wrapping_add(i / WIDE)]).unwrap_or(0.0))
        });
    });
    block.each(|tile| {
        tile.share(32 * HIGH, |i| {
            let taps: [f32; TAPS as usize] = patch.read_run(i / 32 * WIDE + i % 32);
            rows.write(i, (0..TAPS as usize).fold(0.0, |sum, k| fma(weights[k], taps[k], sum)));
        });
    });
    block.each(|tile| {
        if let Some(at) = tile.first() {
            out.set(
                at,
                (0..TAPS)
                    .fold(0.0, |sum, k| fma(weights[k as usize], rows.read(tile.number() + 32 * k), sum)),
            );
        }
    });
}

/// The elements that each thread of [`block_sums`] adds up.
pub const ITEMS: u32 = 8;

/// The sum of each block's elements.
#[kernel(block = 256, tile = ITEMS)]
pub fn block_sums(mut block: Block1d, input: Slice1d<f32>, out: BlockOut<D1, f32>) {
    let own = block
        .map(|tile| (0..ITEMS).fold(0.0, |sum, item| sum + input.get(tile.position(item)).unwrap_or(0.0)));
    let sum = block.sum(&own);
    block.once(|leader| out.set(leader, sum));
}

/// The inclusive prefix sum within each block, with four elements for each thread.
#[kernel(block = 256)]
pub fn block_scans(mut block: Block1d, input: Slice1d<[f32; 4]>, out: Out1d<[f32; 4]>) {
    let own = block.map(|tile| {
        let [a, b, c, d] = input.get(tile.position(0)).unwrap_or_default();
        [a, a + b, a + b + c, a + b + c + d]
    });
    let (before, _) = block.exclusive_sum(&own.map(|sums| sums[3]));
    block.each(|tile| {
        if let Some(at) = tile.first() {
            let ([a, b, c, d], before) = (own.get(tile), before.get(tile));
            out.set(at, [before + a, before + b, before + c, before + d]);
        }
    });
}

/// A sum of plane waves, each of which takes a sine and a cosine of different angles.
#[kernel]
pub fn waves(at: Thread2d, count: u32, out: Out2d<f32>) {
    let [x, y] = at.center();
    let mut sum = 0.0;
    for wave in 0..count {
        let frequency = fma(wave as f32, 0.001, 0.01);
        sum = fma(sin(frequency * x), cos(frequency * y), sum);
    }
    out.set(at, sum);
}

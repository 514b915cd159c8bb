//! Kernels that only the benchmarks need. `../../twins.cu` has their twins.

#![no_std]

use cutex_device::math::fma;
use cutex_device::{Block2d, Out1d, Out2d, Shared, Slice2d, Texture2d, Thread1d, Thread2d, kernel};

cutex_device::module!();

/// Next to no work, to time a launch.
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
            rows.write(
                i,
                (0..TAPS).fold(0.0, |sum, k| {
                    fma(weights[k as usize], patch.read(i / 32 * WIDE + i % 32 + k), sum)
                }),
            );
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

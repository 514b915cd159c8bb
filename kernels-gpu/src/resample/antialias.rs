//! The antialiasing filter that precedes downsampling. It is a triangle filter, which filters and decimates one axis at
//! a time.
//!
//! A thread takes a run of elements that share their weights, so the kernels are bandwidth-bound.

use cutex_device::math::{fma, to_i32};
use cutex_device::{Block3d, D2, D3, KernelArg, Out, Scatter, Shared, Slice, Tile, f16, kernel};

use super::edge::floor;
use super::mapping::{Layout, RUN};
use super::pixel::Pixel;
use crate::tools::{Axes, unroll, xyz};

/// The number of taps whose loads are in flight together.
const BATCH: u32 = 4;

/// The number of elements of a row that a block of `decimate_image` filters along y, which is also the block size.
pub const SPAN: u32 = 32 * RUN;

/// The shapes of a thread's tile, for a run of elements along x and for one along y.
pub trait Runs: Layout {
    const ALONG_X: Self::Of<u32>;
    const ALONG_Y: Self::Of<u32>;
}

impl Runs for D2 {
    const ALONG_X: [u32; 2] = [RUN, 1];
    const ALONG_Y: [u32; 2] = [1, RUN];
}

impl Runs for D3 {
    const ALONG_X: [u32; 3] = [RUN, 1, 1];
    const ALONG_Y: [u32; 3] = [1, RUN, 1];
}

/// The filter of one axis. The output's sample `i` is centred on the input's `start + step * i`.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Decimation {
    pub start: f64,
    pub step: f64,
    /// The triangle's half width, which is at least 1, and its reciprocal.
    pub radius: f32,
    pub slope: f32,
}

impl Decimation {
    #[inline(always)]
    fn centre(self, sample: u32, length: u32) -> f64 {
        (self.start + self.step * f64::from(sample)).max(-0.5).min(f64::from(length) - 0.5)
    }

    /// Computes one output sample in each of `RUN` input lines of `length` elements. `read` takes a line and an index
    /// below `length`. Taps outside the line are dropped, and the remaining weights are normalized to a sum of 1.
    #[inline(always)]
    fn apply(self, sample: u32, length: u32, read: impl Fn(usize, u32) -> f32) -> [f32; RUN as usize] {
        assert!(length.wrapping_sub(1) < 1 << 30);
        let centre = self.centre(sample, length);
        let cell = floor(centre);
        let fraction = (centre - f64::from(cell)) as f32;
        let mut first = cell.saturating_sub(to_i32(self.radius - fraction)).max(0);
        let last = cell.saturating_add(to_i32(self.radius + fraction)).min(length as i32 - 1);
        let (mut sums, mut total) = ([0.0; RUN as usize], 0.0);
        while first <= last {
            let mut values = [[0.0; RUN as usize]; BATCH as usize];
            unroll!(tap in BATCH => unroll!(line in RUN => values[tap][line] = read(line, (first + tap as i32).min(last) as u32)));
            unroll!(tap in BATCH => {
                let weight = fma(-((first + tap as i32 - cell) as f32 - fraction).abs(), self.slope, 1.0);
                // A tap whose weight is zero is skipped, so that a NaN there does not spread.
                if (weight > 0.0) & (first + tap as i32 <= last) {
                    unroll!(line in RUN => sums[line] = fma(values[tap][line], weight, sums[line]));
                    total += weight;
                }
            });
            first += BATCH as i32;
        }
        let scale = 1.0 / total;
        unroll!(line in RUN => sums[line] *= scale);
        sums
    }
}

/// The offset of an element in a run along an axis.
#[inline(always)]
fn offset<D: Runs>(axis: usize, line: usize) -> D::Of<u32> {
    D::trim(xyz(|own| if own == axis { line as u32 } else { 0 }))
}

macro_rules! for_channels {
    ($($c:ty),*) => {
        /// Filters along y, or along z.
        #[kernel(block = D::BLOCK, tile = D::ALONG_X, for (D, C) in [$((D2, $c), (D3, $c)),*])]
        pub fn decimate_columns<D: Runs, C: Pixel<Floats = f32>>(
            tile: Tile<D>, (filter, is_along_z): (Decimation, bool), input: Slice<D, C>, out: Out<D, f32>,
        ) {
            let ([columns, rows, planes], [_, y, z]) = (D::pad(input.size(), 1), D::pad(tile.position(offset::<D>(0, 0)), 0));
            assert!((columns > 0) & (rows > 0) & (planes > 0));
            let is_along_z = D::AXES == 3 && is_along_z;
            let (sample, length) = if is_along_z { (z, planes) } else { (y, rows) };
            let sums = filter.apply(sample, length, #[inline(always)] |line, index| {
                let x = D::pad(tile.position(offset::<D>(0, line)), 0)[0].min(columns - 1);
                let (y, z) = if is_along_z { (y.min(rows - 1), index) } else { (index, z.min(planes - 1)) };
                // SAFETY: the index is below its axis's length, and the other two are clamped to theirs.
                unsafe { D::read::<C, 1>(input, [x, y, z])[0] }.to_floats()
            });
            unroll!(line in RUN => if let Some(at) = tile.at(offset::<D>(0, line)) {
                out.set(at, sums[line]);
            });
        }

        /// Filters both axes of an image, through shared memory. A block makes `RUN` rows of `pixels` pixels, whose taps lie
        /// within `SPAN` elements.
        #[kernel(block = [SPAN, 1, 1], min_blocks = 3, for C in [$($c),*])]
        pub fn decimate_image<C: Pixel<Floats = f32>>(
            mut block: Block3d,
            #[shared] filtered: Shared<f32, { (RUN * SPAN) as usize }>,
            (along_x, along_y): (Decimation, Decimation),
            [channels, pixels]: [u32; 2],
            input: Slice<D2, C>,
            out: Scatter<D2, C>,
        ) {
            let ([columns, rows], [across, down, deep]) = (input.size(), block.index());
            assert!((channels > 0) & (columns > 0) & (deep == 0) & (u64::from(across + 1) * u64::from(pixels) * u64::from(channels) < 1 << 32));
            let (width, first) = (columns / channels, across * pixels);
            let lowest = along_x.centre(first, width).min(along_x.centre(first + pixels - 1, width));
            let left = floor((lowest - f64::from(along_x.radius)).max(0.0)) as u32 * channels;
            block.each(#[inline(always)] |thread| {
                let (row, lane) = (thread.number() / 32, thread.number() % 32);
                let sums = along_y.apply(down * RUN + row, rows, #[inline(always)] |line, index| {
                    // SAFETY: the index is below the number of rows, and the column is clamped to the last one.
                    unsafe { <D2 as Axes>::read::<C, 1>(input, [(left + lane + 32 * line as u32).min(columns - 1), index, 0])[0] }.to_floats()
                });
                unroll!(line in RUN => filtered.write(row * SPAN + lane + 32 * line as u32, sums[line]));
            });
            block.each(#[inline(always)] |thread| {
                let (own, [length, height]) = (thread.number(), out.size());
                let x = first * channels + own;
                if (own < pixels * channels) & (x < length) {
                    let sums = along_x.apply(first + own / channels, width, #[inline(always)] |line, index| {
                        filtered.read(line as u32 * SPAN + (index * channels + own % channels).wrapping_sub(left) % SPAN)
                    });
                    unroll!(line in RUN => if down * RUN + (line as u32) < height {
                        // SAFETY: each block has its own rows and pixels, and each of its threads its own element of those.
                        unsafe { out.write([x, down * RUN + line as u32], C::narrow(sums[line], 1.0)) };
                    });
                }
            });
        }

        /// Filters along x, in rows with `channels` interleaved channels.
        #[kernel(block = D::BLOCK, tile = D::ALONG_Y, for (D, C) in [$((D2, $c), (D3, $c)),*])]
        pub fn decimate_rows<D: Runs, C: Pixel<Floats = f32>>(
            tile: Tile<D>, (filter, channels): (Decimation, u32), input: Slice<D, f32>, out: Out<D, C>,
        ) {
            let ([columns, rows, planes], [x, _, z]) = (D::pad(input.size(), 1), D::pad(tile.position(offset::<D>(1, 0)), 0));
            assert!((channels > 0) & (rows > 0) & (planes > 0));
            let sums = filter.apply(x / channels, columns / channels, #[inline(always)] |line, index| {
                let y = D::pad(tile.position(offset::<D>(1, line)), 0)[1].min(rows - 1);
                // SAFETY: the index is below the number of whole pixels in a row, and the other two are clamped to
                // their axes.
                unsafe { D::read::<f32, 1>(input, [index * channels + x % channels, y, z.min(planes - 1)])[0] }
            });
            unroll!(line in RUN => if let Some(at) = tile.at(offset::<D>(1, line)) {
                out.set(at, C::narrow(sums[line], 1.0));
            });
        }
    };
}
for_channels!(u8, u16, i16, f16, f32);

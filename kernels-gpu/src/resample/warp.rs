//! The resampling kernels.
//!
//! A thread computes a run of pixels, which an affine transform maps to a line in the input. For the pixels whose taps
//! are all in range, the coordinates are fixed-point and all reads are in flight at once. Any other pixel is computed
//! by itself, with `f64` coordinates. Images are bandwidth-bound, and volumes are bound by the rate of loads or fetches.

use cutex_device::{D2, D3, Element, Floats, Out, Scatter, Slice, Texture, Thread, Tile, f16, kernel};

use super::channel::Channel;
use super::edge::{floor, fold_coordinate, fold_index};
use super::line::{ALL, Line};
use super::mapping::{Layout, Mapping, RUN, in_run};
use super::pixel::{Filtered, Pixel};
use super::spline::{Coefficients, Hardware, Spline};
use crate::tools::{along, unroll, xyz};

/// Whether a thread issues the loads of its whole run before it uses any of them. With a larger stencil, one pixel
/// already has enough loads in flight. A CPU gains only if it can interpolate the whole run in one SIMD vector.
const fn reads_at_once<D: Layout, C: Coefficients<D>>(taps: u32) -> bool {
    let most_bytes = match (cfg!(target_arch = "nvptx64"), C::IS_TEXTURE) {
        (true, _) => 64,
        (false, false) => 16,
        (false, true) => 0,
    };
    taps == 2 && size_of::<C::Value>() << D::AXES <= most_bytes
}

#[inline(always)]
pub(super) fn resample<'a, D: Layout, C: Coefficients<D>, const TAPS: u32>(
    tile: Tile<'a, D>,
    mapping: &Mapping<D>,
    spline: Spline<C, TAPS>,
    write: impl Fn(Thread<'a, D>, C::Value),
) {
    let (before, size, fill) = (Spline::<C, TAPS>::BEFORE, spline.0.size(), C::Value::splat(mapping.fill));
    assert!(size[0] > 0);
    let reach = Spline::<C, TAPS>::REACH as i32;
    // A call would take a fifth of the time of the CPU's fastest kernels.
    let line = if const { reads_at_once::<D, C>(TAPS) } {
        Line::new(tile, mapping, size, before, reach)
    } else {
        Line::shared(tile, mapping, size, before, reach)
    };
    let mut done = 0;
    if const { reads_at_once::<D, C>(TAPS) } {
        let mut values = [fill; RUN as usize];
        if line.inside != 0 {
            unroll!(index in RUN => {
                let ((cell, t), inside) = (line.split(index as u32, before), line.inside >> index & 1 == 1);
                // SAFETY: the taps of a pixel that is inside are in range. The others read from cell 0, whose taps are
                // in range because some pixel is inside.
                let value = unsafe { spline.inside(xyz(|axis| if inside { cell[axis] } else { 0 }), t) };
                values[index] = if inside { value } else { fill };
            });
        }
        done = line.inside | line.filled;
        unroll!(index in RUN => if let (Some(at), 1) = (tile.at(in_run::<D>(index as u32)), done >> index & 1) {
            write(at, values[index]);
        });
    } else if const { !cfg!(target_arch = "nvptx64") } && line.inside | line.filled != 0 {
        // Without the general case in it, this loop is short enough that a CPU overlaps its iterations.
        done = line.inside | line.filled;
        for index in 0..RUN {
            if let (Some(at), 1) = (tile.at(in_run::<D>(index)), done >> index & 1) {
                let (cell, t) = line.split(index, before);
                let is_inside = line.inside >> index & 1 == 1;
                // SAFETY: the taps of a pixel that is inside are in range.
                write(at, if is_inside { unsafe { spline.inside(cell, t) } } else { fill });
            }
        }
    }
    each_pixel(
        tile,
        done,
        #[inline(always)]
        |index, at| {
            let is_pending = const { cfg!(target_arch = "nvptx64") && !reads_at_once::<D, C>(TAPS) };
            let value = if is_pending && line.inside >> index & 1 == 1 {
                let (cell, t) = line.split(index, before);
                // SAFETY: the taps are in range.
                unsafe { spline.inside(cell, t) }
            } else if is_pending && line.filled >> index & 1 == 1 {
                fill
            } else {
                spline.anywhere(mapping.position(at), mapping.mode, mapping.fill)
            };
            write(at, value);
        },
    );
}

/// Calls `work` for each pixel of the tile whose bit is not set in `done`.
#[inline(always)]
fn each_pixel<'a, D: Layout>(tile: Tile<'a, D>, done: u32, work: impl Fn(u32, Thread<'a, D>)) {
    let mut rest = ALL & !done;
    while rest != 0 {
        let index = rest.ilog2();
        if let Some(at) = tile.at(in_run::<D>(index)) {
            work(index, at);
        }
        rest ^= 1 << index;
    }
}

macro_rules! for_sizes {
    ($($bits:ty),*) => {
        /// Order 0 only copies bits, so there is one instance for each size of pixel.
        #[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, T) in [$((D2, $bits), (D3, $bits)),*])]
        pub fn nearest<D: Layout, T: Element>(tile: Tile<D>, mapping: Mapping<D>, fill: T, image: Slice<D, T>, out: Out<D, T>) {
            assert!(!image.is_empty());
            let line = Line::shared(tile, &mapping, D::pad(image.size(), 1), 0, 1);
            let (mut values, mut done) = ([fill; RUN as usize], line.filled);
            if line.inside != 0 {
                unroll!(index in RUN => {
                    let pixel = line.nearest::<D>(index as u32);
                    // SAFETY: the nearest pixel is one of the taps, which are in range, and pixel 0 exists.
                    let [value] = unsafe { D::read(image, pixel.unwrap_or([0; 3])) };
                    values[index] = if pixel.is_some() { value } else { fill };
                    done |= u32::from(pixel.is_some()) << index;
                });
            }
            unroll!(index in RUN => if let (Some(at), 1) = (tile.at(in_run::<D>(index as u32)), done >> index & 1) {
                out.set(at, values[index]);
            });
            each_pixel(tile, done, #[inline(always)] |_, at| out.set(at, nearest_pixel(&mapping, image, at).unwrap_or(fill)));
        }
    };
}
for_sizes!(u8, u16, [u8; 3], u32, [u16; 3], [u32; 2], [u32; 3], [u32; 4]);

#[inline(always)]
fn nearest_pixel<D: Layout, T: Element>(
    mapping: &Mapping<D>,
    image: Slice<D, T>,
    at: Thread<D>,
) -> Option<T> {
    let (position, size, mode) = (mapping.position(at), D::pad(image.size(), 1), mapping.mode);
    let [x, y, z] = along::<D, _>(
        0,
        #[inline(always)]
        |axis| match fold_coordinate(mode, position[axis], size[axis], 1.0) {
            Some(x) => fold_index(mode, floor(x + 0.5), size[axis]),
            None => -1,
        },
    );
    // SAFETY: a folded index is in range.
    ((x | y | z) >= 0).then(|| unsafe { D::read::<T, 1>(image, [x as u32, y as u32, z as u32])[0] })
}

macro_rules! for_channels {
    ($($c:ty $(| $four:ty)?),*) => {
        /// Order 1, with `f32` weights.
        #[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, P) in [$(
            (D2, $c), (D2, [$c; 2]), (D2, [$c; 3]), (D2, [$c; 4]), (D3, $c), (D3, [$c; 2]), (D3, [$c; 3]), (D3, [$c; 4])
        ),*])]
        pub fn linear<D: Layout, P: Pixel>(tile: Tile<D>, mapping: Mapping<D>, image: Slice<D, P>, out: Out<D, P>) {
            resample(tile, &mapping, Spline::<_, 2>(image), #[inline(always)] |at, value| out.set(at, P::narrow(value, 1.0)));
        }

        /// Order 1, through the texture unit.
        #[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, P) in [$(
            (D2, $c), (D2, [$c; 2]), (D3, $c), (D3, [$c; 2]) $(, (D2, $four), (D3, $four))?
        ),*])]
        pub fn linear_filtered<D: Layout, P: Filtered>(tile: Tile<D>, mapping: Mapping<D>, image: Texture<D, P::Texel>, out: Out<D, P>) {
            let spline = Spline::<_, 2>(Hardware::<D, P>(image));
            resample(tile, &mapping, spline, #[inline(always)] |at, value| out.set(at, P::narrow(value, 1.0)));
        }

        /// Order 3 of one channel, with `f32` weights.
        #[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, C) in [$((D2, $c), (D3, $c)),*])]
        pub fn cubic<D: Layout, C: Pixel<Floats = f32>>(
            tile: Tile<D>, mapping: Mapping<D>, coefficients: Slice<D, f32>, channel: Channel, out: Scatter<D, C>,
        ) {
            resample(tile, &mapping, Spline::<_, 4>(coefficients), #[inline(always)] |at, value| channel.write(out, at, value));
        }

        /// Order 3 of one channel, through the texture unit.
        #[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, C) in [$((D2, $c), (D3, $c)),*])]
        pub fn cubic_filtered<D: Layout, C: Pixel<Floats = f32>>(
            tile: Tile<D>, mapping: Mapping<D>, coefficients: Texture<D, f32>, channel: Channel, out: Scatter<D, C>,
        ) {
            let spline = Spline::<_, 4>(Hardware::<D, f32>(coefficients));
            resample(tile, &mapping, spline, #[inline(always)] |at, value| channel.write(out, at, value));
        }
    };
}
for_channels!(u8 | [u8; 4], u16 | [u16; 4], i16 | [i16; 4], f16 | [f16; 4], f32);

//! The B-spline prefilter, which turns samples into the coefficients of the cubic spline that interpolates them.
//!
//! Along each axis it is a causal recursion followed by an anticausal one. The impulse response decays so fast that a
//! line can be split into segments that overlap by `HALO` samples, and that a thread keeps in registers. One pass
//! filters x and y, a tile at a time, and another filters z in place. Both passes are bandwidth-bound.

use cutex_device::math::fma;
use cutex_device::{
    Block3d, D2, D3, KernelArg, Scatter, Shared, Slice, Slice3d, Surface3d, Thread2d, f16, kernel,
};

use super::bspline::POLE;
use super::channel::Channel;
use super::edge::fold_index;
use super::mapping::Layout;
use super::pixel::Pixel;
use crate::Mode;
use crate::tools::{rolled, unroll};

const GAIN: f32 = -6.0 * POLE;
/// The pole to this power is below the precision of `f32`.
const HALO: usize = 12;
/// The number of coefficients that a thread computes at a time.
const SEGMENT: usize = 32;
const LINE: usize = SEGMENT + 2 * HALO;

/// The size of a block's tile in pixels. The block has a thread for each column of the tile and of its halo.
pub const TILE: [usize; 2] = [4 * SEGMENT, SEGMENT];
pub const THREADS: usize = 160;
/// The pitch is odd, so that reading a column causes no bank conflicts.
const PITCH: usize = TILE[0] + 2 * HALO + 1;

/// Filters a line in place. The results are valid except in the `HALO` samples at each end.
#[inline(always)]
fn filter(line: &mut [f32; LINE]) {
    // The recursion starts in the steady state of a constant signal, which keeps the initial transient small.
    line[0] *= 1.0 / (1.0 - POLE);
    unroll!(i in LINE - 1 => line[i + 1] = fma(line[i], POLE, line[i + 1]));
    let mut sum = line[LINE - 1] * (1.0 / (1.0 - POLE));
    unroll!(back in SEGMENT + HALO - 1 => {
        sum = fma(sum, POLE, line[LINE - 2 - back]);
        line[LINE - 2 - back] = sum * GAIN;
    });
}

/// The boundary mode and its fill value.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Boundary {
    pub mode: Mode,
    pub fill: f32,
}

#[derive(Clone, Copy)]
struct SharedArrays<'a> {
    rows: Shared<'a, i32, LINE>,
    tile: Shared<'a, f32, { PITCH * SEGMENT }>,
}

#[inline(always)]
fn filter_tile<D: Layout, C: Pixel<Floats = f32>>(
    mut block: Block3d,
    SharedArrays { rows, tile }: SharedArrays,
    (image, channel): (Slice<D, C>, Channel),
    Boundary { mode, fill }: Boundary,
    write: impl Fn([u32; 3], f32),
) {
    let ([length, height, depth], [left, top, z]) = (D::pad(image.size(), 1), block.index());
    assert!((channel.index < channel.count) & (channel.count <= length) & (z < depth));
    let (width, left, top) = (length / channel.count, left * TILE[0] as u32, top * TILE[1] as u32);
    block.each(
        #[inline(always)]
        |thread| {
            if thread.number() < LINE as u32 {
                let row = (top + thread.number()) as i32 - HALO as i32;
                rows.write(thread.number(), fold_index(mode, row, height));
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            let column = thread.number() as usize;
            if column < TILE[0] + 2 * HALO {
                let x = fold_index(mode, (left + thread.number()) as i32 - HALO as i32, width);
                let mut line = [0.0; LINE];
                unroll!(i in LINE => {
                    let y = rows.read(i);
                    let index = [x.max(0) as u32 * channel.count + channel.index, y.max(0) as u32, z];
                    // SAFETY: folded indices are in range, and so are the channel and the plane.
                    let value = unsafe { D::read::<_, 1>(image, index) }[0].to_floats();
                    line[i] = if (x | y) < 0 { fill } else { value };
                });
                filter(&mut line);
                unroll!(i in SEGMENT => tile.write(i * PITCH + column, line[HALO + i]));
            }
        },
    );
    let start = |number: u32| number as usize % SEGMENT * PITCH + number as usize / SEGMENT * SEGMENT;
    let mut lines = block.per_thread([0.0; LINE]);
    block.each_with(
        &mut lines,
        #[inline(always)]
        |thread, line| {
            if thread.number() < TILE[0] as u32 {
                unroll!(i in LINE => line[i] = tile.read(start(thread.number()) + i));
                filter(line);
            }
        },
    );
    block.each_with(
        &mut lines,
        #[inline(always)]
        |thread, line| {
            if thread.number() < TILE[0] as u32 {
                unroll!(i in SEGMENT => tile.write(start(thread.number()) + i, line[HALO + i]));
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            let x = left + thread.number();
            if (thread.number() < TILE[0] as u32) & (x < width) {
                unroll!(i in SEGMENT => if top + (i as u32) < height {
                    write([x, top + i as u32, z], tile.read(i * PITCH + thread.number() as usize));
                });
            }
        },
    );
}

macro_rules! for_channels {
    ($($c:ty),*) => {
        /// Filters one channel along x and y. A block of the launch takes a [`TILE`] of one plane.
        #[kernel(block = [THREADS as u32, 1, 1], for (D, C) in [$((D2, $c), (D3, $c)),*])]
        #[allow(clippy::too_many_arguments)]
        pub fn planes<D: Layout, C: Pixel<Floats = f32>>(
            block: Block3d,
            #[shared] rows: Shared<i32, LINE>,
            #[shared] tile: Shared<f32, { PITCH * SEGMENT }>,
            image: (Slice<D, C>, Channel),
            boundary: Boundary,
            out: Scatter<D, f32>,
        ) {
            // SAFETY: each index lies in one block's tile, and only one thread of that block writes it.
            filter_tile(block, SharedArrays { rows, tile }, image, boundary, #[inline(always)] |index, value| unsafe { D::write(out, index, value) });
        }

        /// Like [`planes`], but writes to a CUDA array through a surface.
        #[kernel(block = [THREADS as u32, 1, 1], for C in [$($c),*])]
        pub fn array_planes<C: Pixel<Floats = f32>>(
            block: Block3d,
            #[shared] rows: Shared<i32, LINE>,
            #[shared] tile: Shared<f32, { PITCH * SEGMENT }>,
            image: (Slice3d<C>, Channel),
            boundary: Boundary,
            out: Surface3d<f32>,
        ) {
            filter_tile(block, SharedArrays { rows, tile }, image, boundary, #[inline(always)] |index, value| out.write(index, value));
        }
    };
}
for_channels!(u8, u16, i16, f16, f32);

/// Filters a line in place. Every sample is read before it is written.
#[inline(always)]
fn filter_in_place(length: u32, boundary: Boundary, read: impl Fn(u32) -> f32, write: impl Fn(u32, f32)) {
    const STEP: usize = 20;
    // The initial conditions of the two recursions, from the samples beyond each end.
    let (mut head, mut tail) = (0.0, 0.0);
    for distance in rolled(HALO as u32, length).map(|step| HALO as i32 - step as i32) {
        let sample = |index: i32| match fold_index(boundary.mode, index, length) {
            ..0 => boundary.fill,
            index => read(index as u32),
        };
        let level = if distance == HALO as i32 { 1.0 / (1.0 - POLE) } else { 1.0 };
        head = fma(head, POLE, sample(-distance) * level);
        tail = fma(tail, POLE, sample(length as i32 - 1 + distance) * level);
    }
    // The window holds the output of the causal filter, which runs `HALO` samples ahead of the writes.
    let mut window = [0.0; STEP + HALO];
    macro_rules! load {
        ($slots:ident from $slot:ident, $from:expr) => {
            unroll!(i in $slots => window[$slot + i] = read(($from + i as u32).min(length - 1)));
            unroll!(i in $slots => {
                let past = if $from + i as u32 == length { tail } else { 0.0 };
                head = fma(head, POLE, if $from + (i as u32) < length { window[$slot + i] } else { past });
                window[$slot + i] = head;
            });
        };
    }
    load!(HALO from STEP, 0);
    let mut start = 0;
    while start < length {
        unroll!(i in HALO => window[i] = window[STEP + i]);
        load!(STEP from HALO, start + HALO as u32);
        let mut sum = window[STEP + HALO - 1] * (1.0 / (1.0 - POLE));
        unroll!(back in STEP + HALO - 1 => {
            let i = STEP + HALO - 2 - back;
            sum = fma(sum, POLE, window[i]);
            if i < STEP && start + (i as u32) < length {
                write(start + i as u32, sum * GAIN);
            }
        });
        start += STEP as u32;
    }
}

/// Filters along z. The launch has a thread for each x and y.
#[kernel(block = [32, 4])]
pub fn depth(at: Thread2d, boundary: Boundary, volume: Scatter<D3, f32>) {
    let [x, y] = at.position();
    filter_in_place(
        volume.size()[2],
        boundary,
        // SAFETY: no other thread accesses this line.
        |z| unsafe { volume.read([x, y, z]) },
        // SAFETY: as above.
        |z, value| unsafe { volume.write([x, y, z], value) },
    );
}

/// Like [`depth`], but filters a CUDA array through a surface.
#[kernel(block = [16, 8])]
pub fn array_depth(at: Thread2d, boundary: Boundary, volume: Surface3d<f32>) {
    let [x, y] = at.position();
    filter_in_place(
        volume.size()[2],
        boundary,
        |z| volume.read([x, y, z]),
        |z, value| volume.write([x, y, z], value),
    );
}

//! Turns samples into the coefficients of the cubic B-spline that passes through them.
//!
//! Along each axis that is a recursion forward and one back. Its memory fades so fast that a line can be cut into
//! pieces which start `HALO` samples early, and which a thread keeps in registers. One pass does x and y, a tile at
//! a time, and another does z in place. Memory bounds both.

use cutex_device::math::fma;
use cutex_device::{
    Block3d, D2, D3, KernelArg, Scatter, Shared, Slice, Slice3d, Surface3d, Thread2d, f16, kernel,
};

use super::edge::fold_index;
use super::mapping::Layout;
use super::pixel::Pixel;
use super::warp::Channel;
use crate::Mode;
use crate::tools::{rolled, unroll};

/// The square root of 3, less 2.
pub(super) const POLE: f32 = -0.267_949_2;
const GAIN: f32 = -6.0 * POLE;
/// The pole to this power is below the precision of `f32`.
const HALO: usize = 12;
/// The coefficients that a thread makes at a time.
const PIECE: usize = 32;
const LINE: usize = PIECE + 2 * HALO;

/// The pixels of a block, and its threads: one for each column, with the halo's.
pub const TILE: [usize; 2] = [4 * PIECE, PIECE];
pub const THREADS: usize = 160;
/// Odd, so that a column lies in all banks.
const PITCH: usize = TILE[0] + 2 * HALO + 1;

/// Filters a line whose ends are halo.
#[inline(always)]
fn filter(line: &mut [f32; LINE]) {
    // Starting from the level of a constant signal leaves only the variation to fade.
    line[0] *= 1.0 / (1.0 - POLE);
    unroll!(i in LINE - 1 => line[i + 1] = fma(line[i], POLE, line[i + 1]));
    let mut sum = line[LINE - 1] * (1.0 / (1.0 - POLE));
    unroll!(back in PIECE + HALO - 1 => {
        sum = fma(sum, POLE, line[LINE - 2 - back]);
        line[LINE - 2 - back] = sum * GAIN;
    });
}

/// What lies beyond the edges.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Beyond {
    pub mode: Mode,
    pub fill: f32,
}

#[derive(Clone, Copy)]
struct Scratch<'a> {
    rows: Shared<'a, i32, LINE>,
    tile: Shared<'a, f32, { PITCH * PIECE }>,
}

#[inline(always)]
fn filter_tile<D: Layout, C: Pixel<Floats = f32>>(
    mut block: Block3d,
    Scratch { rows, tile }: Scratch,
    (image, channel): (Slice<D, C>, Channel),
    Beyond { mode, fill }: Beyond,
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
                    let value = unsafe { D::read::<_, 1>(image, index) }[0].widen();
                    line[i] = if (x | y) < 0 { fill } else { value };
                });
                filter(&mut line);
                unroll!(i in PIECE => tile.write(i * PITCH + column, line[HALO + i]));
            }
        },
    );
    let start = |number: u32| number as usize % PIECE * PITCH + number as usize / PIECE * PIECE;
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
                unroll!(i in PIECE => tile.write(start(thread.number()) + i, line[HALO + i]));
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            let x = left + thread.number();
            if (thread.number() < TILE[0] as u32) & (x < width) {
                unroll!(i in PIECE => if top + (i as u32) < height {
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
            #[shared] tile: Shared<f32, { PITCH * PIECE }>,
            image: (Slice<D, C>, Channel),
            beyond: Beyond,
            out: Scatter<D, f32>,
        ) {
            // SAFETY: each index is one thread's, in one block's tile.
            filter_tile(block, Scratch { rows, tile }, image, beyond, #[inline(always)] |index, value| unsafe { D::write(out, index, value) });
        }

        /// [`planes`], into an array.
        #[kernel(block = [THREADS as u32, 1, 1], for C in [$($c),*])]
        pub fn array_planes<C: Pixel<Floats = f32>>(
            block: Block3d,
            #[shared] rows: Shared<i32, LINE>,
            #[shared] tile: Shared<f32, { PITCH * PIECE }>,
            image: (Slice3d<C>, Channel),
            beyond: Beyond,
            out: Surface3d<f32>,
        ) {
            filter_tile(block, Scratch { rows, tile }, image, beyond, #[inline(always)] |index, value| out.write(index, value));
        }
    };
}
for_channels!(u8, u16, i16, f16, f32);

/// Filters a line in place. Every sample is read before it is written.
#[inline(always)]
fn filter_in_place(length: u32, beyond: Beyond, read: impl Fn(u32) -> f32, write: impl Fn(u32, f32)) {
    const STEP: usize = 20;
    // What the samples past each end add to the recursion that enters there.
    let (mut head, mut tail) = (0.0, 0.0);
    for distance in rolled(HALO as u32, length).map(|step| HALO as i32 - step as i32) {
        let sample = |index: i32| match fold_index(beyond.mode, index, length) {
            ..0 => beyond.fill,
            index => read(index as u32),
        };
        let level = if distance == HALO as i32 { 1.0 / (1.0 - POLE) } else { 1.0 };
        head = fma(head, POLE, sample(-distance) * level);
        tail = fma(tail, POLE, sample(length as i32 - 1 + distance) * level);
    }
    // The window holds the forward sums, and is a halo ahead of what is written.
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
pub fn depth(at: Thread2d, beyond: Beyond, volume: Scatter<D3, f32>) {
    let [x, y] = at.position();
    filter_in_place(
        volume.size()[2],
        beyond,
        // SAFETY: this line is the thread's own.
        |z| unsafe { volume.read([x, y, z]) },
        // SAFETY: as above.
        |z, value| unsafe { volume.write([x, y, z], value) },
    );
}

/// [`depth`], in an array.
#[kernel(block = [16, 8])]
pub fn array_depth(at: Thread2d, beyond: Beyond, volume: Surface3d<f32>) {
    let [x, y] = at.position();
    filter_in_place(
        volume.size()[2],
        beyond,
        |z| volume.read([x, y, z]),
        |z, value| volume.write([x, y, z], value),
    );
}

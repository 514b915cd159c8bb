//! Affine warps of images.
//!
//! Both kernels are bound by memory. A thread takes `ROWS` pixels of one column, so that it works out its place
//! once and has several reads in flight. A block covers a square, whose source is compact at any angle.

use cutex_device::math::fma;
use cutex_device::{Floats, KernelArg, Out2d, Slice2d, Texture2d, Tile2d, kernel};

use crate::edge::{Mode, floor, fold_coordinate, fold_index};
use crate::pixel::Pixel;

const BLOCK: [u32; 2] = [32, 4];
const ROWS: u32 = 8;

/// How far from an edge an `f32` coordinate is sure to be on the same side as the `f64` one, in pixels.
const MARGIN: f32 = 0.0625;

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Warp {
    /// For the source's x and y: the factors of the output's x and y, and the offset. No coordinate reaches 2^60.
    pub matrix: [[f64; 3]; 2],
    pub mode: Mode,
    pub fill: f32,
    pub linear: bool,
}

impl Warp {
    /// The terms are summed in SciPy's order, so that edges and ties fall as they do there.
    #[inline(always)]
    fn source(&self, [x, y]: [u32; 2]) -> [f64; 2] {
        let along = |[by_x, by_y, offset]: [f64; 3]| offset + f64::from(y) * by_y + f64::from(x) * by_x;
        [along(self.matrix[0]), along(self.matrix[1])]
    }

    /// One output pixel, through plain loads.
    #[inline(always)]
    fn exact<P: Pixel>(&self, image: Slice2d<P>, position: [u32; 2]) -> P {
        let ([x, y], [width, height]) = (self.source(position), image.size());
        let fill = P::Floats::splat(self.fill);
        let (Some(x), Some(y)) =
            (fold_coordinate(self.mode, x, width), fold_coordinate(self.mode, y, height))
        else {
            return P::narrow(fill, 1.0);
        };
        let read = |x: i32, y: i32| {
            image
                .get([fold_index(self.mode, x, width), fold_index(self.mode, y, height)])
                .map_or(fill, P::widen)
        };
        if !self.linear {
            return P::narrow(read(floor(x + 0.5) as i32, floor(y + 0.5) as i32), 1.0);
        }
        let (left, top) = (floor(x) as i32, floor(y) as i32);
        let (a, b) = ((x - f64::from(left)) as f32, (y - f64::from(top)) as f32);
        // A neighbour without weight stays out, so that a NaN there does not spread.
        let (right, bottom) = (left + i32::from(a != 0.0), top + i32::from(b != 0.0));
        let mix = |near: P::Floats, far: P::Floats, t: f32| if t == 0.0 { near } else { near.lerp(far, t) };
        P::narrow(
            mix(
                mix(read(left, top), read(right, top), a),
                mix(read(left, bottom), read(right, bottom), a),
                b,
            ),
            1.0,
        )
    }

    #[inline(always)]
    fn exact_tile<P: Pixel>(&self, tile: Tile2d, image: Slice2d<P>, out: Out2d<P>) {
        let mut row = 0;
        while let Some(at) = tile.at([0, row]) {
            out.set(at, self.exact(image, at.position()));
            row += 1;
        }
    }
}

macro_rules! for_pixels {
    ($($pixel:ty),*) => {
        /// Orders 0 and 1, with `f64` coordinates and `f32` weights.
        #[kernel(block = BLOCK, tile = [1, ROWS], for P in [$($pixel),*])]
        pub fn warp_exact<P: Pixel>(tile: Tile2d, warp: Warp, image: Slice2d<P>, out: Out2d<P>) {
            warp.exact_tile(tile, image, out);
        }

        /// Order 1 through the texture unit. `texture` filters the memory of `image`, so nothing is copied.
        #[kernel(block = BLOCK, tile = [1, ROWS], for P in [$($pixel),*])]
        pub fn warp_filtered<P: Pixel>(tile: Tile2d, warp: Warp, image: Slice2d<P>, texture: Texture2d<P::Filtered>, out: Out2d<P>) {
            filtered_tile(tile, &warp, image, texture, out);
        }
    };
}
for_pixels!(u8, [u8; 2], [u8; 4], u16, [u16; 2], [u16; 4], f32, [f32; 2], [f32; 4]);

#[inline(always)]
fn filtered_tile<P: Pixel>(
    tile: Tile2d,
    warp: &Warp,
    image: Slice2d<P>,
    texture: Texture2d<P::Filtered>,
    out: Out2d<P>,
) {
    let [x, y] = warp.source(tile.position([0, 0]));
    let first = [(x + 0.5) as f32, (y + 0.5) as f32];
    let step = [warp.matrix[0][1] as f32 * BLOCK[1] as f32, warp.matrix[1][1] as f32 * BLOCK[1] as f32];
    let place = |row: u32| [fma(step[0], row as f32, first[0]), fma(step[1], row as f32, first[1])];

    // The tile's pixels lie on a line, so its two ends tell where all of them fall.
    let (last, size) = (place(ROWS - 1), image.size());
    let span = |axis: usize| (first[axis].min(last[axis]), first[axis].max(last[axis]), size[axis] as f32);
    let inside = |(low, high, size): (f32, f32, f32)| (low >= 0.5 + MARGIN) & (high <= size - (0.5 + MARGIN));
    let outside = |(low, high, size): (f32, f32, f32)| (high < -1.0) | (low > size + 1.0);

    let mut values = [P::narrow(P::Floats::splat(warp.fill), 1.0); ROWS as usize];
    if inside(span(0)) & inside(span(1)) {
        for row in 0..ROWS {
            values[row as usize] = P::narrow(texture.sample(place(row)), P::FULL_SCALE);
        }
    } else if !(matches!(warp.mode, Mode::Constant | Mode::GridConstant)
        & (outside(span(0)) | outside(span(1))))
    {
        return warp.exact_tile(tile, image, out);
    }
    for row in 0..ROWS {
        if let Some(at) = tile.at([0, row]) {
            out.set(at, values[row as usize]);
        }
    }
}

//! Layered images with bilinear interpolation and a border of zeros, through the texture unit or with exact weights.

use cutex_device::math::{floor, fma, to_i32};
use cutex_device::{Element, KernelArg, Layered2d, Scatter, Slice3d, Surface, Texture, Thread3d};

/// The handles through which kernels read and write layers, for one kind of interpolation weights.
pub trait Layers {
    type Read<'a>: KernelArg;
    type Write<'a>: KernelArg;

    /// Interpolates bilinearly at a position in texture coordinates, where a pixel's centre is its index plus a half.
    fn sample(layers: Self::Read<'_>, position: [f32; 2], layer: u32) -> f32;

    /// Writes the thread's own pixel.
    fn write(layers: Self::Write<'_>, at: Thread3d, value: f32);
}

pub enum Hardware {}
pub enum Exact {}

impl Layers for Hardware {
    type Read<'a> = Texture<'a, Layered2d, f32>;
    type Write<'a> = Surface<'a, Layered2d, f32>;

    #[inline(always)]
    fn sample(layers: Self::Read<'_>, position: [f32; 2], layer: u32) -> f32 {
        layers.sample((position, layer))
    }

    #[inline(always)]
    fn write(layers: Self::Write<'_>, at: Thread3d, value: f32) {
        layers.write(at, value);
    }
}

impl Layers for Exact {
    type Read<'a> = Slice3d<'a, f32>;
    type Write<'a> = Scatter<'a, cutex_device::D3, f32>;

    #[inline(always)]
    fn sample(layers: Self::Read<'_>, [x, y]: [f32; 2], layer: u32) -> f32 {
        let (x, y, [width, height, depth]) = (x - 0.5, y - 0.5, layers.size());
        let (left, top) = (floor(x), floor(y));
        let (a, b, left, top) = (x - left, y - top, to_i32(left) as u32, to_i32(top) as u32);
        let [[p, q], [r, s]] =
            if (left < width.saturating_sub(1)) & (top < height.saturating_sub(1)) & (layer < depth) {
                // SAFETY: that was just checked.
                unsafe {
                    [
                        layers.read_run_unchecked([left, top, layer]),
                        layers.read_run_unchecked([left, top + 1, layer]),
                    ]
                }
            } else {
                let at = |i: u32, j: u32| or_zero(layers, [left.wrapping_add(i), top.wrapping_add(j), layer]);
                [[at(0, 0), at(1, 0)], [at(0, 1), at(1, 1)]]
            };
        let (upper, lower) = (fma(q - p, a, p), fma(s - r, a, r));
        fma(lower - upper, b, upper)
    }

    #[inline(always)]
    fn write(layers: Self::Write<'_>, at: Thread3d, value: f32) {
        // SAFETY: no other thread has this position.
        unsafe { layers.write(at, value) }
    }
}

#[inline(always)]
pub(super) fn or_zero<T: Element>(slice: Slice3d<T>, index: [u32; 3]) -> T {
    slice.get(index).unwrap_or(T::zeroed())
}

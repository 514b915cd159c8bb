//! Textures with levels of detail.

use core::marker::PhantomData;

use crate::arch::texture as unit;
use crate::handle::{RawHandle, handle};
use crate::kind::onto_cube;
use crate::math::fma;
use crate::{Kind, Rank, Texel, texel};

/// A mipmap, seen through a sampler. Its coordinates are always normalized.
#[repr(C)]
pub struct MipmapTexture<'a, K: Kind, T: Texel> {
    raw: RawHandle,
    marker: PhantomData<&'a (K, T)>,
}

handle!(MipmapTexture<K: Kind, T: Texel>, K::SHAPE, texel::signature::<T>());

impl<K: Kind, T: Texel> MipmapTexture<'_, K, T> {
    /// The value at a coordinate and a level of detail, which is cut to 1/256. Level 0 is the largest.
    #[doc(alias("tex1DLod", "tex2DLod", "tex3DLod", "tex1DLayeredLod", "tex2DLayeredLod"))]
    #[doc(alias("texCubemapLod", "texCubemapLayeredLod"))]
    #[inline(always)]
    pub fn sample_lod(self, coordinate: K::Coordinate, lod: f32) -> T::Value {
        let (place, layer) = K::split(coordinate);
        let place = if K::SHAPE.is_cube() { onto_cube(place).0 } else { place };
        // SAFETY: the handle is a live mipmap of this type.
        T::value(unsafe { unit::sample_lod::<K, T>(&self.raw, place, layer, lod) })
    }

    /// The value at a coordinate that changes by `dx` and `dy` from one output pixel to the next.
    #[doc(alias("tex1DGrad", "tex2DGrad", "tex3DGrad", "tex1DLayeredGrad", "tex2DLayeredGrad"))]
    #[doc(alias("texCubemapGrad", "texCubemapLayeredGrad"))]
    #[inline(always)]
    pub fn sample_grad(
        self,
        coordinate: K::Coordinate,
        dx: <K::Vector as Rank>::Of<f32>,
        dy: <K::Vector as Rank>::Of<f32>,
    ) -> T::Value {
        self.sample_lod(coordinate, self.lod(coordinate, dx, dy))
    }

    /// The level of detail that [`sample_grad`](Self::sample_grad) takes, before the sampler's bias and range.
    ///
    /// It follows the texture unit's own rule, in arithmetic that gives the same bits on every device.
    #[inline(always)]
    pub fn lod(
        self,
        coordinate: K::Coordinate,
        dx: <K::Vector as Rank>::Of<f32>,
        dy: <K::Vector as Rank>::Of<f32>,
    ) -> f32 {
        let place = K::split(coordinate).0;
        let (a, b) =
            (self.in_texels(place, K::Vector::pad(dx, 0.0)), self.in_texels(place, K::Vector::pad(dy, 0.0)));
        let sum = length([a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
        let difference = length([a[0] - b[0], a[1] - b[1], a[2] - b[2]]);
        log2(length(a).max(length(b)).max(sum.max(difference) * (11.0 / 16.0)))
    }

    /// The size of level 0, in texels.
    #[inline(always)]
    pub fn size(self) -> <K::Rank as Rank>::Of<u32> {
        K::Rank::trim(self.raw.size)
    }

    /// The size of a level, in texels.
    #[inline(always)]
    pub fn level_size(self, level: u32) -> <K::Rank as Rank>::Of<u32> {
        K::Rank::trim(K::SHAPE.level_size(self.raw.size, level))
    }

    /// The number of levels.
    #[inline(always)]
    pub fn levels(self) -> u32 {
        self.raw.levels as u32
    }

    /// A step of the coordinate, in texels of level 0.
    #[inline(always)]
    fn in_texels(self, place: [f32; 3], step: [f32; 3]) -> [f32; 3] {
        let size = self.raw.size;
        if !K::SHAPE.is_cube() {
            let along =
                |axis: usize| if axis < K::SHAPE.axes() { step[axis] * size[axis] as f32 } else { 0.0 };
            return [along(0), along(1), along(2)];
        }
        // The way along the cube's surface from one direction to the other, unfolded if it crosses an edge.
        let (from, factor) = onto_cube(place);
        let to = onto_cube([
            fma(step[0], factor, from[0]),
            fma(step[1], factor, from[1]),
            fma(step[2], factor, from[2]),
        ])
        .0;
        let normal =
            |axis: usize| from[axis].abs() == 1.0 && (axis + 1..3).all(|later| from[later].abs() != 1.0);
        let outward = |axis: usize| if normal(axis) { to[axis] * from[axis] } else { 0.0 };
        let beyond = 1.0 - (outward(0) + outward(1) + outward(2));
        let along = |axis: usize| {
            let unfolded = if to[axis].abs() == 1.0 { fma(to[axis], beyond, to[axis]) } else { to[axis] };
            if normal(axis) { 0.0 } else { (unfolded - from[axis]) * (0.5 * size[0] as f32) }
        };
        [along(0), along(1), along(2)]
    }
}

/// The texture unit's stand-in for a vector's length. NaN counts as 0.
#[inline(always)]
fn length([x, y, z]: [f32; 3]) -> f32 {
    let size = |value: f32| if value.is_nan() { 0.0 } else { value.abs() };
    let (x, y, z) = (size(x), size(y), size(z));
    let (high, low) = (x.max(y), x.min(y));
    fma(low.min(z), 0.25, fma(high.min(z).max(low), 11.0 / 32.0, high.max(z)))
}

/// Good to 0.0003, and exact at powers of two.
#[inline(always)]
fn log2(value: f32) -> f32 {
    let bits = value.to_bits();
    let t = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    fma(
        fma(fma(fma(t, -0.084_273_16, 0.323_610_48), t, -0.678_071_54), t, 1.438_545_4),
        t,
        ((bits >> 23) as i32 - 127) as f32,
    )
}

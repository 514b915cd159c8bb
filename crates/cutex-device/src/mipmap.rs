//! Textures with levels of detail.

use core::marker::PhantomData;

use crate::arch::texture as unit;
use crate::footprint::{Footprint, Row, texel_size};
use crate::handle::{RawHandle, handle};
use crate::kind::onto_cube;
use crate::math::fma;
use crate::{Kind, Rank, Texel, texel};

/// A mipmapped array combined with a sampler. Its coordinates are always normalized.
#[repr(C)]
pub struct MipmapTexture<'a, K: Kind, T: Texel> {
    raw: RawHandle,
    marker: PhantomData<&'a (K, T)>,
}

handle!(MipmapTexture<K: Kind, T: Texel>, K::SHAPE, texel::signature::<T>());

impl<K: Kind, T: Texel> MipmapTexture<'_, K, T> {
    /// Samples at a coordinate and a level of detail, which is truncated to a multiple of 1/256. Level 0
    /// is the largest.
    #[doc(alias("tex1DLod", "tex2DLod", "tex3DLod", "tex1DLayeredLod", "tex2DLayeredLod"))]
    #[doc(alias("texCubemapLod", "texCubemapLayeredLod"))]
    #[inline(always)]
    pub fn sample_lod(self, coordinate: K::Coordinate, lod: f32) -> T::Value {
        let (place, layer) = K::split(coordinate);
        let place = if K::SHAPE.is_cube() { onto_cube(place).0 } else { place };
        // SAFETY: the handle is a live mipmap of this type.
        T::value(unsafe { unit::sample_lod::<K, T>(&self.raw, self.raw.object, place, layer, lod) })
    }

    /// Samples with explicit gradients: `dx` and `dy` are the changes of the coordinate from one output
    /// pixel to the next.
    ///
    /// If the sampler sets `max_anisotropy`, up to that many samples are blended along the major axis of the pixel's
    /// footprint, from each of two levels.
    #[doc(alias("tex1DGrad", "tex2DGrad", "tex3DGrad", "tex1DLayeredGrad", "tex2DLayeredGrad"))]
    #[doc(alias("texCubemapGrad", "texCubemapLayeredGrad"))]
    #[inline(always)]
    pub fn sample_grad(
        self,
        coordinate: K::Coordinate,
        dx: <K::Vector as Rank>::Of<f32>,
        dy: <K::Vector as Rank>::Of<f32>,
    ) -> T::Value {
        if const { K::SHAPE.axes() == 2 && !T::FORMAT.channel.is_integer() } && self.is_anisotropic() {
            return self.sample_anisotropic(coordinate, self.footprint(coordinate, dx, dy));
        }
        self.sample_lod(coordinate, self.footprint(coordinate, dx, dy).lod())
    }

    /// The level of detail that [`sample_grad`](Self::sample_grad) selects, before the sampler's bias and
    /// clamp are applied.
    ///
    /// The computation follows the texture unit's rule, and is bit-identical on every device.
    #[inline(always)]
    pub fn lod(
        self,
        coordinate: K::Coordinate,
        dx: <K::Vector as Rank>::Of<f32>,
        dy: <K::Vector as Rank>::Of<f32>,
    ) -> f32 {
        let footprint = self.footprint(coordinate, dx, dy);
        if self.is_anisotropic() {
            footprint.anisotropic(self.raw.levels.max_anisotropy().into()).0
        } else {
            footprint.lod()
        }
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
        self.raw.levels.count.into()
    }

    #[inline(always)]
    fn is_anisotropic(self) -> bool {
        K::SHAPE.axes() == 2 && self.raw.levels.max_anisotropy() > 1
    }

    #[inline(always)]
    fn footprint(
        self,
        coordinate: K::Coordinate,
        dx: <K::Vector as Rank>::Of<f32>,
        dy: <K::Vector as Rank>::Of<f32>,
    ) -> Footprint {
        let place = K::split(coordinate).0;
        Footprint(
            self.in_texels(place, K::Vector::pad(dx, 0.0)),
            self.in_texels(place, K::Vector::pad(dy, 0.0)),
        )
    }

    /// Sums a row of samples from each of two levels, placed and weighted as the texture unit does it.
    #[inline(always)]
    fn sample_anisotropic(self, coordinate: K::Coordinate, footprint: Footprint) -> T::Value {
        let (centre, layer) = K::split(coordinate);
        let centre = if K::SHAPE.is_cube() { onto_cube(centre).0 } else { centre };
        let (lod, row) = footprint.anisotropic(self.raw.levels.max_anisotropy().into());
        let lod = self.raw.levels.apply(lod);
        let part = (lod & 255) as f32 / 256.0;
        // The row's direction, as a change of the coordinate for one texel of level 0.
        let along = |axis: usize| {
            let side =
                if K::SHAPE.is_cube() { 0.5 * self.raw.size[0] as f32 } else { self.raw.size[axis] as f32 };
            row.direction[axis] / side
        };
        let step = [along(0), along(1), along(2)];
        // -0 is the additive identity: unlike +0, it preserves the sign of a zero.
        let mut sums = [-0.0; 4];
        for level in lod >> 8..=(lod + 255) >> 8 {
            // The rows of both levels cover the same length. Samples in the coarser level are one texel
            // of that level apart.
            let is_fine = level == lod >> 8;
            let spacing = texel_size(if is_fine { lod } else { level << 8 });
            let row = Row { length: (row.length * (texel_size(lod) / spacing)).max(1.0), ..row };
            for index in 0..2 * row.pairs() {
                let (distance, weight) = row.pair(index / 2);
                let offset = spacing * if index % 2 == 0 { distance } else { -distance };
                let moved = |axis: usize| fma(step[axis], offset, centre[axis]);
                let place = [moved(0), moved(1), moved(2)];
                let place = if K::SHAPE.is_cube() { onto_cube(place).0 } else { place };
                // SAFETY: each object of the handle is a live mipmap of this type.
                let lanes = unsafe {
                    unit::sample_lod::<K, T>(&self.raw, self.raw.point, place, layer, level as f32)
                };
                let weight = weight * if is_fine { 1.0 - part } else { part };
                let add = |c: usize| fma(f32::from_bits(lanes[c]), weight, sums[c]);
                sums = [add(0), add(1), add(2), add(3)];
            }
        }
        // NaN bit patterns differ between devices, so NaN is made canonical.
        let bits = |c: usize| if sums[c].is_nan() { 0x7fff_ffff } else { sums[c].to_bits() };
        T::value([bits(0), bits(1), bits(2), bits(3)])
    }

    /// Converts a gradient of the coordinate to texels of level 0.
    #[inline(always)]
    fn in_texels(self, place: [f32; 3], step: [f32; 3]) -> [f32; 3] {
        let size = self.raw.size;
        if !K::SHAPE.is_cube() {
            let along =
                |axis: usize| if axis < K::SHAPE.axes() { step[axis] * size[axis] as f32 } else { 0.0 };
            return [along(0), along(1), along(2)];
        }
        // The displacement along the cube's surface between the two directions. If it crosses an edge, the second face
        // is unfolded into the plane of the first.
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

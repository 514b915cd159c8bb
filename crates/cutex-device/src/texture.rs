//! Textures without mipmaps.

use core::marker::PhantomData;

use cutex_model::Shape;

use crate::arch::texture as unit;
use crate::handle::{RawHandle, handle};
use crate::kind::onto_cube;
use crate::{Coordinates, Cube, D1, D2, D3, Flat, Index, Kind, Normalized, Rank, Texel, Texels, texel};

/// An array or a pitched buffer, combined with a sampler. The storage's `texture` method returns one.
///
/// `K` is the geometry, `T` the texel format, and `C` the coordinate space. Every coordinate is valid: the sampler's
/// address modes apply beyond the edges, NaN acts as 0, and a layer index past the end is clamped to the last layer.
#[repr(C)]
pub struct Texture<'a, K: Kind, T: Texel, C: Coordinates = Texels> {
    pub(crate) raw: RawHandle,
    marker: PhantomData<&'a (K, T, C)>,
}

/// A texture with one axis.
pub type Texture1d<'a, T, C = Texels> = Texture<'a, D1, T, C>;
/// A texture with two axes.
pub type Texture2d<'a, T, C = Texels> = Texture<'a, D2, T, C>;
/// A texture with three axes.
pub type Texture3d<'a, T, C = Texels> = Texture<'a, D3, T, C>;
/// A cubemap.
pub type TextureCube<'a, T> = Texture<'a, Cube, T, Normalized>;

handle!(Texture<K: Kind, T: Texel, C: Coordinates>, K::SHAPE, texel::signature::<T>(), C::NORMALIZED);

impl<K: Kind, T: Texel, C: Coordinates> Texture<'_, K, T, C> {
    /// The value at a coordinate, as the sampler filters it.
    #[doc(alias(
        "tex1D",
        "tex2D",
        "tex3D",
        "tex1DLayered",
        "tex2DLayered",
        "texCubemap",
        "texCubemapLayered"
    ))]
    #[inline(always)]
    pub fn sample(self, coordinate: K::Coordinate) -> T::Value {
        let (place, layer) = K::split(coordinate);
        let place = if K::SHAPE.is_cube() { onto_cube(place).0 } else { place };
        self.sample_through(|raw| raw.object, place, layer)
    }

    /// The size in texels.
    #[inline(always)]
    pub fn size(self) -> <K::Rank as Rank>::Of<u32> {
        K::Rank::trim(self.raw.size)
    }

    #[inline(always)]
    pub(crate) fn sample_through(
        self,
        object: impl Fn(&RawHandle) -> u64,
        place: [f32; 3],
        layer: u32,
    ) -> T::Value {
        // SAFETY: each object of the handle is a texture of this type, and lives as long as the handle.
        T::value(unsafe { unit::sample::<K, T, C>(&self.raw, object(&self.raw), place, layer) })
    }
}

impl<K: Flat, T: Texel, C: Coordinates> Texture<'_, K, T, C> {
    /// The texel at an integer index. This ignores the sampler, and returns zeros if the index is out of range.
    #[inline(always)]
    pub fn fetch(self, index: impl Index<K::Rank>) -> T::Value {
        // SAFETY: the handle is a live texture of this type, and the hardware treats a 1D array as a 2D
        // array with one row.
        T::value(unsafe {
            match K::SHAPE {
                Shape::D1 => unit::fetch::<D2, T>(&self.raw, index.xyz()),
                _ => unit::fetch::<K, T>(&self.raw, index.xyz()),
            }
        })
    }
}

impl<T: Texel, C: Coordinates> Texture<'_, D2, T, C> {
    /// One channel of the four texels that a linear filter would blend at a coordinate, in the order `[x0, y1]`,
    /// `[x1, y1]`, `[x1, y0]`, `[x0, y0]`. Selecting a channel that the texel lacks is a compile error.
    #[doc(alias("tex2Dgather", "tld4"))]
    #[inline(always)]
    pub fn gather<const CHANNEL: usize>(self, coordinate: [f32; 2]) -> [T::Scalar; 4] {
        const { assert!(CHANNEL < T::FORMAT.channels, "the texel has no such channel: they count from 0") };
        // SAFETY: the handle is a live 2D texture of this format.
        let [a, b, c, d] = unsafe { unit::gather::<T, CHANNEL>(&self.raw, coordinate) };
        [T::scalar(a), T::scalar(b), T::scalar(c), T::scalar(d)]
    }
}

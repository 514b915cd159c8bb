//! CUDA arrays.

use std::marker::PhantomData;

use cutex_device::__private::FromRaw;

use super::memory::{Contents, Memory};
use super::objects::assert_uncompressed;
use super::region::copies;
use crate::{
    Coordinates, Cube, D1, D2, D3, Device, FilterFor, Flat, Kind, Normalized, Rank, Region, Result, Sampler,
    Source, Storable, Surface, Texel, Texels, Texture,
};

/// A CUDA array: texels in the opaque layout that is optimized for the texture unit. Kernels access them through
/// textures and surfaces.
///
/// [`Kind`] lists the geometries and their sizes, and [`Limits`](crate::Limits) has the maximum sizes. The memory is
/// freed after the queued work completes, and dropping the array may wait for that work.
#[doc(alias("cudaMallocArray", "cudaMalloc3DArray", "cudaArray_t"))]
#[derive(Debug)]
pub struct Array<K: Kind, T: Storable> {
    pub(super) memory: Memory,
    marker: PhantomData<(K, T)>,
}

/// An array with one axis.
pub type Array1d<T> = Array<D1, T>;
/// An array with two axes.
pub type Array2d<T> = Array<D2, T>;
/// An array with three axes.
pub type Array3d<T> = Array<D3, T>;
/// A cubemap, whose size is `[side, side, 6]`.
pub type ArrayCube<T> = Array<Cube, T>;

/// The coordinate types that are valid for the kind `K`: [`Normalized`] for every kind, and [`Texels`] for all but
/// cubemaps.
pub trait CoordinatesFor<K>: Coordinates {}
impl<K: Flat> CoordinatesFor<K> for Texels {}
impl<K: Kind> CoordinatesFor<K> for Normalized {}

impl<K: Kind, T: Storable> Array<K, T> {
    /// Allocates an array of zeros. This may wait for the device.
    pub fn zeroed(device: &Device, size: <K::Rank as Rank>::Of<usize>) -> Result<Self> {
        Self::new(device, size, Contents::Zeros)
    }

    /// Allocates an array with unspecified texels, for work that writes all of them. This saves the time of zeroing.
    #[doc(alias("empty", "uninit"))]
    pub fn for_overwrite(device: &Device, size: <K::Rank as Rank>::Of<usize>) -> Result<Self> {
        Self::new(device, size, Contents::Unspecified)
    }

    fn new(device: &Device, size: <K::Rank as Rank>::Of<usize>, contents: Contents) -> Result<Self> {
        let memory =
            Memory::array(device, K::SHAPE, (T::FORMAT, None), K::Rank::pad(size, 1), None, contents)?;
        Ok(Self::over(memory))
    }

    /// Wraps `memory`, which must be an array of this kind and format.
    pub(super) fn over(memory: Memory) -> Self {
        Self { memory, marker: PhantomData }
    }

    /// Allocates an array and uploads texels from the host, with x varying fastest.
    pub fn from_slice<'s>(
        device: &Device,
        size: <K::Rank as Rank>::Of<usize>,
        source: impl Into<Source<'s, T>>,
    ) -> Result<Self> {
        let source = source.into().checked::<K::Rank>(size)?;
        let mut array = Self::for_overwrite(device, size)?;
        array.upload(source)?;
        Ok(array)
    }

    copies!(K::Rank);

    /// A handle with which a kernel samples the array.
    ///
    /// The array caches the texture objects of every sampler that it is used with, so repeated calls are cheap.
    #[doc(alias("cudaCreateTextureObject", "cuTexObjectCreate", "cudaBindTextureToArray"))]
    pub fn texture<F: FilterFor<T>, C: CoordinatesFor<K>>(
        &self,
        sampler: Sampler<F, C>,
    ) -> Result<Texture<'_, K, T, C>> {
        self.texture_as(sampler)
    }

    /// [`texture`](Self::texture), with the texels read as [`Norm`](crate::Norm) or [`Srgb`](crate::Srgb).
    pub fn texture_as<V: Texel<Stored = T>, C: CoordinatesFor<K>>(
        &self,
        sampler: Sampler<impl FilterFor<V>, C>,
    ) -> Result<Texture<'_, K, V, C>> {
        const { assert_uncompressed::<V>() };
        // SAFETY: the array has the kind `K`, and stores `V::Stored`.
        unsafe { self.memory.array_texture(sampler) }
    }

    /// A handle with which a kernel writes the array.
    #[doc(alias("cudaCreateSurfaceObject", "cuSurfObjectCreate"))]
    pub fn surface(&mut self) -> Result<Surface<'_, K, T>> {
        // SAFETY: the surface object has this type, and the handle mutably borrows the array that owns it.
        Ok(unsafe { Surface::from_raw(self.memory.surface(K::SHAPE, T::FORMAT, 0)?) })
    }
}

impl<'a, K: Kind, T: Storable> From<&'a Array<K, T>> for Region<'a, K::Rank, T> {
    fn from(array: &'a Array<K, T>) -> Self {
        Self::whole(&array.memory, 0)
    }
}

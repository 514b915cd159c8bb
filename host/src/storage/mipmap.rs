//! Mipmapped arrays.

use std::marker::PhantomData;

use cutex_device::__private::FromRaw;

use super::chain;
use super::memory::{Contents, Memory};
use super::objects::assert_uncompressed;
use crate::error::ensure_shape;
use crate::{
    Device, FilterFor, Kind, MipmapTexture, Normalized, Rank, Region, RegionMut, Result, Sampler, Source,
    Storable, Surface, Texel,
};

/// A mipmapped array: a chain of levels, each half the size of the previous one (rounded down, and at least 1). All
/// levels have the same number of layers and faces.
///
/// Creating or dropping a mipmap may wait for the device.
#[doc(alias("cudaMallocMipmappedArray", "cudaMipmappedArray_t"))]
#[derive(Debug)]
pub struct Mipmap<K: Kind, T: Storable> {
    pub(super) memory: Memory,
    marker: PhantomData<(K, T)>,
}

impl<K: Kind, T: Storable> Mipmap<K, T> {
    /// Allocates a mipmap of zeros, with every level down to a single texel.
    pub fn zeroed(device: &Device, size: <K::Rank as Rank>::Of<usize>) -> Result<Self> {
        Self::with_levels(device, size, most_levels::<K>(K::Rank::pad(size, 1)))
    }

    /// Allocates a mipmap of zeros, with only the first `levels` levels.
    pub fn with_levels(device: &Device, size: <K::Rank as Rank>::Of<usize>, levels: usize) -> Result<Self> {
        let size = K::Rank::pad(size, 1);
        check_levels::<K>(size, levels)?;
        Ok(Self::over(Memory::array(
            device,
            K::SHAPE,
            (T::FORMAT, None),
            size,
            Some(levels),
            Contents::Zeros,
        )?))
    }

    /// Wraps `memory`, which must be a mipmap of this kind and format.
    pub(super) fn over(memory: Memory) -> Self {
        Self { memory, marker: PhantomData }
    }

    /// Allocates a mipmap, uploads level 0 from the host, and generates all other levels from it.
    pub fn from_slice<'s>(
        device: &Device,
        size: <K::Rank as Rank>::Of<usize>,
        source: impl Into<Source<'s, T>>,
    ) -> Result<Self> {
        let source = source.into().checked::<K::Rank>(size)?;
        let mut mipmap = Self::zeroed(device, size)?;
        mipmap.level_mut(0)?.upload(source)?;
        mipmap.build_chain()?;
        Ok(mipmap)
    }

    /// The device that the mipmap is on.
    pub fn device(&self) -> &Device {
        &self.memory.device
    }

    /// The size of level 0.
    pub fn size(&self) -> <K::Rank as Rank>::Of<usize> {
        K::Rank::trim(self.memory.size())
    }

    /// The number of levels.
    pub fn levels(&self) -> usize {
        self.memory.levels.len()
    }

    /// A level, to copy from.
    #[doc(alias = "cudaGetMipmappedArrayLevel")]
    pub fn level(&self, level: usize) -> Result<Region<'_, K::Rank, T>> {
        check_level(level, self.levels())?;
        Ok(Region::whole(&self.memory, level))
    }

    /// A level, to copy into.
    pub fn level_mut(&mut self, level: usize) -> Result<RegionMut<'_, K::Rank, T>> {
        self.level(level).map(RegionMut::new)
    }

    /// Builds every level from level 0. Each texel is the mean of the area that it covers in the level before.
    ///
    /// This runs on the device and waits for it. The sums are in `f64`, and the results are bit-identical on every
    /// device.
    pub fn build_chain(&mut self) -> Result<()> {
        self.build_chain_as::<T>()
    }

    /// Like [`build_chain`](Self::build_chain), but averages the texels as they are read through `V`. For
    /// [`Srgb`](crate::Srgb), that averages linear light.
    pub fn build_chain_as<V: Texel<Stored = T>>(&mut self) -> Result<()> {
        const { assert_uncompressed::<V>() };
        // SAFETY: the mipmap stores `V::Stored`, and is borrowed mutably.
        unsafe { chain::build(&self.memory, V::FORMAT) }
    }

    /// A handle with which a kernel samples the mipmap. The sampler must be [`normalized`](Sampler::normalized).
    pub fn texture<F: FilterFor<T>>(
        &self,
        sampler: Sampler<F, Normalized>,
    ) -> Result<MipmapTexture<'_, K, T>> {
        self.texture_as(sampler)
    }

    /// [`texture`](Self::texture), with the texels read as [`Norm`](crate::Norm) or [`Srgb`](crate::Srgb).
    pub fn texture_as<V: Texel<Stored = T>>(
        &self,
        sampler: Sampler<impl FilterFor<V>, Normalized>,
    ) -> Result<MipmapTexture<'_, K, V>> {
        const { assert_uncompressed::<V>() };
        // SAFETY: the mipmap has the kind `K`, and stores `V::Stored`.
        unsafe { self.memory.mipmap_texture(sampler) }
    }

    /// A surface for each level, so that a kernel can read one and write the next.
    pub fn surfaces(&mut self) -> Result<Vec<Surface<'_, K, T>>> {
        // SAFETY: each surface object has this type, and the handles mutably borrow the mipmap that owns them.
        let surface =
            |level| Ok(unsafe { Surface::from_raw(self.memory.surface(K::SHAPE, T::FORMAT, level)?) });
        (0..self.levels()).map(surface).collect()
    }
}

fn most_levels<K: Kind>(size: [usize; 3]) -> usize {
    size[..K::SHAPE.axes()].iter().fold(1, |longest, &length| length.max(longest)).ilog2() as usize + 1
}

/// Checks that `levels` is a valid number of levels for a mipmap of this size.
pub(super) fn check_levels<K: Kind>(size: [usize; 3], levels: usize) -> Result<()> {
    let most = most_levels::<K>(size);
    ensure_shape!(
        (1..=most).contains(&levels),
        "a mipmap of the size {:?} has 1 to {most} levels, not {levels}",
        &size[..K::Rank::AXES]
    );
    Ok(())
}

pub(super) fn check_level(level: usize, count: usize) -> Result<()> {
    ensure_shape!(level < count, "there is no level {level}: the mipmap has {count}, counted from 0");
    Ok(())
}

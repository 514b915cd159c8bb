//! Creates and caches the texture and surface objects of storage, and builds handles from them.

use std::sync::atomic::Ordering::Relaxed;

use cutex_device::__private::{FromRaw, RawHandle, RawLevels};
use cutex_model::{Filter, Format, SamplerState, Shape};

use super::memory::Memory;
use super::object_cache::{Object, Objects};
use crate::backend::Resource;
use crate::limits::{XYZ, check_size};
use crate::sync::lock;
use crate::{
    Coordinates, Error, FilterFor, Kind, MipmapTexture, Normalized, Result, Sampler, Texel, Texture,
};

/// Fails to compile if `V` is a compressed format, because plain storage cannot be read as one.
pub const fn assert_uncompressed<V: Texel>() {
    assert!(
        V::COMPRESSION.is_none(),
        "compressed blocks belong in a `CompressedArray` or a `CompressedMipmap`"
    );
}

impl Memory {
    /// # Safety
    ///
    /// `self` is an array of the kind `K`, whose texels can be read as `V`.
    pub unsafe fn array_texture<K: Kind, V: Texel, C: Coordinates>(
        &self,
        sampler: Sampler<impl FilterFor<V>, C>,
    ) -> Result<Texture<'_, K, V, C>> {
        let both_filters = !V::FORMAT.channel.is_integer() && !K::SHAPE.is_cube();
        let raw =
            self.texture(K::SHAPE, V::FORMAT, sampler.state(V::FORMAT, K::SHAPE, None)?, both_filters)?;
        // SAFETY: the texture objects have this type, and the handle borrows the array that owns them.
        Ok(unsafe { Texture::from_raw(raw) })
    }

    /// # Safety
    ///
    /// `self` is a mipmap of the kind `K`, whose texels can be read as `V`.
    pub unsafe fn mipmap_texture<K: Kind, V: Texel>(
        &self,
        sampler: Sampler<impl FilterFor<V>, Normalized>,
    ) -> Result<MipmapTexture<'_, K, V>> {
        let state = sampler.state(V::FORMAT, K::SHAPE, Some(self.levels.len()))?;
        // SAFETY: the texture objects have this type, and the handle borrows the mipmap that owns them.
        Ok(unsafe { MipmapTexture::from_raw(self.texture(K::SHAPE, V::FORMAT, state, false)?) })
    }

    /// Returns the raw handle of a texture. With `both_filters`, the handle has both a point and a linear texture
    /// object, which `sample_exact` and `sample_cubic` need.
    pub fn texture(
        &self,
        shape: Shape,
        format: Format,
        sampler: SamplerState,
        both_filters: bool,
    ) -> Result<RawHandle> {
        let (mut objects, key) = (lock(&self.objects), (format, sampler, both_filters));
        if let Some((_, handle)) = objects.last.as_ref().filter(|last| last.0 == key) {
            return Ok(*handle);
        }
        let mut with = |sampler| self.object(&mut objects, shape, format, Object::Texture(format, sampler));
        let levels = RawLevels::new(self.levels.len(), &sampler);
        let mut handle = RawHandle { levels, ..self.handle(with(sampler)?, 0) };
        if both_filters {
            handle.point = with(SamplerState { filter: Filter::Point, ..sampler })?;
            handle.linear = with(SamplerState { filter: Filter::Linear, ..sampler })?;
        } else if sampler.max_anisotropy > 1 {
            let lod_range = [0, (self.levels.len() as i32 - 1) << 8];
            handle.point = with(SamplerState { lod_bias: 0, lod_range, ..sampler })?;
        }
        objects.last = Some((key, handle));
        Ok(handle)
    }

    /// Returns the raw handle of a level's surface.
    pub fn surface(&self, shape: Shape, format: Format, level: usize) -> Result<RawHandle> {
        if shape == Shape::D1 {
            check_size("a 1D surface", XYZ, self.size(), [self.device.limits().surface_1d, 1, 1])?;
        }
        if self.foreign.is_some_and(|foreign| !foreign.has_surfaces) {
            let reason =
                "the array has no surface: its owner must make it with `cudaArraySurfaceLoadStore`".into();
            return Err(Error::Unsupported { reason });
        }
        Ok(self.handle(self.object(&mut lock(&self.objects), shape, format, Object::Surface(level))?, level))
    }

    fn handle(&self, object: u64, level: usize) -> RawHandle {
        let size = self.levels[level].size.map(|length| length as u32);
        RawHandle {
            object,
            point: object,
            linear: object,
            size,
            owner: self.device.0.owner,
            levels: RawLevels::new(self.levels.len(), &SamplerState::POINT),
        }
    }

    /// Returns the object for `key`, creating it on first use. It is cached until the storage is dropped.
    fn object(&self, objects: &mut Objects, shape: Shape, format: Format, key: Object) -> Result<u64> {
        if let Some(&object) = objects.all.get(&key) {
            return Ok(object);
        }
        let (levels, sampler) = match &key {
            Object::Texture(_, sampler) => (&self.levels[..], Some(sampler)),
            Object::Surface(level) => (&self.levels[*level..=*level], None),
        };
        let resource = Resource { mipmap: self.mipmap(), levels, shape, format };
        // SAFETY: the typed storage passes its own shape and format, and its memory outlives all queued work.
        let object = unsafe { self.device.0.context.backend.create_object(&resource, sampler) }?;
        self.device.0.objects.fetch_add(1, Relaxed);
        objects.all.insert(key, object);
        Ok(object)
    }
}

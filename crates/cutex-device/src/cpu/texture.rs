//! Texture reads, through the model of the texture unit.

use std::vec::Vec;

use cutex_model::{Filter, Level, SamplerState, Shape, Unit, bilinear_f32};

use crate::handle::RawHandle;
use crate::{Coordinates, Kind, Texel};

/// One level of storage.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct RawLevel {
    pub address: u64,
    pub bytes: usize,
    pub size: [u32; 3],
    pub pitch: [usize; 2],
}

/// What a texture or surface object points to on the CPU.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub sampler: SamplerState,
    pub first: RawLevel,
    /// The levels after the first.
    pub smaller: Vec<RawLevel>,
}

impl Descriptor {
    /// # Safety
    ///
    /// `object` is one of the objects of `raw`, which is a live handle.
    #[inline(always)]
    pub(crate) unsafe fn of(raw: &RawHandle, object: u64) -> &Self {
        super::assert_reachable(raw.owner);
        // SAFETY: the CPU device's objects are addresses of descriptors, which their storage keeps.
        unsafe { &*(object as *const Self) }
    }

    #[inline(always)]
    fn unit<T: Texel>(&self, shape: Shape) -> Unit<'_> {
        Unit { format: T::FORMAT, shape, size: self.first.size, sampler: &self.sampler }
    }

    /// # Safety
    ///
    /// The descriptor is that of a live texture, whose shared borrow keeps writers away.
    #[inline(always)]
    unsafe fn level(&self, index: u32) -> Level<'_> {
        let level = if index == 0 { &self.first } else { &self.smaller[index as usize - 1] };
        // SAFETY: the storage has this many initialized bytes, and nothing writes them.
        let bytes = unsafe { core::slice::from_raw_parts(level.address as *const u8, level.bytes) };
        Level { bytes, size: level.size, pitch: level.pitch }
    }
}

/// # Safety
///
/// `object` is one of the objects of `raw`, which is a live texture of this type.
#[inline(always)]
pub(crate) unsafe fn sample<K: Kind, T: Texel, C: Coordinates>(
    raw: &RawHandle,
    object: u64,
    place: [f32; 3],
    layer: u32,
) -> [u32; 4] {
    // SAFETY: as the caller promises.
    let texture = unsafe { Descriptor::of(raw, object) };
    // SAFETY: as the caller promises.
    let level = unsafe { texture.level(0) };
    let planar = matches!(K::SHAPE, Shape::D2 | Shape::Layered2d) && !C::NORMALIZED;
    if planar
        && T::FORMAT.channel == cutex_model::Channel::F32
        && texture.sampler.filter == Filter::Linear
        && let Some(lanes) = bilinear_f32(&level, T::FORMAT.channels, [place[0], place[1]], layer)
    {
        return lanes;
    }
    texture.unit::<T>(K::SHAPE).sample(&level, place, layer)
}

/// # Safety
///
/// `raw` is a live mipmap of this type.
#[inline(always)]
pub(crate) unsafe fn sample_lod<K: Kind, T: Texel>(
    raw: &RawHandle,
    place: [f32; 3],
    layer: u32,
    lod: f32,
) -> [u32; 4] {
    // SAFETY: as the caller promises.
    let texture = unsafe { Descriptor::of(raw, raw.object) };
    // SAFETY: as the caller promises.
    let level = |index| unsafe { texture.level(index) };
    texture.unit::<T>(K::SHAPE).sample_level(raw.levels as u32, &level, place, layer, lod)
}

/// # Safety
///
/// `raw` is a live texture of this type.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "the GPU needs the kind")]
pub(crate) unsafe fn fetch<K: Kind, T: Texel>(raw: &RawHandle, [x, y, z]: [u32; 3]) -> [u32; 4] {
    // SAFETY: as the caller promises.
    unsafe { Descriptor::of(raw, raw.object).level(0) }.fetch(T::FORMAT, [x as i32, y as i32, z as i32])
}

/// # Safety
///
/// `raw` is a live 2D texture of this format.
#[inline(always)]
pub(crate) unsafe fn gather<T: Texel, const CHANNEL: usize>(raw: &RawHandle, place: [f32; 2]) -> [u32; 4] {
    // SAFETY: as the caller promises.
    let texture = unsafe { Descriptor::of(raw, raw.object) };
    // SAFETY: as the caller promises.
    texture.unit::<T>(Shape::D2).gather(&unsafe { texture.level(0) }, place, CHANNEL)
}

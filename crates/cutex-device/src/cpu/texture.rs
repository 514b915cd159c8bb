//! Texture reads, through the model of the texture unit.

use core::sync::atomic::AtomicU32;
use std::vec::Vec;

use cutex_model::{Channel, Level, SamplerState, Shape, Unit, fast};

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
pub struct Descriptor {
    sampler: SamplerState,
    pub(super) first: RawLevel,
    /// The levels after the first.
    smaller: Vec<RawLevel>,
}

impl Descriptor {
    /// `levels` must not be empty.
    pub fn new(sampler: SamplerState, levels: &[RawLevel]) -> Self {
        Self { sampler, first: levels[0], smaller: levels[1..].to_vec() }
    }

    /// Replaces each level and cube face with a single zero texel, so that tests can detect the use of a
    /// destroyed object.
    pub fn forget_texels(&mut self) {
        // The storage is atomic because surfaces can write to it.
        static TEXEL: [AtomicU32; 6 * 4] = [const { AtomicU32::new(0) }; 6 * 4];
        let level = RawLevel {
            address: TEXEL.as_ptr() as u64,
            bytes: size_of_val(&TEXEL),
            size: [1, 1, 6],
            pitch: [16; 2],
        };
        *self = Self::new(self.sampler, &std::vec![level; 1 + self.smaller.len()]);
    }

    /// # Safety
    ///
    /// `object` is one of the objects of `raw`, which is a live handle.
    #[inline(always)]
    pub(crate) unsafe fn of(raw: &RawHandle, object: u64) -> &Self {
        super::assert_accessible(raw.owner);
        // SAFETY: on the CPU device, an object is the address of a descriptor that its storage keeps alive.
        unsafe { &*(object as *const Self) }
    }

    #[inline(always)]
    fn unit<T: Texel>(&self, shape: Shape, mipmapped: bool) -> Unit<'_> {
        Unit { format: T::FORMAT, shape, mipmapped, sampler: &self.sampler }
    }

    /// # Safety
    ///
    /// The descriptor belongs to a live texture, whose shared borrow rules out concurrent writes.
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
    if const { is_inlined::<K, T, C>() } {
        // SAFETY: as the caller promises, so the level has all its texels.
        if let Some(lanes) = unsafe {
            fast::sample_interior(
                T::FORMAT,
                K::SHAPE,
                &texture.sampler,
                &texture.level(0),
                false,
                (place, layer),
            )
        } {
            return lanes;
        }
        core::hint::cold_path();
    }
    // SAFETY: as the caller promises.
    unsafe { sample_by_model::<K, T, C>(texture, place[0], place[1], place[2], layer) }
}

/// Whether the interior fast path is inlined into kernels. Only the most common kind of sample is short enough.
const fn is_inlined<K: Kind, T: Texel, C: Coordinates>() -> bool {
    matches!(K::SHAPE, Shape::D2 | Shape::Layered2d)
        && !C::NORMALIZED
        && matches!(T::FORMAT.channel, Channel::F32)
}

/// The out-of-line part of [`sample`]. It is not inlined, so that kernels compile quickly and keep their
/// own values in registers.
///
/// # Safety
///
/// The descriptor is that of a live texture of this type.
#[inline(never)]
unsafe fn sample_by_model<K: Kind, T: Texel, C: Coordinates>(
    texture: &Descriptor,
    x: f32,
    y: f32,
    z: f32,
    layer: u32,
) -> [u32; 4] {
    if const { !T::FORMAT.channel.is_integer() && !is_inlined::<K, T, C>() } {
        let (sampler, place) = (&texture.sampler, ([x, y, z], layer));
        // SAFETY: as the caller promises, so the level has all its texels.
        if let Some(lanes) = unsafe {
            fast::sample_interior(T::FORMAT, K::SHAPE, sampler, &texture.level(0), C::NORMALIZED, place)
        } {
            return lanes;
        }
    }
    // SAFETY: as the caller promises.
    unsafe { sample_anywhere::<K, T, C>(texture, x, y, z, layer) }
}

/// Samples at any coordinate, with either filter. This is a separate function so that the fast path for interior
/// samples needs no stack frame.
///
/// # Safety
///
/// The requirements of [`sample_by_model`] apply.
#[inline(never)]
unsafe fn sample_anywhere<K: Kind, T: Texel, C: Coordinates>(
    texture: &Descriptor,
    x: f32,
    y: f32,
    z: f32,
    layer: u32,
) -> [u32; 4] {
    if const { !T::FORMAT.channel.is_integer() } {
        let (sampler, place) = (&texture.sampler, ([x, y, z], layer));
        // SAFETY: as the caller promises, so the level has all its texels.
        let lanes =
            unsafe { fast::sample(T::FORMAT, K::SHAPE, sampler, &texture.level(0), C::NORMALIZED, place) };
        if let Some(lanes) = lanes {
            return lanes;
        }
    }
    // SAFETY: as the caller promises.
    texture.unit::<T>(K::SHAPE, false).sample(&unsafe { texture.level(0) }, [x, y, z], layer)
}

/// # Safety
///
/// `object` is one of the objects of `raw`, which is a live mipmap of this type.
#[inline(never)]
pub(crate) unsafe fn sample_lod<K: Kind, T: Texel>(
    raw: &RawHandle,
    object: u64,
    place: [f32; 3],
    layer: u32,
    lod: f32,
) -> [u32; 4] {
    // SAFETY: as the caller promises.
    let texture = unsafe { Descriptor::of(raw, object) };
    // SAFETY: as the caller promises.
    let level = |index| unsafe { texture.level(index) };
    let (sampler, count) = (&texture.sampler, raw.levels.count.into());
    if const { !T::FORMAT.channel.is_integer() } {
        let place = (place, layer);
        // SAFETY: as the caller promises, so each level has all its texels.
        let lanes = unsafe { fast::sample_level(T::FORMAT, K::SHAPE, sampler, count, level, place, lod) };
        if let Some(lanes) = lanes {
            return lanes;
        }
    }
    texture.unit::<T>(K::SHAPE, true).sample_level(count, &level, place, layer, lod)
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
    texture.unit::<T>(Shape::D2, false).gather(&unsafe { texture.level(0) }, place, CHANNEL)
}

//! SIMD versions of filtered reads, which are bit-identical to [`Unit::sample`] and [`Unit::sample_level`].
//!
//! Each function returns `None` for a sample that needs those scalar methods: one that touches a non-zero border,
//! crosses the edge of a seamless cubemap's face, or reads a value that is not finite.
//!
//! The functions are inlined so that the format and the shape are constants. Those two are passed as separate
//! arguments, not within a [`Unit`], because LLVM then removes the other formats' branches while it inlines. That
//! halves the compile time of kernels.

#![allow(unsafe_code, reason = "texels are read without a check of each one's offset")]

mod cell;
mod floats;
mod integers;
#[cfg(test)]
mod tests;

use self::cell::Cell;
use crate::blend::{Half, Single, Srgb};
use crate::{Channel, Filter, Format, Level, SamplerState, Shape, Unit};

/// A coordinate and a layer.
type Place = ([f32; 3], u32);

/// The fast path of [`Unit::sample`] for a linear sample that touches no edge. `normalized` must equal
/// `sampler.normalized`.
///
/// # Safety
///
/// The level's bytes hold a texel of this format at every index within its size.
#[inline(always)]
pub unsafe fn sample_interior(
    format: Format,
    shape: Shape,
    sampler: &SamplerState,
    level: &Level<'_>,
    normalized: bool,
    (coordinate, layer): Place,
) -> Option<[u32; 4]> {
    let unit = Unit { format, shape, mipmapped: false, sampler };
    // SAFETY: as the caller promises.
    unsafe {
        let cell = Cell::interior(&unit, level, normalized, coordinate, layer)?;
        if matches!(shape, Shape::D3) || !matches!(format.channel, Channel::F32) {
            return blend_cells(format, matches!(shape, Shape::D3), false, &cell, None);
        }
        let mut lanes = [0; 4];
        for (c, lane) in lanes.iter_mut().enumerate().take(format.channels) {
            *lane = floats::blend_normal_plane(format, &cell, c)?;
        }
        Some(lanes)
    }
}

/// The fast path of [`Unit::sample`] for a linear filter. `normalized` must equal `sampler.normalized`.
///
/// # Safety
///
/// The requirements of [`sample_interior`] apply.
#[inline(always)]
pub unsafe fn sample(
    format: Format,
    shape: Shape,
    sampler: &SamplerState,
    level: &Level<'_>,
    normalized: bool,
    (coordinate, layer): Place,
) -> Option<[u32; 4]> {
    if sampler.filter == Filter::Point {
        return None;
    }
    let unit = Unit { format, shape, mipmapped: false, sampler };
    // SAFETY: as the caller promises.
    unsafe {
        let cell = Cell::new(&unit, level, normalized, coordinate, layer)?;
        blend_cells(format, matches!(shape, Shape::D3), false, &cell, None)
    }
}

/// The fast path of [`Unit::sample_level`], for a sampler in which either filter is linear.
///
/// # Safety
///
/// The requirements of [`sample_interior`] apply to each level.
#[inline(always)]
pub unsafe fn sample_level<'l>(
    format: Format,
    shape: Shape,
    sampler: &SamplerState,
    count: u32,
    level: impl Fn(u32) -> Level<'l>,
    (coordinate, layer): Place,
    lod: f32,
) -> Option<[u32; 4]> {
    if sampler.filter == Filter::Point && sampler.mip_filter == Filter::Point {
        return None;
    }
    let unit = Unit { format, shape, mipmapped: true, sampler };
    let (index, part) = unit.choose_level(count, lod);
    // SAFETY: as the caller promises.
    unsafe {
        let fine = Cell::new(&unit, &level(index), true, coordinate, layer)?.weighted(256 - part);
        let coarse = match part {
            0 => None,
            _ => Some(Cell::new(&unit, &level(index + 1), true, coordinate, layer)?.weighted(part)),
        };
        blend_cells(format, matches!(shape, Shape::D3), true, &fine, coarse.as_ref())
    }
}

/// # Safety
///
/// The cells were built for texels of this format.
#[inline(always)]
unsafe fn blend_cells(
    format: Format,
    is_volume: bool,
    mipmapped: bool,
    fine: &Cell<'_>,
    coarse: Option<&Cell<'_>>,
) -> Option<[u32; 4]> {
    // SAFETY: as the caller promises. Every format passed below has the same size as `format`, and every channel index
    // is below `format.channels`.
    unsafe {
        let mut lanes = match format.channel {
            Channel::F32 | Channel::F16 => [0; 4],
            // The last of several sRGB channels is alpha.
            Channel::Srgb8 => {
                integers::blend(Format { channel: Channel::Unorm8, ..format }, is_volume, fine, coarse)
            }
            _ => return Some(integers::blend(format, is_volume, fine, coarse)),
        };
        for (c, lane) in lanes.iter_mut().enumerate().take(format.channels) {
            *lane = match format.channel {
                Channel::F32 => floats::blend::<Single>(format, is_volume, mipmapped, fine, coarse, c)?,
                Channel::F16 => floats::blend::<Half>(format, is_volume, mipmapped, fine, coarse, c)?,
                Channel::Srgb8 if format.channel_at(c) == Channel::Srgb8 => {
                    floats::blend::<Srgb>(format, is_volume, mipmapped, fine, coarse, c)?
                }
                _ => *lane,
            };
        }
        Some(lanes)
    }
}

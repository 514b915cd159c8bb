//! Texture instructions. Nothing writes a texture during a launch, so they are `pure`. They are not `nomem`, because an
//! instruction could then be hoisted above the check that its handle exists.

use core::arch::asm;

use cutex_model::{Channel, Shape};

use crate::handle::RawHandle;
use crate::{Coordinates, Kind, Texel};

/// Emits one instruction with the result type of `T`. Every form receives the same operands. `asm!` rejects unused
/// operands, so a PTX comment names those that a form may not use.
macro_rules! tex {
    ($name:expr, $operands:expr, $object:expr, $place:expr, $layer:expr, $lod:expr) => {
        match T::FORMAT.channel {
            Channel::U8 | Channel::U16 | Channel::U32 => tex!(@ $name, ".v4.u32", $operands, $object, $place, $layer, $lod),
            Channel::I8 | Channel::I16 | Channel::I32 => tex!(@ $name, ".v4.s32", $operands, $object, $place, $layer, $lod),
            _ => tex!(@ $name, ".v4.f32", $operands, $object, $place, $layer, $lod),
        }
    };
    (@ $name:expr, $result:literal, $operands:expr, $object:expr, $place:expr, $layer:expr, $lod:expr) => {{
        let mut lanes = [0u32; 4];
        asm!(
            concat!($name, $result, $operands, "; /* {x} {y} {z} {layer} {lod} */"),
            out(reg32) lanes[0], out(reg32) lanes[1], out(reg32) lanes[2], out(reg32) lanes[3],
            object = in(reg64) $object,
            x = in(reg32) $place[0], y = in(reg32) $place[1], z = in(reg32) $place[2],
            layer = in(reg32) $layer, lod = in(reg32) $lod,
            options(pure, readonly, nostack),
        );
        lanes
    }};
}

macro_rules! operands {
    ($ty:literal, $place:literal, $after:literal) => {
        concat!($ty, " {{{0}, {1}, {2}, {3}}}, [{object}, {{", $place, "}}]", $after)
    };
}

/// The instruction for the geometry of `K`.
macro_rules! by_shape {
    ($name:literal, $ty:literal, $after:literal, $($operand:expr),*) => {
        match K::SHAPE {
            Shape::D1 => tex!(concat!($name, ".1d"), operands!($ty, "{x}", $after), $($operand),*),
            Shape::D2 => tex!(concat!($name, ".2d"), operands!($ty, "{x}, {y}", $after), $($operand),*),
            Shape::D3 => tex!(concat!($name, ".3d"), operands!($ty, "{x}, {y}, {z}, {z}", $after), $($operand),*),
            Shape::Layered1d => tex!(concat!($name, ".a1d"), operands!($ty, "{layer}, {x}", $after), $($operand),*),
            Shape::Layered2d => tex!(concat!($name, ".a2d"), operands!($ty, "{layer}, {x}, {y}, {y}", $after), $($operand),*),
            Shape::Cube => tex!(concat!($name, ".cube"), operands!($ty, "{x}, {y}, {z}, {z}", $after), $($operand),*),
            Shape::LayeredCube => tex!(concat!($name, ".acube"), operands!($ty, "{layer}, {x}, {y}, {z}", $after), $($operand),*),
        }
    };
}

#[inline(always)]
fn bits([x, y, z]: [f32; 3]) -> [u32; 3] {
    [x.to_bits(), y.to_bits(), z.to_bits()]
}

/// # Safety
///
/// `object` is a live texture of this type.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "the CPU needs the space")]
pub(crate) unsafe fn sample<K: Kind, T: Texel, C: Coordinates>(
    _: &RawHandle,
    object: u64,
    place: [f32; 3],
    layer: u32,
) -> [u32; 4] {
    let place = bits(place);
    // SAFETY: as the caller promises.
    unsafe { by_shape!("tex", ".f32", "", object, place, layer, layer) }
}

/// # Safety
///
/// `object` is a live mipmap of this type.
#[inline(always)]
pub(crate) unsafe fn sample_lod<K: Kind, T: Texel>(
    _: &RawHandle,
    object: u64,
    place: [f32; 3],
    layer: u32,
    lod: f32,
) -> [u32; 4] {
    let place = bits(place);
    // SAFETY: as the caller promises.
    unsafe { by_shape!("tex.level", ".f32", ", {lod}", object, place, layer, lod.to_bits()) }
}

/// # Safety
///
/// `raw` is a live texture of this type, and is not a cubemap. A 1D texture must be backed by linear memory.
#[inline(always)]
pub(crate) unsafe fn fetch<K: Kind, T: Texel>(raw: &RawHandle, index: [u32; 3]) -> [u32; 4] {
    let layer = if K::SHAPE.axes() == 1 { index[1] } else { index[2] };
    // SAFETY: as the caller promises.
    unsafe { by_shape!("tex", ".s32", "", raw.object, index, layer, layer) }
}

/// # Safety
///
/// `raw` is a live 2D texture of this format.
#[inline(always)]
pub(crate) unsafe fn gather<T: Texel, const CHANNEL: usize>(raw: &RawHandle, [x, y]: [f32; 2]) -> [u32; 4] {
    let place = bits([x, y, y]);
    macro_rules! tld4 {
        ($name:literal) => {
            tex!($name, operands!(".f32", "{x}, {y}", ""), raw.object, place, place[0], place[0])
        };
    }
    // SAFETY: as the caller promises.
    unsafe {
        match CHANNEL {
            0 => tld4!("tld4.r.2d"),
            1 => tld4!("tld4.g.2d"),
            2 => tld4!("tld4.b.2d"),
            _ => tld4!("tld4.a.2d"),
        }
    }
}

//! Surface instructions, in `.zero` mode: out-of-range writes are dropped, and out-of-range reads return zeros.

use core::arch::asm;

use cutex_model::Shape;

use super::memory::{get_words, put_words};
use crate::handle::RawHandle;
use crate::{Kind, Storable};

/// Calls `$make!` with the geometry of `K` and the width of `T`. A cubemap's surface is a stack of faces.
macro_rules! by_shape {
    ($make:ident) => {
        match K::SHAPE {
            Shape::D1 => by_shape!($make, ".1d", "{x}"),
            Shape::D2 => by_shape!($make, ".2d", "{x}, {y}"),
            Shape::D3 => by_shape!($make, ".3d", "{x}, {y}, {z}, {z}"),
            Shape::Layered1d => by_shape!($make, ".a1d", "{y}, {x}"),
            _ => by_shape!($make, ".a2d", "{z}, {x}, {y}, {y}"),
        }
    };
    ($make:ident, $shape:literal, $place:literal) => {
        match size_of::<T>() {
            1 => $make!($shape, $place, ".b8", "{0}", reg16 u16, 0),
            2 => $make!($shape, $place, ".b16", "{0}", reg16 u16, 0),
            4 => $make!($shape, $place, ".b32", "{0}", reg32 u32, 0),
            8 => $make!($shape, $place, ".v2.b32", "{0}, {1}", reg32 u32, 0 1),
            _ => $make!($shape, $place, ".v4.b32", "{0}, {1}, {2}, {3}", reg32 u32, 0 1 2 3),
        }
    };
}

/// The instructions take x in bytes and use only 16 bits of a layer index. The clamps keep an out-of-range index from
/// wrapping into range.
#[inline(always)]
fn operands<K: Kind, T>([x, y, z]: [u32; 3]) -> [u32; 3] {
    let x = x.min(1 << 24) * size_of::<T>() as u32;
    match K::SHAPE {
        Shape::D1 | Shape::D2 | Shape::D3 => [x, y, z],
        Shape::Layered1d => [x, y.min(0xffff), z],
        _ => [x, y, z.min(0xffff)],
    }
}

/// # Safety
///
/// `raw` is a live surface of this type.
#[inline(always)]
pub(crate) unsafe fn write<K: Kind, T: Storable>(raw: &RawHandle, index: [u32; 3], texel: T) {
    let [x, y, z] = operands::<K, T>(index);
    // SAFETY: a texel fits in one access, and has no padding.
    let words = unsafe { get_words(&texel, 0) };
    macro_rules! sust {
        ($shape:literal, $place:literal, $ty:literal, $list:literal, $class:ident $word:ty, $($i:literal)*) => {
            asm!(
                concat!("sust.b", $shape, $ty, ".zero [{object}, {{", $place, "}}], {{", $list, "}}; /* {y} {z} */"),
                $(in($class) words[$i] as $word,)*
                object = in(reg64) raw.object, x = in(reg32) x, y = in(reg32) y, z = in(reg32) z,
                options(nostack),
            )
        };
    }
    // SAFETY: as the caller promises.
    unsafe { by_shape!(sust) }
}

/// # Safety
///
/// `raw` is a live surface of this type.
#[inline(always)]
pub(crate) unsafe fn read<K: Kind, T: Storable>(raw: &RawHandle, index: [u32; 3]) -> T {
    let [x, y, z] = operands::<K, T>(index);
    macro_rules! suld {
        ($shape:literal, $place:literal, $ty:literal, $list:literal, $class:ident $word:ty, $($i:literal)*) => {{
            let mut words: [$word; 4] = [0; 4];
            asm!(
                concat!("suld.b", $shape, $ty, ".zero {{", $list, "}}, [{object}, {{", $place, "}}]; /* {y} {z} */"),
                $(out($class) words[$i],)*
                object = in(reg64) raw.object, x = in(reg32) x, y = in(reg32) y, z = in(reg32) z,
                options(readonly, nostack),
            );
            [u32::from(words[0]), u32::from(words[1]), u32::from(words[2]), u32::from(words[3])]
        }};
    }
    let mut texel = T::zeroed();
    // SAFETY: the caller guarantees that the surface is live. A texel fits in one access, and any bit
    // pattern is valid for it.
    unsafe { put_words(&mut texel, 0, by_shape!(suld)) };
    texel
}

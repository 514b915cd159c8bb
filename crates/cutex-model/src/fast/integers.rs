//! Blends normalized integers, with a channel in each lane.

use wide::{f32x4, i32x4};

use super::cell::{Cell, Quad};
use crate::{Channel, Format};

/// The weighted sum of four texels. Channels have at most 16 bits and a sample's weights sum to 256, so it is exact.
///
/// # Safety
///
/// The cell was built for texels of this format's size.
#[inline(always)]
unsafe fn sum_quad(format: Format, quad: &Quad<'_>) -> f32x4 {
    let weights = quad.weights.round_float().to_array();
    let mut sums = f32x4::ZERO;
    for (corner, weight) in weights.into_iter().enumerate() {
        let mut channels = [0; 4];
        for (c, channel) in channels.iter_mut().enumerate().take(format.channels) {
            // SAFETY: as the caller promises, and the texels have this channel.
            *channel = unsafe { quad.read(format, corner, c) };
        }
        sums += i32x4::from_array(channels).round_float() * f32x4::splat(weight);
    }
    sums
}

/// # Safety
///
/// The requirements of [`sum_quad`] apply.
#[inline(always)]
unsafe fn sum_cell(format: Format, is_volume: bool, cell: &Cell<'_>) -> f32x4 {
    if is_volume {
        let [upper, lower] = cell.rows();
        // SAFETY: as the caller promises.
        unsafe { sum_quad(format, &upper) + sum_quad(format, &lower) }
    } else {
        // SAFETY: as the caller promises.
        unsafe { sum_quad(format, &cell.quad()) }
    }
}

/// The `f32` bits of each channel.
///
/// # Safety
///
/// The cells were built for texels of this format's size.
#[inline(always)]
pub unsafe fn blend(format: Format, is_volume: bool, fine: &Cell<'_>, coarse: Option<&Cell<'_>>) -> [u32; 4] {
    // SAFETY: as the caller promises.
    let mut sums = unsafe { sum_cell(format, is_volume, fine) };
    if let Some(coarse) = coarse {
        // SAFETY: as the caller promises.
        sums += unsafe { sum_cell(format, is_volume, coarse) };
    }
    let (sums, half) = (sums.fast_trunc_int(), i32x4::splat(128));
    let wide: i32x4 = match format.channel {
        Channel::Unorm8 => ((sums << 8) + sums + half) >> 8,
        Channel::Snorm8 => sums + (((sums >> 4) + (sums >> 12) + i32x4::splat(4)) >> 3),
        _ => (sums + half) >> 8,
    };
    let fractions = match format.channel {
        Channel::Snorm8 | Channel::Snorm16 => {
            wide.round_float().fast_max(f32x4::splat(-32767.0)) / f32x4::splat(32767.0)
        }
        _ => wide.round_float() / f32x4::splat(65535.0),
    };
    fractions.to_bits().to_array()
}

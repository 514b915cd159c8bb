//! The addresses and the weights of the texels that a sample blends within one level.

use wide::bytemuck::cast;
use wide::{f32x4, i16x8, i32x4};

use crate::coordinate::{POSITION_BITS, fold, linear_taps, nearest, normalized_bits};
use crate::footprint::{quad_weights, share};
use crate::{Address, Channel, Filter, Format, Level, SamplerState, Shape, Unit};

/// The texels of one sample: two along each filtered axis. All of them lie within `bytes`.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    bytes: &'a [u8],
    /// For each axis, the offsets of the two texels in bytes.
    offsets: [[usize; 2]; 3],
    /// For each axis, the weight of the second texel, in units of 1/256.
    fractions: [u32; 3],
    /// For each axis, a mask for each of the two texels. The mask is 0 for a texel in a zero-valued border.
    masks: Masks,
    /// The weight of the whole cell, in units of 1/256.
    weight: u32,
}

type Masks = [[i32; 2]; 3];

/// Four texels of a cell.
pub struct Quad<'a> {
    bytes: &'a [u8],
    offsets: [usize; 4],
    masks: [i32; 4],
    pub weights: i32x4,
}

impl<'a> Cell<'a> {
    /// The cell of a sample at any coordinate. Returns `None` if the sample reads another cube face or a
    /// non-zero border.
    ///
    /// # Safety
    ///
    /// The level's bytes hold a texel of the unit's format at every index within its size.
    #[inline(always)]
    pub unsafe fn new(
        unit: &Unit<'_>,
        level: &Level<'a>,
        normalized: bool,
        coordinate: [f32; 3],
        layer: u32,
    ) -> Option<Self> {
        // SAFETY: as the caller promises.
        if let Some(cell) = unsafe { Self::interior(unit, level, normalized, coordinate, layer) } {
            return Some(cell);
        }
        // Pass the fields separately. Passing the unit and the level would spill them to memory, and the format would
        // no longer be a compile-time constant.
        let (indices, mut fractions, masks) = at_edge(
            unit.shape,
            unit.mipmapped,
            unit.sampler,
            [level.size[0], level.size[1], level.size[2]],
            coordinate,
            layer,
        )?;
        fractions[unit.shape.axes()..].fill(0);
        // SAFETY: as the caller promises, and `at_edge` has checked the indices.
        Some(Self { masks, ..unsafe { Self::at(unit.format, level, indices, fractions) } })
    }

    /// The cell of a linear sample that touches no edge.
    ///
    /// # Safety
    ///
    /// The requirements of [`new`](Self::new) apply.
    #[inline(always)]
    pub unsafe fn interior(
        unit: &Unit<'_>,
        level: &Level<'a>,
        normalized: bool,
        coordinate: [f32; 3],
        layer: u32,
    ) -> Option<Self> {
        if unit.sampler.filter != Filter::Linear {
            return None;
        }
        let place = positions(unit, level, normalized, coordinate, layer);
        let (mut indices, mut fractions) = ([[0; 2]; 3], [0; 3]);
        for axis in 0..3 {
            let last = level.size[axis] - 1;
            if axis >= unit.shape.axes() {
                let is_stacked =
                    axis == unit.shape.axes() && (unit.shape.is_layered() || unit.shape.is_cube());
                indices[axis] = [if is_stacked { (place[axis] as u32).min(last) as usize } else { 0 }; 2];
                continue;
            }
            // The subtraction wraps a position before the first texel centre to a huge value, so one
            // comparison checks both edges.
            let from_centre = place[axis].wrapping_sub(255) as u64;
            let first = from_centre >> POSITION_BITS;
            if first >= u64::from(last) {
                return None;
            }
            indices[axis] = [first as usize, first as usize + 1];
            fractions[axis] = from_centre as u32 >> 1 & 255;
        }
        // SAFETY: as the caller promises, and no index is past the last.
        Some(unsafe { Self::at(unit.format, level, indices, fractions) })
    }

    /// # Safety
    ///
    /// The level's bytes hold a texel of this format at each of the indices.
    #[inline(always)]
    unsafe fn at(format: Format, level: &Level<'a>, [x, y, z]: [[usize; 2]; 3], fractions: [u32; 3]) -> Self {
        let scaled = |[first, second]: [usize; 2], pitch: usize| [first * pitch, second * pitch];
        let offsets = [scaled(x, format.bytes()), scaled(y, level.pitch[0]), scaled(z, level.pitch[1])];
        Self { bytes: level.bytes, offsets, fractions, masks: [[-1; 2]; 3], weight: 256 }
    }

    #[inline(always)]
    pub fn weighted(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// The upper and lower rows of a 3D cell. Each holds the left and right texels of the near plane,
    /// then those of the far plane.
    #[inline(always)]
    pub fn rows(&self) -> [Quad<'a>; 2] {
        let ([x, y, z], [a, b, c]) = (self.offsets, self.fractions);
        let near = share(self.weight, 256 - c);
        // This is `quad_weights` for both planes at once. `weight - share(weight, f)` equals the share for `256 - f`
        // with ties rounded down, which is why some lanes add 127.
        let planes = lanes([near, near, self.weight - near, self.weight - near]);
        let columns = (short_dot(planes, lanes([256 - a, a, 256 - a, a])) + lanes([127, 128, 127, 128])) >> 8;
        let upper = (short_dot(columns, lanes([256 - b; 4])) + lanes([128, 127, 128, 127])) >> 8;
        let [across, down, deep] = self.masks;
        let row = |y: usize, mask: i32, weights| Quad {
            masks: [
                mask & deep[0] & across[0],
                mask & deep[0] & across[1],
                mask & deep[1] & across[0],
                mask & deep[1] & across[1],
            ],
            bytes: self.bytes,
            offsets: [y + z[0] + x[0], y + z[0] + x[1], y + z[1] + x[0], y + z[1] + x[1]],
            weights,
        };
        [row(y[0], down[0], upper), row(y[1], down[1], columns - upper)]
    }

    /// The texels of a cell that has fewer than three axes, row by row.
    #[inline(always)]
    pub fn quad(&self) -> Quad<'a> {
        let ([x, y, z], [a, b, _]) = (self.offsets, self.fractions);
        let [upper, lower] = [y[0] + z[0], y[1] + z[0]];
        let [across, down, _] = self.masks;
        Quad {
            masks: [down[0] & across[0], down[0] & across[1], down[1] & across[0], down[1] & across[1]],
            bytes: self.bytes,
            offsets: [upper + x[0], upper + x[1], lower + x[0], lower + x[1]],
            weights: lanes(quad_weights(a, b, self.weight)),
        }
    }
}

#[inline(always)]
fn lanes([a, b, c, d]: [u32; 4]) -> i32x4 {
    i32x4::from_array([a as i32, b as i32, c as i32, d as i32])
}

impl Quad<'_> {
    /// The stored bits of one channel of one texel. Signed integers are sign-extended.
    ///
    /// # Safety
    ///
    /// The cell was built for texels of this format's size, and `channel` is one of the format's channels.
    #[inline(always)]
    pub unsafe fn read(&self, format: Format, corner: usize, channel: usize) -> i32 {
        let offset = self.offsets[corner] + channel * format.channel.bytes();
        debug_assert!(offset + format.channel.bytes() <= self.bytes.len());
        // SAFETY: the texel lies within the bytes, and the channel within the texel.
        unsafe {
            let start = self.bytes.as_ptr().add(offset);
            self.masks[corner]
                & match (format.channel, format.channel.bytes()) {
                    (Channel::Snorm8, _) => start.cast::<i8>().read().into(),
                    (Channel::Snorm16, _) => i16::from_le_bytes(start.cast::<[u8; 2]>().read()).into(),
                    (_, 1) => start.read().into(),
                    (_, 2) => u16::from_le_bytes(start.cast::<[u8; 2]>().read()).into(),
                    _ => i32::from_le_bytes(start.cast::<[u8; 4]>().read()),
                }
        }
    }
}

/// In each lane, the product of the low 16-bit halves plus that of the high halves. SSE2 cannot multiply
/// four 32-bit lanes.
#[inline(always)]
pub fn short_dot(a: i32x4, b: i32x4) -> i32x4 {
    cast::<_, i16x8>(a).dot(cast(b))
}

/// Equivalent to [`Unit::locate`] for coordinates inside the level. A coordinate that is outside, or is NaN, maps to
/// some position outside the range between the first and last texel centres.
#[inline(always)]
fn positions(
    unit: &Unit<'_>,
    level: &Level<'_>,
    normalized: bool,
    coordinate: [f32; 3],
    layer: u32,
) -> [i64; 3] {
    if unit.shape.is_cube() {
        let [x, y, face] = unit.locate(level.size, coordinate, layer);
        return [x.into(), y.into(), face.into()];
    }
    let mut place = [i64::from(layer); 3];
    for axis in 0..unit.shape.axes() {
        let bits = if normalized {
            normalized_bits(unit.shape, unit.mipmapped, level.size, axis)
        } else {
            POSITION_BITS
        };
        // Unlike `as`, this conversion spends no instructions on saturating.
        let fixed =
            i64::from(f32x4::splat(coordinate[axis] * (1 << bits) as f32).fast_trunc_int().to_array()[0]);
        place[axis] =
            if normalized { (fixed * i64::from(level.size[axis])) >> (bits - POSITION_BITS) } else { fixed };
    }
    place
}

/// The indices, the fractions and the masks of a sample, with the address modes applied. Every index is within the level.
#[inline(never)]
fn at_edge(
    shape: Shape,
    mipmapped: bool,
    sampler: &SamplerState,
    size: [u32; 3],
    coordinate: [f32; 3],
    layer: u32,
) -> Option<([[usize; 2]; 3], [u32; 3], Masks)> {
    // Positions do not depend on the format.
    let unit = Unit { format: Format { channel: Channel::U8, channels: 1 }, shape, mipmapped, sampler };
    let place = unit.locate(size, coordinate, layer);
    let (mut indices, mut fractions, mut masks) = ([[0; 2]; 3], [0; 3], [[0; 2]; 3]);
    for axis in 0..3 {
        let size = size[axis];
        let address = if unit.sampler.seamless { Address::Border } else { unit.sampler.address[axis] };
        let (first, fraction) = match unit.sampler.filter {
            _ if axis >= unit.shape.axes() => (place[axis], 0),
            Filter::Point => (nearest(place[axis]), 0),
            Filter::Linear => linear_taps(place[axis], size, address),
        };
        // At a corner of a seamless cubemap, even a texel with zero weight affects the result.
        let is_used = fraction != 0 || (unit.sampler.seamless && axis < 2);
        let pair =
            [fold(first, size, address) as u32, fold(first + i32::from(is_used), size, address) as u32];
        let is_masked = axis < unit.shape.axes() && !sampler.seamless && sampler.border == [0; 4];
        if (pair[0] >= size || pair[1] >= size) && !is_masked {
            return None;
        }
        (indices[axis], fractions[axis]) = (pair.map(|index| index.min(size - 1) as usize), fraction);
        masks[axis] = pair.map(|index| -i32::from(index < size));
    }
    Some((indices, fractions, masks))
}

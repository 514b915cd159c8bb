//! Computes a mipmap level from the next larger one. Each thread computes one channel of one texel.
//!
//! The format is a run-time argument, so that one kernel serves all formats. All threads take the same branch on it.

use cutex_device::{D1, KernelArg, Scatter, Slice1d, Thread3d, kernel};
use cutex_model::{Channel, Format};

/// A box of the smaller level, and the box of the larger one that covers it. Both are dense in memory.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Halving {
    /// The size of the whole larger level.
    pub from: [u32; 3],
    /// The size of the whole smaller level.
    pub to: [u32; 3],
    pub source_origin: [u32; 3],
    pub source_size: [u32; 3],
    pub target_origin: [u32; 3],
    pub target_size: [u32; 3],
    /// The channel type, as an index into `Channel::ALL`.
    pub channel: u32,
    pub channels: u32,
}

/// The texels of the larger level that one of the smaller covers along an axis.
#[derive(Clone, Copy)]
struct Cover {
    /// The start of the smaller level's texel, in units in which that texel is `from` long and a texel of the larger
    /// level is `to` long.
    start: u32,
    from: u32,
    to: u32,
}

impl Cover {
    #[inline(always)]
    fn texels(self) -> core::ops::Range<u32> {
        self.start / self.to..(self.start + self.from).div_ceil(self.to)
    }

    #[inline(always)]
    fn share(self, texel: u32) -> f64 {
        let overlap = (self.start + self.from).min((texel + 1) * self.to) - self.start.max(texel * self.to);
        f64::from(overlap) / f64::from(self.from)
    }
}

/// Writes each texel as the area-weighted mean of the texels that it covers (a box filter), rounded to the format.
///
/// # Safety
///
/// The extent is the target box, with x counted in channels.
#[kernel(block = [64, 4, 1])]
pub unsafe fn halve(at: Thread3d, halving: Halving, source: Slice1d<u8>, target: Scatter<D1, u8>) {
    let Halving { from, to, source_origin, source_size, target_origin, target_size, channels, .. } = halving;
    let [column, y, z] = at.position();
    let (position, c) = ([column / channels, y, z], column % channels);
    let format = Format { channel: Channel::ALL[halving.channel as usize], channels: channels as usize };
    let channel = format.channel_at(c as usize);
    let bytes = channel.bytes() as u32;
    let offset =
        |[x, y, z]: [u32; 3], size: [u32; 3]| (((z * size[1] + y) * size[0] + x) * channels + c) * bytes;

    let cover = |axis: usize| Cover {
        start: (target_origin[axis] + position[axis]) * from[axis],
        from: from[axis],
        to: to[axis],
    };
    let (across, down, deep) = (cover(0), cover(1), cover(2));
    let mut sum = 0.0;
    for z in deep.texels() {
        for y in down.texels() {
            for x in across.texels() {
                let first =
                    offset([x - source_origin[0], y - source_origin[1], z - source_origin[2]], source_size);
                let byte = |index: u32| {
                    if index < bytes { u32::from(source.read(first + index)) << (8 * index) } else { 0 }
                };
                let stored = byte(0) | byte(1) | byte(2) | byte(3);
                sum += channel.value(stored) * (across.share(x) * down.share(y) * deep.share(z));
            }
        }
    }
    // Devices differ in the NaN bits that their arithmetic produces, so both float formats store the canonical quiet
    // NaN.
    let stored = match channel {
        Channel::F32 if sum.is_nan() => 0x7fc0_0000,
        Channel::F16 if sum.is_nan() => 0x7e00,
        _ => channel.encode(sum),
    };
    for index in 0..bytes {
        // SAFETY: within the box, no other thread has this channel of this texel.
        unsafe { target.write(offset(position, target_size) + index, (stored >> (8 * index)) as u8) };
    }
}

//! Generates each level of a mipmap from the previous level, on the device.
//!
//! One kernel serves every kind and format, because the levels are staged through linear memory, one region at a time.

use cutex_kernels::mipmap::{Halving, halve};
use cutex_model::Format;

use super::memory::Memory;
use super::raw_region::RawRegion;
use crate::{Buffer1d, Result};

/// The maximum size of a region that is generated at once. Its source region is usually 4 or 8 times as large, and at
/// most 27 times.
const BOX_BYTES: usize = 8 << 20;

/// # Safety
///
/// The mipmap's texels have this format's size, and the caller has it borrowed mutably.
pub unsafe fn build(mipmap: &Memory, format: Format) -> Result<()> {
    for level in 1..mipmap.levels.len() {
        let [width, height, depth] = mipmap.levels[level].size;
        let rows = (BOX_BYTES / (width * format.bytes())).min(height);
        let planes = (BOX_BYTES / (width * rows * format.bytes())).min(depth);
        for z in (0..depth).step_by(planes) {
            for y in (0..height).step_by(rows) {
                let size = [width, rows.min(height - y), planes.min(depth - z)];
                // SAFETY: as the caller promises.
                unsafe { build_box(mipmap, format, level, [0, y, z], size) }?;
            }
        }
    }
    mipmap.device.synchronize()
}

/// # Safety
///
/// The conditions of [`build`] hold.
unsafe fn build_box(
    mipmap: &Memory,
    format: Format,
    level: usize,
    origin: [usize; 3],
    size: [usize; 3],
) -> Result<()> {
    let (device, texel) = (&mipmap.device, format.bytes());
    let [from, to] = [level - 1, level].map(|level| mipmap.levels[level].size);
    let source_origin = [0, 1, 2].map(|axis| origin[axis] * from[axis] / to[axis]);
    let source_end = [0, 1, 2].map(|axis| ((origin[axis] + size[axis]) * from[axis]).div_ceil(to[axis]));
    let source_size = [0, 1, 2].map(|axis| source_end[axis] - source_origin[axis]);

    let scratch =
        |size: [usize; 3]| Buffer1d::<u8>::for_overwrite(device, size.iter().product::<usize>() * texel);
    let (source, mut target) = (scratch(source_size)?, scratch(size)?);
    let part = |level, origin, size| RawRegion::whole(mipmap, level, 3, texel).region(origin, size);
    // SAFETY: the buffer is newly allocated, and has as many texels as the source region.
    unsafe {
        source.as_dense_box(source_size, texel).copy_from(&part(level - 1, source_origin, source_size)?)
    }?;

    let narrow = |size: [usize; 3]| size.map(|length| length as u32);
    let halving = Halving {
        from: narrow(from),
        to: narrow(to),
        source_origin: narrow(source_origin),
        source_size: narrow(source_size),
        target_origin: narrow(origin),
        target_size: narrow(size),
        channel: format.channel as u32,
        channels: format.channels as u32,
    };
    let extent = [size[0] * format.channels, size[1], size[2]];
    // SAFETY: the extent of the launch is exactly the target region.
    unsafe { halve(device, extent, halving, source.slice(), target.scatter()) }?;
    // SAFETY: as the caller promises, and the buffer has as many texels as the target region.
    unsafe { part(level, origin, size)?.copy_from(&target.as_dense_box(size, texel)) }
}

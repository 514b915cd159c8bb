//! Allocates the memory of arrays and mipmaps.

use cutex_model::{Compression, Format, Shape};

use super::fill::fill;
use super::memory::{Contents, Memory, Origin, block, product};
use crate::backend::{ArraySpec, Level};
use crate::context::cache::Layout;
use crate::{Device, Result};

impl Memory {
    /// Allocates an array, or a mipmap if `levels` is given. Compressed storage always has unspecified contents.
    pub fn array(
        device: &Device,
        shape: Shape,
        (format, compression): (Format, Option<Compression>),
        size: [usize; 3],
        levels: Option<usize>,
        contents: Contents,
    ) -> Result<Self> {
        let what = device.limits().check_array(shape, levels.is_some(), size)?;
        let level_size = |level| {
            shape.level_size(size.map(|length| length as u32), level as u32).map(|length| length as usize)
        };
        let sizes: Vec<_> = (0..levels.unwrap_or(1)).map(level_size).collect();
        let level_bytes = |&[x, y, z]: &[usize; 3]| match compression {
            Some(kind) => product([x.div_ceil(4), y.div_ceil(4), z]) * kind.block_bytes() as u128,
            None => product([x, y, z]) * format.bytes() as u128,
        };
        let bytes = sizes.iter().map(level_bytes).sum();
        let surface = compression.is_none() && (shape != Shape::D1 || size[0] <= device.limits().surface_1d);
        let spec = ArraySpec {
            shape,
            format,
            compression,
            mipmapped: levels.is_some(),
            surface,
            sizes: sizes.clone(),
        };
        let (block, is_zero) = block(device, what, bytes, Layout::Array(spec))?;
        let levels = block.places.iter().zip(sizes).map(|(&place, size)| Level { place, size }).collect();
        let memory = Self::new(device, Origin::Allocated(block), levels, false);
        if contents == Contents::Zeros && !is_zero {
            for level in &memory.levels {
                // SAFETY: the region is one whole level of the new allocation.
                unsafe { fill(device, level.place, level.size, &vec![0; format.bytes()]) }?;
            }
        }
        Ok(memory)
    }
}

//! Texels in memory.

use crate::Format;

/// The geometry of a texture. In memory, layers and faces are stacked along the axis after the last filtered one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shape {
    D1,
    D2,
    D3,
    Layered1d,
    Layered2d,
    Cube,
    LayeredCube,
}

impl Shape {
    /// The number of axes that are filtered, and that shrink from level to level.
    pub const fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Layered1d => 1,
            Self::D3 => 3,
            _ => 2,
        }
    }

    /// Whether the coordinate is a direction.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::LayeredCube)
    }

    /// Whether a sample takes a layer index.
    pub const fn is_layered(self) -> bool {
        matches!(self, Self::Layered1d | Self::Layered2d | Self::LayeredCube)
    }

    /// The size of a level of a mipmap whose level 0 has the size `base`.
    #[inline(always)]
    pub fn level_size(self, base: [u32; 3], level: u32) -> [u32; 3] {
        let shrink =
            |axis: usize| if axis < self.axes() { (base[axis] >> level.min(31)).max(1) } else { base[axis] };
        [shrink(0), shrink(1), shrink(2)]
    }
}

/// One level of a texture.
#[derive(Clone, Copy, Debug)]
pub struct Level<'a> {
    /// All its texels.
    pub bytes: &'a [u8],
    /// Its size in texels, x first; 1 along unused axes.
    pub size: [u32; 3],
    /// The bytes from one row to the next, and from one plane to the next.
    pub pitch: [usize; 2],
}

impl Level<'_> {
    /// The stored bits of a texel, or `None` outside the level.
    #[inline(always)]
    pub(crate) fn stored(&self, format: Format, index: [i32; 3]) -> Option<[u32; 4]> {
        let [x, y, z] = [index[0] as u32, index[1] as u32, index[2] as u32];
        if x >= self.size[0] || y >= self.size[1] || z >= self.size[2] {
            return None;
        }
        let offset = x as usize * format.bytes() + y as usize * self.pitch[0] + z as usize * self.pitch[1];
        Some(format.unpack(&self.bytes[offset..]))
    }

    /// Reads a texel by integer index. This ignores the sampler, and returns zeros outside the level.
    #[inline(always)]
    pub fn fetch(&self, format: Format, index: [i32; 3]) -> [u32; 4] {
        match self.stored(format, index) {
            Some(stored) => format.decode(stored),
            None => [0; 4],
        }
    }
}

//! A device's size limits, and the checks against them.

use cutex_model::Shape;

use crate::{Error, Result};

/// The maximum sizes on a device, in texels, x first. The CPU device has the limits of compute capability 9.0, so sizes
/// that it accepts are also valid on such a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// A texture over a 1D buffer.
    pub linear_texture: usize,
    /// A texture over a 2D buffer.
    pub pitched_texture: [usize; 2],
    /// A 1D array.
    pub array_1d: usize,
    /// A 2D array.
    pub array_2d: [usize; 2],
    /// A 3D array.
    pub array_3d: [usize; 3],
    /// The width and height of a layered array.
    pub layered: usize,
    /// The number of layers of a layered array, or the total number of faces of a layered cubemap.
    pub layers: usize,
    /// The side of a cubemap.
    pub cubemap: usize,
    /// The width and height of a 1D or 2D mipmap.
    pub mipmap: usize,
    /// A 1D surface.
    pub surface_1d: usize,
    /// The required alignment of a texture's address, in bytes.
    pub address_alignment: usize,
    /// The required alignment of a texture's pitch, in bytes.
    pub pitch_alignment: usize,
    /// The largest pitch of a texture, in bytes.
    pub pitch: usize,
    /// The shared memory of one block, in bytes.
    pub shared_memory: usize,
}

/// The maximum number of elements along an axis of a buffer or a launch, and of bytes in a row. Kernels store these in
/// 32 bits.
pub(crate) const MAX_AXIS_LENGTH: usize = i32::MAX as usize;

impl Limits {
    pub(crate) const CPU: Self = Self {
        linear_texture: 1 << 28,
        pitched_texture: [131_072, 65_000],
        array_1d: 131_072,
        array_2d: [131_072, 65_536],
        array_3d: [16_384; 3],
        layered: 32_768,
        layers: 2048,
        cubemap: 32_768,
        mipmap: 32_768,
        surface_1d: 32_768,
        address_alignment: 512,
        pitch_alignment: 32,
        pitch: (1 << 21) - 32,
        shared_memory: 227 << 10,
    };

    /// Checks the size of an array or a mipmap, and returns its description for error messages.
    pub(crate) fn check_array(
        &self,
        shape: Shape,
        mipmapped: bool,
        size: [usize; 3],
    ) -> Result<&'static str> {
        let (names, limit) = match shape {
            Shape::D1 if mipmapped => (["", "a 1D mipmap"], [self.mipmap, 1, 1]),
            Shape::D2 if mipmapped => (["", "a 2D mipmap"], [self.mipmap, self.mipmap, 1]),
            Shape::D1 => (["a 1D array", ""], [self.array_1d, 1, 1]),
            Shape::D2 => (["a 2D array", ""], [self.array_2d[0], self.array_2d[1], 1]),
            Shape::D3 => (["a 3D array", "a 3D mipmap"], self.array_3d),
            Shape::Layered1d => {
                (["a layered 1D array", "a layered 1D mipmap"], [self.layered, self.layers, 1])
            }
            Shape::Layered2d => {
                (["a layered 2D array", "a layered 2D mipmap"], [self.layered, self.layered, self.layers])
            }
            Shape::Cube => (["a cubemap"; 2], [self.cubemap, self.cubemap, usize::MAX]),
            Shape::LayeredCube => {
                (["a layered cubemap"; 2], [self.cubemap, self.cubemap, self.layers / 6 * 6])
            }
        };
        let mut axes = XYZ;
        if shape.is_layered() || shape.is_cube() {
            axes[shape.axes()] = if shape.is_cube() { "the faces" } else { "the layers" };
        }
        let what = names[usize::from(mipmapped)];
        check_size(what, axes, size, limit)?;
        let faces = if shape.is_layered() { size[2].is_multiple_of(6) } else { size[2] == 6 };
        let count = if shape.is_layered() { "6 * layers" } else { "6" };
        crate::error::ensure_shape!(
            !shape.is_cube() || (size[0] == size[1] && faces),
            "the size of {what} is [side, side, {count}], not {size:?}"
        );
        Ok(what)
    }
}

pub(crate) const XYZ: [&str; 3] = ["x", "y", "z"];

/// Checks that every axis is at least 1 and at most its limit.
#[inline]
pub(crate) fn check_size(
    what: &'static str,
    axes: [&'static str; 3],
    size: [usize; 3],
    limit: [usize; 3],
) -> Result<()> {
    for ((axis, size), limit) in axes.into_iter().zip(size).zip(limit) {
        if size == 0 {
            return Err(Error::ZeroSize { what, axis });
        }
        if size > limit {
            return Err(Error::TooLarge { what, axis, size, limit });
        }
    }
    Ok(())
}

pub(crate) fn check_alignment(what: &'static str, value: u64, alignment: usize) -> Result<()> {
    if value.is_multiple_of(alignment as u64) {
        Ok(())
    } else {
        Err(Error::Misaligned { what, value, alignment })
    }
}

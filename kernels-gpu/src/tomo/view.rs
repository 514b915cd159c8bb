//! The geometry of one view, and the parts of the scan and the volume that a launch works on.

use bytemuck::{Pod, Zeroable};
use cutex_device::math::{fma, sqrt};
use cutex_device::{KernelArg, Slice3d};

use super::Quad;
use crate::tools::xyz;

/// `row[0] * x + row[1] * y + row[2] * z + row[3]`.
#[inline(always)]
pub(super) fn apply(row: Quad, x: f32, y: f32, z: f32) -> f32 {
    fma(row[2], z, fma(row[0], x, fma(row[1], y, row[3])))
}

/// The weight of linear interpolation at a distance.
#[inline(always)]
pub(super) fn triangle(distance: f32) -> f32 {
    // Unlike `clamp`, this turns a NaN into 0, and so it compiles to the GPU's saturating addition.
    #[allow(clippy::manual_clamp)]
    (1.0 - distance.abs()).max(0.0).min(1.0)
}

#[inline(always)]
pub(super) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    fma(a[0], b[0], fma(a[1], b[1], a[2] * b[2]))
}

/// The 3 x 4 matrix that projects the centre of a voxel onto the detector.
#[derive(Clone, Copy, Debug, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct ProjectionMatrix {
    /// The column and the row, each times the depth. Pixel centres are at integer coordinates.
    pub column: Quad,
    pub row: Quad,
    /// The distance from the source along the detector's normal, scaled to be 1 at the volume's centre.
    pub depth: Quad,
}

/// The rays of a view's pixels. Each vector is `[0] + column * [1] + row * [2]`; the fourth components are padding.
#[derive(Clone, Copy, Debug, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct Rays {
    /// Where the ray meets the plane through the volume's centre that is parallel to the detector.
    pub point: [Quad; 3],
    /// The ray's direction, whose component along that plane's normal is 1.
    pub direction: [Quad; 3],
    /// The side of a voxel divided by the area of a pixel in that plane. The other three components are padding.
    pub density: Quad,
}

#[inline(always)]
fn at_pixel([start, across, down]: [Quad; 3], column: u32, row: u32) -> [f32; 3] {
    xyz(|axis| fma(across[axis], column as f32, fma(down[axis], row as f32, start[axis])))
}

impl Rays {
    #[inline(always)]
    pub(super) fn point(&self, column: u32, row: u32) -> [f32; 3] {
        at_pixel(self.point, column, row)
    }

    #[inline(always)]
    pub(super) fn direction(&self, column: u32, row: u32) -> [f32; 3] {
        at_pixel(self.direction, column, row)
    }

    /// The mean intersection length of this ray with a voxel at depth 1, which scales back-projection as the adjoint.
    #[inline(always)]
    pub(super) fn length_in_voxel(&self, column: u32, row: u32) -> f32 {
        let direction = self.direction(column, row);
        self.density[0] * sqrt(dot(direction, direction))
    }
}

/// A range of detector rows from a range of views.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Projections<'a> {
    pub data: Slice3d<'a, f32>,
    pub first_row: u32,
    /// The numbers of valid rows and views. The buffer may be larger.
    pub rows: u32,
    pub views: u32,
    pub first_view: u32,
    /// The number of columns that filtering adds before the detector's first column.
    pub margin: u32,
}

impl Projections<'_> {
    /// Reads a pixel for back-projection, or 0 if it is out of range. If `rays` is given, the adjoint's weight is applied.
    /// `view` counts from `first_view`, and `column` from the start of the margin.
    #[inline(always)]
    pub(super) fn weighted(&self, rays: Option<&Rays>, column: u32, row: i32, view: u32) -> f32 {
        let here = (row as u32).wrapping_sub(self.first_row);
        let value = if here < self.rows { self.data.get([column, here, view]).unwrap_or(0.0) } else { 0.0 };
        match rays {
            Some(rays) => value * rays.length_in_voxel(column, row.max(0) as u32),
            None => value,
        }
    }
}

/// A range of slices of a volume.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Slab {
    /// The size of the whole volume.
    pub size: [u32; 3],
    pub first: u32,
    pub count: u32,
}

impl Slab {
    /// The coordinate of a voxel relative to the centre of the whole volume.
    #[inline(always)]
    pub(super) fn centered(&self, axis: usize, index: u32) -> f32 {
        index as f32 - self.middle(axis)
    }

    #[inline(always)]
    pub(super) fn middle(&self, axis: usize) -> f32 {
        0.5 * (self.size[axis] as f32 - 1.0)
    }
}

/// The map `index * scale + offset` from slices to detector rows or back, for rays that keep a constant z.
#[derive(Clone, Copy, Debug, KernelArg)]
#[repr(C)]
pub struct AxialMap {
    pub scale: f32,
    pub offset: f32,
}

impl AxialMap {
    /// Interpolates `value` linearly at the position that an index maps to.
    #[inline(always)]
    pub(super) fn interpolate(self, index: u32, value: impl Fn(i32) -> f32) -> f32 {
        let height = fma(index as f32, self.scale, self.offset);
        let below = cutex_device::math::floor(height);
        let (t, below) = (height - below, cutex_device::math::to_i32(below));
        let near = value(below);
        if t == 0.0 { near } else { fma(value(below.wrapping_add(1)), t, near * (1.0 - t)) }
    }
}

//! Forward projection for cone beams and arbitrary vector geometries, by Joseph's method: a ray steps from plane to
//! plane along its main axis, and interpolates within each plane.
//!
//! The planes perpendicular to one axis are the layers of a texture, and a launch handles the rays with that main axis.
//! A block has the same 8 x 8 pixels of eight views, so that its rays share texels in the cache. The kernels are bound by
//! the texture fetch rate.

use core::ops::Range;

use cutex_device::math::{fma, sqrt, to_i32};
use cutex_device::{
    D3, KernelArg, Layered2d, Out3d, Scatter, Slice1d, Slice3d, Surface, Texture, Thread3d, kernel,
};

use super::layers::{Exact, Hardware, Layers, or_zero};
use super::view::{Rays, Slab, dot};
use crate::tools::{unroll, xyz};

/// The number of fetches that a thread has in flight.
const STEPS: u32 = 8;
/// The size of a block along each of the columns, the rows and the views.
pub const SIDE: u32 = 8;

/// A range of a slab's planes, perpendicular to an axis.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Planes {
    pub axis: u32,
    /// The first plane, counted from the start of the slab.
    pub first: u32,
    pub count: u32,
}

/// Reorders a vector so that `axis` comes last. The other two axes keep their order.
#[inline(always)]
pub fn axis_last<T>(axis: u32, [x, y, z]: [T; 3]) -> [T; 3] {
    match axis {
        0 => [y, z, x],
        1 => [x, z, y],
        _ => [x, y, z],
    }
}

impl Planes {
    /// The voxel that a texel holds.
    #[inline(always)]
    pub(super) fn voxel(self, [a, b, layer]: [u32; 3]) -> [u32; 3] {
        match (self.axis, self.first + layer) {
            (0, plane) => [plane, a, b],
            (1, plane) => [a, plane, b],
            (_, plane) => [a, b, plane],
        }
    }
}

/// Copies planes into layers.
#[kernel(block = [16, 2, 8], for S in [Hardware, Exact])]
pub fn pack_planes<S: Layers>(at: Thread3d, volume: Slice3d<f32>, planes: Planes, to: S::Write<'_>) {
    S::write(to, at, or_zero(volume, planes.voxel(at.position())));
}

/// Like [`pack_planes`], but the two channels of a texel hold a voxel and its image under a rotation by 180 degrees
/// about z.
#[kernel(block = [16, 2, 8])]
pub fn pack_opposite_planes(
    at: Thread3d,
    volume: Slice3d<f32>,
    planes: Planes,
    to: Surface<Layered2d, [f32; 2]>,
) {
    let ([x, y, z], [nx, ny, _]) = (planes.voxel(at.position()), volume.size());
    let opposite = [nx.wrapping_sub(x + 1), ny.wrapping_sub(y + 1), z];
    to.write(at, [or_zero(volume, [x, y, z]), or_zero(volume, opposite)]);
}

/// A ray's position along one axis of the planes: `offset + slope * plane`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub offset: f32,
    pub slope: f32,
}

impl Line {
    /// Narrows a range of planes to those where the position may lie within `low..high`.
    #[inline(always)]
    pub fn clip(self, low: f32, high: f32, [start, end]: [i32; 2]) -> [i32; 2] {
        let slope = if self.slope.abs() < 1e-6 { 1e-6 } else { self.slope };
        // A margin of half a voxel covers the clamping of the slope and all rounding errors.
        let (a, b) = ((low - 0.5 - self.offset) / slope, (high + 0.5 - self.offset) / slope);
        [start.max(to_i32(a.min(b))), end.min(to_i32(a.max(b) + 1.0))]
    }
}

/// A ray's main axis, along which its direction has the largest component.
#[inline(always)]
pub(super) fn main_axis(direction: [f32; 3]) -> u32 {
    let [x, y, z] = xyz(|axis| direction[axis].abs());
    if z > x.max(y) { 2 } else { u32::from(y >= x) }
}

/// A ray's texture coordinates in the planes that are perpendicular to an axis, and its length from one plane to the next.
pub(super) struct RayLines {
    pub across: Line,
    pub down: Line,
    pub step: f32,
}

impl RayLines {
    #[inline(always)]
    pub fn new(point: [f32; 3], direction: [f32; 3], axis: u32, slab: &Slab, voxel: f32) -> Self {
        let point = axis_last(axis, xyz(|axis| point[axis] + slab.middle(axis)));
        let direction = axis_last(axis, direction);
        let line = |axis: usize| {
            let slope = direction[axis] / direction[2];
            Line { slope, offset: fma(-slope, point[2], point[axis] + 0.5) }
        };
        Self {
            across: line(0),
            down: line(1),
            step: voxel * sqrt(dot(direction, direction)) / direction[2].abs(),
        }
    }

    /// The ray's texture coordinates in a plane of the whole volume.
    #[inline(always)]
    pub fn at(&self, plane: f32) -> [f32; 2] {
        [fma(plane, self.across.slope, self.across.offset), fma(plane, self.down.slope, self.down.offset)]
    }

    /// Returns the index of the first of `planes` in the whole volume, and the range of layers in which the ray may
    /// intersect the slab. Returns `None` if that range is empty.
    #[inline(always)]
    pub fn crossed(&self, (slab, planes): (Slab, Planes)) -> Option<(u32, Range<u32>)> {
        let start = axis_last(planes.axis, [0, 0, slab.first]);
        let size = axis_last(planes.axis, [slab.size[0], slab.size[1], slab.count]);
        let first = (start[2] + planes.first) as i32;
        let range = self.across.clip(-0.5, size[0] as f32 + 0.5, [first, first + planes.count as i32]);
        let [near, far] = self.down.clip(start[1] as f32 - 0.5, (start[1] + size[1]) as f32 + 0.5, range);
        if near < far { Some((first as u32, (near - first) as u32..(far - first) as u32)) } else { None }
    }
}

/// The first row and view of a launch.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Origin {
    pub row: u32,
    pub view: u32,
}

/// Returns the sums of `N` channels along a pixel's ray, and the ray's length from plane to plane. Returns `None` if
/// the ray misses the planes, or has another main axis.
#[inline(always)]
fn integrate<const N: usize>(
    (rays, [column, row]): (Rays, [u32; 2]),
    (slab, planes): (Slab, Planes),
    voxel: f32,
    sample: impl Fn([f32; 2], u32) -> [f32; N],
) -> Option<([f32; N], f32)> {
    let direction = rays.direction(column, row);
    let main = main_axis(direction);
    if main != planes.axis {
        return None;
    }
    let lines = RayLines::new(rays.point(column, row), direction, main, &slab, voxel);
    let (first, Range { start, end }) = lines.crossed((slab, planes))?;
    let top = axis_last(main, [0, 0, slab.first])[1] as f32;
    // Starting at a multiple of `STEPS` keeps the threads of a block on the same layers.
    let (mut layer, mut sums) = (start / STEPS * STEPS, [0.0; N]);
    while layer < end {
        let plane = (first + layer) as f32;
        unroll!(k in STEPS => {
            let [across, down] = lines.at(plane + k as f32);
            let values = sample([across, down - top], layer + k as u32);
            unroll!(n in const N => sums[n] += if layer + (k as u32) < end { values[n] } else { 0.0 });
        });
        layer += STEPS;
    }
    Some((sums, lines.step))
}

/// Adds the line integrals through these planes to the projections. `voxel` is the side of a voxel.
#[kernel(block = [SIDE; 3], quads = true, min_blocks = 3, for S in [Hardware, Exact])]
pub fn forward<S: Layers>(
    at: Thread3d,
    layers: S::Read<'_>,
    planes: (Slab, Planes),
    (rays, origin): (Slice1d<Rays>, Origin),
    voxel: f32,
    projections: Out3d<f32>,
) {
    let [column, row, view] = at.position();
    let integral = integrate(
        (rays.read(origin.view + view), [column, origin.row + row]),
        planes,
        voxel,
        #[inline(always)]
        |position, layer| [S::sample(layers, position, layer)],
    );
    if let Some(([sum], step)) = integral {
        projections.set(at, fma(sum, step, projections.get(at)));
    }
}

/// Like [`forward`], for a scan whose second half is its first half rotated by 180 degrees, and planes from
/// [`pack_opposite_planes`]. One fetch serves both views of a pair.
///
/// The kernel adds to `rows` rows of the projections, from `first_row` on, in each of their `views` views. The launch's
/// axes are the columns, the views (at most half of the scan's) and the rows, the last two rounded up to whole blocks.
/// In that order, the blocks that run together share a band of the volume in the L2 cache.
#[kernel(block = [SIDE; 3], quads = true, min_blocks = 3)]
pub fn forward_paired(
    at: Thread3d,
    layers: Texture<Layered2d, [f32; 2]>,
    planes: (Slab, Planes),
    (rays, origin): (Slice1d<Rays>, Origin),
    voxel: f32,
    (projections, [first_row, rows], views): (Scatter<D3, f32>, [u32; 2], u32),
) {
    // Within a block, the rows come before the views.
    let ([column, y, z], half) = (at.position(), rays.size() / 2);
    let (row, index) = (z / SIDE * SIDE + y % SIDE, y / SIDE * SIDE + z % SIDE);
    if (row >= rows) | (index >= views.min(half)) {
        return;
    }
    let (view, is_second) = (origin.view + index, origin.view + index >= half);
    let integral = integrate(
        (rays.read(if is_second { view - half } else { view }), [column, origin.row + row]),
        planes,
        voxel,
        #[inline(always)]
        |position, layer| layers.sample((position, layer)),
    );
    let Some(([first, second], step)) = integral else { return };
    let add = |index: u32, sum: f32| {
        let pixel = [column, first_row + row, index];
        // SAFETY: the threads' views differ by less than `half`, so no other thread has this pixel.
        unsafe { projections.write(pixel, fma(sum, step, projections.read(pixel))) }
    };
    add(index, if is_second { second } else { first });
    if index + half < views {
        add(index + half, second);
    }
}

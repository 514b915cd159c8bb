//! Forward projection by Joseph's method for parallel and fan beams, in which all slices have the same geometry.
//!
//! The volume is packed with z fastest, so that eight neighbouring threads follow one ray and read one whole cache line.
//! A block has the same few columns of eight views, which share those lines. The kernel is bound by the L1 cache.

use cutex_device::math::{fma, sqrt, to_u32};
use cutex_device::{D3, Floats, KernelArg, Out1d, Scatter, Slice1d, Slice3d, Thread1d, Thread3d, kernel};

use super::Quad;
use super::forward::{Line, Origin};
use super::layers::or_zero;
use super::view::{AxialMap, Rays, Slab, dot};
use crate::tools::unroll;

/// The number of planes whose loads a thread has in flight.
const STEPS: usize = 4;
/// The number of zeros that pad each axis, at its start and at its end.
pub(super) const BORDER: [u32; 2] = [1, 2];

/// The layout of a packed volume. Each [`Quad`] holds four detector rows, and has the index
/// `lane + lanes * (x + width * (y + height * group))`.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Packing {
    /// The base-2 logarithm of the number of lanes.
    pub lane_bits: u32,
    pub first_row: u32,
    pub rows: u32,
}

impl Packing {
    /// The length of an axis, including the borders.
    #[inline(always)]
    pub const fn padded(length: u32) -> u32 {
        length + BORDER[0] + BORDER[1]
    }

    /// A thread's first row among those packed.
    #[inline(always)]
    fn row(&self, thread: u32, group: u32) -> u32 {
        4 * ((group << self.lane_bits) + (thread & ((1 << self.lane_bits) - 1)))
    }
}

/// The ray of one detector column, which is the same in every slice.
pub(super) struct StackRay {
    pub is_along_y: bool,
    /// The ray's position perpendicular to its main axis, measured from the start of the border.
    pub line: Line,
    direction: [f32; 3],
}

impl StackRay {
    #[inline(always)]
    pub fn new(rays: &Rays, column: u32, slab: &Slab) -> Self {
        let ([x, y, _], direction) = (rays.point(column, 0), rays.direction(column, 0));
        let (by_x, by_y) = ((x + slab.middle(0), direction[0]), (y + slab.middle(1), direction[1]));
        let is_along_y = direction[1].abs() >= direction[0].abs();
        let (across, along) = if is_along_y { (by_x, by_y) } else { (by_y, by_x) };
        let slope = across.1 / along.1;
        Self {
            is_along_y,
            line: Line { slope, offset: fma(-slope, along.0, across.0 + BORDER[0] as f32) },
            direction,
        }
    }

    /// Calls `visit(plane, cell, t)` for each plane that the ray crosses, `STEPS` planes at a time. The ray passes the
    /// fraction `t` beyond `cell`, which is an index into the padded plane. The slice has `across` cells in each of
    /// `along` planes, and `plane` may be the border after the last of them.
    #[inline(always)]
    pub fn follow<const STEPS: usize>(
        &self,
        [across, along]: [u32; 2],
        mut visit: impl FnMut(u32, u32, f32),
    ) {
        let (line, beyond) = (self.line, (across + BORDER[0]) as f32);
        let [near, far] = line.clip(0.0, beyond, [0, along as i32]);
        let mut plane = near as u32 / STEPS as u32 * STEPS as u32;
        while (plane as i32) < far {
            let start = plane as f32;
            unroll!(k in const STEPS => {
                // A position out of range is clamped onto the border of zeros. Unlike `clamp`, this turns a NaN into 0.
                #[allow(clippy::manual_clamp)]
                let position = fma(start + k as f32, line.slope, line.offset).max(0.0).min(beyond);
                let cell = to_u32(position);
                visit((plane + k as u32).min(along), cell, position - cell as f32);
            });
            plane += STEPS as u32;
        }
    }

    /// The ray's length from one plane to the next.
    #[inline(always)]
    pub fn step(&self, voxel: f32) -> f32 {
        let direction = self.direction;
        voxel * sqrt(dot(direction, direction)) / direction[0].abs().max(direction[1].abs())
    }
}

/// Packs a volume, interpolated to the rows' heights.
#[kernel]
pub fn pack_slices(
    at: Thread1d,
    volume: Slice3d<f32>,
    (slab, axial_map): (Slab, AxialMap),
    packing: Packing,
    to: Out1d<Quad>,
) {
    let (pixel, width, height) =
        (at.position() >> packing.lane_bits, Packing::padded(slab.size[0]), Packing::padded(slab.size[1]));
    let (x, y) = ((pixel % width).wrapping_sub(BORDER[0]), (pixel / width % height).wrapping_sub(BORDER[0]));
    let row = packing.row(at.position(), pixel / width / height);
    let mut values = [0.0; 4];
    unroll!(k in 4 => {
        values[k] = axial_map.interpolate(
            packing.first_row + row + k as u32,
            #[inline(always)]
            |z| or_zero(volume, [x, y, (z as u32).wrapping_sub(slab.first)]),
        );
    });
    to.set(at, values);
}

/// Projects a packed volume, and adds the result to the projections. The launch is over `[lane + lanes * column, view, group]`.
#[kernel(block = [64, 8, 1], min_blocks = 2)]
pub fn stack_forward(
    at: Thread3d,
    packed: Slice1d<Quad>,
    (slab, packing): (Slab, Packing),
    (rays, origin): (Slice1d<Rays>, Origin),
    voxel: f32,
    projections: Scatter<D3, f32>,
) {
    let ([thread, view, group], [nx, ny, _]) = (at.position(), slab.size);
    assert!((nx < 1 << 20) & (ny < 1 << 20) & (packing.lane_bits <= 3));
    let (column, row) = (thread >> packing.lane_bits, packing.row(thread, group));
    let (width, lanes) = (Packing::padded(nx), 1 << packing.lane_bits);
    let length = u64::from(width * lanes) * u64::from(Packing::padded(ny));
    assert!(length * u64::from(group + 1) <= packed.size().into());

    let ray = StackRay::new(&rays.read(origin.view + view), column, &slab);
    // Along each axis: the number of pixels, and the stride.
    let (by_x, by_y) = ((nx, lanes), (ny, lanes * width));
    let (across, along) = if ray.is_along_y { (by_x, by_y) } else { (by_y, by_x) };
    let (first, mut sum) = (group * length as u32 + (thread & (lanes - 1)) + BORDER[0] * along.1, [0.0; 4]);
    ray.follow::<STEPS>(
        [across.0, along.0],
        #[inline(always)]
        |plane, cell, t| {
            let index = first + plane * along.1 + cell * across.1;
            // SAFETY: the plane and both cells lie within the borders, which the assertions above have covered.
            let (a, b) = unsafe { (packed.read_unchecked(index), packed.read_unchecked(index + across.1)) };
            sum = sum.add_scaled(a, 1.0 - t).add_scaled(b, t);
        },
    );
    let step = ray.step(voxel);
    unroll!(k in 4 => if row + (k as u32) < packing.rows {
        let index = [column, packing.first_row - origin.row + row + k as u32, view];
        // SAFETY: no other thread has this column, quad of rows and view.
        unsafe { projections.write(index, fma(sum[k], step, projections.read(index))) };
    });
}

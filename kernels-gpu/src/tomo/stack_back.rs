//! Back-projection for parallel and fan beams, in which all slices have the same geometry.
//!
//! Four slices are packed into a [`Quad`]. A thread accumulates up to sixteen slices in registers, so it computes each
//! weight once for all of them. In a parallel beam it also takes 2 x 2 pixels, which together project onto only four
//! detector columns. That leaves one load for each voxel and view, and the kernel is compute-bound.

use cutex_device::math::{floor, fma, to_u32};
use cutex_device::{D3, Floats, KernelArg, Out3d, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::Quad;
use super::view::{AxialMap, ProjectionMatrix, Projections, Rays, Slab, apply};
use crate::tools::{opaque_zero, reciprocal, unroll};

/// The number of columns that a thread loads from a view, and so the minimum width of the packed projections.
pub const WINDOW: u32 = 4;

/// Packs projections as `[column, quad of slices, view]`, interpolated to the slices' heights. If `rays` is
/// given, the adjoint's weights are applied.
#[kernel(block = [64, 1, 4])]
pub fn pack_rows(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (slab, axial_map): (Slab, AxialMap),
    to: Out3d<Quad>,
) {
    let [column, quad, view] = at.position();
    let rays = rays.get(from.first_view + view);
    let mut values = [0.0; 4];
    unroll!(k in 4 => {
        values[k] = axial_map.interpolate(
            slab.first + 4 * quad + k as u32,
            #[inline(always)]
            |row| from.weighted(rays.as_ref(), column, row, view),
        );
    });
    to.set(at, values);
}

/// The voxels of one thread: `SIDE` x `SIDE` pixels of `QUADS` quads of slices.
pub trait ThreadTile {
    const SIDE: u32;
    const QUADS: u32;
}

pub struct Pixels<const SIDE: u32, const QUADS: u32>;

impl<const SIDE: u32, const QUADS: u32> ThreadTile for Pixels<SIDE, QUADS> {
    const SIDE: u32 = SIDE;
    const QUADS: u32 = QUADS;
}

/// The parameters of [`stack_back`].
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct BackprojectParams {
    pub first_view: u32,
    pub margin: u32,
    /// Whether the distance weight of a fan beam is `1 / depth^2`, as in FBP, or `1 / depth`.
    pub squared: bool,
}

/// Returns the first column of a tile's window, and the positions of its pixels within the window. The tile's first
/// pixel projects to `u`, and `column` is the row of the projection matrix that gives the detector column.
#[inline(always)]
pub(super) fn place_window(side: u32, u: f32, column: Quad, rightmost: u32) -> (u32, [f32; 4]) {
    let least = if side == 1 { u } else { u + (column[0].min(0.0) + column[1].min(0.0)) };
    // Beyond the detector the window stays at its edge, and the weights fall to zero.
    let left = floor(least).min(rightmost as f32).max(0.0);
    let u = u - left;
    (to_u32(left).min(rightmost), [u, u + column[0], u + column[1], u + (column[0] + column[1])])
}

/// # Safety
///
/// `2 * S::SIDE` columns from the index on are in range.
#[inline(always)]
unsafe fn read_window<S: ThreadTile>(packed: Slice3d<Quad>, index: [u32; 3]) -> [Quad; 4] {
    // SAFETY: as the caller promises.
    unsafe {
        if S::SIDE == 1 {
            let [a, b] = packed.read_run_unchecked(index);
            [a, b, a, b]
        } else {
            packed.read_run_unchecked(index)
        }
    }
}

/// Back-projects the views, and adds the result to the volume. The launch has a thread for each [`ThreadTile`].
///
/// With a `SIDE` of 2 the beam is parallel, and the four pixels fall within two columns of each other.
#[kernel(block = [8, 16, 1], quads = true, min_blocks = 3, for S in [Pixels<1, 1>, Pixels<1, 4>, Pixels<2, 1>, Pixels<2, 4>])]
pub fn stack_back<S: ThreadTile>(
    at: Thread3d,
    packed: Slice3d<Quad>,
    params: BackprojectParams,
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let ([i, j, group], [width, quads, views]) = (at.position(), packed.size());
    assert!(
        (width >= WINDOW) & !matrices.is_empty() & (group < quads / S::QUADS) & (i < 1 << 30) & (j < 1 << 30)
    );
    let (i, j, quad) = (i * S::SIDE, j * S::SIDE, group * S::QUADS);
    // The thread's sums are numbered by pixel, quad and slice.
    let voxel_index = |n: usize, zero: u32| {
        let (pixel, slice) = (n as u32 / 16, n as u32 % 16);
        let index = [i + zero + pixel % 2, j + zero + pixel / 2, 4 * quad + zero + slice];
        let inside = (index[0] < slab.size[0]) & (index[1] < slab.size[1]) & (index[2] < slab.count);
        ((pixel < S::SIDE * S::SIDE) & (slice < 4 * S::QUADS) & inside).then_some(index)
    };
    let mut sums = [[[0.0; 4]; 4]; 4];
    unroll!(n in 64 => if let Some(index) = voxel_index(n, 0) {
        // SAFETY: the tiles of the threads do not overlap.
        sums[n / 16][n / 4 % 4][n % 4] = unsafe { volume.read(index) };
    });
    let (x, y, columns) = (slab.centered(0, i), slab.centered(1, j), 2 * S::SIDE);
    let (last, rightmost) = (matrices.size() - 1, width - columns);
    // Returns the first column of the window, the positions of the pixels within it, and the weight of the view.
    macro_rules! project_tile {
        ($view:expr) => {{
            let index = (params.first_view + $view).min(last);
            // SAFETY: the index is clamped to the last matrix.
            let ProjectionMatrix { column, depth, .. } = unsafe { matrices.read_unchecked(index) };
            let (mut u, mut gain) = (apply(column, x, y, 0.0), 1.0);
            if S::SIDE == 1 {
                let scale = reciprocal(apply(depth, x, y, 0.0));
                (u, gain) = (u * scale, if params.squared { scale * scale } else { scale });
            }
            let (left, positions) = place_window(S::SIDE, u + params.margin as f32, column, rightmost);
            (left, positions, gain)
        }};
    }
    // The tile is projected one view ahead, so that the loads do not wait for that long dependency chain.
    let mut next = project_tile!(0);
    for view in 0..views {
        let (left, positions, gain) = next;
        next = project_tile!(view + 1);
        // The addresses of the quads are recomputed for each view, which saves registers.
        let quad = if S::SIDE == 1 { quad } else { quad + opaque_zero(left) };
        let mut weights = [[0.0; 4]; 4];
        unroll!(n in 16 => {
            // With the saturating form of `view::triangle`, ptxas schedules a loop that takes 20% longer.
            let triangle = fma((positions[n / 4] - (n % 4) as f32).abs(), -gain, gain);
            weights[n / 4][n % 4] = triangle.max(0.0);
        });
        // SAFETY: the window and the quads are within the packed projections, as is asserted above.
        let load = |k: usize| unsafe { read_window::<S>(packed, [left, quad + k as u32, view]) };
        if cfg!(target_arch = "nvptx64") {
            // With the multiply-adds ordered by column, ptxas keeps a load of each quad in flight. Ordered by quad, the
            // kernel takes 9% longer.
            let mut windows = [[[0.0; 4]; 4]; 4];
            unroll!(k in 4 => if k < S::QUADS as usize { windows[k] = load(k) });
            unroll!(n in 64 => {
                let (column, k, pixel) = (n / 16, n / 4 % 4, n % 4);
                if column < columns as usize && k < S::QUADS as usize && pixel < (S::SIDE * S::SIDE) as usize {
                    sums[pixel][k] = sums[pixel][k].add_scaled(windows[k][column], weights[pixel][column]);
                }
            });
        } else {
            // A CPU has registers for only one window. Each sum gets the same terms in the same order.
            for k in 0..S::QUADS as usize {
                let window = load(k);
                for (sums, weights) in sums.iter_mut().zip(weights).take((S::SIDE * S::SIDE) as usize) {
                    for column in 0..columns as usize {
                        sums[k] = sums[k].add_scaled(window[column], weights[column]);
                    }
                }
            }
        }
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(n in 64 => if let Some(index) = voxel_index(n, opaque_zero(views)) {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[n / 16][n / 4 % 4][n % 4]) };
    });
}

//! Back-projection of a parallel beam into one slice at a time, with results that are bit-identical to
//! [`stack_back`](super::stack_back).
//!
//! That kernel would leave three quarters of its quads empty. Here a quad holds a window of four columns instead, so that
//! 2 x 2 pixels take one load. The kernel is compute-bound.

use cutex_device::math::fma;
use cutex_device::{D3, Floats, Out3d, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::Quad;
use super::stack_back::{BackprojectParams, WINDOW, place_window};
use super::view::{AxialMap, ProjectionMatrix, Projections, Rays, Slab, triangle};
use crate::tools::unroll;

/// The number of tiles of 2 x 2 pixels that a thread takes along x.
pub const TILES: u32 = 4;

/// Packs the window that starts at each column, as `[column, slice, view]`, interpolated to the slices' heights. If `rays`
/// is given, the adjoint's weights are applied.
#[kernel(block = [64, 1, 4])]
pub fn pack_windows(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (slab, axial_map): (Slab, AxialMap),
    to: Out3d<Quad>,
) {
    let [column, slice, view] = at.position();
    let rays = rays.get(from.first_view + view);
    let mut values = [0.0; 4];
    unroll!(n in WINDOW => {
        values[n] = axial_map.interpolate(
            slab.first + slice,
            #[inline(always)]
            |row| from.weighted(rays.as_ref(), column + n as u32, row, view),
        );
    });
    to.set(at, values);
}

/// Back-projects the views, and adds the result to the volume. The pixels of a tile fall within two columns of each other.
#[kernel(block = [4, 32, 1], min_blocks = 8)]
pub fn slice_back(
    at: Thread3d,
    windows: Slice3d<Quad>,
    params: BackprojectParams,
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let ([i, j, slice], [width, slices, views]) = (at.position(), windows.size());
    assert!((width >= WINDOW) & (slice < slices) & (i < 1 << 24) & (j < 1 << 24));
    let (i, j) = (2 * TILES * i, 2 * j);
    // The thread's sums are numbered by tile and pixel.
    let voxel_index = |n: usize| {
        let index = [i + (n / 4 * 2 + n % 2) as u32, j + (n / 2 % 2) as u32, slice];
        ((index[0] < slab.size[0]) & (index[1] < slab.size[1])).then_some(index)
    };
    let (mut sums, mut x, y) = ([[0.0; 4]; TILES as usize], [0.0; TILES as usize], slab.centered(1, j));
    unroll!(tile in TILES => x[tile] = slab.centered(0, i + 2 * tile as u32));
    unroll!(n in 4 * TILES => if let Some(index) = voxel_index(n) {
        // SAFETY: the tiles of the threads do not overlap.
        sums[n / 4][n % 4] = unsafe { volume.read(index) };
    });
    for view in 0..views {
        let column = matrices.read(params.first_view + view).column;
        let along_y = fma(column[1], y, column[3]);
        unroll!(tile in TILES => {
            let u = fma(column[0], x[tile], along_y) + params.margin as f32;
            let (left, positions) = place_window(2, u, column, width - WINDOW);
            // SAFETY: the window starts within the width, and the slice is in range, as is asserted above.
            let window = unsafe { windows.read_unchecked([left, slice, view]) };
            unroll!(n in WINDOW => {
                let mut weights = [0.0; 4];
                unroll!(pixel in 4 => weights[pixel] = triangle(positions[pixel] - n as f32));
                sums[tile] = sums[tile].add_scaled(weights, window[n]);
            });
        });
    }
    unroll!(n in 4 * TILES => if let Some(index) = voxel_index(n) {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[n / 4][n % 4]) };
    });
}

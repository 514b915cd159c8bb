//! Voxel-driven back-projection for cone beams and arbitrary vector geometries.
//!
//! Each view is one layer of a layered texture, because a layered fetch is twice as fast as a 3D one. A thread keeps a
//! column of voxels in registers through all views, and each quad of threads covers 2 x 2 columns. The kernels are
//! bound by the texture fetch rate.

use cutex_device::math::fma;
use cutex_device::{
    D3, Floats, KernelArg, Layered2d, Out3d, Scatter, Slice1d, Surface, Texture, Thread3d, Tile3d, kernel,
};

use super::layers::{Exact, Hardware, Layers};
use super::view::{ProjectionMatrix, Projections, Rays, Slab, apply};
use crate::tools::{opaque_zero, reciprocal, unroll};

const BLOCK: [u32; 3] = [16, 16, 1];
/// The number of voxels along z that a thread accumulates.
const RUN: u32 = 8;

/// Whether a voxel of a thread's run is computed. The CPU skips the voxels beyond the launch extent. A GPU computes
/// them, because the test would slow it down.
#[inline(always)]
fn is_needed(tile: Tile3d, k: usize) -> bool {
    cfg!(target_arch = "nvptx64") || tile.position([0, 0, k as u32])[2] < tile.extent()[2]
}

/// The views and detector rows that the layers hold. `margin` is that of [`Projections`].
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct PackedViews {
    pub first_view: u32,
    pub views: u32,
    pub first_row: u32,
    pub margin: u32,
}

/// Copies projections into layers, starting at the row `first_row`. If `rays` is given, the adjoint's weights are applied.
#[kernel(for S in [Hardware, Exact])]
pub fn pack_views<S: Layers>(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    first_row: u32,
    to: S::Write<'_>,
) {
    let [column, row, view] = at.position();
    let rays = rays.get(from.first_view + view);
    S::write(to, at, from.weighted(rays.as_ref(), column, (first_row + row) as i32, view));
}

/// The magnification and the two texture coordinates of a run of voxels. This loop is kept apart from the fetches, so that
/// it is vectorized on the CPU.
#[inline(always)]
fn project_run(
    ProjectionMatrix { column, row, depth }: ProjectionMatrix,
    packed: PackedViews,
    [x, y, z]: [f32; 3],
) -> [[f32; RUN as usize]; 3] {
    let [mut scale, mut u, mut v] = [[0.0; RUN as usize]; 3];
    unroll!(k in RUN => {
        let z = z + k as f32;
        scale[k] = reciprocal(apply(depth, x, y, z));
        u[k] = fma(apply(column, x, y, z), scale[k], packed.margin as f32 + 0.5);
        v[k] = fma(apply(row, x, y, z), scale[k], 0.5) - packed.first_row as f32;
    });
    [scale, u, v]
}

/// Back-projects the views, and adds the result to the volume.
#[kernel(block = BLOCK, tile = [1, 1, RUN], quads = true, min_blocks = 4, for S in [Hardware, Exact])]
pub fn back<S: Layers>(
    tile: Tile3d,
    layers: S::Read<'_>,
    packed: PackedViews,
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Out3d<f32>,
) {
    let Some(first) = tile.first() else { return };
    let [x, y, z] = first.position();
    let (x, y, z) = (slab.centered(0, x), slab.centered(1, y), slab.centered(2, slab.first + z));
    let mut sums = [0.0; RUN as usize];
    unroll!(k in RUN => if let Some(at) = tile.at([0, 0, k as u32]) {
        sums[k] = volume.get(at);
    });
    for view in 0..packed.views {
        let [scale, u, v] = project_run(matrices.read(packed.first_view + view), packed, [x, y, z]);
        unroll!(k in RUN => if is_needed(tile, k) {
            sums[k] = fma(S::sample(layers, [u[k], v[k]], view), scale[k] * scale[k], sums[k]);
        });
    }
    unroll!(k in RUN => if let Some(at) = tile.at([0, 0, k as u32]) {
        volume.set(at, sums[k]);
    });
}

/// Like [`pack_views`], but the two channels of a texel hold a view and the view 180 degrees later.
#[kernel]
pub fn pack_paired(
    at: Thread3d,
    (first, second): (Projections, Projections),
    rays: Slice1d<Rays>,
    first_row: u32,
    to: Surface<Layered2d, [f32; 2]>,
) {
    let [column, row, view] = at.position();
    let (rays, row) = (rays.get(first.first_view + view), (first_row + row) as i32);
    let rays = rays.as_ref();
    to.write(at, [first.weighted(rays, column, row, view), second.weighted(rays, column, row, view)]);
}

/// Like [`back`], for layers from [`pack_paired`]. The second view projects `(-x, -y)` to the same detector position as
/// the first view projects `(x, y)`, whatever the detector's shift or tilt. A thread takes both of those voxel columns,
/// and the launch covers the first half of the volume along y.
#[kernel(block = BLOCK, tile = [1, 1, RUN], quads = true, min_blocks = 3)]
pub fn back_paired(
    tile: Tile3d,
    layers: Texture<Layered2d, [f32; 2]>,
    packed: PackedViews,
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let Some(first) = tile.first() else { return };
    let ([i, j, plane], [nx, ny, _]) = (first.position(), slab.size);
    assert!((i < nx) & (j < ny.div_ceil(2)));
    // A rotation by 180 degrees maps the middle row onto itself, so each column of that row is written only by its own
    // thread.
    let voxel_index = |k: usize, side: usize, zero: u32| {
        let ([i, j], slice) =
            (if side == 0 { [i, j] } else { [nx - 1 - i, ny - 1 - j] }, plane + zero + k as u32);
        ((slice < slab.count) & (side == 0 || 2 * j + 1 != ny)).then_some([i, j, slice])
    };
    let (x, y, z) = (slab.centered(0, i), slab.centered(1, j), slab.centered(2, slab.first + plane));
    let mut sums = [[0.0; 2]; RUN as usize];
    unroll!(n in 2 * RUN => if let Some(index) = voxel_index(n / 2, n % 2, 0) {
        // SAFETY: each column of the first half has one thread for each run, and so has its opposite.
        sums[n / 2][n % 2] = unsafe { volume.read(index) };
    });
    for view in 0..packed.views {
        let matrix = matrices.read(packed.first_view + view);
        unroll!(side in 2 => {
            let [scale, u, v] = project_run(matrix, packed, if side == 0 { [x, y, z] } else { [-x, -y, z] });
            unroll!(k in RUN => if is_needed(tile, k) {
                let [own, opposite] = layers.sample(([u[k], v[k]], view));
                sums[k] = sums[k].add_scaled(if side == 0 { [own, opposite] } else { [opposite, own] }, scale[k] * scale[k]);
            });
        });
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(n in 2 * RUN => if let Some(index) = voxel_index(n / 2, n % 2, opaque_zero(packed.views)) {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[n / 2][n % 2]) };
    });
}

/// On a circular orbit, a voxel and its mirror image in the orbit's plane project onto mirrored detector rows. With
/// those two rows as the channels of a texel, one fetch serves both.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Mirror {
    /// The sum of the indices of a row and of its mirror image.
    pub row_sum: i32,
    /// The slice of the launch's first plane, which is in the upper half.
    pub first_slice: u32,
}

/// Like [`pack_views`], but the two channels of a texel hold a row and its mirror image.
#[kernel]
pub fn pack_mirrored(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (first_row, mirror): (u32, Mirror),
    to: Surface<Layered2d, [f32; 2]>,
) {
    let [column, row, view] = at.position();
    let (rays, row) = (rays.get(from.first_view + view), (first_row + row) as i32);
    let rays = rays.as_ref();
    to.write(
        at,
        [from.weighted(rays, column, row, view), from.weighted(rays, column, mirror.row_sum - row, view)],
    );
}

/// Like [`back`], for a circular orbit. Of each mirrored pair of slices, it updates those that lie in the slab.
#[kernel(block = BLOCK, tile = [1, 1, RUN], quads = true, min_blocks = 4)]
pub fn back_mirrored(
    tile: Tile3d,
    layers: Texture<Layered2d, [f32; 2]>,
    (packed, mirror): (PackedViews, Mirror),
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let Some(first) = tile.first() else { return };
    let ([i, j, plane], slices) = (first.position(), slab.size[2]);
    assert!((mirror.first_slice >= slices / 2) & (mirror.first_slice < slices) & (slices < 1 << 30));
    // The index of one of a pair of voxels, if this thread writes it. The middle slice is its own mirror image.
    let voxel_index = |k: usize, side: usize, zero: u32| {
        let upper = mirror.first_slice + zero + plane + k as u32;
        let slice = if side == 0 { upper } else { (slices - 1).wrapping_sub(upper) };
        let index = slice.wrapping_sub(slab.first);
        let exists =
            (plane + (k as u32) < tile.extent()[2]) & (upper < slices) & (side == 0 || slice != upper);
        (exists & (index < slab.count)).then_some([i, j, index])
    };
    let (x, y, z) = (slab.centered(0, i), slab.centered(1, j), slab.centered(2, mirror.first_slice + plane));
    let mut sums = [[0.0; 2]; RUN as usize];
    unroll!(n in 2 * RUN => if let Some(index) = voxel_index(n / 2, n % 2, 0) {
        // SAFETY: each upper slice has one thread for each column, and so has its mirror image.
        sums[n / 2][n % 2] = unsafe { volume.read(index) };
    });
    let middle = 0.5 * mirror.row_sum as f32 + 0.5;
    for view in 0..packed.views {
        let ProjectionMatrix { column, row, depth } = matrices.read(packed.first_view + view);
        let scale = reciprocal(apply(depth, x, y, 0.0));
        let u = fma(apply(column, x, y, 0.0), scale, packed.margin as f32 + 0.5);
        unroll!(k in RUN => if is_needed(tile, k) {
            let v = fma(z + k as f32, row[2] * scale, middle) - packed.first_row as f32;
            sums[k] = sums[k].add_scaled(layers.sample(([u, v], view)), scale * scale);
        });
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(n in 2 * RUN => if let Some(index) = voxel_index(n / 2, n % 2, opaque_zero(tile.extent()[2])) {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[n / 2][n % 2]) };
    });
}

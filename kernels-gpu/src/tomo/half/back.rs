//! Voxel-driven back-projection from [`images`](super::images), for any geometry.
//!
//! If a view and a voxel are rotated about z by the same angle, the voxel projects to the same detector position. A
//! thread therefore takes a run of voxels along z together with its rotated copies, and every channel of every sample
//! belongs to one of those. The L1 cache and the instruction rate bound the kernel about equally.

use cutex_device::math::{fast, fma};
use cutex_device::{D1, D3, Floats, Scatter, Slice1d, Thread3d, kernel};

use super::images::{Gain, Halves, ImageLayout, Quarters, Sampler, ShortSum, Turns, Whole, turned};
use super::peak::Peak;
use crate::tomo::Quad;
use crate::tomo::view::{ProjectionMatrix, Projections, Rays, Slab};
use crate::tools::{opaque_zero, unroll};

/// The number of voxels along z that a thread takes.
pub const RUN: u32 = 8;
/// The size of a block along x and y, in voxel columns.
pub const SIDE: u32 = 16;
const MIDDLE: f32 = (RUN - 1) as f32 / 2.0;

/// Packs a batch of views for each channel. If `rays` is given, the adjoint's weights are applied.
///
/// # Safety
///
/// The extent is the layout's pitch, its padded height and its layers, which together have fewer than 2^32 texels.
#[kernel(block = [64, 4, 1], for T in [Whole, Halves, Quarters])]
pub unsafe fn pack_half_views<T: Turns>(
    at: Thread3d,
    from: [Projections; 4],
    rays: Slice1d<Rays>,
    (layout, peak): (ImageLayout, Peak),
    to: Scatter<D1, T::Texel>,
) {
    let ([.., view], scale) = (at.position(), peak.scale());
    let rays = rays.get(from[0].first_view + view);
    // SAFETY: as the caller promises.
    unsafe {
        layout.pack::<T>(
            to,
            at.position(),
            #[inline(always)]
            |channel, [column, row]| {
                let row = row.wrapping_add(layout.first[1]) as i32;
                let is_inside = column < layout.size[0];
                if is_inside { from[channel].weighted(rays.as_ref(), column, row, view) * scale } else { 0.0 }
            },
        );
    }
}

/// The normalized positions and the gains of a run of voxels, whose middle is at `[x, y, z]`. Unless the detector is tilted out of the
/// vertical, the depth hardly changes along the run.
#[inline(always)]
fn project_run<const IS_TILTED: bool>(
    ProjectionMatrix { column, row, depth }: ProjectionMatrix,
    [x, y, z]: [f32; 3],
) -> [([f32; 2], Gain); RUN as usize] {
    // The terms in z come first, because the rotated copies share them.
    let apply = |row: Quad| fma(row[0], x, fma(row[1], y, fma(row[2], z, row[3])));
    let (middle, distance) = ([apply(column), apply(row)], apply(depth));
    let scale = fast::recip(distance);
    // These are the derivatives of the two quotients.
    let slope = |middle: f32, row: Quad| fma(middle * scale, -depth[2], row[2]) * scale;
    let mut run = [([0.0; 2], Gain::new(scale * scale)); RUN as usize];
    unroll!(k in RUN => {
        let offset = k as f32 - MIDDLE;
        if IS_TILTED {
            let scale = fast::recip(fma(depth[2], offset, distance));
            let position = [fma(column[2], offset, middle[0]) * scale, fma(row[2], offset, middle[1]) * scale];
            run[k] = (position, Gain::new(scale * scale));
        } else {
            let along = |middle: f32, row: Quad| fma(slope(middle, row), offset, middle * scale);
            run[k].0 = [along(middle[0], column), along(middle[1], row)];
        }
    });
    run
}

/// The size of the region of a slice whose rotated copies cover the slice: the whole slice, the first half of its rows,
/// or its first quadrant.
#[inline(always)]
pub fn part_of_slice(turns: usize, [nx, ny]: [u32; 2]) -> [u32; 2] {
    [if turns == 4 { nx.div_ceil(2) } else { nx }, if turns > 1 { ny.div_ceil(2) } else { ny }]
}

/// Back-projects the views, and adds the result to the volume. The launch covers [`part_of_slice`] with whole blocks.
#[kernel(
    block = [SIDE, SIDE, 1],
    min_blocks = 2,
    for (T, IS_TILTED) in [(Whole, false), (Whole, true), (Halves, false), (Halves, true), (Quarters, false), (Quarters, true)],
)]
pub fn half_back<T: Turns, const IS_TILTED: bool>(
    at: Thread3d,
    (texels, layout, peak): (Slice1d<T::Texel>, ImageLayout, Peak),
    (matrices, first_view, margin): (Slice1d<ProjectionMatrix>, u32, u32),
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    // Sixteen neighbouring threads take 4 x 4 columns, whose samples lie close together in any view.
    let ([x, y, run], [nx, ny, _]) = (at.position(), slab.size);
    let (i, j) = (x / SIDE * SIDE + x % 4 + y % 4 * 4, y / 4 * 4 + x % SIDE / 4);
    let [width, height] = part_of_slice(T::COUNT, [nx, ny]);
    if (i >= width) | (j >= height) {
        return;
    }
    assert!(T::COUNT < 4 || nx == ny);
    let first = slab.first + run * RUN;
    let voxel_index = |k: usize, turn: usize, zero: u32| {
        let [x, y] = turned::<T>(turn, [i + zero, j + zero], [nx, ny]);
        let slice = (first + zero + k as u32).wrapping_sub(slab.first);
        // The rotated copies of the middle row belong to other threads. With four rotations, so does the middle row
        // itself, except for its centre.
        let is_own = T::COUNT == 1 || 2 * j + 1 != ny || (turn == 0 && (T::COUNT == 2 || i == j));
        (is_own & (turn < T::COUNT) & (slice < slab.count)).then_some([x, y, slice])
    };
    let mut sums = [[0.0; 4]; RUN as usize];
    unroll!(k in RUN => unroll!(turn in 4 => if let Some(index) = voxel_index(k, turn, 0) {
        // SAFETY: no other thread has this voxel.
        sums[k][turn] = unsafe { volume.read(index) };
    }));
    let (sampler, unit, z) =
        (Sampler::<T>::new(texels, layout), peak.unit(), slab.centered(2, first) + MIDDLE);
    let [[across, left], [down, top]] = layout.normalization;
    for view in 0..layout.layers {
        let ProjectionMatrix { column, row, depth } = matrices.read(first_view + view);
        let column = column.scale(across).add_scaled(depth, fma(margin as f32, across, left));
        let matrix = ProjectionMatrix { column, row: row.scale(down).add_scaled(depth, top), depth };
        let mut short_sums = [ShortSum::default(); RUN as usize];
        let (mut x, mut y) = (slab.centered(0, i), slab.centered(1, j));
        unroll!(turn in 4 => if turn < T::COUNT {
            let run = project_run::<IS_TILTED>(matrix, [x, y, z]);
            unroll!(k in RUN => {
                sampler.add(&mut short_sums[k], (run[k].0, view), run[k].1);
                short_sums[k].rotate::<T>();
            });
            (x, y) = if T::COUNT == 4 { (-y, x) } else { (-x, -y) };
        });
        unroll!(k in RUN => unroll!(turn in 4 => if turn < T::COUNT {
            sums[k][turn] = fma(short_sums[k].channel::<T>(turn), unit, sums[k][turn]);
        }));
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(k in RUN => unroll!(turn in 4 => if turn < T::COUNT
        && let Some(index) = voxel_index(k, turn, opaque_zero(layout.layers))
    {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[k][turn]) };
    }));
}

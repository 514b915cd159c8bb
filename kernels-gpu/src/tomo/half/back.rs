//! Voxel-driven back-projection from [`images`](super::images), for any geometry.
//!
//! A view that is turned about z sees the turned voxel where the first view sees the voxel itself. A thread therefore takes
//! a run of voxels along z together with its turned copies, and every channel of every sample belongs to one of them.
//! The L1 cache and the instruction rate bound the kernel about equally.

use cutex_device::math::fma;
use cutex_device::{D1, D3, Scatter, Slice1d, Thread3d, kernel};

use super::images::{Corners, Gain, ImageLayout, ORIGIN, Sampler, ShortSum, Texel, turned};
use super::peak::Peak;
use crate::tomo::Quad;
use crate::tomo::view::{ProjectionMatrix, Projections, Rays, Slab};
use crate::tools::{opaque_zero, reciprocal, unroll};

/// The voxels along z that a thread takes. Runs start at multiples of it, however the volume is split.
pub const RUN: u32 = 4;
const MIDDLE: f32 = (RUN - 1) as f32 / 2.0;

/// Packs a batch of views for each channel. If `rays` is given, the adjoint's weights are applied.
///
/// # Safety
///
/// The extent is the layout's pitch, its padded height and its layers, which together have fewer than 2^32 texels.
#[kernel(block = [64, 4, 1], for TURNS in [1, 2, 4])]
pub unsafe fn pack_half_views<const TURNS: usize>(
    at: Thread3d,
    from: [Projections; 4],
    rays: Slice1d<Rays>,
    (layout, peak): (ImageLayout, Peak),
    to: Scatter<D1, Texel>,
) {
    let ([.., view], scale) = (at.position(), peak.scale());
    let rays = rays.get(from[0].first_view + view);
    // SAFETY: as the caller promises.
    unsafe {
        layout.pack::<TURNS>(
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

/// The positions and the gains of a run of voxels, whose middle is at `[x, y, z]`. Unless the detector is tilted out of the
/// vertical, the depth hardly changes along the run.
#[inline(always)]
fn project_run<const IS_TILTED: bool>(
    ProjectionMatrix { column, row, depth }: ProjectionMatrix,
    [x, y, z]: [f32; 3],
    margin: f32,
) -> [([f32; 2], Gain); RUN as usize] {
    // The terms in z come first, because the turned copies share them.
    let apply = |row: Quad| fma(row[0], x, fma(row[1], y, fma(row[2], z, row[3])));
    let (middle, distance) = ([apply(column), apply(row)], apply(depth));
    let scale = reciprocal(distance);
    let bend = if IS_TILTED { 0.0 } else { -depth[2] * scale };
    let slopes = [fma(middle[0], bend, column[2]), fma(middle[1], bend, row[2])];
    let mut run = [([0.0; 2], Gain::new(0.0)); RUN as usize];
    unroll!(k in RUN => {
        let offset = k as f32 - MIDDLE;
        let scale = if IS_TILTED { reciprocal(fma(depth[2], offset, distance)) } else { scale };
        let along = |axis: usize, origin: f32| fma(fma(slopes[axis], offset, middle[axis]), scale, origin);
        run[k] = ([along(0, ORIGIN + margin), along(1, ORIGIN)], Gain::new(scale * scale));
    });
    run
}

/// Back-projects the views, and adds the result to the volume. The launch covers the first half of the volume's rows if
/// there are two channels, and its first quadrant if there are four.
#[kernel(
    block = [4, 16, 4],
    min_blocks = 3,
    for (TURNS, IS_TILTED) in [(1, false), (1, true), (2, false), (2, true), (4, false), (4, true)],
)]
pub fn half_back<const TURNS: usize, const IS_TILTED: bool>(
    at: Thread3d,
    (texels, layout, peak): (Corners, ImageLayout, Peak),
    (matrices, first_view, margin): (Slice1d<ProjectionMatrix>, u32, u32),
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let ([i, j, run], [nx, ny, _]) = (at.position(), slab.size);
    assert!((TURNS == 1 || j < ny.div_ceil(2)) & (TURNS < 4 || (nx == ny) & (i < nx.div_ceil(2))));
    let first = (slab.first / RUN + run) * RUN;
    let voxel_index = |k: usize, turn: usize, zero: u32| {
        let [x, y] = turned::<TURNS>(turn, [i + zero, j + zero], [nx, ny]);
        let slice = (first + zero + k as u32).wrapping_sub(slab.first);
        // The middle row's turned copies belong to other threads. In a quadrant, so does all of it but the centre.
        let is_own = TURNS == 1 || 2 * j + 1 != ny || (turn == 0 && (TURNS == 2 || i == j));
        (is_own & (slice < slab.count)).then_some([x, y, slice])
    };
    let mut sums = [[0.0; TURNS]; RUN as usize];
    unroll!(k in RUN => unroll!(turn in const TURNS => if let Some(index) = voxel_index(k, turn, 0) {
        // SAFETY: no other thread has this voxel.
        sums[k][turn] = unsafe { volume.read(index) };
    }));
    let (sampler, unit, z) = (Sampler::new(texels, layout), peak.unit(), slab.centered(2, first) + MIDDLE);
    for view in 0..layout.layers {
        let (matrix, mut short_sums) =
            (matrices.read(first_view + view), [ShortSum::<TURNS>::default(); RUN as usize]);
        let (mut x, mut y) = (slab.centered(0, i), slab.centered(1, j));
        unroll!(_ in const TURNS => {
            let run = project_run::<IS_TILTED>(matrix, [x, y, z], margin as f32);
            unroll!(k in RUN => {
                // SAFETY: the view is one of the layers.
                unsafe { sampler.add(&mut short_sums[k], (run[k].0, view), run[k].1) };
                short_sums[k].rotate();
            });
            (x, y) = if TURNS == 4 { (-y, x) } else { (-x, -y) };
        });
        unroll!(k in RUN => unroll!(turn in const TURNS => {
            sums[k][turn] = fma(short_sums[k].channel(turn), unit, sums[k][turn]);
        }));
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(k in RUN => unroll!(turn in const TURNS => {
        if let Some(index) = voxel_index(k, turn, opaque_zero(layout.layers)) {
            // SAFETY: as above.
            unsafe { volume.write(index, sums[k][turn]) };
        }
    }));
}

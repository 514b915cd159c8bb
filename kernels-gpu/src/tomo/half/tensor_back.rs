//! Back-projection of a stack on the tensor cores. A line of the [`fragments`](super::fragments) is a view, a cell is two
//! neighbouring columns, and a warp's outputs are 4 x 4 pixels.

use cutex_device::math::{fast, fma, to_u32};
use cutex_device::{Block3d, D3, Half2, KernelArg, Out3d, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::fragments::{Fragment, LINES, Lane, QUADS, WINDOW, contents, multiply, weights};
use super::peak::Peak;
use crate::tomo::stack_back::BackprojectParams;
use crate::tomo::view::{AxialMap, ProjectionMatrix, Projections, Rays, Slab};
use crate::tools::{assert_within, unroll};

pub const THREADS: u32 = 512;
/// The prefetch distance, in views.
const PREFETCH_DISTANCE: u32 = 4;

/// Packs projections, interpolated to the slices' heights. If `rays` is given, the adjoint's weights are applied.
#[kernel(block = [256, 1, 1])]
pub fn pack_view_fragments(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (slab, axial_map): (Slab, AxialMap),
    peak: Peak,
    to: Out3d<Fragment>,
) {
    let ([x, chunk, view], scale) = (at.position(), peak.scale());
    let ((cell, slice), rays) = (contents(x, chunk), rays.get(from.first_view + view));
    let mut fragment = [Half2::ZERO; 4];
    unroll!(k in 4 => if view < from.views {
        let mut pair = [0.0; 2];
        unroll!(n in 2 => {
            pair[n] = axial_map.interpolate(
                slab.first + slice + k as u32,
                #[inline(always)]
                |row| from.weighted(rays.as_ref(), 2 * cell + n as u32, row, view) * scale,
            );
        });
        fragment[k] = Half2::from_f32(pair);
    });
    to.set(at, fragment);
}

/// The columns that 4 x 4 pixels project onto, in any view.
#[derive(Clone, Copy, Debug, KernelArg)]
#[repr(C)]
pub struct Footprint {
    /// The greatest distance of a pixel from the middle of the tile, in columns.
    pub reach: f32,
    /// The number of windows that cover the tile.
    pub windows: u32,
}

/// The detector positions of a lane's pixels in one view.
#[derive(Clone, Copy)]
struct Placement {
    cell: u32,
    /// The distance from the cell's first column to each pixel.
    distances: [f32; 2],
    gains: [f32; 2],
}

/// Back-projects the views, and adds the result to the volume.
#[kernel(
    block = [THREADS, 1, 1],
    min_blocks = 1,
    for (N, AT_ONCE, IS_FAN) in [(4, 4, false), (4, 4, true), (16, 2, false), (16, 2, true)],
)]
pub fn tensor_back<const N: usize, const AT_ONCE: usize, const IS_FAN: bool>(
    mut block: Block3d,
    (fragments, peak): (Slice3d<Fragment>, Peak),
    (params, footprint): (BackprojectParams, Footprint),
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    const { assert!(LINES.is_multiple_of(AT_ONCE as u32)) };
    let (lanes, [width, _, views]) = (Lane::all::<N>(&mut block, fragments), fragments.size());
    assert!(!matrices.is_empty() & (footprint.windows <= width / QUADS / WINDOW));
    let (last, rightmost) = (matrices.size() - 1, width / QUADS - WINDOW * footprint.windows);
    let mut sums = block.per_thread([[[0.0; 2]; 2]; N]);
    for window in 0..footprint.windows {
        // The lanes' pixels are projected one iteration ahead, so that the loads do not wait for that arithmetic.
        macro_rules! place {
            ($first:expr) => {
                lanes.map(
                    #[inline(always)]
                    |lane| {
                        let mut placements = [Placement { cell: 0, distances: [0.0; 2], gains: [0.0; 2] }; AT_ONCE];
                        unroll!(k in const AT_ONCE => {
                            // SAFETY: the index is clamped to the last matrix.
                            let matrix = unsafe { matrices.read_unchecked((params.first_view + $first + k as u32).min(last)) };
                            let project = |[i, j]: [u32; 2], offset: [f32; 2]| {
                                project::<IS_FAN>(matrix, params, [slab.centered(0, i) + offset[0], slab.centered(1, j) + offset[1]])
                            };
                            // Beyond the detector the windows stay at its edge, and the weights fall to zero.
                            let left = to_u32(0.5 * (project(lane.corner, [1.5; 2]).0 - footprint.reach)).min(rightmost);
                            let cell = left + WINDOW * window + lane.cell;
                            let (upper, lower) = (project(lane.output, [0.0; 2]), project(lane.output, [0.0, 2.0]));
                            let distances = [fma(cell as f32, -2.0, upper.0), fma(cell as f32, -2.0, lower.0)];
                            placements[k] = Placement { cell, distances, gains: [upper.1, lower.1] };
                        });
                        (*lane, placements)
                    },
                )
            };
        }
        let (mut next, mut view) = (place!(0), 0);
        while view < views {
            let operands = next.map(
                #[inline(always)]
                |(lane, placements)| {
                    let mut operands = [([Half2::ZERO; 2], [Half2::ZERO; N]); AT_ONCE];
                    unroll!(k in const AT_ONCE => {
                        let Placement { cell, distances: [upper, lower], gains } = placements[k];
                        // SAFETY: the windows end within the width, and the number of views is a multiple of `AT_ONCE`.
                        let values = unsafe { lane.load(fragments, cell, view + k as u32) };
                        operands[k] = ([weights([upper, upper - 1.0], gains[0]), weights([lower, lower - 1.0], gains[1])], values);
                    });
                    // Each lane prefetches some of the cache lines of a later iteration, in which the window has hardly
                    // moved.
                    let (chunk, ahead) = (lane.quad % (N as u32 / 4), lane.quad / (N as u32 / 4) % AT_ONCE as u32);
                    let x = placements[0].cell * QUADS + lane.quad / 4 * 4;
                    fragments.prefetch([x, lane.chunk + chunk, view + PREFETCH_DISTANCE + ahead]);
                    operands
                },
            );
            view += AT_ONCE as u32;
            next = place!(view);
            multiply(&mut block, &operands, &mut sums);
        }
    }
    block.each(
        #[inline(always)]
        |tile| {
            let (lane, [nx, ny, _]) = (lanes.get(tile), slab.size);
            assert_within([nx, ny, slab.count], volume.size());
            let voxel_index = |pixel: usize, slice: u32| {
                let index = [lane.output[0], lane.output[1] + 2 * pixel as u32, slice];
                ((index[0] < nx) & (index[1] < ny) & (slice < slab.count)).then_some(index)
            };
            // SAFETY: each lane of each block has its own pixels and slices.
            unsafe { lane.add_sums(sums.get(tile), [peak.unit(); 2], volume, voxel_index) };
        },
    );
}

/// The detector column that a point projects onto, and the view's weight there.
#[inline(always)]
fn project<const IS_FAN: bool>(
    ProjectionMatrix { column, depth, .. }: ProjectionMatrix,
    params: BackprojectParams,
    [x, y]: [f32; 2],
) -> (f32, f32) {
    let (u, margin) = (fma(column[0], x, fma(column[1], y, column[3])), params.margin as f32);
    if !IS_FAN {
        return (u + margin, 1.0);
    }
    let scale = fast::recip(fma(depth[0], x, fma(depth[1], y, depth[3])));
    (fma(u, scale, margin), if params.squared { scale * scale } else { scale })
}

//! Forward projection of a stack by Joseph's method, on the tensor cores. A line of the [`fragments`](super::fragments) is
//! two neighbouring planes, a cell has a pixel of each, and a warp's outputs are the rays of 4 columns in 4 views.
//!
//! A launch handles the rays with one main axis. The rays of a warp cross each other, so the number of windows that
//! covers them is recomputed for every `STRETCH` lines.

use cutex_device::math::{fma, to_u32};
use cutex_device::{Block3d, D3, Half2, Out3d, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::forward::Band;
use super::fragments::{Fragment, LINES, Lane, QUADS, WINDOW, contents, multiply, weights};
use super::peak::Peak;
use crate::tomo::forward::Line;
use crate::tomo::layers::or_zero;
use crate::tomo::stack_forward::{BORDER, StackRay};
use crate::tomo::view::{AxialMap, Rays, Slab};
use crate::tools::{assert_within, unroll};

pub const THREADS: u32 = 256;
/// The number of consecutive lines (a stretch) that use the same number of windows.
const STRETCH: u32 = 16;
/// The number of lines that a warp loads at once.
const AT_ONCE: usize = 2;
/// The sentinel position of an inactive ray.
const NOWHERE: f32 = -1e9;
/// The margin in pixels by which the windows are widened on each side, which covers the rounding of positions.
const SLACK: f32 = 0.01;

/// Packs a volume for the rays along one axis, interpolated to the rows' heights.
#[kernel(block = [64, 1, 4])]
pub fn pack_slice_fragments(
    at: Thread3d,
    volume: Slice3d<f32>,
    (slab, axial_map): (Slab, AxialMap),
    (first_row, is_along_y): (u32, bool),
    peak: Peak,
    to: Out3d<Fragment>,
) {
    let ([x, chunk, line], scale) = (at.position(), peak.scale());
    let ((cell, row), mut fragment) = (contents(x, chunk), [Half2::ZERO; 4]);
    unroll!(k in 4 => {
        let mut pair = [0.0; 2];
        unroll!(n in 2 => {
            let [x, y] = if is_along_y { [cell, 2 * line + n as u32] } else { [2 * line + n as u32, cell] };
            pair[n] = axial_map.interpolate(
                first_row + row + k as u32,
                #[inline(always)]
                |z| or_zero(volume, [x, y, (z as u32).wrapping_sub(slab.first)]) * scale,
            );
        });
        fragment[k] = Half2::from_f32(pair);
    });
    to.set(at, fragment);
}

/// The least and the greatest position of some rays in the two planes of a line.
#[inline(always)]
fn span(rays: [Line; 2], line: u32) -> [f32; 2] {
    let mut span = [f32::MAX, f32::MIN];
    unroll!(n in 2 => if rays[n].offset != NOWHERE {
        let position = fma(rays[n].slope, (2 * line) as f32, rays[n].offset);
        span = join(span, [position + rays[n].slope.min(0.0), position + rays[n].slope.max(0.0)]);
    });
    span
}

#[inline(always)]
fn join(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Projects a packed volume, and adds the result to the projections. The outputs are the columns and the views.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3, for N in [4, 8])]
pub fn tensor_forward<const N: usize>(
    mut block: Block3d,
    (fragments, peak): (Slice3d<Fragment>, Peak),
    (slab, is_along_y): (Slab, bool),
    (rays, first_view): (Slice1d<Rays>, u32),
    voxel: f32,
    (projections, band): (Scatter<D3, f32>, Band),
) {
    const { assert!(LINES.is_multiple_of(AT_ONCE as u32) && STRETCH.is_multiple_of(LINES)) };
    let (lanes, [width, _, lines]) = (Lane::all::<N>(&mut block, fragments), fragments.size());
    let (cells, columns) = (width / QUADS, projections.size()[0]);
    let ray = |lane: &Lane, n: usize| {
        let [column, view] = [lane.output[0], lane.output[1] + 2 * n as u32];
        let ray = StackRay::new(&rays.read(first_view + view.min(band.views - 1)), column, &slab);
        let takes_part = (column < columns) & (view < band.views) & (ray.is_along_y == is_along_y);
        (ray, takes_part)
    };
    let paths = lanes.map(
        #[inline(always)]
        |lane| {
            let mut paths = [Line { offset: NOWHERE, slope: 0.0 }; 2];
            unroll!(n in 2 => if let (StackRay { line, .. }, true) = ray(lane, n) {
                paths[n] = Line { offset: line.offset - BORDER[0] as f32, ..line };
            });
            (*lane, paths)
        },
    );
    if !block.any(&paths.map(|(_, paths)| (paths[0].offset != NOWHERE) | (paths[1].offset != NOWHERE))) {
        return;
    }
    let mut sums = block.per_thread([[[0.0; 2]; 2]; N]);
    // The least position is a concave function of the line and the greatest is a convex one, so their values at the two
    // ends of a stretch bound them within it.
    let mut ends = block.warp_reduce(&paths.map(|(_, paths)| span(*paths, 0)), join).map(|&start| [start; 2]);
    let mut first = 0;
    while first < lines {
        let end = block.warp_reduce(&paths.map(|(_, paths)| span(*paths, first + STRETCH)), join);
        ends.update(&end, |ends, &end| *ends = [ends[1], end]);
        let windows = block.max(&ends.map(
            #[inline(always)]
            |&[start, end]| {
                let ([least, greatest], spread) =
                    (join(start, end), (start[1] - start[0]).max(end[1] - end[0]));
                let needed = to_u32((spread + 2.0 + 2.0 * SLACK) / WINDOW as f32).min(cells / WINDOW - 1) + 1;
                if (greatest > -1.0) & (least < cells as f32) { needed } else { 0 }
            },
        ));
        let (windows, mut state) =
            (windows.min(cells / WINDOW), paths.map(|&(lane, paths)| (lane, paths, [0.0; 2])));
        state.update(&ends, |(.., left), [start, end]| {
            *left = [start[0] - SLACK, (end[0] - start[0]) / STRETCH as f32]
        });
        for window in 0..windows {
            let mut line = first;
            while line < lines.min(first + STRETCH) {
                let operands = state.map(
                    #[inline(always)]
                    |(lane, paths, left)| {
                        let mut operands = [([Half2::ZERO; 2], [Half2::ZERO; N]); AT_ONCE];
                        unroll!(k in const AT_ONCE => {
                            let left = to_u32(fma(left[1], (line - first) as f32 + k as f32, left[0]));
                            let cell = left.min(cells - WINDOW * windows) + WINDOW * window + lane.cell;
                            // SAFETY: the windows end within the width, and the number of lines is a multiple of
                            // `AT_ONCE`.
                            operands[k].1 = unsafe { lane.load(fragments, cell, line + k as u32) };
                            unroll!(n in 2 => {
                                let Line { slope, offset } = paths[n];
                                let distance = fma(slope, (2 * line) as f32 + (2 * k) as f32, offset) - cell as f32;
                                operands[k].0[n] = weights([distance, distance + slope], 1.0);
                            });
                        });
                        operands
                    },
                );
                multiply(&mut block, &operands, &mut sums);
                line += AT_ONCE as u32;
            }
        }
        first += STRETCH;
    }
    block.each(
        #[inline(always)]
        |tile| {
            let lane = lanes.get(tile);
            assert_within(
                [columns, band.first_row.saturating_add(band.rows), band.views],
                projections.size(),
            );
            let rays = [ray(&lane, 0), ray(&lane, 1)];
            let pixel_index = |n: usize, row: u32| {
                let index = [lane.output[0], band.first_row + row, lane.output[1] + 2 * n as u32];
                (rays[n].1 & (row < band.rows)).then_some(index)
            };
            let factors = [rays[0].0.step(voxel) * peak.unit(), rays[1].0.step(voxel) * peak.unit()];
            // SAFETY: each lane of each block has its own rays and rows.
            unsafe { lane.add_sums(sums.get(tile), factors, projections, pixel_index) };
        },
    );
}

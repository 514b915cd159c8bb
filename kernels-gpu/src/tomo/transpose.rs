//! The exact transpose of Joseph's projection, as a gather that needs no atomics.
//!
//! A first kernel records each ray's position as the forward kernels compute it. A second one finds the rays that pass
//! near a thread's voxels, and evaluates those positions with the same operations, so that even their rounding agrees.
//! Both gathers are compute-bound.

use cutex_device::math::{fma, to_u32};
use cutex_device::{
    D3, Floats, Out2d, Out3d, Scatter, Slice1d, Slice2d, Slice3d, Thread2d, Thread3d, Tile3d, kernel,
};

use super::Quad;
use super::forward::{Line, RayLines, main_axis};
use super::stack_forward::{BORDER, StackRay};
use super::view::{AxialMap, ProjectionMatrix, Projections, Rays, Slab, apply, triangle};
use crate::tools::{opaque_zero, reciprocal, unroll};

/// The search for rays is widened by this many pixels, which covers its rounding errors.
pub const SLACK: f32 = 0.01;
/// The number of columns that the gather of a stack loads at a time. The detector is padded on the right with as many
/// columns of zeros.
pub const WINDOW: u32 = 4;
/// The number of voxels along z that share their rays in the general gather, and the number of such runs for a thread.
const RUN: usize = 4;
const RUNS: usize = 2;

/// The coefficients with which [`horizontal_distance`] follows a ray whose main axis is x or y.
#[inline(always)]
fn horizontal(is_along_y: bool, Line { slope, offset }: Line) -> Quad {
    if is_along_y { [0.0, slope, -1.0, offset] } else { [slope, -1.0, 0.0, offset] }
}

/// The ray's position in a voxel's plane, minus the voxel's index. It has no branch on the main axis, and with either
/// one it rounds only where the forward kernels do.
#[inline(always)]
fn horizontal_distance([first, second, third, offset]: Quad, x: f32, y: f32) -> f32 {
    fma(x, third, fma(y, second, fma(x, first, offset)))
}

/// Writes the line of each ray of a stack, as `[column, view]`.
#[kernel]
pub fn stack_lines(at: Thread2d, rays: Slice1d<Rays>, first_view: u32, slab: Slab, to: Out2d<Quad>) {
    let [column, view] = at.position();
    let ray = StackRay::new(&rays.read(first_view + view), column, &slab);
    to.set(at, horizontal(ray.is_along_y, ray.line));
}

/// Packs projections as `[column, quad of slices, view]`. It transposes the interpolation from the slices to the rows,
/// whose heights `heights` gives, and multiplies by each ray's step.
#[kernel(block = [64, 1, 4])]
pub fn stack_values(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (slab, heights): (Slab, AxialMap),
    voxel: f32,
    to: Out3d<Quad>,
) {
    let [column, quad, view] = at.position();
    let step = StackRay::new(&rays.read(from.first_view + view), column, &slab).step(voxel);
    let (rows_per_slice, mut values) = (1.0 / heights.scale, [0.0; 4]);
    let reach = rows_per_slice.abs() + 1.0;
    unroll!(k in 4 => {
        let slice = (4 * quad + k as u32) as f32;
        let middle = (slice - heights.offset) * rows_per_slice;
        for row in to_u32(middle - reach)..to_u32(middle + reach + 1.0).min(from.rows) {
            let weight = triangle(fma(row as f32, heights.scale, heights.offset) - slice);
            if weight > 0.0 && column < from.data.size()[0] {
                values[k] = fma(from.data.read([column, row, view]), weight * step, values[k]);
            }
        }
    });
    to.set(at, values);
}

/// The weight of each of four rays in each of 2 x 2 pixels, from the pixel `[x, y]` on.
#[inline(always)]
fn stack_weights<const IS_PARALLEL: bool>(rays: [Quad; 4], [x, y]: [f32; 2]) -> [[f32; 4]; 4] {
    let (mut weights, border) = ([[0.0; 4]; 4], BORDER[0] as f32);
    // Parallel rays share their main axis and their slope, so those are chosen once.
    let is_along_y = rays[0][2] != 0.0;
    let (slope, plane, across) =
        if is_along_y { (rays[0][1], y, x + border) } else { (rays[0][0], x, y + border) };
    unroll!(ray in 4 => if IS_PARALLEL {
        let weight = |along: f32, aside: f32| triangle(fma(plane + along, slope, rays[ray][3]) - (across + aside));
        let (beside, behind) = (weight(0.0, 1.0), weight(1.0, 0.0));
        let (right, below) = if is_along_y { (beside, behind) } else { (behind, beside) };
        weights[ray] = [weight(0.0, 0.0), right, below, weight(1.0, 1.0)];
    } else {
        unroll!(pixel in 4 => {
            let distance = horizontal_distance(rays[ray], x + (pixel % 2) as f32, y + (pixel / 2) as f32);
            weights[ray][pixel] = triangle(distance - border);
        });
    });
    weights
}

/// Adds the transpose of some views of a stack to the volume. A thread takes 2 x 2 pixels of `QUADS` quads of slices,
/// and loads `windows` windows from each view. The windows start `reach` columns before the projection of the tile's
/// centre.
///
/// `IS_PARALLEL` selects the fast path, for a parallel beam that needs only one window.
#[kernel(block = [8, 16, 1], quads = true, min_blocks = 3, for (QUADS, IS_PARALLEL) in [(1, false), (4, false), (1, true), (4, true)])]
pub fn stack_transpose<const QUADS: usize, const IS_PARALLEL: bool>(
    at: Thread3d,
    (values, lines): (Slice3d<Quad>, Slice2d<Quad>),
    (first_view, windows, reach): (u32, u32, f32),
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Scatter<D3, f32>,
) {
    let ([i, j, group], [width, quads, views]) = (at.position(), values.size());
    assert!(
        (width >= WINDOW) & (lines.size()[0] >= width) & (lines.size()[1] >= views) & !matrices.is_empty()
    );
    assert!((group < quads / QUADS as u32) & (i < 1 << 30) & (j < 1 << 30));
    let (i, j, quad) = (2 * i, 2 * j, group * QUADS as u32);
    // The thread's sums are numbered by pixel, quad and slice.
    let voxel_index = |n: usize, zero: u32| {
        let (pixel, slice) = (n as u32 / 16, n as u32 % 16);
        let index = [i + zero + pixel % 2, j + zero + pixel / 2, 4 * quad + zero + slice];
        let inside = (index[0] < slab.size[0]) & (index[1] < slab.size[1]) & (index[2] < slab.count);
        ((slice < 4 * QUADS as u32) & inside).then_some(index)
    };
    let mut sums = [[[0.0; 4]; 4]; 4];
    unroll!(n in 64 => if let Some(index) = voxel_index(n, 0) {
        // SAFETY: the tiles of the threads do not overlap.
        sums[n / 16][n / 4 % 4][n % 4] = unsafe { volume.read(index) };
    });

    let (x, y, last) = (slab.centered(0, i) + 0.5, slab.centered(1, j) + 0.5, matrices.size() - 1);
    // Returns the first column whose ray may pass within a voxel of one of the pixels.
    macro_rules! first_column {
        ($view:expr) => {{
            let index = (first_view + $view).min(last);
            // SAFETY: the index is clamped to the last matrix.
            let ProjectionMatrix { column, depth, .. } = unsafe { matrices.read_unchecked(index) };
            let scale = if IS_PARALLEL { 1.0 } else { reciprocal(apply(depth, x, y, 0.0)) };
            to_u32(fma(apply(column, x, y, 0.0), scale, 1.0 - reach)).min(width)
        }};
    }
    // The tile is projected one view ahead, so that the loads do not wait for that long dependency chain.
    let mut next = first_column!(0);
    for view in 0..views {
        let mut left = next;
        next = first_column!(view + 1);
        for _ in 0..if IS_PARALLEL { 1 } else { windows } {
            left = left.min(width - WINDOW);
            // The addresses of the quads are recomputed for each window, which saves registers.
            let quad = quad + opaque_zero(left);
            // SAFETY: the window, the quads and the view are in range, as is asserted above.
            let rays: [Quad; 4] = unsafe { lines.read_run_unchecked([left, view]) };
            let mut columns = [[[0.0; 4]; 4]; 4];
            unroll!(k in 4 => if k < QUADS {
                // SAFETY: as above.
                columns[k] = unsafe { values.read_run_unchecked([left, quad + k as u32, view]) };
            });
            let weights = stack_weights::<IS_PARALLEL>(rays, [i as f32, j as f32]);
            unroll!(n in 16 => {
                let (column, pixel) = (n / 4, n % 4);
                let weight = weights[column][pixel];
                unroll!(k in 4 => if k < QUADS { sums[pixel][k] = sums[pixel][k].add_scaled(columns[k][column], weight) });
            });
            left += WINDOW;
        }
    }
    // The addresses are recomputed here, so that they hold no registers during the loop.
    unroll!(n in 64 => if let Some(index) = voxel_index(n, opaque_zero(views)) {
        // SAFETY: as above.
        unsafe { volume.write(index, sums[n / 16][n / 4 % 4][n % 4]) };
    });
}

/// The kinds of pass of the general gather.
pub mod pass {
    /// The rays whose main axis is x or y, where all rays of a column lie in one vertical plane.
    pub const UPRIGHT: u32 = 0;
    /// The rays whose main axis is x or y.
    pub const LEVEL: u32 = 1;
    /// The rays whose main axis is z.
    pub const STEEP: u32 = 2;
}

/// Writes two quads for each ray. Rays of the other passes, and the row after the detector's last, get the value 0.
///
/// | Pass | `lines` | `values` |
/// |---|---|---|
/// | Steep | The slope and the offset along x, and those along y | The value comes last |
/// | Others | The horizontal line | The slopes of z by x and by y, its offset, and the value |
///
/// An upright pass has only one row of lines.
#[kernel]
pub fn ray_records(
    at: Thread3d,
    from: Projections,
    rays: Slice1d<Rays>,
    (slab, voxel, kind): (Slab, f32, u32),
    lines: Scatter<D3, Quad>,
    values: Out3d<Quad>,
) {
    let [column, row, view] = at.position();
    let (rays, value) =
        (rays.read(from.first_view + view), from.data.get([column, row, view]).unwrap_or(0.0));
    let direction = rays.direction(column, row);
    let axis = if kind == pass::STEEP { 2 } else { main_axis([direction[0], direction[1], 0.0]) };
    let RayLines { across, down, step } =
        RayLines::new(rays.point(column, row), direction, axis, &slab, voxel);
    let value = if main_axis(direction) == axis { value * step } else { 0.0 };
    let (line, record) = match axis {
        0 => (horizontal(false, across), [down.slope, 0.0, down.offset, value]),
        1 => (horizontal(true, across), [0.0, down.slope, down.offset, value]),
        _ => ([across.slope, across.offset, down.slope, down.offset], [0.0, 0.0, 0.0, value]),
    };
    values.set(at, record);
    if kind != pass::UPRIGHT || row == 0 {
        // SAFETY: no other thread has this position.
        unsafe { lines.write(at, line) };
    }
}

/// Returns the range of pixels along one detector axis whose rays may pass within one voxel of a run of voxels.
/// `coordinate` is the row of the projection matrix for that axis. The run extends `half` voxels along z to either side
/// of its centre, `[x, y, z]`.
#[inline(always)]
fn candidates<const PASS: u32>(
    (coordinate, depth): (Quad, Quad),
    ([x, y, z], half): ([f32; 3], f32),
    (scale, largest_scale): (f32, f32),
    count: u32,
) -> (u32, u32) {
    let middle = apply(coordinate, x, y, z) * scale;
    let by = |axis: usize| fma(-middle, depth[axis], coordinate[axis]).abs();
    let reach = if PASS == pass::STEEP {
        fma(by(2), half, by(0) + by(1))
    } else {
        fma(by(2), half + 1.0, by(0).max(by(1)))
    };
    let reach = fma(reach, largest_scale, SLACK);
    (to_u32(middle - reach + 1.0), to_u32(middle + reach + 1.0).min(count))
}

/// Adds the transpose of one pass over some views to the volume.
#[kernel(block = [16, 16, 1], tile = [1, 1, (RUN * RUNS) as u32], quads = true, min_blocks = 4, for PASS in [0, 1, 2])]
pub fn transpose<const PASS: u32>(
    tile: Tile3d,
    (lines, values): (Slice3d<Quad>, Slice3d<Quad>),
    first_view: u32,
    matrices: Slice1d<ProjectionMatrix>,
    slab: Slab,
    volume: Out3d<f32>,
) {
    let Some(first) = tile.first() else { return };
    let ([i, j, k], [columns, rows, views]) = (first.position(), values.size());
    let line_rows = if PASS == pass::UPRIGHT { 1 } else { rows };
    assert!(
        (rows > 0)
            & (lines.size()[0] >= columns)
            & (lines.size()[1] >= line_rows)
            & (lines.size()[2] >= views)
    );
    let mut sums = [0.0; RUN * RUNS];
    unroll!(n in RUN * RUNS => if let Some(at) = tile.at([0, 0, n as u32]) {
        sums[n] = volume.get(at);
    });
    let (x, y) = (i as f32, j as f32);
    // Clips a run of `count` voxels to the volume, and returns its centre and the distance from there to its end
    // voxels.
    let span = |start: u32, count: usize| {
        let half = 0.5 * (slab.size[2].saturating_sub(start).clamp(1, count as u32) - 1) as f32;
        (
            [slab.centered(0, i), slab.centered(1, j), slab.centered(2, start.min(slab.size[2] - 1)) + half],
            half,
        )
    };
    let (whole, runs) = (span(k, RUN * RUNS), [span(k, RUN), span(k + RUN as u32, RUN)]);
    for view in 0..views {
        let ProjectionMatrix { column, row, depth } = matrices.read(first_view + view);
        let center = apply(depth, whole.0[0], whole.0[1], whole.0[2]);
        let nearest = center - fma(depth[2].abs(), whole.1 + 1.0, depth[0].abs() + depth[1].abs());
        let scales = (reciprocal(center), reciprocal(nearest.max(1e-3)));
        let (left, right) = candidates::<PASS>((column, depth), whole, scales, columns);
        let mut bands = [(0, 0); RUNS];
        unroll!(run in RUNS => {
            let [x, y, z] = runs[run].0;
            let scale = if PASS == pass::UPRIGHT { scales.0 } else { reciprocal(apply(depth, x, y, z)) };
            bands[run] = candidates::<PASS>((row, depth), runs[run], (scale, scales.1), rows - 1);
        });
        for column in left..right {
            let mut across = 1.0;
            if PASS == pass::UPRIGHT {
                // SAFETY: the column and the view are in range, as is asserted above.
                across = triangle(
                    horizontal_distance(unsafe { lines.read_unchecked([column, 0, view]) }, x, y) - 0.5,
                );
            }
            unroll!(run in RUNS => {
                let ((mut row, end), z) = (bands[run], (k + (RUN * run) as u32) as f32);
                while row < end {
                    unroll!(n in 2 => {
                        let index = [column, row + n as u32, view];
                        // SAFETY: the row is at most the padding row of zeros, and `lines` has it too unless the pass
                        // is upright.
                        let ([by_x, by_y, offset, value], line) = unsafe {
                            (values.read_unchecked(index), if PASS == pass::UPRIGHT { [0.0; 4] } else { lines.read_unchecked(index) })
                        };
                        let across = if PASS == pass::LEVEL { triangle(horizontal_distance(line, x, y) - 0.5) } else { across };
                        let height = fma(x, by_x, fma(y, by_y, offset)) - (z + 0.5);
                        unroll!(m in RUN => {
                            let weight = if PASS == pass::STEEP {
                                let along = |slope, offset, index: f32| triangle(fma(z + m as f32, slope, offset) - (index + 0.5));
                                along(line[0], line[1], x) * along(line[2], line[3], y)
                            } else {
                                triangle(height - m as f32)
                            };
                            sums[RUN * run + m] = fma(value * across, weight, sums[RUN * run + m]);
                        });
                    });
                    row += 2;
                }
            });
        }
    }
    unroll!(n in RUN * RUNS => if let Some(at) = tile.at([0, 0, n as u32]) {
        volume.set(at, sums[n]);
    });
}

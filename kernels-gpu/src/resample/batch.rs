//! Resamples a batch of `f32` images or volumes in one launch, each with a matrix of its own.
//!
//! A thread computes a pixel's taps once for all channels. Images are bandwidth-bound, and volumes compute-bound.

use cutex_device::math::fma;
use cutex_device::{D3, KernelArg, Scatter, Slice1d, Slice3d, Tile3d, kernel};

use super::edge::{floor, fold_coordinate, fold_index};
use crate::Mode;
use crate::tools::{rolled, unroll, xyz};

/// The number of rows that a thread computes with one read of its matrix.
const ROWS: u32 = 4;

/// The arrays are `[item][channel][plane][row][column]`, and their buffers flatten the first three axes into one.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Batch {
    /// The translation, which is used if the matrices have no column for it.
    pub offsets: [f64; 3],
    pub has_offsets: bool,
    /// Whether each matrix has one more row, which gives the homogeneous divisor.
    pub is_homogeneous: bool,
    pub channels: u32,
    pub input_planes: u32,
    pub output_planes: u32,
    pub is_linear: bool,
    pub mode: Mode,
    pub fill: f32,
}

/// Returns the indices of the two neighbours along one axis, and the weight of the second. A negative index stands for
/// the fill value.
#[inline(always)]
fn neighbours(batch: &Batch, position: f64, size: u32) -> ([i32; 2], f32) {
    let Some(position) = fold_coordinate(batch.mode, position, size, 1.0) else { return ([-1; 2], 0.0) };
    let cell = floor(if batch.is_linear { position } else { position + 0.5 });
    let t = if batch.is_linear { (position - f64::from(cell)) as f32 } else { 0.0 };
    ([fold_index(batch.mode, cell, size), fold_index(batch.mode, cell + 1, size)], t)
}

/// Interpolates between the corners of a cell. The corners are ordered with x fastest, and the fractions with the
/// slowest axis first.
#[inline(always)]
fn blend<const AXES: usize>(values: [f32; 8], [c, b, a]: [f32; 3]) -> f32 {
    // A neighbour whose weight is zero is skipped, so that a NaN there does not spread.
    let mix = |near: f32, far: f32, t: f32| if t == 0.0 { near } else { fma(far, t, near * (1.0 - t)) };
    let plane = |n: usize| mix(mix(values[n], values[n + 1], a), mix(values[n + 2], values[n + 3], a), b);
    if AXES == 2 { plane(0) } else { mix(plane(0), plane(4), c) }
}

/// Orders 0 and 1. The launch is over the columns, the rows, and the planes of all items. The matrices have the slowest
/// axis first.
#[kernel(block = [32, 4, 1], tile = [1, ROWS, 1], min_blocks = 8, for AXES in [2, 3])]
pub fn warp_batch<const AXES: usize>(
    tile: Tile3d,
    batch: Batch,
    matrices: Slice1d<f64>,
    input: Slice3d<f32>,
    output: Scatter<D3, f32>,
) {
    let Some(first) = tile.first() else { return };
    let ([x, _, plane], [width, height, depth]) = (first.position(), input.size());
    let (item, z) =
        if AXES == 2 { (plane, 0) } else { (plane / batch.output_planes, plane % batch.output_planes) };
    let items = |planes: u32| u64::from(item + 1) * u64::from(batch.channels) * u64::from(planes);
    assert!(
        (width.wrapping_sub(1) < 1 << 30)
            & (height.wrapping_sub(1) < 1 << 30)
            & (depth < 1 << 30)
            & (batch.input_planes > 0)
    );
    assert!(
        (items(batch.input_planes) <= depth.into())
            & (items(batch.output_planes) < 1 << 31)
            & (z < batch.output_planes)
    );

    // For each row of the matrix: the terms that come before y's, the factor of y, and the term of x.
    let (mut terms, rows) = ([[1.0, 0.0, 0.0]; 4], AXES as u32 + u32::from(batch.is_homogeneous));
    unroll!(row in 4 => if (row as u32) < rows && row <= AXES {
        let entry = |column: usize| matrices.read((item * rows + row as u32) * (AXES as u32 + u32::from(!batch.has_offsets)) + column as u32);
        let offset = if batch.has_offsets { batch.offsets[row % 3] } else { entry(AXES) };
        let start = if AXES == 3 { offset + f64::from(z) * entry(0) } else { offset };
        terms[row] = [start, entry(AXES - 2), f64::from(x) * entry(AXES - 1)];
    });
    for index in rolled(ROWS, width) {
        let Some(at) = tile.at([0, index, 0]) else { return };
        let y = at.position()[1];
        let product = |row: usize| terms[row][0] + f64::from(y) * terms[row][1] + terms[row][2];
        let mut position = [if AXES == 3 { product(0) } else { 0.0 }, product(AXES - 2), product(AXES - 1)];
        if batch.is_homogeneous && product(AXES) != 1.0 {
            unroll!(axis in 3 => if axis + AXES >= 3 { position[axis] /= product(AXES) });
        }
        // SAFETY: no other thread has this position and item, and so none has this index.
        let write = |channel: u32, value: f32| unsafe {
            output.write([x, y, channel * batch.output_planes + z], value)
        };
        let (channels, size) =
            (item * batch.channels..(item + 1) * batch.channels, [batch.input_planes, height, width]);
        // Whether the position lies no more than `margin` pixels outside the centres of the outermost pixels, along
        // every axis.
        let is_within = |margin: f64| {
            let along = |axis: usize| {
                (position[axis] >= -margin) & (position[axis] < f64::from(size[axis] - 1) + margin)
            };
            (AXES == 2 || along(0)) & along(1) & along(2)
        };
        if batch.is_linear & is_within(0.0) {
            // SAFETY: the position is within the range of the type, as was just checked.
            let [k, j, i] = xyz(|axis| unsafe { position[axis].to_int_unchecked::<u32>() });
            let t = xyz(|axis| (position[axis] - f64::from([k, j, i][axis])) as f32);
            for channel in channels {
                let mut values = [0.0; 8];
                unroll!(n in 4 => if n < 1 << (AXES - 1) {
                    let index = [i, j + n as u32 % 2, channel * batch.input_planes + k + n as u32 / 2];
                    // SAFETY: both neighbours along each axis are in range, and so are the item's planes.
                    [values[2 * n], values[2 * n + 1]] = unsafe { input.read_run_unchecked(index) };
                });
                write(channel, blend::<AXES>(values, t));
            }
        } else if batch.mode.fills() & !is_within(1.0) {
            channels.for_each(|channel| write(channel, batch.fill));
        } else {
            let (planes, c) =
                if AXES == 3 { neighbours(&batch, position[0], size[0]) } else { ([0; 2], 0.0) };
            let ((rows, b), (columns, a)) =
                (neighbours(&batch, position[1], height), neighbours(&batch, position[2], width));
            for channel in channels {
                let mut values = [batch.fill; 8];
                unroll!(n in 8 => if n < 1 << AXES {
                    let (i, j, k) = (columns[n % 2], rows[n / 2 % 2], planes[n / 4]);
                    if (i | j | k) >= 0 {
                        let index = [i as u32, j as u32, channel * batch.input_planes + k as u32];
                        // SAFETY: folded indices are in range, and so are the item's planes, as is asserted above.
                        values[n] = unsafe { input.read_unchecked(index) };
                    }
                });
                write(channel, blend::<AXES>(values, [c, b, a]));
            }
        }
    }
}

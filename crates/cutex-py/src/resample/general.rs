//! The launches of the general kernels, which take any rank, order and type, and compute in `f64`.

use cutex::Buffer1d;
use cutex_device::Slice1d;
use cutex_kernels::strided::interpolate::{
    self as kernel, FEW_AXES, InputAxis, MAX_AXES, OutputAxis, Spline, Transform,
};
use cutex_kernels::strided::prefilter::{Lines, prefilter};
use cutex_ops::data::DType;
use cutex_ops::resample::Mode;

use super::matrix::Rows;
use super::settings::Settings;
use crate::array::Array;
use crate::copy::{allocate, dense_copy, elements};
use crate::error::{Result, ensure};
use crate::queue::Queue;
use crate::table;

/// The number of samples that SciPy pads each end with before prefiltering, in the two modes that are not periodic.
const PADDING: usize = 12;
const MAX_LENGTH: usize = 1 << 29;

#[derive(Clone, Copy)]
pub enum Coordinates<'a> {
    /// Each matrix row has a coefficient for each of the last `columns` output axes, and then an offset. `stride` is
    /// the number of entries in a matrix if each index along the first axis has its own matrix, and otherwise 0.
    Matrices { numbers: Slice1d<'a, f64>, columns: usize, is_homogeneous: bool, stride: usize },
    /// An array of the output's shape for each axis of the input.
    Map(&'a Array),
}

/// The poles of the prefilter of a B-spline.
fn poles(order: u32) -> [f64; 2] {
    // These are the roots within the unit circle of `z + 1 / z = sum`.
    let root = |sum: f64| 2.0 / (sum - (sum * sum - 4.0).sqrt());
    match order {
        2 => [root(-6.0), 0.0],
        3 => [root(-4.0), 0.0],
        4 => [root(-38.0 + 1216f64.sqrt()), root(-38.0 - 1216f64.sqrt())],
        _ => [root(-13.0 + 105f64.sqrt()), root(-13.0 - 105f64.sqrt())],
    }
}

/// Applies an affine transform. The matrix has a row for each input axis. Axes marked in `carried` are passed through
/// without interpolation.
pub fn affine(
    queue: &Queue,
    input: &Array,
    rows: &Rows,
    carried: &[bool],
    settings: &Settings,
    output: &Array,
) -> Result<()> {
    let interpolated = rows.iter().zip(carried).filter(|(_, is_carried)| !**is_carried);
    let numbers =
        table::upload(queue.device(), &interpolated.flat_map(|(row, _)| row).copied().collect::<Vec<_>>())?;
    let numbers = numbers.as_ref().map(Buffer1d::slice).unwrap_or_default();
    let matrices =
        Coordinates::Matrices { numbers, columns: output.shape.len(), is_homogeneous: false, stride: 0 };
    interpolate(queue, input, matrices, carried, settings, output)
}

/// Returns the input's spline coefficients, and the padding that precedes them along each interpolated axis.
fn coefficients(
    queue: &Queue,
    input: &Array,
    carried: &[bool],
    settings: &Settings,
) -> Result<(Array, usize)> {
    let Spline { order, mode, .. } = settings.spline;
    let padding = if matches!(mode, Mode::Nearest | Mode::GridConstant) { PADDING } else { 0 };
    let values = if padding == 0 {
        dense_copy(queue, input, DType::F64)?
    } else {
        let (rank, margin) = (input.shape.len(), |axis: usize| if carried[axis] { 0 } else { padding });
        let shape = (0..rank).map(|axis| input.shape[axis] + 2 * margin(axis)).collect();
        let row = |axis: usize| {
            (0..rank)
                .map(|column| f64::from(u8::from(column == axis)))
                .chain([-(margin(axis) as f64)])
                .collect()
        };
        let (padded, spline) =
            (allocate(queue, shape, (DType::F64, false))?, Spline { order: 0, ..settings.spline });
        affine(
            queue,
            input,
            &(0..rank).map(row).collect(),
            carried,
            &Settings { spline, ..*settings },
            &padded,
        )?;
        padded
    };
    let boundary = match mode {
        Mode::Nearest | Mode::Reflect => Mode::Reflect,
        Mode::GridWrap => Mode::GridWrap,
        _ => Mode::Mirror,
    };
    for axis in (0..carried.len()).filter(|&axis| !carried[axis] && values.shape[axis] > 1) {
        let (length, stride) = (values.shape[axis], values.strides[axis] as u64 / size_of::<f64>() as u64);
        let lines = Lines { stride, length: length as u32, boundary, poles: poles(order) };
        for (threads, first) in table::launches(values.count() / length) {
            // SAFETY: the array is dense and local to this function, and each thread filters a different line.
            prefilter(queue.device(), threads, first, lines, unsafe { elements(&values) })?;
        }
    }
    Ok((values, padding))
}

/// Queues the interpolation of a non-empty input. An axis marked in `carried` is passed through, and has the same
/// position and length in the output.
pub fn interpolate(
    queue: &Queue,
    input: &Array,
    coordinates: Coordinates,
    carried: &[bool],
    settings: &Settings,
    output: &Array,
) -> Result<()> {
    let longest = input
        .shape
        .iter()
        .zip(carried)
        .filter(|(_, is_carried)| !**is_carried)
        .map(|(&length, _)| length)
        .max()
        .unwrap_or(0);
    ensure!(
        longest <= MAX_LENGTH,
        "the input has an axis of {longest} elements, and the limit is {MAX_LENGTH}"
    );
    // Whatever shares memory with the output is copied first.
    let apart = |array: &Array| {
        if array.may_overlap(output) { dense_copy(queue, array, array.dtype) } else { Ok(array.clone()) }
    };
    let is_filtered = settings.prefilter && settings.spline.order > 1;
    let (input, padding) =
        if is_filtered { coefficients(queue, input, carried, settings)? } else { (apart(input)?, 0) };
    let (map, matrices, columns, is_homogeneous, matrix_stride) = match coordinates {
        Coordinates::Map(map) => (Some(apart(map)?), Slice1d::default(), 0, false, 0),
        Coordinates::Matrices { numbers, columns, is_homogeneous, stride } => {
            (None, numbers, columns as u32, is_homogeneous, stride)
        }
    };
    let map_stride = |axis: usize| map.as_ref().map_or(0, |map| map.strides[axis]);

    let output_axis = |axis: usize| {
        let is_carried = carried.get(axis) == Some(&true);
        assert!(!is_carried || input.shape[axis] == output.shape[axis]);
        OutputAxis {
            span: output.shape[axis + 1..].iter().product::<usize>() as u64,
            stride: output.strides[axis],
            input_stride: if is_carried { input.strides[axis] } else { 0 },
            coordinate_stride: map_stride(axis + 1),
            matrix_stride: if axis == 0 { matrix_stride as u64 } else { 0 },
        }
    };
    let input_axis = |axis: usize| InputAxis {
        length: input.shape[axis] as u64,
        stride: input.strides[axis],
        padding: padding as f64,
        coordinate_offset: axis as i64 * map_stride(0),
    };
    let (device, rank) = (queue.device(), carried.iter().filter(|is_carried| !**is_carried).count());
    let output_axes = table::upload(device, &(0..output.shape.len()).map(output_axis).collect::<Vec<_>>())?;
    let input_axes = table::upload(
        device,
        &(0..carried.len()).filter(|&axis| !carried[axis]).map(input_axis).collect::<Vec<_>>(),
    )?;
    // SAFETY: the axes are the arrays' own. The caller has checked the output, which overlaps neither of the others.
    let (source, map, target) =
        unsafe { (elements(&input), elements(map.as_ref().unwrap_or(&input)), elements(output)) };
    let (axes, transform) = (
        (table::slice(&output_axes), table::slice(&input_axes)),
        Transform { matrices, columns, is_homogeneous, map },
    );
    let launch = if rank <= FEW_AXES {
        kernel::interpolate::<FEW_AXES, _>
    } else {
        kernel::interpolate::<MAX_AXES, _>
    };
    for (threads, first) in table::launches(output.count()) {
        launch(device, threads, first, axes, (transform, settings.spline), source, target)?;
    }
    Ok(())
}

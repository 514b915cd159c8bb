//! Resamples a batch whose items each have a matrix.

use cutex::{D1, D3};
use cutex_kernels::resample::batch::{self as kernel, Batch};
use cutex_ops::data::DType;
use pyo3::prelude::*;

use super::general::{self, Coordinates};
use super::settings::Settings;
use crate::array::Array;
use crate::borrow::{Layout, Pitched};
use crate::copy::{allocate, copy, dense, dense_copy};
use crate::error::{Result, ensure};
use crate::queue::Queue;
use crate::table;

/// CUDA's limit on the grid size along y and z, which also limits the planes that the tuned kernel writes.
const MAX_LENGTH: usize = 65_535;
const MAX_PLANES: usize = 1 << 29;
/// Above this output size, the single-array kernels save more time than it takes to download the matrix.
const MAX_SINGLE_ELEMENTS: usize = 1 << 22;

/// The arrays are `[item][channel][spatial axes]`. The matrices are on the same device, or dense on the host.
#[pyfunction]
pub fn warp_batch(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    matrices: &Array,
    settings: Settings,
    output: &Array,
) -> Result<()> {
    matrices.check_real("the matrices")?;
    let (shape, rank) = (&input.shape, input.shape.len().saturating_sub(2));
    ensure!(
        rank >= 1,
        "the images have the shape {shape:?}, and need axes for the items, the channels and space"
    );
    let fits = matches!(matrices.shape[..], [items, rows, columns] if (items, columns) == (shape[0], rank + 1) && [rank, rank + 1].contains(&rows));
    ensure!(
        fits,
        "the matrices have the shape {:?}, and must have {:?} or {:?}",
        matrices.shape,
        [shape[0], rank, rank + 1],
        [shape[0], rank + 1, rank + 1]
    );
    let fits = output.shape.len() == shape.len() && output.shape[..2] == shape[..2];
    ensure!(fits, "the output has the shape {:?}, which does not go with {shape:?}", output.shape);
    if !super::check(input, output)? {
        return Ok(());
    }
    let is_on_host = matrices.gpu.is_none() && matrices.dtype == DType::F64;
    queue.run(py, &[input, output, matrices][..3 - usize::from(is_on_host)], || {
        let flat;
        let numbers = if is_on_host {
            // SAFETY: the array's owner keeps the bytes allocated.
            table::upload::<f64>(queue.device(), bytemuck::cast_slice(unsafe { &*matrices.host_bytes()? }))?
        } else {
            flat = flatten(queue, matrices, output)?;
            // SAFETY: the buffer is only read, and is declared after its array.
            Some(unsafe { flat.buffer::<D1, f64>(queue) }?)
        };
        let (numbers, is_homogeneous) = (table::slice(&numbers), matrices.shape[1] > rank);
        if is_tuned(input, &settings, output) {
            return tuned(queue, input, (numbers, is_homogeneous, None), &settings, output);
        }
        let matrices = Coordinates::Matrices {
            numbers,
            columns: rank,
            is_homogeneous,
            stride: matrices.count() / shape[0],
        };
        let carried: Vec<_> = (0..shape.len()).map(|axis| axis < 2).collect();
        general::interpolate(queue, input, matrices, &carried, &settings, output)
    })
}

/// Flattens matrices on the device into `f64` values that do not overlap the output.
fn flatten(queue: &Queue, matrices: &Array, output: &Array) -> Result<Pitched> {
    let numbers = if matrices.may_overlap(output) { dense_copy } else { dense }(queue, matrices, DType::F64)?;
    Layout { rank: 1, dtype: DType::F64 }.read(queue, &numbers.reshaped(vec![matrices.count()]))
}

/// Resamples a small image or volume as a batch of one. The batch kernel reads its matrix on the device, which avoids
/// waiting for a download. `offsets` apply only to a matrix with no offset column. Returns `false` if the tuned kernel
/// does not support the call.
#[pyfunction]
pub fn affine_on_device(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    matrix: &Array,
    offsets: Vec<f64>,
    settings: Settings,
    output: &Array,
) -> Result<bool> {
    let rank = input.shape.len();
    let [source, target] = [input, output].map(|array| array.clone().with_unit_axis(0).with_unit_axis(0));
    let is_matrix =
        [[rank, rank], [rank, rank + 1], [rank + 1, rank + 1]].iter().any(|shape| matrix.shape == shape);
    let is_small = output.count() <= MAX_SINGLE_ELEMENTS && [output.shape.len(), offsets.len()] == [rank; 2];
    if !(is_matrix
        && !matrix.is_complex
        && is_small
        && is_tuned(&source, &settings, &target)
        && super::check(input, output)?)
    {
        return Ok(false);
    }
    let offsets = (matrix.shape[1] == rank).then(|| [0, 1, 2].map(|axis| offsets[axis % rank]));
    queue.run(py, &[input, matrix, output], || {
        let flat = flatten(queue, matrix, output)?;
        // SAFETY: the buffer is only read, and is declared after its array.
        let numbers = unsafe { flat.buffer::<D1, f64>(queue) }?;
        tuned(queue, &source, (numbers.slice(), matrix.shape[0] > rank, offsets), &settings, &target)
            .map(|()| true)
    })
}

fn planes(array: &Array) -> usize {
    if array.shape.len() == 5 { array.shape[2] } else { 1 }
}

fn is_tuned(input: &Array, Settings { spline, .. }: &Settings, output: &Array) -> bool {
    let fits = |array: &Array| {
        let is_small = array.shape[2..].iter().all(|&length| length <= MAX_LENGTH);
        array.dtype == DType::F32 && is_small && array.shape[0] * array.shape[1] * planes(array) <= MAX_PLANES
    };
    (4..=5).contains(&input.shape.len())
        && spline.order <= 1
        && !spline.overlaps_ends
        && fits(input)
        && fits(output)
        && output.shape[0] * planes(output) <= MAX_LENGTH
}

fn tuned(
    queue: &Queue,
    input: &Array,
    (matrices, is_homogeneous, offsets): (cutex_device::Slice1d<f64>, bool, Option<[f64; 3]>),
    settings: &Settings,
    output: &Array,
) -> Result<()> {
    if !output.is_dense() {
        let temporary = allocate(queue, output.shape.clone(), (DType::F32, false))?;
        tuned(queue, input, (matrices, is_homogeneous, offsets), settings, &temporary)?;
        return copy(queue, &temporary, output);
    }
    let stack = |array: &Array| {
        let image = &array.shape[array.shape.len() - 2..];
        array.reshaped(vec![array.count() / image[0] / image[1], image[0], image[1]])
    };
    let batch = Batch {
        channels: input.shape[1] as u32,
        input_planes: planes(input) as u32,
        output_planes: planes(output) as u32,
        offsets: offsets.unwrap_or_default(),
        has_offsets: offsets.is_some(),
        is_homogeneous,
        is_linear: settings.spline.order == 1,
        mode: settings.spline.mode,
        fill: settings.spline.fill as f32,
    };
    let layout = Layout { rank: 3, dtype: DType::F32 };
    let source = layout.read(queue, &stack(&dense(queue, input, DType::F32)?))?;
    layout.write(queue, &stack(output), &[input], &mut |target| {
        // SAFETY: the arrays outlive the buffers, and only the output is written.
        let (source, mut target) =
            unsafe { (source.buffer::<D3, f32>(queue)?, target.buffer::<D3, f32>(queue)?) };
        let [columns, rows, _] = target.size();
        let launch =
            if input.shape.len() == 4 { kernel::warp_batch::<2, _> } else { kernel::warp_batch::<3, _> };
        let extent = [columns, rows, output.shape[0] * planes(output)];
        Ok(launch(queue.device(), extent, batch, matrices, source.slice(), target.scatter())?)
    })
}

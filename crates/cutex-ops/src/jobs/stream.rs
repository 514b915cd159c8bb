//! Reads and writes the parts of a job's arrays, with the checks that all jobs share.

use rayon::prelude::*;

use super::resources::Resources;
use crate::data::{self, ArraySink, ArraySource, DType, Native, Part, Shape};
use crate::error::{ensure, invalid};
use crate::plan::upload_dtype;
use crate::tomo::Projector;
use crate::{Error, Result, Weights};

/// The number of values that one parallel task checks.
const TASK_VALUES: usize = 1 << 18;
/// With hardware or half weights, this many samples take a CPU core many seconds.
const LONG_JOB_SAMPLES: f64 = (1 << 28) as f64;

/// Refuses an array that is empty or too large, or that has channels.
pub fn check_single_channel(source: &dyn ArraySource) -> Result<()> {
    let channels = source.shape().channels();
    source.shape().bytes(source.dtype()).map_err(Error::data)?;
    ensure!(
        channels == 1,
        Shape,
        "{} has {channels} channels, and one number for each pixel is needed",
        source.name()
    );
    Ok(())
}

pub fn check_sink(sink: &dyn ArraySink, shape: &Shape) -> Result<()> {
    ensure!(
        sink.shape() == shape,
        Shape,
        "the output has the shape {}, and the job makes {shape}",
        sink.shape()
    );
    Ok(())
}

pub fn read_vec<T: Native>(source: &dyn ArraySource, part: &Part) -> Result<Vec<T>> {
    data::read_vec(source, part).map_err(Error::read)
}

/// Reads a part in the type in which it is uploaded.
pub fn read_for_upload(source: &dyn ArraySource, part: &Part, bytes: &mut [u8]) -> Result<()> {
    data::read_as(source, part, upload_dtype(source.dtype()), bytes).map_err(Error::read)
}

/// Refuses a value that is not finite, because one would spoil a whole slice or view.
pub fn check_finite(source: &dyn ArraySource, part: &Part, dtype: DType, bytes: &[u8]) -> Result<()> {
    let search = |(task, bytes): (usize, &[u8])| {
        let (mut index, mut found) = (task * TASK_VALUES, None);
        dtype.for_each(bytes, &mut |values| {
            if found.is_none() && !values.iter().fold(true, |all, value| all & value.is_finite()) {
                found = (index..).zip(values.iter().copied()).find(|(_, value)| !value.is_finite());
            }
            index += values.len();
        });
        found
    };
    let floats = if dtype.is_float() { bytes } else { &[] };
    let Some((index, value)) =
        floats.par_chunks(TASK_VALUES * dtype.size()).enumerate().find_map_first(search)
    else {
        return Ok(());
    };
    let (columns, rows) = (source.shape().row_length(), part.rows.len());
    let line = index / columns;
    let position = [part.planes.start + line / rows, part.rows.start + line % rows, index % columns];
    let position = &position[3 - source.shape().axes().len()..];
    Err(invalid!(Data, "{} has the value {value} at {position:?}", source.name()))
}

/// Converts a range of views and rows to a part of the scan's stored array. An array with two axes has a row for each
/// view.
pub fn scan_part(shape: &Shape, part: &Part) -> Part {
    if shape.axes().len() == 2 { Part::new(0..1, part.planes.clone()) } else { part.clone() }
}

pub fn write_floats(sink: &dyn ArraySink, part: &Part, values: &[f32]) -> Result<()> {
    sink.write(part, DType::F32, bytemuck::cast_slice(values)).map_err(Error::write)
}

/// Suggests exact weights for a long job. The product of `factors` is the job's number of samples: one for each voxel,
/// view and pass.
pub fn note_if_long(resources: &Resources, projector: &Projector, factors: &[usize]) {
    let samples: f64 = factors.iter().map(|&factor| factor as f64).product();
    if projector.weights() != Weights::Exact && samples >= LONG_JOB_SAMPLES {
        resources.note_slow_weights();
    }
}

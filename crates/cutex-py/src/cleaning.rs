//! The stages that clean a scan, as functions on arrays.

use cutex::{Buffer3d, D3};
use cutex_ops::data::DType;
use cutex_ops::tomo::{self, Paganin};
use pyo3::prelude::*;

use crate::array::Array;
use crate::borrow::Layout;
use crate::error::{Result, ensure};
use crate::queue::Queue;

type Stage<'a> = &'a (dyn Fn(&Buffer3d<f32>, &mut Buffer3d<f32>) -> cutex_ops::Result<()> + Sync);

fn apply(py: Python<'_>, queue: &Queue, [input, output]: [&Array; 2], stage: Stage) -> Result<()> {
    input.check_real("the input")?;
    output.check_real("the output")?;
    let whole =
        |array: &Array| if array.shape.len() == 2 { array.clone().with_unit_axis(1) } else { array.clone() };
    let (source, target) = (whole(input), whole(output));
    ensure!(
        source.shape.len() == 3 && target.shape.len() == 3 && !source.shape.contains(&0),
        "the projections have the shape {:?}, and must be views x rows x columns, or views x columns",
        input.shape
    );
    queue.run(py, &[input, output], || {
        let layout = Layout { rank: 3, dtype: DType::F32 };
        let values = layout.read(queue, &source)?;
        layout.write(queue, &target, &[&source], &mut |result| {
            // SAFETY: the arrays outlive the buffers, and only the output is written.
            let (values, mut result) =
                unsafe { (values.buffer::<D3, f32>(queue)?, result.buffer::<D3, f32>(queue)?) };
            Ok(stage(&values, &mut result)?)
        })
    })
}

#[pyfunction]
pub fn remove_rings(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    output: &Array,
    center: Option<f64>,
) -> Result<()> {
    apply(py, queue, [input, output], &|input, output| {
        output.copy_from(input)?;
        tomo::remove_rings(output, center)
    })
}

#[pyfunction]
pub fn remove_zingers(py: Python<'_>, queue: &Queue, input: &Array, output: &Array) -> Result<()> {
    apply(py, queue, [input, output], &tomo::remove_zingers)
}

#[pyfunction]
pub fn bin_pixels(py: Python<'_>, queue: &Queue, input: &Array, output: &Array, factor: usize) -> Result<()> {
    apply(py, queue, [input, output], &|input, output| tomo::bin_pixels(input, factor, output))
}

/// `settings` holds the ratio of delta to beta, the energy, the propagation distance and the pixel size.
#[pyfunction]
pub fn paganin(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    output: &Array,
    settings: [f64; 4],
) -> Result<()> {
    let filter = Paganin::new(settings[0], settings[1], settings[2])?;
    apply(py, queue, [input, output], &|input, output| filter.apply(input, settings[3], output))
}

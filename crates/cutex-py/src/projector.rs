//! The geometry of a scan, and its projector on one queue.

use std::sync::{Mutex, PoisonError};

use cutex::D3;
use cutex_ops::data::DType;
use cutex_ops::tomo::{self, Beam, Filter, Grid, Orbit, Padding};
use cutex_ops::{Weights, jobs};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::array::Array;
use crate::borrow::Layout;
use crate::error::{Result, choose, ensure};
use crate::queue::{LeakOnFork, Queue};

const BEAMS: [(&str, Beam); 3] = [("parallel", Beam::Parallel), ("fan", Beam::Fan), ("cone", Beam::Cone)];

pub fn weights(name: &str) -> Result<Weights> {
    choose(
        "weights",
        name,
        &[("exact", Weights::Exact), ("hardware", Weights::Hardware), ("half", Weights::Half)],
    )
}

pub fn filter(name: &str) -> Result<Filter> {
    use Filter::{Cosine, Hann, Ramp, SheppLogan};
    choose(
        "the filter",
        name,
        &[("ramp", Ramp), ("ram-lak", Ramp), ("shepp-logan", SheppLogan), ("cosine", Cosine), ("hann", Hann)],
    )
}

pub fn padding(name: &str) -> Result<Padding> {
    choose("pad", name, &[("none", Padding::None), ("edge", Padding::Edge)])
}

#[pyfunction]
pub fn check_degrees(degrees: Vec<f64>) -> Result<()> {
    Ok(jobs::check_degrees(&degrees)?)
}

#[pyclass(frozen)]
pub struct Trajectory(pub jobs::Trajectory);

#[pymethods]
impl Trajectory {
    #[staticmethod]
    fn circular(
        beam: &str,
        degrees: Vec<f64>,
        center: Option<f64>,
        pixel: f64,
        distances: [f64; 2],
        center_row: Option<f64>,
        roll: f64,
    ) -> Result<Self> {
        let orbit = match choose("the beam", beam, &BEAMS)? {
            Beam::Parallel => Orbit::parallel(),
            Beam::Fan => Orbit::fan(distances[0], distances[1]),
            _ => Orbit::cone(distances[0], distances[1]),
        };
        let orbit = center.into_iter().fold(orbit.pixel(pixel).roll(roll), Orbit::center);
        Ok(Self(jobs::Trajectory::circular(center_row.into_iter().fold(orbit, Orbit::center_row), degrees)))
    }

    #[staticmethod]
    fn from_vectors(beam: &str, vectors: Vec<[f64; 12]>) -> Result<Self> {
        Ok(Self(jobs::Trajectory::from_vectors(choose("the beam", beam, &BEAMS)?, vectors)))
    }

    /// The vectors of the views with a detector of `[columns, rows]`, and the size of a pixel at the axis.
    fn describe(&self, detector: [usize; 2]) -> Result<(Vec<[f64; 12]>, f64)> {
        let geometry = self.0.geometry(detector)?;
        Ok((geometry.vectors().to_vec(), geometry.pixel_at_axis()))
    }

    /// The number of slices that span the detector's height.
    fn slices(&self, detector: [usize; 2], voxel: f64) -> Result<usize> {
        Ok(self.0.geometry(detector)?.grid(1, voxel)?.size()[2])
    }
}

#[pyclass(frozen)]
pub struct Projector {
    projector: LeakOnFork<Mutex<tomo::Projector>>,
    /// Declared after `projector`, which must be dropped first.
    queue: Queue,
}

type Operation<'a> = &'a (
        dyn Fn(
    &mut tomo::Projector,
    &cutex::Buffer3d<f32>,
    &mut cutex::Buffer3d<f32>,
) -> cutex_ops::Result<()>
            + Sync
    );

/// Applies an operation to each item of a batch of arrays with three axes.
fn each_item(
    queue: &Queue,
    projector: &mut tomo::Projector,
    operation: Operation,
    input: &Array,
    output: &Array,
) -> Result<()> {
    if input.shape.len() > 3 {
        return (0..input.shape[0]).try_for_each(|index| {
            each_item(queue, projector, operation, &input.item(index), &output.item(index))
        });
    }
    let layout = Layout { rank: 3, dtype: DType::F32 };
    let source = layout.read(queue, input)?;
    layout.write(queue, output, &[], &mut |target| {
        // SAFETY: the arrays outlive the buffers, and only the output is written.
        let (source, mut target) =
            unsafe { (source.buffer::<D3, f32>(queue)?, target.buffer::<D3, f32>(queue)?) };
        Ok(operation(projector, &source, &mut target)?)
    })
}

#[pymethods]
impl Projector {
    /// The sizes have x first.
    #[new]
    fn new(
        py: Python<'_>,
        queue: &Queue,
        trajectory: &Trajectory,
        detector: [usize; 2],
        grid: ([usize; 3], f64),
        weights: &str,
    ) -> Result<Self> {
        let (geometry, grid, weights) =
            (trajectory.0.geometry(detector)?, Grid::new(grid.0, grid.1)?, self::weights(weights)?);
        let projector =
            queue.run(py, &[], || Ok(tomo::Projector::new(queue.device(), &geometry, &grid, weights)?))?;
        Ok(Self { projector: LeakOnFork::new(Mutex::new(projector)), queue: queue.clone() })
    }

    /// `name` is `forward`, `adjoint`, `back`, or `fbp` or `fourier` followed by a padding and a filter. The arrays may
    /// have leading batch axes. `flat` says for the input and the output whether it is 2D, with no row or slice axis.
    fn apply(
        &self,
        py: Python<'_>,
        name: &str,
        input: &Array,
        output: &Array,
        flat: [bool; 2],
    ) -> Result<()> {
        input.check_real("the input")?;
        output.check_real("the output")?;
        output.check_output()?;
        let mut words = name.splitn(3, ' ').skip(1);
        let (padding, filter) =
            (padding(words.next().unwrap_or("none"))?, filter(words.next().unwrap_or("ramp"))?);
        let operation: Operation = match name.split(' ').next().unwrap_or_default() {
            "forward" => &tomo::Projector::forward,
            "adjoint" => &tomo::Projector::transpose,
            "back" => &tomo::Projector::back,
            "fourier" => &|projector, scan, volume| projector.fourier(scan, filter, volume),
            "fbp" => &|projector, scan, volume| projector.fbp(scan, filter, volume),
            _ => {
                return Err(pyo3::exceptions::PyValueError::new_err(format!(
                    "a projector has no operation {name}"
                ))
                .into());
            }
        };
        let whole = |array: &Array, is_flat: bool, is_scan: bool| {
            let axis = array.shape.len().saturating_sub(if is_scan { 1 } else { 2 });
            if is_flat { array.clone().with_unit_axis(axis) } else { array.clone() }
        };
        let (source, target) =
            (whole(input, flat[0], name != "forward"), whole(output, flat[1], name == "forward"));
        let batch = |array: &Array| Some(array.shape.get(..array.shape.len().checked_sub(3)?)?.to_vec());
        ensure!(
            batch(&source).is_some() && batch(&source) == batch(&target),
            "the shapes {:?} and {:?} do not go together",
            input.shape,
            output.shape
        );

        let mut projector = self.projector.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        projector.set_padding(padding);
        let (projector, queue) = (&mut *projector, &self.queue);
        queue.run(py, &[input, output], || {
            let source = if source.may_overlap(&target) {
                crate::copy::dense_copy(queue, &source, DType::F32)?
            } else {
                source
            };
            each_item(queue, projector, operation, &source, &target)
        })
    }
}

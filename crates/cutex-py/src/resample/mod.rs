//! The resampling calls. Each uses the tuned kernels if they support it, and otherwise the general kernel.

mod batch;
mod general;
mod matrix;
pub mod settings;
mod tuned;

use std::sync::{Mutex, PoisonError};

pub use batch::{affine_on_device, warp_batch};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use self::general::Coordinates;
use self::matrix::{Rows, check_rows, is_identity};
use self::settings::Settings;
use self::tuned::{Transform, TunedPlan};
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::queue::{LeakOnFork, Queue};

/// Checks the arrays of a call, and returns whether the output has any elements.
fn check(input: &Array, output: &Array) -> Result<bool> {
    input.check_real("the input")?;
    output.check_real("the output")?;
    output.check_output()?;
    ensure!(input.count() > 0 || output.count() == 0, "the input has no elements to interpolate between");
    Ok(output.count() > 0)
}

/// For a rotation, `planar` holds the two axes of its plane. Each such plane is resampled independently.
#[pyfunction]
pub fn affine(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    rows: Rows,
    planar: Option<[usize; 2]>,
    settings: Settings,
    output: &Array,
) -> Result<()> {
    check_rows(&rows, &input.shape, &output.shape)?;
    if !check(input, output)? {
        return Ok(());
    }
    // An interpolating spline reproduces its samples, so it need not be evaluated along an identity axis.
    let is_carried = |axis: usize| {
        let is_apart = settings.interpolates() || planar.is_some_and(|plane| !plane.contains(&axis));
        is_apart && is_identity(&rows, axis, &input.shape, &output.shape)
    };
    let carried: Vec<_> = (0..input.shape.len()).map(is_carried).collect();
    queue.run(py, &[input, output], || {
        let route = TunedPlan::new(input, carried.last() == Some(&true), &settings)
            .filter(|route| route.fits(output));
        match route.and_then(|route| Some((route, route.affine(&rows)?))) {
            Some((route, transform)) => route.warp(queue, input, &transform, output),
            None => general::affine(queue, input, &rows, &carried, &settings, output),
        }
    })
}

/// [`affine`] with antialiasing, which only the tuned kernels have.
#[pyfunction]
pub fn antialiased(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    rows: Rows,
    settings: Settings,
    output: &Array,
) -> Result<()> {
    check_rows(&rows, &input.shape, &output.shape)?;
    if !check(input, output)? {
        return Ok(());
    }
    let keeps_last = is_identity(&rows, input.shape.len().saturating_sub(1), &input.shape, &output.shape);
    let route = TunedPlan::new(input, keeps_last, &settings).filter(|route| route.fits(output));
    let Some((route, transform)) = route.and_then(|route| Some((route.antialiased(), route.affine(&rows)?)))
    else {
        let message = "antialiasing takes an image or a volume with up to 4 channels of uint8, uint16, int16, float16 or float32, \
                       into the same type, at order 1 or 3 and with any mode but 'wrap'. cutex.warp takes any type, and stacks";
        return Err(pyo3::exceptions::PyValueError::new_err(message).into());
    };
    queue.run(py, &[input, output], || route.warp(queue, input, &transform, output))
}

#[pyfunction]
pub fn map(
    py: Python<'_>,
    queue: &Queue,
    input: &Array,
    coordinates: &Array,
    settings: Settings,
    output: &Array,
) -> Result<()> {
    coordinates.check_real("the coordinates")?;
    let expected = [&[input.shape.len()], &output.shape[..]].concat();
    ensure!(
        coordinates.shape == expected,
        "the coordinates have the shape {:?}, and must have {expected:?}",
        coordinates.shape
    );
    if !check(input, output)? {
        return Ok(());
    }
    queue.run(py, &[input, coordinates, output], || {
        match TunedPlan::new(input, false, &settings).filter(|route| route.fits(output)) {
            Some(route) => route.warp(queue, input, &Transform::map(queue, coordinates)?, output),
            None => {
                let carried = vec![false; input.shape.len()];
                general::interpolate(queue, input, Coordinates::Map(coordinates), &carried, &settings, output)
            }
        }
    })
}

/// A source in the form that is fastest to resample.
#[pyclass(frozen)]
pub struct Prepared {
    source: LeakOnFork<Mutex<Box<dyn tuned::Source>>>,
    route: TunedPlan,
    shape: Vec<usize>,
    /// Declared after `source`, which must be dropped first.
    queue: Queue,
}

impl Prepared {
    fn run(
        &self,
        py: Python<'_>,
        array: &Array,
        work: impl FnOnce(&mut dyn tuned::Source) -> Result<()> + Send,
    ) -> Result<()> {
        let dtype = self.route.layout().dtype;
        ensure!(array.dtype == dtype && !array.is_complex, PyTypeError: "an array is of another type than the source's {dtype}");
        if array.count() == 0 {
            return Ok(());
        }
        let mut source = self.source.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let source = &mut **source;
        self.queue.run(py, &[array], || work(source))
    }
}

#[pymethods]
impl Prepared {
    #[new]
    fn new(
        py: Python<'_>,
        queue: &Queue,
        input: &Array,
        has_channels: bool,
        settings: Settings,
    ) -> Result<Self> {
        let route = TunedPlan::new(input, has_channels, &settings);
        let Some(route) = route
            .filter(|route| !input.is_complex && route.rank + usize::from(has_channels) == input.shape.len())
        else {
            let message = "only an image or a volume with up to 4 channels of uint8, uint16, int16, float16 or float32 \
                           can be prepared, for order 0, 1 or 3 and any mode but 'wrap'";
            return Err(pyo3::exceptions::PyValueError::new_err(message).into());
        };
        let source = LeakOnFork::new(Mutex::new(queue.run(py, &[input], || route.prepare(queue, input))?));
        Ok(Self { source, route, shape: input.shape.clone(), queue: queue.clone() })
    }

    fn update(&self, py: Python<'_>, input: &Array) -> Result<()> {
        ensure!(
            input.shape == self.shape,
            "the input has the shape {:?}, and this source was prepared for {:?}",
            input.shape,
            self.shape
        );
        let (queue, layout) = (&self.queue, self.route.layout());
        self.run(py, input, |source| source.update(queue, &layout.read(queue, input)?))
    }

    /// The matrix omits the channel axis.
    fn affine(&self, py: Python<'_>, rows: Rows, output: &Array) -> Result<()> {
        let (Self { route, queue, shape, .. }, rank) = (self, self.route.rank);
        check_rows(&rows, &shape[..rank], &shape[..rank])?;
        let fits = output.shape.len() == shape.len() && output.shape[rank..] == shape[rank..];
        ensure!(fits, "the output has the shape {:?}, which does not go with {shape:?}", output.shape);
        let transform = Transform::affine(&rows, rank);
        self.run(py, output, |source| {
            route.layout().write(queue, output, &[], &mut |output| source.warp(queue, &transform, output))
        })
    }
}

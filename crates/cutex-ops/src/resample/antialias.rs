//! Filters an input onto a coarser grid before an affine map shrinks it.

use cutex::Buffer;
use glam::DVec3;

use super::decimate::Axis;
use super::{Affine, Mode, Options, Order, Pixel, Space, interpolate};
use crate::data::matrix::{from_rows, scales_of_shear};
use crate::error::{ensure, invalid};
use crate::{Result, Weights};

/// An axis is shrunk if the output's pixels lie further apart along it than this. The margin is for rounding.
const MIN_SHRINK: f64 = 1.0 + 1e-6;

/// The distance between the output's pixels along each axis of the input.
fn spacings<D: Space>(affine: &Affine<D>) -> [f64; 3] {
    let lengths = affine.matrix.map(|[x, y, z, _]| DVec3::new(x, y, z).length());
    scales_of_shear(from_rows(affine.matrix)).map_or(lengths, DVec3::into)
}

/// Whether antialiasing would filter any axis.
pub fn shrinks<D: Space>(affine: &Affine<D>) -> bool {
    spacings(affine).iter().any(|&spacing| spacing > MIN_SHRINK)
}

impl Axis {
    /// The grid for a row of the matrix. The row is changed to lead to that grid.
    fn new(row: &mut [f64; 4], spacing: f64, length: usize, output: [usize; 3], options: &Options) -> Self {
        if spacing <= MIN_SHRINK {
            return Self { start: 0.0, step: 1.0, radius: 1.0, length };
        }
        let last = length as f64 - 1.0;
        // If the axis follows one of the output's, the filter can give the output's own samples. The triangle then interpolates
        // too, which would blur a slightly shrunk cubic spline.
        let followed: Vec<_> = (0..3).filter(|&axis| row[axis] != 0.0 && output[axis] > 1).collect();
        let rim = if matches!(options.mode, Mode::Constant | Mode::GridConstant) { 1e-9 } else { 0.499 };
        if let [axis] = followed[..]
            && (options.order == Order::Linear || spacing >= 2.0)
            && [0, output[axis] - 1]
                .iter()
                .all(|&end| (-rim..=last + rim).contains(&(row[3] + row[axis] * end as f64)))
        {
            let grid = Self { start: row[3], step: row[axis], radius: spacing, length: output[axis] };
            *row = std::array::from_fn(|column| f64::from(column == axis));
            return grid;
        }
        // The grid is twice as fine as the output's, and ends where the mode takes the image to end.
        let margin =
            if matches!(options.mode, Mode::Constant | Mode::Nearest | Mode::Mirror) { 0.0 } else { 0.5 };
        let span = last + 2.0 * margin;
        let steps = (span / (spacing / 2.0).max(1.0)).ceil();
        let step = if steps > 0.0 { span / steps } else { 1.0 };
        let start = margin * (step - 1.0);
        // A sample on the far edge must not round to a place past it.
        let scale = (1.0 - 4.0 * f64::EPSILON) / step;
        row[3] -= start;
        *row = row.map(|entry| entry * scale);
        Self { start, step, radius: spacing, length: (steps + 1.0 - 2.0 * margin) as usize }
    }
}

/// [`warp`](super::warp) with antialiasing. `affine` is absent for any other kind of transform.
pub fn warp<D: Space, P: Pixel<D>>(
    input: &Buffer<D, P>,
    affine: Option<Affine<D>>,
    options: &Options,
    output: &mut Buffer<D, P>,
) -> Result<Weights> {
    let mut affine = affine.ok_or_else(|| invalid!(Argument, "antialiasing takes an affine transform"))?;
    ensure!(
        options.order != Order::Nearest,
        Argument,
        "antialiasing blends pixels, and order 0 must not: use order 1 or 3"
    );
    let (options, from, to) = (options.antialias(false), D::pad(input.size(), 1), D::pad(output.size(), 1));
    if !shrinks(&affine) {
        return interpolate::warp(input, (&affine).into(), &options, output);
    }
    let spacings = spacings(&affine);
    let axes =
        [0, 1, 2].map(|axis| Axis::new(&mut affine.matrix[axis], spacings[axis], from[axis], to, &options));
    let size = axes.map(|axis| axis.length);
    if size == to && affine == Affine::rotation(0.0, output.size(), output.size()) {
        P::decimate(input, axes, output)?;
        return Ok(Weights::Exact);
    }
    let mut coarse = Buffer::for_overwrite(input.device(), D::trim(size))?;
    P::decimate(input, axes, &mut coarse)?;
    interpolate::warp(&coarse, (&affine).into(), &options, output)
}

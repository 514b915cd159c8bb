//! The Shepp-Logan phantom.

use rayon::prelude::*;

use super::resources::{Observer, report};
use super::stream::{check_sink, write_floats};
use crate::data::{ArraySink, DType, Shape, zeros};
use crate::{Error, Result};

/// The Shepp-Logan phantom in three dimensions, with Toft's contrast, in a cube from -1 to 1. Each ellipsoid has the
/// value that it adds in tenths, its semi-axes, its centre, and its rotation about z in degrees.
const ELLIPSOIDS: [(i8, [f64; 3], [f64; 3], f64); 10] = [
    (10, [0.69, 0.92, 0.81], [0.0, 0.0, 0.0], 0.0),
    (-8, [0.6624, 0.874, 0.78], [0.0, -0.0184, 0.0], 0.0),
    (-2, [0.11, 0.31, 0.22], [0.22, 0.0, 0.0], -18.0),
    (-2, [0.16, 0.41, 0.28], [-0.22, 0.0, 0.0], 18.0),
    (1, [0.21, 0.25, 0.41], [0.0, 0.35, -0.15], 0.0),
    (1, [0.046, 0.046, 0.05], [0.0, 0.1, 0.25], 0.0),
    (1, [0.046, 0.046, 0.05], [0.0, -0.1, 0.25], 0.0),
    (1, [0.046, 0.023, 0.05], [-0.08, -0.605, 0.0], 0.0),
    (1, [0.023, 0.023, 0.02], [0.0, -0.606, 0.0], 0.0),
    (1, [0.023, 0.046, 0.02], [0.06, -0.605, 0.0], 0.0),
];

/// Writes the Shepp-Logan phantom, with values from 0 to 1, into a sink that is a cube. It runs on the host.
#[doc(hidden)]
pub fn phantom(sink: &dyn ArraySink, observer: &dyn Observer) -> Result<()> {
    let size = sink.shape().size()[0];
    let shape = Shape::new(&[size; 3], 1);
    check_sink(sink, &shape)?;
    shape.bytes(DType::F32).map_err(Error::data)?;
    for part in shape.pieces(DType::F32, None) {
        let mut values = zeros::<f32>(part.lines() * size).map_err(Error::data)?;
        values.par_chunks_mut(size).enumerate().for_each(|(line, values)| {
            draw_row(
                values,
                part.rows.start + line % part.rows.len(),
                part.planes.start + line / part.rows.len(),
            );
        });
        write_floats(sink, &part, &values)?;
        report(observer, part.planes.end as f64 / size as f64)?;
    }
    Ok(())
}

fn draw_row(values: &mut [f32], row: usize, slice: usize) {
    let size = values.len() as f64;
    let position = |index: usize| (index as f64 + (1.0 - size) / 2.0) * 2.0 / size;
    for (tenths, [a, b, c], [x0, y0, z0], degrees) in ELLIPSOIDS {
        let (sin, cos) = degrees.to_radians().sin_cos();
        // The squared radius of the ellipsoid's section, relative to that of its largest one.
        let section = 1.0 - ((position(slice) - z0) / c).powi(2);
        for (column, value) in values.iter_mut().enumerate().take_while(|_| section >= 0.0) {
            let (x, y) = (position(column) - x0, position(row) - y0);
            if ((x * cos + y * sin) / a).powi(2) + ((y * cos - x * sin) / b).powi(2) <= section {
                *value += f32::from(tenths);
            }
        }
    }
    values.iter_mut().for_each(|value| *value /= 10.0);
}

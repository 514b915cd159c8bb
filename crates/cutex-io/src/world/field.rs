//! ITK's displacement fields.

use anyhow::Result;
use glam::{DMat4, DVec3};

use super::grid::{Convention, Grid, RAS_TO_LPS};
use crate::error::require;
use crate::formats::nifti::DISPLACEMENTS;
use crate::input::Input;
use crate::metadata::Unit;

pub struct Field {
    /// A volume for each component.
    values: Vec<f32>,
    size: [usize; 3],
    to_index: DMat4,
    signs: DVec3,
}

impl Field {
    pub fn new(input: &Input, rank: usize) -> Result<Self> {
        require!(
            input.axis_letters().as_deref() == Some("czyx")
                && input.shape.to_vec().len() == 4
                && input.shape.axes()[0] == rank,
            Unsupported,
            "it has the shape {}, and an ITK displacement field has {rank} components in NIfTI's fifth dimension",
            input.shape
        );
        let (grid, values) =
            (Grid::new(input, Convention::Itk, Some(Unit::Millimetre))?, input.read_all::<f32>()?);
        require!(
            values.iter().all(|value| value.is_finite()),
            InvalidArgument,
            "some of its displacements are not finite"
        );
        let signs = if input.metadata.intent.0 == DISPLACEMENTS { RAS_TO_LPS } else { DVec3::ONE };
        Ok(Self { values, size: grid.size(), to_index: grid.to_world.inverse(), signs })
    }

    /// The displacement at a point. It is linear between voxels, and zero beyond the outer voxels' edges.
    pub fn at(&self, point: DVec3) -> DVec3 {
        let ([columns, rows, slices], index) = (self.size, self.to_index.transform_point3(point));
        let last = DVec3::from(self.size.map(|length| length as f64 - 1.0));
        let index = if slices == 1 { index.with_z(0.0) } else { index };
        if !(index.cmpge(DVec3::splat(-0.5)) & index.cmplt(last + 0.5)).all() {
            return DVec3::ZERO;
        }
        let index = index.clamp(DVec3::ZERO, last);
        let mut sum = DVec3::ZERO;
        for corner in 0..8 {
            let cell = index.floor() + DVec3::from([1, 2, 4].map(|bit| f64::from(corner & bit != 0)));
            let weight = (1.0 - (cell - index).abs()).element_product();
            let [x, y, z] = cell.min(last).to_array().map(|index| index as usize);
            let components =
                self.values[(z * rows + y) * columns + x..].iter().step_by(columns * rows * slices);
            components.enumerate().for_each(|(axis, &value)| sum[axis] += weight * f64::from(value));
        }
        sum * self.signs
    }
}

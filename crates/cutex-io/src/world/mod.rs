//! Maps from the voxels of a reference to those of an input, through world coordinates and through a registration's transforms.

mod field;
mod grid;
mod itk;

use std::path::Path;

use cutex_data::matrix::rows;
use cutex_data::{DType, Part, Shape};
use glam::{DMat4, DVec3};
use rayon::prelude::*;

use self::grid::{Convention, Grid};
use self::itk::Step;
use crate::error::{Result, reading, require};
use crate::input::{Input, Store};
use crate::open::{OpenOptions, owned};

/// Headers hold `f32`, so grids that are meant to coincide miss each other slightly, and their outer voxels would be lost.
/// A coordinate that stays within so many voxels of a multiple of `1 / SUBDIVISIONS` is moved there.
const TOLERANCE: f64 = 5e-5;
const SUBDIVISIONS: f64 = 16.0;

/// Where each voxel of a reference lies in an input. Only their axes in space count, and the two must have the same number of those.
///
/// A NIfTI's affine gives its place in the world. Any other array has its first pixel at the origin, and its own spacing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum IndexMap {
    /// The rows give the input's x, y and z from the reference's `[x, y, z, 1]`.
    Affine([[f64; 4]; 3]),
    /// An array of the reference's shape for each axis of the input, slowest first. It is computed as it is read.
    Coordinates(Box<Input>),
}

impl IndexMap {
    /// Each voxel keeps its place in the world, as in NiBabel's `resample_from_to`.
    pub fn world(input: &Input, reference: &Input) -> Result<Self> {
        let [input, reference] = Grid::pair(input, reference, Convention::NiBabel)?;
        Ok(Self::affine(input.to_world.inverse() * reference.to_world, &reference))
    }

    /// Applies the transforms of ITK or ANTs: affines in text or `.mat` files, and displacement fields in NIfTI. A point of the
    /// reference passes through them in order, as on the command line of `antsApplyTransforms`.
    pub fn itk(input: &Input, reference: &Input, transforms: &[impl AsRef<Path>]) -> Result<Self> {
        let transforms = owned(transforms);
        let [input, reference] = Grid::pair(input, reference, Convention::Itk)?;
        let mut steps = vec![Step::Affine(reference.to_world)];
        for path in &transforms {
            steps.extend(reading(path, || itk::read(path, reference.axes.len()))?);
        }
        steps.push(Step::Affine(input.to_world.inverse()));
        let compose = |before: DMat4, step: &Step| {
            if let Step::Affine(after) = step { Some(*after * before) } else { None }
        };
        if let Some(matrix) = steps.iter().try_fold(DMat4::IDENTITY, compose) {
            return Ok(Self::affine(matrix, &reference));
        }
        let shape = Shape::new(&[&[reference.axes.len()], &reference.axes[..]].concat(), 1);
        let map = Input::new(
            shape,
            DType::F64,
            Chain { steps, size: reference.size(), rank: reference.axes.len() },
        );
        Ok(Self::Coordinates(Box::new(Input { path: transforms[0].clone(), ..map })))
    }

    /// Applies a matrix of FSL's FLIRT, which leads from the input to the reference.
    pub fn flirt(input: &Input, reference: &Input, matrix: impl AsRef<Path>) -> Result<Self> {
        let matrix = matrix.as_ref();
        let [input, reference] = Grid::pair(input, reference, Convention::Fsl)?;
        let table = OpenOptions::default().text(true).open(matrix)?;
        reading(matrix, || {
            require!(
                table.shape.to_vec() == [4, 4],
                Unsupported,
                "it has the shape {}, and FSL's matrices are 4 x 4",
                table.shape
            );
            let forward = DMat4::from_cols_slice(&table.read_all::<f64>()?).transpose();
            let is_affine = forward.row(3).abs_diff_eq(glam::DVec4::W, 1e-6) && forward.inverse().is_finite();
            require!(is_affine, InvalidArgument, "its last row is not 0 0 0 1, or it has no inverse");
            Ok(Self::affine((forward * input.to_world).inverse() * reference.to_world, &reference))
        })
    }

    fn affine(matrix: DMat4, reference: &Grid) -> Self {
        let [x, y, z] = reference.size().map(|length| length as f64 - 1.0);
        Self::Affine(rows(matrix).map(|row| {
            let rounded = row.map(|entry| (entry * SUBDIVISIONS).round() / SUBDIVISIONS);
            let error: f64 =
                (0..4).map(|column| (row[column] - rounded[column]).abs() * [x, y, z, 1.0][column]).sum();
            if error < TOLERANCE { rounded } else { row }
        }))
    }
}

/// The coordinates that the steps give to each voxel of a grid.
struct Chain {
    steps: Vec<Step>,
    size: [usize; 3],
    rank: usize,
}

impl Store for Chain {
    fn read(&self, _: &Shape, part: &Part, out: &mut [u8]) -> anyhow::Result<()> {
        let [columns, _, slices] = self.size;
        let apply = |point: DVec3, step: &Step| match step {
            Step::Affine(matrix) => matrix.transform_point3(point),
            Step::Field(field) => point + field.at(point),
        };
        out.par_chunks_mut(columns * size_of::<f64>()).enumerate().for_each(|(line, out)| {
            let (plane, y) =
                (part.planes.start + line / part.rows.len(), part.rows.start + line % part.rows.len());
            for (x, out) in out.chunks_mut(size_of::<f64>()).enumerate() {
                let point =
                    self.steps.iter().fold(DVec3::new(x as f64, y as f64, (plane % slices) as f64), apply);
                out.copy_from_slice(&point[self.rank - 1 - plane / slices].to_ne_bytes());
            }
        });
        Ok(())
    }
}

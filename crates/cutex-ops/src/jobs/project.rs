//! The job that computes the line integrals of a volume.

use super::resources::{Resources, report};
use super::stream::{
    check_finite, check_single_channel, check_sink, note_if_long, read_for_upload, scan_part, write_floats,
};
use super::trajectory::Trajectory;
use crate::data::{ArraySink, ArraySource, Shape};
use crate::error::ensure;
use crate::plan::{Job, MAX_BUDGET, Source, available_memory, upload_dtype};
use crate::tomo::stages::Project;
use crate::tomo::{Beam, Grid, Projector};
use crate::{Result, Weights};

/// The options of a forward projection.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct ProjectOptions {
    detector: Option<[usize; 2]>,
    voxel: Option<f64>,
    weights: Weights,
}

impl ProjectOptions {
    /// Sets the detector's `[columns, rows]`. By default the detector, scaled to the rotation axis, is as wide and as
    /// high as the volume, so it misses the volume's corners in oblique views.
    pub fn detector(self, size: [usize; 2]) -> Self {
        Self { detector: Some(size), ..self }
    }

    /// Sets the side of a voxel, which by default is the width of a detector pixel scaled to the rotation axis.
    pub fn voxel(self, side: f64) -> Self {
        Self { voxel: Some(side), ..self }
    }

    /// Sets the precision of the interpolation weights.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }
}

/// A forward projection that is ready to run. It gives line integrals as `[view][row][column]`, or as `[view][column]`
/// if the input is a 2D image and the detector has one row.
pub struct Projection<'a> {
    resources: Resources<'a>,
    volume: &'a dyn ArraySource,
    /// The columns, the rows and the views.
    scan: [usize; 3],
    projector: Projector,
}

impl<'a> Projection<'a> {
    /// Validates the geometry and prepares the job. The volume holds attenuation per unit of length as `[z][y][x]`, or
    /// one slice as `[y][x]`.
    pub fn new(
        resources: &Resources<'a>,
        volume: &'a dyn ArraySource,
        trajectory: &Trajectory,
        options: &ProjectOptions,
    ) -> Result<Self> {
        check_single_channel(volume)?;
        let shape = volume.shape();
        ensure!(
            matches!(shape.axes().len(), 2 | 3),
            Shape,
            "{} has the shape {shape}, and a volume has 2 or 3 axes",
            volume.name()
        );
        let one_pixel = trajectory.with_center(None).geometry([1, 1])?;
        let ([nx, ny, nz], pixel) = (shape.size(), one_pixel.pixel_at_axis());
        let grid = Grid::new([nx, ny, nz], options.voxel.unwrap_or(pixel))?;
        let pixels = |voxels: usize| ((voxels as f64 * grid.voxel() / pixel).round() as usize).max(1);
        let rows = if nz == 1 || one_pixel.beam() == Beam::Fan { nz } else { pixels(nz) };
        let geometry = trajectory.geometry(options.detector.unwrap_or([pixels(nx.max(ny)), rows]))?;
        let projector = Projector::new(&resources.device, &geometry, &grid, options.weights)?;
        Ok(Self { resources: resources.clone(), volume, scan: geometry.size(), projector })
    }

    /// The shape of the output.
    pub fn shape(&self) -> Shape {
        match self.scan {
            [columns, 1, views] if self.volume.shape().axes().len() == 2 => Shape::new(&[views, columns], 1),
            [columns, rows, views] => Shape::new(&[views, rows, columns], 1),
        }
    }

    /// The [interpolation weights that the job uses](Projector::weights).
    pub fn weights(&self) -> Weights {
        self.projector.weights()
    }

    /// Runs the projection into a sink, which must have the output's [shape](Self::shape).
    pub fn run(&self, sink: &dyn ArraySink) -> Result<()> {
        check_sink(sink, &self.shape())?;
        let (volume, views) = (self.volume, self.scan[2]);
        let size @ [nx, ny, nz] = volume.shape().size();
        note_if_long(&self.resources, &self.projector, &[nx, ny, nz, views]);

        let Resources { ref device, memory, observer } = self.resources;
        let budget = available_memory(device, memory)?.min(MAX_BUDGET);
        let source = Source { size, dtype: volume.dtype(), chunking: volume.chunking() };
        let last = &mut Project::new(&self.projector, 0..views, budget);
        let progress = &|fraction| report(observer, fraction);
        Job { device, budget, source, stages: &[], last, planes: 0..views, progress }.run(
            &mut |part, bytes| {
                read_for_upload(volume, part, bytes)?;
                check_finite(volume, part, upload_dtype(source.dtype), bytes)
            },
            &mut |part, values| write_floats(sink, &scan_part(sink.shape(), part), values),
        )
    }
}

impl std::fmt::Debug for Projection<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Projection").field("shape", &self.shape()).finish_non_exhaustive()
    }
}

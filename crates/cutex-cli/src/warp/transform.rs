//! The transform and the output's shape that the flags ask for.

use anyhow::{Result, bail, ensure};
use cutex_io::Input;
use cutex_io::data::{ArraySource, Shape};
use cutex_ops::jobs::{Observer, WarpTransform};
use cutex_ops::resample::Affine3d;

use super::Args;
use crate::files::open_table;

/// A matrix with at least this many entries is one for a volume.
const VOLUME_MATRIX_ENTRIES: usize = 12;

/// The files of `--matrix` and `--map`.
pub struct Tables {
    matrix: Option<Input>,
    map: Option<Input>,
}

impl Tables {
    pub fn open(args: &Args) -> Result<Self> {
        let [matrix, map] = [&args.matrix, &args.map].map(|path| path.as_deref().map(open_table).transpose());
        Ok(Self { matrix: matrix?, map: map? })
    }

    /// The last axis of a bare array is channels if it has at most four, unless the flags speak of all three axes.
    pub fn settle_channels(&self, args: &Args, input: Input) -> Result<Input> {
        let entries = |matrix: &Input| matrix.shape().axes().iter().product::<usize>();
        let wants_volume = args.shape.as_ref().is_some_and(|shape| shape.0.len() == 3)
            || self.matrix.as_ref().is_some_and(|matrix| entries(matrix) >= VOLUME_MATRIX_ENTRIES)
            || self.map.as_ref().is_some_and(|map| map.shape().axes().first() == Some(&3));
        let input = input.infer_channels(if wants_volume { 3 } else { 2 });
        let (name, shape) = (input.name(), input.shape());
        ensure!(!shape.axes().is_empty(), "{name} is a single number, not an image");
        ensure!(
            shape.axes().len() <= 3,
            "{name} has a fourth dimension: its shape is {shape}, and only a last axis of up to 4 is read as channels"
        );
        Ok(input)
    }

    /// Returns the transform and the output's shape.
    pub fn transform(
        &self,
        args: &Args,
        input: &Input,
        observer: &dyn Observer,
    ) -> Result<(WarpTransform<'_>, Shape)> {
        let (from, name) = (input.shape(), input.name());
        let rank = from.axes().len();
        if let Some(map) = &self.map {
            let axes = map.shape().axes();
            ensure!(
                axes.first() == Some(&rank) && (2..=4).contains(&axes.len()),
                "{} has the shape {}, but {name} has {rank} axes, so a map's shape is {rank} x the output's",
                map.name(),
                map.shape()
            );
            return Ok((WarpTransform::Coordinates(map), from.with_axes(&axes[1..])));
        }
        let zoom = |&length: &usize| (length as f64 * args.zoom.unwrap_or(1.0)).round_ties_even() as usize;
        let zoomed = from.with_axes(&from.axes().iter().map(zoom).collect::<Vec<_>>());
        ensure!(!zoomed.axes().contains(&0), "the output would be empty: its shape would be {zoomed}");
        let shape = args.shape.as_ref().map_or_else(|| zoomed.clone(), |shape| from.with_axes(&shape.0));
        let given = shape.axes().len();
        ensure!(given == rank, "--shape has {given} numbers, but {name} ({from}) has {rank} axes in space");
        let transform = match (args.rotate, &self.matrix) {
            (Some(_), _) if rank == 1 => bail!("{name} has one axis, and a rotation takes two"),
            (Some(degrees), _) => {
                WarpTransform::Affine(Affine3d::rotation(degrees, from.size(), shape.size()))
            }
            (_, Some(matrix)) => WarpTransform::from_matrix(matrix, rank, observer)?,
            _ => WarpTransform::Affine(Affine3d::zoom(from.size(), zoomed.size())),
        };
        Ok((transform, shape))
    }
}

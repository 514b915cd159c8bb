//! Projection and FBP within a memory budget, with callbacks that read the input and write the output.

use std::ops::Range;

use super::counts::FlatField;
use super::filter::Filter;
use super::projector::Projector;
use super::stages::{Fbp, Project};
use crate::data::{DType, Part};
use crate::error::{ensure, invalid};
use crate::plan::{FinalStage, Job, MAX_BUDGET, Source, Stage, available_memory};
use crate::{Error, Result};

/// Runs a job of any size in slabs, reading and writing as it goes, and overlaps the transfers with the kernels.
///
/// `read` fills a [`Part`] of the input, and may be asked for the same values again. `write` gets each part of the
/// output once. Each runs on a thread of its own. However the job is split, FBP gives bit-identical results, and
/// projection differs only by the rounding of its sums.
#[derive(Clone, Default)]
#[must_use]
pub struct Slabs<'a> {
    memory: Option<u64>,
    planes: Option<Range<usize>>,
    progress: Option<&'a dyn Fn(f64)>,
}

impl std::fmt::Debug for Slabs<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Slabs")
            .field("memory", &self.memory)
            .field("planes", &self.planes)
            .finish_non_exhaustive()
    }
}

impl<'a> Slabs<'a> {
    /// Sets the memory budget in bytes, for the device and the host together. The job never takes more than 16 GiB, or
    /// than four fifths of what the device has free.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Computes only these planes of the output: slices of a volume, or views of a scan. Only the input that they need
    /// is read.
    pub fn planes(self, planes: Range<usize>) -> Self {
        Self { planes: Some(planes), ..self }
    }

    /// Sets a function that is called with the fraction of the work that is done. The thread that runs the job calls it.
    pub fn progress(self, progress: &'a dyn Fn(f64)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Returns the budget, and the planes to make out of `count`.
    fn scope(&self, projector: &Projector, what: &str, count: usize) -> Result<(usize, Range<usize>)> {
        let planes = self.planes.clone().unwrap_or(0..count);
        ensure!(
            !planes.is_empty() && planes.end <= count,
            Shape,
            "the {what} {planes:?} are not among the {count} that there are"
        );
        Ok((available_memory(projector.device(), self.memory)?.min(MAX_BUDGET), planes))
    }

    /// Runs [`Projector::fbp`] in slabs. With a flat field, `read` supplies counts in place of line integrals.
    pub fn fbp<E: From<Error> + Send>(
        &self,
        projector: &Projector,
        filter: Filter,
        flat_field: Option<&FlatField>,
        read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let layout = &projector.setup.layout;
        let detector = [layout.scan[0], layout.scan[1]];
        if let Some(frames) = flat_field.map(FlatField::size).filter(|&frames| frames != detector) {
            return Err(invalid!(
                Shape,
                "the flat field has the size {frames:?}, and the detector {detector:?}"
            )
            .into());
        }
        let (budget, slices) = self.scope(projector, "slices", layout.grid.size()[2])?;
        let mut last = Fbp::new(projector, filter, slices, budget)?;
        let stage = flat_field.map(|field| field as &dyn Stage);
        self.run(projector, (budget, layout.scan), (stage.as_slice(), &mut last), read, write)
    }

    /// Runs [`Projector::forward`] in slabs.
    pub fn forward<E: From<Error> + Send>(
        &self,
        projector: &Projector,
        read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let layout = &projector.setup.layout;
        let (budget, views) = self.scope(projector, "views", layout.scan[2])?;
        let mut last = Project::new(projector, views, budget);
        self.run(projector, (budget, layout.grid.size()), (&[], &mut last), read, write)
    }

    fn run<E: From<Error> + Send>(
        &self,
        projector: &Projector,
        (budget, size): (usize, [usize; 3]),
        (stages, last): (&[&dyn Stage], &mut dyn FinalStage),
        mut read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        mut write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (source, planes) = (Source { size, dtype: DType::F32, chunking: None }, last.output().1.planes);
        let progress = &|fraction| {
            self.progress.inspect(|progress| progress(fraction));
            Ok(())
        };
        // An error from a callback cancels the job, and is saved so that it can be returned.
        let (mut read_error, mut write_error) = (None, None);
        let keep = |slot: &mut Option<E>, error| {
            *slot = Some(error);
            Error::Cancelled
        };
        let outcome = Job { device: projector.device(), budget, source, stages, last, planes, progress }.run(
            &mut |part, bytes| {
                read(part, bytemuck::cast_slice_mut(bytes)).map_err(|error| keep(&mut read_error, error))
            },
            &mut |part, values| write(part, values).map_err(|error| keep(&mut write_error, error)),
        );
        outcome.map_err(|error| read_error.or(write_error).unwrap_or_else(|| error.into()))
    }
}

//! Jobs that are cut to fit a budget of memory.

use std::ops::Range;

use cutex::Buffer3d;

use super::back::Back;
use super::filter::Filtering;
use super::forward::Forward;
use super::layout::{overlap, pieces};
use super::pipeline::Plan;
use super::route::Route;
use super::{Filter, FlatField, Part, Projector};
use crate::error::ensure;
use crate::{Error, Result};

/// More memory than this makes no job faster.
const AMPLE: u64 = 16 << 30;
/// The most bytes in one transfer, so that the kernels start early.
const TRANSFER: usize = 64 << 20;
/// With fewer views than this at a time, back-projection spends its time on the slab's memory.
const FEW_VIEWS: usize = 16;

/// Runs a job of any size in slabs, reading and writing as it goes, with the transfers beside the kernels.
///
/// `read` fills a [`Part`] of the input, and may be asked for the same values again. `write` gets each part of the
/// output once. Each runs on a thread of its own. However the job is cut, FBP gives the same bits, and projection
/// differs only by the rounding of its sums.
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

fn too_little(budget: usize, least: usize) -> Error {
    Error::Invalid {
        reason: format!("{budget} bytes of memory are too few for this job, which needs about {least}"),
    }
}

impl<'a> Slabs<'a> {
    /// Sets the bytes that the job may take, on the device and the host together. It never takes more than 16 GiB,
    /// or than four fifths of what the device has free.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Makes only these planes of the output: slices of a volume, or views of a scan. Only the input that they
    /// need is read.
    pub fn planes(self, planes: Range<usize>) -> Self {
        Self { planes: Some(planes), ..self }
    }

    /// Sets a function that hears what fraction of the work is done. The thread that runs the job calls it.
    pub fn progress(self, progress: &'a dyn Fn(f64)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// The budget, and the planes to make out of `count`.
    fn scope(&self, projector: &Projector, what: &str, count: usize) -> Result<(usize, Range<usize>)> {
        let planes = self.planes.clone().unwrap_or(0..count);
        ensure!(
            !planes.is_empty() && planes.end <= count,
            "the {what} {planes:?} are not among the {count} that there are"
        );
        let budget = self.memory.unwrap_or(AMPLE).min(AMPLE).min(projector.device().free_memory()? / 5 * 4);
        Ok((usize::try_from(budget).unwrap_or(usize::MAX / 8), planes))
    }

    /// [`Projector::fbp`]. With a flat field, `read` gives counts.
    pub fn fbp<E: From<Error> + Send>(
        &self,
        projector: &Projector,
        filter: Filter,
        flat_field: Option<&FlatField>,
        read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (setup, mut back) = (&projector.setup, Back::new(usize::MAX));
        let mut filtering = Filtering::new(setup, filter)?;
        let plan = self.plan_fbp(projector, &filtering, flat_field)?;
        let room = |field| Ok::<_, Error>((field, Buffer3d::zeroed(&setup.device, plan.input_size())?));
        let mut correction = flat_field.map(room).transpose()?;
        let add = |(input, part): (&Buffer3d<f32>, &Part), (volume, slab): (&mut Buffer3d<f32>, &Part)| {
            let mut input = input;
            if let Some((field, integrals)) = &mut correction {
                field.correct_part(input, part.size(plan.widths[0]), part.rows.start, integrals)?;
                input = integrals;
            }
            back.add(setup, Some(&mut filtering), (input, part), (volume, &slab.planes))
        };
        plan.run(&setup.device, read, add, write, self.progress.unwrap_or(&|_| ()))
    }

    fn plan_fbp(
        &self,
        projector: &Projector,
        filtering: &Filtering,
        flat_field: Option<&FlatField>,
    ) -> Result<Plan> {
        let (setup, layout) = (&projector.setup, &projector.setup.layout);
        let ([columns, rows, views], [nx, ny, nz]) = (layout.scan, layout.grid.size());
        let frames = flat_field.map_or([columns, rows], FlatField::size);
        ensure!(
            frames == [columns, rows],
            "the flat field has the size {frames:?}, and the detector {:?}",
            [columns, rows]
        );
        let ((budget, slices), views) = (self.scope(projector, "slices", nz)?, 0..views);
        let (slice, fixed) =
            (setup.row_bytes(nx) * ny, flat_field.map_or(0, |_| 2 * setup.row_bytes(columns) * rows));
        let batch = ((budget / 20).min(TRANSFER) / slice).clamp(1, slices.len());

        // Slabs get up to three fifths, and the views the rest.
        let fitting = budget / 5 * 3 / slice;
        let mut thickness = if slices.len() <= fitting { slices.len() } else { (fitting / 2).max(1) };
        loop {
            let slabs: Vec<_> =
                pieces(&slices, thickness).map(|slab| (layout.rows(&views, &slab), slab)).collect();
            let most = |bytes: &dyn Fn(&Range<usize>, &Range<usize>) -> usize| {
                slabs.iter().map(|(rows, slab)| bytes(rows, slab)).max().unwrap_or(0).max(1)
            };
            let transfer = most(&|rows, _| setup.row_bytes(columns) * rows.len());
            let copies = 3 + usize::from(flat_field.is_some());
            let view = copies * transfer
                + most(&|_, slab| Route::new(setup, &views, slab).bytes_for_view(setup, Some(filtering)));
            let taken = fixed + slice * (batch + thickness * slabs.len().min(2));
            let count = budget.saturating_sub(taken) / view;
            if count < FEW_VIEWS.min(views.len()) && thickness > 1 {
                thickness = thickness * 3 / 4;
                continue;
            }
            if count == 0 {
                return Err(too_little(budget, (taken + view).div_ceil(9) * 10));
            }
            let count = count.min((TRANSFER / transfer).max(FEW_VIEWS));
            let step = |(rows, slab): (Range<usize>, Range<usize>)| {
                let inputs = pieces(&views, count).map(|planes| Part { planes, rows: rows.clone() });
                (Part { planes: slab, rows: 0..ny }, inputs.filter(|part| !part.rows.is_empty()).collect())
            };
            return Ok(Plan { steps: slabs.into_iter().map(step).collect(), widths: [columns, nx], batch });
        }
    }

    /// [`Projector::forward`].
    pub fn forward<E: From<Error> + Send>(
        &self,
        projector: &Projector,
        read: impl FnMut(&Part, &mut [f32]) -> Result<(), E> + Send,
        write: impl FnMut(&Part, &[f32]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (setup, (plan, room)) = (&projector.setup, self.plan_forward(projector)?);
        let mut forward = Forward::new(room);
        let add = |(volume, slab): (&Buffer3d<f32>, &Part), output: (&mut Buffer3d<f32>, &Part)| {
            forward.add(setup, (volume, &slab.planes), output)
        };
        plan.run(&setup.device, read, add, write, self.progress.unwrap_or(&|_| ()))
    }

    /// It gives the scratch memory too.
    fn plan_forward(&self, projector: &Projector) -> Result<(Plan, usize)> {
        let (setup, layout) = (&projector.setup, &projector.setup.layout);
        let ([columns, rows, views], [nx, ny, nz]) = (layout.scan, layout.grid.size());
        let (budget, views) = self.scope(projector, "views", views)?;
        let (slice, row) = (setup.row_bytes(nx) * ny, setup.row_bytes(columns));

        // The volume's three copies and the scratch get an eighth each, and the projections the rest.
        let thickness = ((budget / 8).min(4 * TRANSFER) / slice).clamp(1, nz);
        let room = (budget / 8).min(1 << 30).max(Forward::min_scratch_bytes(layout));
        let taken = 3 * thickness * slice + room;
        let lines = budget.saturating_sub(taken) / row;
        if lines < 3 {
            return Err(too_little(budget, 2 * (3 * slice + Forward::min_scratch_bytes(layout)) + 3 * row));
        }
        // Two blocks and a batch. A band of rows in all views needs the least of the volume.
        let block =
            if rows * views.len() <= lines / 3 * 2 { rows * views.len() } else { lines / 5 * 2 }.max(1);
        let band = (block / views.len()).clamp(rows.min(4).min(block), rows);
        let batch = ((lines / 5).min(TRANSFER / row) / band).max(1);
        let mut steps = Vec::new();
        for planes in pieces(&views, block / band) {
            let seen: Vec<_> =
                pieces(&(0..nz), thickness).map(|slab| (layout.rows(&planes, &slab), slab)).collect();
            for rows in pieces(&(0..rows), band) {
                let needed = seen.iter().filter(|(seen, _)| !overlap(seen, &rows).is_empty());
                let inputs = needed.map(|(_, slab)| Part { planes: slab.clone(), rows: 0..ny }).collect();
                steps.push((Part { planes: planes.clone(), rows }, inputs));
            }
        }
        Ok((Plan { steps, widths: [nx, columns], batch }, room))
    }
}

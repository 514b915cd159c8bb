//! Puts a reconstruction's stages together, and runs them.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

use super::extent::crossed_beyond;
use super::inspect::Inspection;
use super::reread::ReadCache;
use super::{Method, Reconstruction, projector};
use crate::Result;
use crate::data::{ArraySink, Part};
use crate::jobs::note::Note;
use crate::jobs::resources::{Resources, report};
use crate::jobs::stream::{check_sink, write_floats};
use crate::plan::{FinalStage, Job, MAX_BUDGET, available_memory, relative};
use crate::tomo::layout::Symmetry;
use crate::tomo::stages::{Fbp, Fourier, Iterative, Problem, Solver, WithoutRings};
use crate::tomo::{Beam, Geometry, Grid, Projector};

/// With trial centres, the cache of the input takes the budget divided by this.
const REREAD_DIVISOR: usize = 4;

/// One pass over the scan.
struct Pass<'a> {
    geometry: &'a Geometry,
    projector: &'a Projector,
    /// The first plane of the output that this pass writes.
    plane: usize,
}

impl Reconstruction<'_> {
    /// Runs the reconstruction into a sink, which must have the output's [shape](Self::shape).
    pub fn run(&self, sink: &dyn ArraySink) -> Result<()> {
        check_sink(sink, &self.shape())?;
        let Resources { ref device, memory, .. } = self.resources;
        let read = &|view, rows| {
            self.scan.line_integrals((device, self.preprocessing.flat_field.as_ref()), view, rows)
        };
        let inspection = Inspection { read, scan: self.scan.size() };
        self.give_notes(&inspection)?;
        // A row that lies between two slices couples them, just as an oblique ray does.
        let are_slices_independent = matches!(
            self.projector.layout().symmetry,
            Symmetry::Stack { first, step, .. } if first.fract() == 0.0 && step.fract() == 0.0
        );
        let is_cut = self.options.height.is_some() || self.options.offset.is_some();
        let is_axially_truncated = self.iterations().is_some()
            && !are_slices_independent
            && (is_cut || inspection.is_axially_truncated()?);
        let beyond = if is_axially_truncated { crossed_beyond(self.projector.layout()) } else { [0; 2] };

        let budget = available_memory(device, memory)?.min(if self.iterations().is_some() {
            usize::MAX
        } else {
            MAX_BUDGET
        });
        let Some(centers) = &self.options.trial_centers else {
            let pass = Pass { geometry: &self.geometry, projector: &self.projector, plane: 0 };
            return self.run_pass(pass, beyond, (budget, &mut ReadCache::new(0)), sink);
        };
        let ([columns, rows, _], room) = (self.scan.size(), budget / REREAD_DIVISOR);
        let mut reread = ReadCache::new(room);
        for (plane, &center) in centers.iter().enumerate() {
            let geometry = &self
                .preprocessing
                .geometry(self.trajectory.with_center(Some(center)).geometry([columns, rows])?)?;
            let projector = &projector(&self.resources, geometry, &self.grid, &self.options)?;
            self.run_pass(Pass { geometry, projector, plane }, beyond, (budget - room, &mut reread), sink)?;
        }
        Ok(())
    }

    /// `beyond` has the numbers of extra slices below and above the volume that an iterative method solves for.
    fn run_pass(
        &self,
        pass: Pass,
        beyond: [usize; 2],
        (budget, reread): (usize, &mut ReadCache),
        sink: &dyn ArraySink,
    ) -> Result<()> {
        let (Resources { device, observer, .. }, options) = (&self.resources, &self.options);
        let slices: Range<usize> = self.slices.start + beyond[0]..self.slices.end + beyond[0];
        let mut last: &mut dyn FinalStage = if let Some(iterations) = self.iterations() {
            &mut Iterative::new(self.problem(&pass, beyond, iterations)?, slices.clone(), budget)?
        } else if options.method == Method::Fourier {
            &mut Fourier::new(pass.projector, options.filter, slices.clone())?
        } else {
            &mut Fbp::new(pass.projector, options.filter, slices.clone(), budget)?
        };
        let mut without_rings;
        if options.removes_rings {
            let layout = pass.projector.layout();
            let center = layout.projections[0].of(layout.origin())[0];
            without_rings = WithoutRings::new(device, layout.scan, self.trajectory.degrees(), center, last);
            last = &mut without_rings;
        }
        // The reader thread detects a blank view, and the job's own thread reports it.
        let (blank_view, is_noted) = (OnceLock::new(), Cell::new(pass.plane > 0));
        let passes = options.trial_centers.as_ref().map_or(1, Vec::len);
        let progress = &|fraction| {
            if let Some(&view) = blank_view.get().filter(|_| !is_noted.replace(true)) {
                observer.note(&Note::BlankView { view });
            }
            report(*observer, (pass.plane as f64 + fraction) / passes as f64)
        };
        let (scan, stages, first_plane) = (self.scan, &self.preprocessing.stages(), pass.plane);
        Job { device, budget, source: scan.source(), stages, last, planes: slices.clone(), progress }.run(
            &mut |part, bytes| reread.fill(part, bytes, |bytes| scan.read(part, bytes, &blank_view)),
            &mut |part, values| {
                let Range { start, end } = relative(&part.planes, slices.start);
                write_floats(
                    sink,
                    &Part::new(first_plane + start..first_plane + end, part.rows.clone()),
                    values,
                )
            },
        )
    }

    fn problem<'p>(
        &'p self,
        pass: &Pass<'p>,
        [below, above]: [usize; 2],
        iterations: usize,
    ) -> Result<Problem<'p>> {
        let (layout, [nx, ny, nz], [x, y, z]) =
            (pass.projector.layout(), self.grid.size(), self.grid.center());
        let center = [x, y, z + (above as f64 - below as f64) / 2.0 * self.grid.voxel()];
        let slices_are_rows =
            matches!(layout.symmetry, Symmetry::Stack { first: 0.0, step: 1.0, .. }) && nz == layout.scan[1];
        Ok(Problem {
            device: &self.resources.device,
            geometry: pass.geometry,
            grid: Grid::new([nx, ny, below + nz + above], self.grid.voxel())?.centered_at(center),
            is_stack: layout.beam == Beam::Fan || (self.trajectory.degrees().is_some() && slices_are_rows),
            weights: self.weights(),
            solver: match self.options.method {
                Method::Sirt => Solver::Sirt { non_negative: self.options.non_negative },
                _ => Solver::Cgls,
            },
            is_matched: self.options.is_matched,
            iterations,
        })
    }
}

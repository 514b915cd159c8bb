//! The job that turns a scan into a volume.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

use super::note::Note;
use super::reconstruct_options::{Method, ReconstructOptions};
use super::resources::{Resources, report};
use super::scan::Scan;
use super::stream::{check_sink, note_if_long, write_floats};
use super::trajectory::Trajectory;
use crate::data::{ArraySink, Shape};
use crate::error::{ensure, invalid};
use crate::plan::{FinalStage, Job, MAX_BUDGET, Stage, available_memory};
use crate::tomo::stages::{Fbp, Fourier, Iterative, Problem, Solver};
use crate::tomo::{Beam, FlatField, Geometry, Grid, Projector};
use crate::{Result, Weights};

/// A volume below this fraction of what the scan sees gets a note. A slightly narrow one is usual when the axis is off centre.
const NARROW_FRACTION: f64 = 0.9;
/// Slices lie on the detector's rows if their spacings differ by less than this, relatively.
const SPACING_TOLERANCE: f64 = 1e-8;

/// A reconstruction that is ready to run. It gives attenuation per unit of length as `[z][y][x]`, or as `[y][x]` from a
/// scan with two axes.
#[derive(Debug)]
pub struct Reconstruction<'a> {
    resources: Resources<'a>,
    scan: Scan<'a>,
    options: ReconstructOptions,
    trajectory: Trajectory,
    geometry: Geometry,
    grid: Grid,
    slices: Range<usize>,
    flat_field: Option<FlatField>,
    projector: Projector,
}

impl<'a> Reconstruction<'a> {
    /// Checks the geometry, averages the flats and the darks, and finds the axis if the options ask for that.
    pub fn new(
        resources: &Resources<'a>,
        scan: Scan<'a>,
        trajectory: &Trajectory,
        options: &ReconstructOptions,
    ) -> Result<Self> {
        let [columns, rows, views] = scan.size();
        let mut geometry = trajectory.geometry([columns, rows])?;
        let given = geometry.size()[2];
        ensure!(
            given == views,
            Shape,
            "the trajectory has {given} views, but the scan has {views}; a scan's first axis is its views"
        );
        if let Some([first, rest @ ..]) = trajectory.degrees() {
            ensure!(
                rest.is_empty() || rest.iter().any(|angle| angle != first),
                Angles,
                "all {views} angles are {first}"
            );
        }
        ensure!(
            options.iteration_count() != Some(0),
            Argument,
            "an iterative method needs at least one iteration"
        );

        let (flat_field, mut trajectory) = (scan.flat_field(resources)?, trajectory.clone());
        if options.finds_center {
            let degrees = trajectory.degrees().filter(|_| geometry.beam() == Beam::Parallel);
            let degrees = degrees.ok_or_else(|| {
                invalid!(CenterNotFound, "only the axis of a circular parallel beam can be found")
            })?;
            trajectory = trajectory.with_center(Some(scan.find_center(
                &resources.device,
                flat_field.as_ref(),
                degrees,
            )?));
            geometry = trajectory.geometry([columns, rows])?;
        }
        let grid = geometry
            .grid(options.size.unwrap_or(columns), options.voxel.unwrap_or(geometry.pixel_at_axis()))?;
        let projector = Projector::new(&resources.device, &geometry, &grid, options.weights)?
            .matched(options.is_matched && options.iteration_count().is_some());
        let all = grid.size()[2];
        let slices = options.slices.as_ref().map_or(0..all, |slices| slices.start..slices.end.min(all));
        ensure!(
            !slices.is_empty(),
            Shape,
            "the range of slices starts at {}, and the volume's slices are 0 to {}",
            slices.start,
            all - 1
        );
        let (resources, options) = (resources.clone(), options.clone());
        Ok(Self { resources, scan, options, trajectory, geometry, grid, slices, flat_field, projector })
    }

    /// The shape of the output.
    pub fn shape(&self) -> Shape {
        let [nx, ny, _] = self.grid.size();
        let is_image = self.scan.rank() == 2;
        Shape::new(&[self.slices.len(), ny, nx][usize::from(is_image)..], 1)
    }

    /// The whole volume, of which the output may be some slices.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The slices that the output holds.
    pub fn slices(&self) -> Range<usize> {
        self.slices.clone()
    }

    /// The position of the centre of the output's first voxel, x first.
    pub fn origin(&self) -> [f64; 3] {
        let (first, size) = ([0, 0, self.slices.start], self.grid.size());
        [0, 1, 2].map(|axis| (first[axis] as f64 + 0.5 - size[axis] as f64 / 2.0) * self.grid.voxel())
    }

    /// The column of the axis, if it was given or found.
    pub fn center(&self) -> Option<f64> {
        self.trajectory.center()
    }

    /// The number of iterations, unless the method is a direct one.
    pub fn iterations(&self) -> Option<usize> {
        self.options.iteration_count()
    }

    /// The [weights that it uses](Projector::weights).
    pub fn weights(&self) -> Weights {
        self.projector.weights()
    }

    /// Reconstructs into a sink of its [shape](Self::shape).
    pub fn run(&self, sink: &dyn ArraySink) -> Result<()> {
        check_sink(sink, &self.shape())?;
        self.note_if_narrow();
        let (scan, slices, [nx, ny, _]) = (self.scan, self.slices(), self.grid.size());
        let passes = self.iterations().map_or(1, |iterations| iterations.saturating_mul(2));
        note_if_long(&self.resources, &self.projector, &[nx, ny, slices.len(), scan.size()[2], passes]);

        let Resources { ref device, memory, observer } = self.resources;
        let most = if self.iterations().is_some() { usize::MAX } else { MAX_BUDGET };
        let budget = available_memory(device, memory)?.min(most);
        let geometry = &|rows| self.trajectory.geometry([scan.size()[0], rows]);
        let last: &mut dyn FinalStage = if let Some(iterations) = self.iterations() {
            &mut Iterative::new(self.problem(geometry, iterations), self.slices(), budget)?
        } else if self.options.method == Method::Fourier {
            &mut Fourier::new(&self.projector, self.options.filter, self.slices())?
        } else {
            &mut Fbp::new(&self.projector, self.options.filter, self.slices(), budget)?
        };
        // The thread that reads finds a blank view, and this one reports it.
        let (blank_view, is_noted) = (OnceLock::new(), Cell::new(false));
        let progress = &|fraction| {
            if let Some(&view) = blank_view.get().filter(|_| !is_noted.replace(true)) {
                observer.note(&Note::BlankView { view });
            }
            report(observer, fraction)
        };
        let stage = self.flat_field.as_ref().map(|field| field as &dyn Stage);
        Job {
            device,
            budget,
            source: scan.source(),
            stages: stage.as_slice(),
            last,
            planes: self.slices(),
            progress,
        }
        .run(&mut |part, bytes| scan.read(part, bytes, &blank_view), &mut |part, values| {
            write_floats(sink, part, slices.start, values)
        })
    }

    fn problem<'p>(
        &'p self,
        geometry: &'p dyn Fn(usize) -> Result<Geometry>,
        iterations: usize,
    ) -> Problem<'p> {
        let slices_are_rows =
            (self.grid.voxel() / self.geometry.pixel_at_axis() - 1.0).abs() < SPACING_TOLERANCE;
        Problem {
            device: &self.resources.device,
            geometry,
            scan: self.scan.size(),
            grid: self.grid,
            is_stack: match self.geometry.beam() {
                Beam::Fan => true,
                Beam::Parallel => self.trajectory.degrees().is_some() && slices_are_rows,
                Beam::Cone => false,
            },
            weights: self.weights(),
            solver: match self.options.method {
                Method::Sirt => Solver::Sirt { non_negative: self.options.non_negative },
                _ => Solver::Cgls,
            },
            is_matched: self.options.is_matched,
            iterations,
        }
    }

    fn note_if_narrow(&self) {
        let (width, columns) = (self.grid.size()[0], self.scan.size()[0]);
        let [seen, detector] = [self.trajectory.columns_seen(columns), columns as f64]
            .map(|pixels| pixels * self.geometry.pixel_at_axis() / self.grid.voxel());
        let (is_narrow, seen) = ((width as f64) < NARROW_FRACTION * seen, seen.round() as usize);
        if self.iterations().is_some() && (is_narrow || width as f64 + 1.0 < detector) {
            self.resources.observer.note(&Note::TruncatedVolume { width, seen });
        } else if is_narrow && self.options.size.is_none() {
            self.resources.observer.note(&Note::NarrowVolume { width, seen });
        }
    }
}

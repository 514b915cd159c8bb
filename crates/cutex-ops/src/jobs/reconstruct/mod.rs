//! The job that turns a scan into a volume.

mod extent;
mod inspect;
mod notes;
mod options;
mod preprocessing;
mod reread;
mod run;

use std::ops::Range;

pub use self::options::{Method, ReconstructOptions};
use self::preprocessing::Preprocessing;
use super::note::Note;
use super::resources::Resources;
use super::scan::Scan;
use super::trajectory::Trajectory;
use crate::data::Shape;
use crate::error::{ensure, invalid};
use crate::tomo::{Geometry, Grid, Projector};
use crate::{Result, Weights};

/// The maximum number of trial centres of rotation.
#[doc(hidden)]
pub const MAX_TRIALS: usize = 10_000;

/// A reconstruction that is ready to run. It gives attenuation per unit of length as `[z][y][x]`, or as `[y][x]` from a
/// scan with two axes.
#[derive(Debug)]
pub struct Reconstruction<'a> {
    resources: Resources<'a>,
    scan: Scan<'a>,
    options: ReconstructOptions,
    trajectory: Trajectory,
    /// The geometry of the views after preprocessing.
    geometry: Geometry,
    grid: Grid,
    slices: Range<usize>,
    preprocessing: Preprocessing,
    looks_like_counts: bool,
    projector: Projector,
}

impl<'a> Reconstruction<'a> {
    /// Validates the geometry, averages the flats and the darks, and finds the rotation axis if the options ask for
    /// that.
    pub fn new(
        resources: &Resources<'a>,
        scan: Scan<'a>,
        trajectory: &Trajectory,
        options: &ReconstructOptions,
    ) -> Result<Self> {
        let [columns, rows, views] = scan.size();
        let geometry = trajectory.geometry([columns, rows])?;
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

        if let Some(centers) = &options.trial_centers {
            ensure!(
                trajectory.orbit().is_some()
                    && !options.finds_center
                    && (1..=MAX_TRIALS).contains(&centers.len()),
                Argument,
                "there are {} trial centres; there must be 1 to {MAX_TRIALS}, on a circular orbit whose axis is not searched for",
                centers.len()
            );
            centers.iter().try_for_each(|&center| {
                trajectory.with_center(Some(center)).geometry([columns, rows]).map(drop)
            })?;
        }

        let (flat_field, counts) =
            (scan.flat_field(resources, options.removes_zingers)?, scan.looks_like_counts()?);
        counts.iter().for_each(|note| resources.observer.note(note));
        let preprocessing = Preprocessing::new(&resources.device, &geometry, flat_field, options)?;
        let mut trajectory = trajectory.clone();
        if options.finds_center {
            let circle = trajectory.orbit().zip(trajectory.degrees());
            let (orbit, degrees) = circle
                .ok_or_else(|| invalid!(CenterNotFound, "only the axis of a circular orbit can be found"))?;
            let center =
                scan.find_center((&resources.device, preprocessing.flat_field.as_ref()), orbit, degrees)?;
            trajectory = trajectory.with_center(Some(center));
        }
        let geometry = preprocessing.geometry(trajectory.geometry([columns, rows])?)?;
        let (grid, is_moved) = extent::grid(&geometry, trajectory.orbit(), options)?;
        if is_moved {
            resources.observer.note(&Note::MovedVolume { slices: grid.size()[2], center: grid.center()[2] });
        }
        let projector = projector(resources, &geometry, &grid, options)?;
        let all = grid.size()[2];
        let slices = options.slices.as_ref().map_or(0..all, |slices| slices.start..slices.end.min(all));
        ensure!(
            !slices.is_empty(),
            Shape,
            "the range of slices starts at {}, and the volume's slices are 0 to {}",
            slices.start,
            all - 1
        );
        let middle = slices.start + slices.len() / 2;
        let slices = if options.trial_centers.is_some() { middle..middle + 1 } else { slices };
        let (resources, options, looks_like_counts) = (resources.clone(), options.clone(), counts.is_some());
        Ok(Self {
            resources,
            scan,
            options,
            trajectory,
            geometry,
            grid,
            slices,
            preprocessing,
            looks_like_counts,
            projector,
        })
    }

    /// The shape of the output.
    pub fn shape(&self) -> Shape {
        let [nx, ny, _] = self.grid.size();
        let trials = self.options.trial_centers.as_ref().map(Vec::len);
        let is_image = self.scan.rank() == 2 && self.grid.size()[2] == 1 && trials.is_none();
        Shape::new(&[trials.unwrap_or(self.slices.len()), ny, nx][usize::from(is_image)..], 1)
    }

    /// The whole volume, of which the output may be some slices.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The slices that the output holds. With trial centres, this is the single slice that every plane of the output
    /// shows.
    pub fn slices(&self) -> Range<usize> {
        self.slices.clone()
    }

    /// The position of the centre of the output's first voxel, x first.
    pub fn origin(&self) -> [f64; 3] {
        let (first, size) = ([0, 0, self.slices.start], self.grid.size());
        [0, 1, 2].map(|axis| {
            (first[axis] as f64 + 0.5 - size[axis] as f64 / 2.0) * self.grid.voxel()
                + self.grid.center()[axis]
        })
    }

    /// The detector column of the rotation axis, if it was given or found.
    pub fn center(&self) -> Option<f64> {
        self.trajectory.center()
    }

    /// The number of iterations, or `None` if the method is not iterative.
    pub fn iterations(&self) -> Option<usize> {
        self.options.iteration_count()
    }

    /// The [interpolation weights that the job uses](Projector::weights).
    pub fn weights(&self) -> Weights {
        self.projector.weights()
    }
}

fn projector(
    resources: &Resources,
    geometry: &Geometry,
    grid: &Grid,
    options: &ReconstructOptions,
) -> Result<Projector> {
    let mut projector = Projector::new(&resources.device, geometry, grid, options.weights)?;
    projector.set_padding(options.padding);
    Ok(projector.matched(options.is_matched && options.iteration_count().is_some()))
}

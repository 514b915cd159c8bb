//! The views of a scan, before the detector's size is known.

use crate::Result;
use crate::error::ensure;
use crate::tomo::{Beam, Geometry, Orbit};

/// Angles whose span is in this range, and that are not round numbers, are assumed to be in radians. A scan of only a
/// few degrees in such steps is implausible.
const RADIAN_SPANS: std::ops::Range<f64> = 0.7..13.0;
/// An angle that is a multiple of this is round.
const ROUND_STEP: f64 = 0.25;
/// A scan that spans more degrees than this sees the object from both sides of the axis.
const FULL_TURN_DEGREES: f64 = 270.0;

/// The positions of the source and the detector in each view. With a detector's size it makes a [`Geometry`].
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory(Views);

#[derive(Clone, Debug, PartialEq)]
enum Views {
    Circular(Orbit, Vec<f64>),
    Vectors(Beam, Vec<[f64; 12]>),
}

/// Returns an error for a list of angles that appears to be in radians.
#[doc(hidden)]
pub fn check_degrees(angles: &[f64]) -> Result<()> {
    let (low, high) =
        angles.iter().fold((f64::MAX, f64::MIN), |(low, high), &angle| (low.min(angle), high.max(angle)));
    let is_round = angles.iter().all(|angle| (angle / ROUND_STEP).fract() == 0.0);
    ensure!(
        is_round || !RADIAN_SPANS.contains(&(high - low)) || low.abs().max(high.abs()) >= RADIAN_SPANS.end,
        Angles,
        "the angles run from {low:.4} to {high:.4}, which looks like radians: give them in degrees"
    );
    Ok(())
}

impl Trajectory {
    /// A circular trajectory with one view at each angle, as in [`Geometry::circular`].
    pub fn circular(orbit: Orbit, degrees: Vec<f64>) -> Self {
        Self(Views::Circular(orbit, degrees))
    }

    /// An arbitrary trajectory from the vectors of each view, as in [`Geometry::from_vectors`].
    pub fn from_vectors(beam: Beam, vectors: Vec<[f64; 12]>) -> Self {
        Self(Views::Vectors(beam, vectors))
    }

    /// The angle of each view in degrees, if the trajectory is circular.
    pub fn degrees(&self) -> Option<&[f64]> {
        if let Views::Circular(_, degrees) = &self.0 { Some(degrees) } else { None }
    }

    /// The geometry with a detector of `[columns, rows]`.
    pub fn geometry(&self, detector: [usize; 2]) -> Result<Geometry> {
        match &self.0 {
            Views::Circular(orbit, degrees) => Geometry::circular(orbit, detector, degrees),
            Views::Vectors(beam, vectors) => Geometry::from_vectors(*beam, detector, vectors),
        }
    }

    pub(super) fn orbit(&self) -> Option<&Orbit> {
        if let Views::Circular(orbit, _) = &self.0 { Some(orbit) } else { None }
    }

    /// The detector column of the rotation axis, if the trajectory is circular and that column was set.
    pub(super) fn center(&self) -> Option<f64> {
        self.orbit()?.center
    }

    /// The same views with the axis at this column, or in the middle of the detector for `None`.
    pub(super) fn with_center(&self, center: Option<f64>) -> Self {
        let mut moved = self.clone();
        if let Views::Circular(orbit, _) = &mut moved.0 {
            orbit.center = center;
        }
        moved
    }

    /// The width of the field of view at the axis, in pixels. In a full turn, its radius extends to the detector edge
    /// that is further from the axis.
    pub(super) fn columns_seen(&self, columns: usize) -> f64 {
        let (Some(degrees), Some(center)) = (self.degrees(), self.center()) else { return columns as f64 };
        let span = degrees.iter().fold(0.0, |span: f64, angle| span.max((angle - degrees[0]).abs()));
        if span > FULL_TURN_DEGREES {
            2.0 * (center + 0.5).max(columns as f64 - 0.5 - center)
        } else {
            columns as f64
        }
    }
}

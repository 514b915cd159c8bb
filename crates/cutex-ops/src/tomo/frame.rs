//! The geometry of one view, expressed on a virtual detector: the plane through the origin that is parallel to the real
//! detector. In that form parallel and cone beams are treated alike, and a distant source costs no precision.

use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::view::{ProjectionMatrix, Rays};
use glam::{DVec3, DVec4};

use super::beam::Beam;
use crate::Result;
use crate::error::ensure;

#[derive(Clone, Copy, Debug)]
pub struct ViewGeometry {
    /// Where the ray of pixel 0 meets the plane, and the steps to the next column's and the next row's.
    pub point: [DVec3; 3],
    /// The direction of that ray and its steps, scaled so that the component along the normal is 1.
    pub direction: [DVec3; 3],
    normal: DVec3,
    /// One over the source's distance from the plane.
    convergence: f64,
}

/// The projection matrix in `f64`. Its three rows give the column times the depth, the row times the depth, and the depth.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    pub column: DVec4,
    pub row: DVec4,
    pub depth: DVec4,
}

impl ViewGeometry {
    /// `view` is used only in error messages.
    pub fn new(beam: Beam, [columns, rows]: [usize; 2], view: usize, vector: &[f64; 12]) -> Result<Self> {
        let invalid = vector.iter().find(|value| !(-1e15..=1e15).contains(*value));
        ensure!(
            invalid.is_none(),
            Geometry,
            "the vectors of view {view} have the value {}",
            invalid.unwrap_or(&0.0)
        );
        let [source, middle, across, down] = [0, 3, 6, 9].map(|start| DVec3::from_slice(&vector[start..]));
        let normal = across.normalize_or_zero().cross(down.normalize_or_zero());
        ensure!(
            normal.length() > 1e-3,
            Geometry,
            "in view {view} the column step and the row step are zero, or parallel"
        );
        let first = middle - across * (columns as f64 - 1.0) / 2.0 - down * (rows as f64 - 1.0) / 2.0;
        let ray = if beam == Beam::Parallel { source } else { middle - source };
        let normal = normal.normalize() * normal.dot(ray).signum();
        let facing = normal.dot(ray.normalize_or_zero());
        ensure!(
            facing > 1e-3,
            Geometry,
            "in view {view} the rays have no direction, or run along the detector"
        );
        if beam == Beam::Parallel {
            let direction = ray / ray.dot(normal);
            let point = [first - direction * first.dot(normal), across, down];
            return Ok(Self {
                point,
                direction: [direction, DVec3::ZERO, DVec3::ZERO],
                normal,
                convergence: 0.0,
            });
        }
        let (to_plane, to_detector) = (-source.dot(normal), ray.dot(normal));
        ensure!(
            to_plane > 0.0,
            Geometry,
            "in view {view} the detector and the volume's centre are on opposite sides of the source"
        );
        let direction = [first - source, across, down].map(|step| step / to_detector);
        let point = [source + direction[0] * to_plane, direction[1] * to_plane, direction[2] * to_plane];
        Ok(Self { point, direction, normal, convergence: 1.0 / to_plane })
    }

    /// The width and the height of a pixel in the plane.
    pub fn pixel(&self) -> [f64; 2] {
        [self.point[1].length(), self.point[2].length()]
    }

    /// Converts the lengths to voxels.
    pub fn in_voxels(self, voxel: f64) -> Self {
        Self { point: self.point.map(|step| step / voxel), convergence: self.convergence * voxel, ..self }
    }

    /// Turns a cone beam into a stack of fan beams, with a source for each row and unit spacing between the rows.
    pub fn flattened(mut self, rows: usize) -> Self {
        (self.point[0].z, self.point[2]) = (-(rows as f64 - 1.0) / 2.0, DVec3::Z);
        (self.direction[0].z, self.direction[2]) = (0.0, DVec3::ZERO);
        self
    }

    /// The position of the source, unless the beam is parallel.
    pub fn source(&self) -> Option<DVec3> {
        (self.convergence > 0.0).then(|| self.point[0] - self.direction[0] / self.convergence)
    }

    pub fn point_at(&self, column: f64, row: f64) -> DVec3 {
        self.point[0] + self.point[1] * column + self.point[2] * row
    }

    pub fn direction_at(&self, column: f64, row: f64) -> DVec3 {
        self.direction[0] + self.direction[1] * column + self.direction[2] * row
    }

    pub fn projection(&self) -> Projection {
        let [first, across, down] = self.point;
        // The dual basis vector of `step` gives the detector coordinate along it.
        let coordinate = |step: DVec3, other: DVec3| {
            let dual = other.cross(self.normal) / other.cross(self.normal).dot(step);
            (dual - self.normal * dual.dot(self.direction[0])).extend(-dual.dot(first))
        };
        let depth = (self.normal * self.convergence).extend(1.0);
        Projection { column: coordinate(across, down), row: coordinate(down, across), depth }
    }

    /// `voxel` is the side of a voxel, which is the frame's unit of length.
    pub fn rays(&self, voxel: f64) -> Rays {
        let padded = |vector: DVec3| quad(vector.extend(0.0));
        let density = voxel / self.point[1].cross(self.point[2]).length();
        Rays {
            point: self.point.map(padded),
            direction: self.direction.map(padded),
            density: [density as f32; 4],
        }
    }
}

impl Projection {
    /// The column and the row that a position projects onto.
    pub fn of(&self, position: DVec3) -> [f64; 2] {
        [self.column, self.row]
            .map(|function| function.dot(position.extend(1.0)) / self.depth.dot(position.extend(1.0)))
    }

    pub fn matrix(&self) -> ProjectionMatrix {
        ProjectionMatrix { column: quad(self.column), row: quad(self.row), depth: quad(self.depth) }
    }
}

fn quad(vector: DVec4) -> Quad {
    vector.to_array().map(|value| value as f32)
}

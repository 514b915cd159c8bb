//! The public descriptions of a scan's geometry and of a volume's grid.

use glam::{DVec2, DVec3};

use super::beam::Beam;
use super::frame::ViewGeometry;
use crate::Result;
use crate::angle::sin_cos;
use crate::error::ensure;

/// The maximum number of columns or rows of a detector, and of voxels along an axis. A later release may raise it.
pub const MAX_SIDE: usize = 32_768;
/// The maximum number of views of a scan. A later release may raise it.
pub const MAX_VIEWS: usize = 250_000;

/// A source and a flat detector that rotate about the z axis.
///
/// At the angle `t` the source is at `source_distance * (sin t, -cos t, 0)` and the detector is opposite, with its
/// columns along `(cos t, sin t, 0)` and its rows along z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Orbit {
    beam: Beam,
    distances: [f64; 2],
    pixel: f64,
    pub(crate) center: Option<f64>,
    pub(crate) center_row: Option<f64>,
    pub(crate) roll: f64,
}

impl Orbit {
    /// A parallel beam.
    pub fn parallel() -> Self {
        Self {
            beam: Beam::Parallel,
            distances: [1.0, 0.0],
            pixel: 1.0,
            center: None,
            center_row: None,
            roll: 0.0,
        }
    }

    /// A fan beam. Both distances are measured from the rotation axis.
    pub fn fan(source_distance: f64, detector_distance: f64) -> Self {
        Self { beam: Beam::Fan, ..Self::cone(source_distance, detector_distance) }
    }

    /// A cone beam. Both distances are measured from the rotation axis.
    pub fn cone(source_distance: f64, detector_distance: f64) -> Self {
        Self { beam: Beam::Cone, distances: [source_distance, detector_distance], ..Self::parallel() }
    }

    /// Sets the side of a detector's pixel, which is 1 by default.
    pub fn pixel(self, pixel: f64) -> Self {
        Self { pixel, ..self }
    }

    /// Sets the centre of rotation: the detector column that the rotation axis projects onto, counting from the centre
    /// of column 0. By default it is the middle.
    pub fn center(self, column: f64) -> Self {
        Self { center: Some(column), ..self }
    }

    /// Sets the row that the central ray falls on, counting from the centre of row 0. By default it is the middle. It
    /// may lie off the detector. A fan beam has no central row.
    pub fn center_row(self, row: f64) -> Self {
        Self { center_row: Some(row), ..self }
    }

    /// Rotates the detector in its own plane, about the central ray. A positive angle lifts the last column towards +z.
    /// A fan beam's detector cannot be rotated.
    pub fn roll(self, degrees: f64) -> Self {
        Self { roll: degrees, ..self }
    }

    /// The distance from the source to the detector in pixels, if the rays diverge.
    pub(crate) fn focal_length(&self) -> Option<f64> {
        (self.beam != Beam::Parallel).then_some((self.distances[0] + self.distances[1]) / self.pixel)
    }
}

/// Refuses a length whose square or cube would be out of the range of `f32`.
fn check_length(what: &str, length: f64) -> Result<()> {
    ensure!(
        (1e-12..=1e12).contains(&length),
        Geometry,
        "the {what} is {length}, and must be above 0 (from 1e-12 to 1e12)"
    );
    Ok(())
}

fn check_sides(what: &str, size: &[usize]) -> Result<()> {
    let fits = size.iter().all(|side| (1..=MAX_SIDE).contains(side));
    ensure!(fits, Limit, "the {what} has the size {size:?}, and each side must be 1 to {MAX_SIDE}");
    Ok(())
}

/// The geometry of a scan: the source and the detector of every view, in ASTRA's 3D vector form.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    beam: Beam,
    detector: [usize; 2],
    vectors: Vec<[f64; 12]>,
    pixel_at_axis: [f64; 2],
}

impl Geometry {
    /// A circular scan with one view at each angle. The detector's size is `[columns, rows]`.
    pub fn circular(orbit: &Orbit, detector: [usize; 2], degrees: &[f64]) -> Result<Self> {
        let Orbit { beam, distances: [source, behind], pixel, center, center_row, roll } = *orbit;
        Self::check_size(detector, degrees.len())?;
        check_length("pixel's size", pixel)?;
        check_length("source's distance", source)?;
        ensure!(
            (0.0..=1e12).contains(&behind),
            Geometry,
            "the detector's distance is {behind}, and must be 0 or more: it is from the axis, away from the source"
        );
        let middle = (detector[0] as f64 - 1.0) / 2.0;
        let center = center.unwrap_or(middle);
        ensure!(
            (center - middle).abs() <= middle + 0.5,
            Geometry,
            "the axis is at column {center}, which is off the detector: its columns are 0 to {}",
            detector[0] - 1
        );
        ensure!(
            beam != Beam::Fan || (center_row.is_none() && roll == 0.0),
            Geometry,
            "each row of a fan beam is a scan of its own, so it has no central row and no roll: use a cone beam"
        );
        let rise = center_row.map_or(0.0, |row| (detector[1] as f64 - 1.0) / 2.0 - row);
        ensure!(
            rise.is_finite() && roll.is_finite(),
            Geometry,
            "the central row and the roll must be finite"
        );
        // These are in the detector's plane, along its horizontal direction and along z.
        let (sin, cos) = sin_cos(roll);
        let (across, down) = (DVec2::new(cos, sin) * pixel, DVec2::new(0.0 - sin, cos) * pixel);
        let shift = across * (middle - center) + down * rise;
        let view = |(view, &degrees): (usize, &f64)| {
            ensure!(degrees.is_finite(), Geometry, "the angle of view {view} is {degrees}");
            let (sin, cos) = sin_cos(degrees);
            let source = [source * sin, -source * cos, 0.0];
            let detector = [shift.x * cos - behind * sin, shift.x * sin + behind * cos, shift.y];
            Ok(bytemuck::cast([
                source,
                detector,
                [across.x * cos, across.x * sin, across.y],
                [down.x * cos, down.x * sin, down.y],
            ]))
        };
        Self::new(beam, detector, degrees.iter().enumerate().map(view).collect::<Result<_>>()?)
    }

    /// A parallel or a cone beam with arbitrary views. Each view has four vectors: the source (or the rays' direction),
    /// the detector's centre, the step from column to column, and the step from row to row.
    pub fn from_vectors(beam: Beam, detector: [usize; 2], vectors: &[[f64; 12]]) -> Result<Self> {
        ensure!(
            beam != Beam::Fan,
            Geometry,
            "vectors describe a parallel or a cone beam: a fan is a cone with one row"
        );
        Self::check_size(detector, vectors.len())?;
        Self::new(beam, detector, vectors.to_vec())
    }

    fn check_size(detector: [usize; 2], views: usize) -> Result<()> {
        ensure!(
            (1..=MAX_VIEWS).contains(&views),
            Limit,
            "the scan has {views} views, and must have 1 to {MAX_VIEWS}"
        );
        check_sides("detector", &detector)
    }

    fn new(beam: Beam, detector: [usize; 2], vectors: Vec<[f64; 12]>) -> Result<Self> {
        let mut sum = [0.0; 2];
        for (view, vector) in vectors.iter().enumerate() {
            let [across, down] = ViewGeometry::new(beam, detector, view, vector)?.pixel();
            sum = [sum[0] + across, sum[1] + down];
        }
        // The mean is rounded to ten digits, so that a pixel size of 1 comes out as exactly 1.
        let pixel_at_axis =
            sum.map(|sum| format!("{:.9e}", sum / vectors.len() as f64).parse().unwrap_or(f64::NAN));
        check_length("pixel's size at the axis", pixel_at_axis[0])?;
        Ok(Self { beam, detector, vectors, pixel_at_axis })
    }

    /// The same views, on a detector that is binned by `factors` along its columns and rows. Pixels that do not fill a
    /// whole bin are dropped.
    pub(crate) fn binned(&self, factors: [usize; 2]) -> Result<Self> {
        let [columns, rows] = [0, 1].map(|axis| (self.detector[axis] % factors[axis]) as f64);
        // Where each row is a slice, the slices stay centred on the rows that are left.
        let rows = if self.beam == Beam::Cone { rows } else { 0.0 };
        let view = |vector: &[f64; 12]| {
            let [source, middle, across, down] =
                [0, 3, 6, 9].map(|start| DVec3::from_slice(&vector[start..]));
            // Pixels stay square, also where there are too few rows to bin.
            let steps = [across * factors[0] as f64, down * factors[0] as f64];
            bytemuck::cast(
                [source, middle - (across * columns + down * rows) / 2.0, steps[0], steps[1]]
                    .map(|v| v.to_array()),
            )
        };
        Self::new(
            self.beam,
            [0, 1].map(|axis| self.detector[axis] / factors[axis]),
            self.vectors.iter().map(view).collect(),
        )
    }

    /// The same views with another number of rows about the same middle.
    pub(crate) fn with_rows(&self, rows: usize) -> Self {
        Self { detector: [self.detector[0], rows], ..self.clone() }
    }

    /// The shape of the beam.
    pub fn beam(&self) -> Beam {
        self.beam
    }

    /// The size of the projections: `[columns, rows, views]`.
    pub fn size(&self) -> [usize; 3] {
        [self.detector[0], self.detector[1], self.vectors.len()]
    }

    /// The views, as [`from_vectors`](Self::from_vectors) takes them. A fan beam has the vectors of a cone beam with
    /// the same orbit.
    pub fn vectors(&self) -> &[[f64; 12]] {
        &self.vectors
    }

    /// The width of a pixel projected to the origin, as the mean over the views. It is the natural size of a voxel.
    pub fn pixel_at_axis(&self) -> f64 {
        self.pixel_at_axis[0]
    }

    /// A grid that is `width` voxels square, and as high as the detector scaled to the rotation axis. A fan beam, and a
    /// detector with one row, get a slice for each row.
    pub fn grid(&self, width: usize, voxel: f64) -> Result<Grid> {
        check_length("voxel's size", voxel)?;
        let rows = self.detector[1];
        let height = (rows as f64 * self.pixel_at_axis[1] / voxel).round().max(1.0) as usize;
        Grid::new([width, width, if self.beam == Beam::Fan || rows == 1 { rows } else { height }], voxel)
    }
}

/// A volume of cubic voxels. Along each axis, voxel `i` of `n` lies `(i - n / 2 + 0.5) * voxel` from its centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    size: [usize; 3],
    voxel: f64,
    center: [f64; 3],
}

impl Grid {
    /// The size is in voxels, x first. `voxel` is the side of one, in the geometry's units.
    pub fn new(size: [usize; 3], voxel: f64) -> Result<Self> {
        check_sides("volume", &size)?;
        check_length("voxel's size", voxel)?;
        Ok(Self { size, voxel, center: [0.0; 3] })
    }

    /// Moves the volume's centre, which by default is the origin. A fan beam's volume cannot move along z.
    #[must_use]
    pub fn centered_at(self, center: [f64; 3]) -> Self {
        Self { center, ..self }
    }

    /// The position of the volume's centre, x first.
    pub fn center(&self) -> [f64; 3] {
        self.center
    }

    /// The size in voxels, x first.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The side of a voxel.
    pub fn voxel(&self) -> f64 {
        self.voxel
    }
}

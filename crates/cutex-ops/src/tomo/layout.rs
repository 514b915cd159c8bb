//! The geometry of a scan relative to a volume: its symmetry, and the detector rows that each slab projects onto.

use std::ops::Range;

use cutex_kernels::tomo::view::{AxialMap, Slab};
use glam::{DVec2, DVec3};

use super::beam::Beam;
use super::frame::{Projection, ViewGeometry};
use super::geometry::{Geometry, Grid, MAX_SIDE};
use crate::Result;
use crate::error::ensure;

/// A departure from a symmetry that moves no ray by more than this many voxels or pixels is treated as rounding error.
const TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symmetry {
    /// A stack of independent slices: every ray keeps a constant z, at the slice `first + step * row`. A square of
    /// `side` x `side` voxels projects to within two columns in every view.
    Stack {
        first: f64,
        step: f64,
        side: usize,
    },
    /// A cone beam that is symmetric about the volume's middle plane. The indices of mirrored rows add up to `row_sum`.
    Mirrored {
        row_sum: usize,
    },
    General,
}

#[derive(Debug)]
pub struct Layout {
    pub beam: Beam,
    /// Columns, rows and views.
    pub scan: [usize; 3],
    pub grid: Grid,
    pub symmetry: Symmetry,
    /// The geometry of each view, with lengths in voxels.
    pub frames: Vec<ViewGeometry>,
    pub projections: Vec<Projection>,
}

impl Layout {
    pub fn new(geometry: &Geometry, grid: &Grid) -> Result<Self> {
        let (beam, scan, slices) = (geometry.beam(), geometry.size(), grid.size()[2]);
        ensure!(
            beam != Beam::Fan || scan[1] == slices,
            Geometry,
            "a fan beam has a row for each slice, but the detector has {} rows and the volume {slices} slices",
            scan[1]
        );
        let center = DVec3::from(grid.center());
        ensure!(
            center.is_finite() && (beam != Beam::Fan || center.z == 0.0),
            Geometry,
            "the volume's centre is {center}, and must be finite, and for a fan beam have a z of 0"
        );
        let frame = |(view, &(mut vector)): (usize, &[f64; 12])| {
            // A parallel beam has a direction in place of a source.
            let positions = &mut vector[if beam == Beam::Parallel { 3 } else { 0 }..6];
            positions.iter_mut().enumerate().for_each(|(index, position)| *position -= center[index % 3]);
            let frame = ViewGeometry::new(beam, [scan[0], scan[1]], view, &vector)?.in_voxels(grid.voxel());
            Ok(if beam == Beam::Fan { frame.flattened(slices) } else { frame })
        };
        let frames: Vec<_> = geometry.vectors().iter().enumerate().map(frame).collect::<Result<_>>()?;
        let projections = frames.iter().map(ViewGeometry::projection).collect();
        let mut layout = Self { beam, scan, grid: *grid, symmetry: Symmetry::General, frames, projections };
        layout.check()?;
        layout.symmetry = layout.stack().or_else(|| layout.mirrored()).unwrap_or(Symmetry::General);
        Ok(layout)
    }

    fn check(&self) -> Result<()> {
        let (size, voxel) = (self.grid.size(), self.grid.voxel());
        let corners = self.corners(&(0..size[2]), 1.0);
        for (view, (frame, projection)) in self.frames.iter().zip(&self.projections).enumerate() {
            let nearest =
                corners.iter().map(|corner| projection.depth.dot(corner.extend(1.0))).fold(1.0, f64::min);
            let distance = voxel / projection.depth.truncate().length();
            ensure!(
                nearest > 1e-3,
                Geometry,
                "the source is not clear of the volume: in view {view} it is {distance:.4} from the centre, and \
                 {size:?} voxels of {voxel} reach {:.4} towards it; are all lengths in one unit?",
                distance * (1.0 - nearest)
            );
            ensure!(
                frame.pixel().iter().all(|side| (1e-4..=1e4).contains(side)),
                Geometry,
                "a voxel of {voxel} and a pixel of {:.4e} at the axis differ over 10000 times; are they in one unit?",
                frame.pixel()[0] * voxel
            );
        }
        Ok(())
    }

    /// The origin of the geometry, which lies on the axis, in voxels from the volume's centre.
    pub fn origin(&self) -> DVec3 {
        -DVec3::from(self.grid.center()) / self.grid.voxel()
    }

    /// An upper bound on the distances in the job, in voxels.
    fn diameter(&self) -> f64 {
        let [across, down] = self.frames[0].pixel();
        self.grid.size().iter().sum::<usize>() as f64
            + across * self.scan[0] as f64
            + down * self.scan[1] as f64
    }

    fn stack(&self) -> Option<Symmetry> {
        let ([first, _, step], diameter, rows) = (self.frames[0].point, self.diameter(), self.scan[1] as f64);
        let is_level = |frame: &ViewGeometry| {
            let ([start, across, down], [ray, wider, higher]) = (frame.point, frame.direction);
            let slopes = ray.z.abs() + wider.z.abs() * self.scan[0] as f64 + higher.length() * rows;
            let steps = across.z.abs() * self.scan[0] as f64 + (down - DVec3::Z * step.z).length() * rows;
            slopes * diameter + steps + (start.z - first.z).abs() < TOLERANCE
        };
        let first = first.z + (self.grid.size()[2] as f64 - 1.0) / 2.0;
        // Rows that coincide with slices are snapped onto them, so that the neighbouring slice gets no weight.
        let snap = |value: f64, tolerance: f64| {
            if (value - value.round()).abs() < tolerance { value.round() } else { value }
        };
        let is_close = |view: &Projection| view.column.x.abs() + view.column.y.abs() < 1.99;
        let side = if self.beam == Beam::Parallel && self.projections.iter().all(is_close) { 2 } else { 1 };
        let symmetry = Symmetry::Stack {
            first: snap(first, TOLERANCE),
            step: snap(step.z, TOLERANCE / rows / 10.0),
            side,
        };
        self.frames.iter().all(is_level).then_some(symmetry)
    }

    fn mirrored(&self) -> Option<Symmetry> {
        let (row_sum, diameter) = ((2.0 * self.projections[0].row.w).round(), self.diameter());
        let is_upright = |&Projection { column, row, depth }: &Projection| {
            let rest = row - depth * row_sum / 2.0;
            let slopes = column.z.abs() + depth.z.abs() * self.scan[0] as f64 + rest.x.abs() + rest.y.abs();
            row.z > 0.0 && slopes * diameter + rest.w.abs() < TOLERANCE
        };
        let on_detector = (0.0..2.0 * self.scan[1] as f64).contains(&row_sum) && row_sum < MAX_SIDE as f64;
        (on_detector && self.projections.iter().all(is_upright))
            .then_some(Symmetry::Mirrored { row_sum: row_sum as usize })
    }

    /// Whether the scan consists of `count` equal runs of views, each of which is the previous run rotated about z by
    /// the angle of the unit vector `turn`.
    pub fn repeats(&self, count: usize, turn: DVec2) -> bool {
        let (counts, diameter) = ([1.0, self.scan[0] as f64, self.scan[1] as f64], self.diameter());
        let departure = |own: [DVec3; 3], other: [DVec3; 3]| -> f64 {
            let turned = |vector: DVec3| turn.rotate(vector.truncate()).extend(vector.z);
            (0..3).map(|n| turned(own[n]).distance(other[n]) * counts[n]).sum()
        };
        let is_turned = |(own, other): (&ViewGeometry, &ViewGeometry)| {
            departure(own.point, other.point) + departure(own.direction, other.direction) * diameter
                < TOLERANCE
        };
        self.scan[2].is_multiple_of(count)
            && self.frames.iter().zip(&self.frames[self.scan[2] / count..]).all(is_turned)
    }

    /// The corners of the bounding box of the voxel centres of some slices, enlarged by `beyond` voxels on every side.
    pub fn corners(&self, slices: &Range<usize>, beyond: f64) -> [DVec3; 8] {
        let [x, y, z] = self.grid.size().map(|length| (length as f64 - 1.0) / 2.0);
        let low = DVec3::new(-x, -y, slices.start as f64 - z) - beyond;
        let high = DVec3::new(x, y, slices.end as f64 - 1.0 - z) + beyond;
        std::array::from_fn(|i| DVec3::select(glam::BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), high, low))
    }

    /// The least and the greatest column (axis 0) or row (axis 1) that a box projects onto in these views.
    pub fn span(&self, axis: usize, views: &Range<usize>, corners: [DVec3; 8]) -> [f64; 2] {
        let positions = self.projections[views.clone()]
            .iter()
            .flat_map(|view| corners.map(|corner| view.of(corner)[axis]));
        positions.fold([f64::MAX, f64::MIN], |[low, high], position| [low.min(position), high.max(position)])
    }

    /// The rows below `limit` that projection or back-projection connects with these slices in these views.
    pub fn rows_below(&self, limit: usize, views: &Range<usize>, slices: &Range<usize>) -> Range<usize> {
        let [low, high] = match self.symmetry {
            Symmetry::Stack { first: 0.0, step: 1.0, .. } => [slices.start as f64, slices.end as f64 - 1.0],
            Symmetry::Stack { first, step, .. } => {
                let [a, b] =
                    [slices.start as f64 - 1.0, slices.end as f64].map(|slice| (slice - first) / step);
                [a.min(b), a.max(b)]
            }
            _ => self.span(1, views, self.corners(slices, 1.0)),
        };
        (low.floor() as usize).min(limit)..((high.ceil() + 1.0) as usize).min(limit)
    }

    /// The detector rows that these slices project onto.
    pub fn rows(&self, views: &Range<usize>, slices: &Range<usize>) -> Range<usize> {
        self.rows_below(self.scan[1], views, slices)
    }

    /// Whether any ray of these views and rows may have this main axis.
    pub fn may_be_main_axis(&self, axis: usize, views: &Range<usize>, rows: &Range<usize>) -> bool {
        let (columns, rows) = ([0, self.scan[0] - 1], [rows.start, rows.end - 1]);
        self.frames[views.clone()].iter().any(|frame| {
            let corners = [0, 1, 2, 3].map(|i| frame.direction_at(columns[i % 2] as f64, rows[i / 2] as f64));
            let [low, high] = [DVec3::min, DVec3::max].map(|pick| corners.into_iter().fold(corners[0], pick));
            let (largest, least) = (high.max(-low), low.max(-high));
            largest[axis] * 1.001 >= least.max_element()
        })
    }

    pub fn slab(&self, slices: &Range<usize>) -> Slab {
        Slab {
            size: self.grid.size().map(|length| length as u32),
            first: slices.start as u32,
            count: slices.len() as u32,
        }
    }
}

pub fn axial_map(scale: f64, offset: f64) -> AxialMap {
    AxialMap { scale: scale as f32, offset: offset as f32 }
}

/// The map from slices to rows, for a stack whose rows lie at the slices `first + step * row`.
pub fn slices_to_rows(first: f64, step: f64) -> AxialMap {
    axial_map(1.0 / step, -first / step)
}

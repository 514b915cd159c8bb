//! The weight of each view in filtered back-projection, and of the rays that are measured twice.

use std::f64::consts::{PI, TAU};

use cutex_kernels::tomo::filter::{Redundancy, ViewWeight};
use glam::DVec3;

use super::beam::Beam;
use super::coverage::Coverage;
use super::layout::Layout;
use crate::Result;
use crate::error::ensure;

/// The sine of the largest tilt of the central ray or of the detector's rows, which is about 10 degrees.
pub const MAX_TILT: f64 = 0.175;
/// The detector is offset if one side of the axis is more than this many times as wide as the other.
const OFFSET_RATIO: f64 = 1.5;
/// With an offset detector, most rays have no conjugate. A gap of up to this many degrees is then bridged by giving its
/// weight to the adjacent views.
const MAX_BRIDGED_DEGREES: f64 = 90.0;
/// The redundancy weights are steep if the nearer edge of the detector is within this many columns of the axis.
const STEEP_COLUMNS: f64 = 128.0;
/// A scan counts as complete if it falls short of the required range by less than this many degrees.
const SHORTFALL_DEGREES: f64 = 1.0;

pub struct Weighting {
    pub views: Vec<ViewWeight>,
    /// With Parker's weights, the number is half of the angle by which the scan exceeds 180 degrees.
    pub redundancy: (Redundancy, f32),
    /// Whether the scan is a full turn with an offset detector: the axis lies far from the detector's centre, and the
    /// opposite views cover what lies beyond the nearer edge.
    pub is_offset_turn: bool,
    /// The scanned and the required angular range in degrees, if some rays are missing.
    pub shortfall: Option<[f64; 2]>,
}

impl Weighting {
    pub fn new(layout: &Layout) -> Result<Self> {
        let ([columns, rows, views], origin) = (layout.scan, layout.origin());
        // The central rays meet the axis at the sources' mean height.
        let source_height = |view: usize| {
            layout.frames[view].source().filter(|_| layout.beam == Beam::Cone).map(|source| source.z)
        };
        let height = (0..views).filter_map(source_height).sum::<f64>() / views as f64;
        let axis = if layout.beam == Beam::Cone { origin.with_z(height) } else { origin };
        let pixel = |view: usize| layout.projections[view].of(axis);
        let central = |view: usize| layout.frames[view].direction_at(pixel(view)[0], pixel(view)[1]);
        let max_height_change = (layout.frames[0].pixel()[1] * rows as f64 / 4.0).max(1.0);
        for (view, frame) in layout.frames.iter().enumerate() {
            let is_level =
                central(view).normalize().z.abs() < MAX_TILT && frame.point[1].normalize().z.abs() < MAX_TILT;
            let height_change =
                source_height(view).zip(source_height(0)).map_or(0.0, |(own, first)| own - first);
            ensure!(
                is_level && height_change.abs() < max_height_change,
                Method,
                "filtered back-projection needs a circle about z with level detector rows, and view {view} leaves \
                 it: use SIRT or CGLS"
            );
        }
        let angles: Vec<_> = (0..views).map(|view| central(view).truncate().to_angle()).collect();
        let turn = Coverage::new(&angles, TAU);
        let from_middle = ((0..views).map(|view| pixel(view)[0]).sum::<f64>() / views as f64 + 0.5
            - columns as f64 / 2.0)
            .abs();
        let (near, far) = (columns as f64 / 2.0 - from_middle, columns as f64 / 2.0 + from_middle);
        let scanned = |coverage: &Coverage| coverage.intervals.iter().sum::<f64>().to_degrees();
        let is_offset_turn = far > OFFSET_RATIO * near && scanned(&turn) > 360.0 - MAX_BRIDGED_DEGREES;
        ensure!(
            turn.wedges < 2 || layout.beam == Beam::Parallel || is_offset_turn,
            Method,
            "the angles have {} wide gaps, and FBP of a fan or a cone needs one arc: use SIRT or CGLS",
            turn.wedges
        );
        let (degrees, needed, coverage, redundancy) = if is_offset_turn {
            (scanned(&turn), 360.0, Coverage::bridged(&angles), (Redundancy::FullTurn, 0.0))
        } else if turn.wedges == 0 {
            (360.0, 360.0, turn, (Redundancy::FullTurn, 0.0))
        } else if layout.beam == Beam::Parallel {
            let folded = Coverage::new(&angles, PI);
            (scanned(&folded), 180.0, folded, (Redundancy::None, 0.0))
        } else {
            let edges =
                [-0.5, columns as f64 - 0.5].map(|column| layout.frames[0].direction_at(column, pixel(0)[1]));
            let needed = 180.0
                + 2.0
                    * edges
                        .map(|edge| edge.angle_between(central(0)))
                        .into_iter()
                        .fold(PI, f64::min)
                        .to_degrees();
            let overscan = ((turn.arc - PI) / 2.0) as f32;
            (scanned(&turn), needed, turn, (Redundancy::Parker, overscan))
        };
        let weight = |view: usize| {
            let ([column, row], projection) = (pixel(view), &layout.projections[view]);
            let [above, higher] = projection.of(axis + DVec3::Z);
            let roll = (above - column) / (higher - row);
            // Where few columns overlap, their weights are steep. The errors of interpolation then cancel between opposite views
            // only if those sample the same rays, so the axis is moved onto a column or halfway between two.
            let shift = if is_offset_turn && near < STEEP_COLUMNS {
                column - (2.0 * column).round() / 2.0
            } else {
                0.0
            };
            // The frames give the pixel width at the volume's centre, but the weights need it at the rotation axis.
            let width =
                layout.frames[view].pixel()[0] * layout.grid.voxel() / projection.depth.dot(axis.extend(1.0));
            ViewWeight {
                central: central(view).as_vec3().to_array(),
                gain: (coverage.intervals[view] / width) as f32,
                angle: coverage.offsets[view] as f32,
                axis: (column - shift) as f32,
                roll: if roll.abs() > 1e-9 && roll.is_finite() { roll as f32 } else { 0.0 },
                axis_row: row as f32,
                shift: if shift.abs() < 1e-4 { 0.0 } else { shift as f32 },
            }
        };
        let shortfall = (degrees < needed - SHORTFALL_DEGREES).then_some([degrees, needed]);
        Ok(Self { views: (0..views).map(weight).collect(), redundancy, is_offset_turn, shortfall })
    }
}

//! Chooses the kernels with half weights that suit a geometry.

use cutex_kernels::tomo::half::back::RUN;
use cutex_kernels::tomo::half::fragments::WINDOW;
use cutex_kernels::tomo::half::images::MAX_PIXELS;
use cutex_kernels::tomo::half::tensor_back::Footprint;
use glam::{DVec2, DVec3};

use crate::tomo::beam::Beam;
use crate::tomo::frame::Projection;
use crate::tomo::layout::{Layout, Symmetry};

/// With fewer slices than this in a stack, the exact kernels are faster than the tensor cores.
pub const MIN_SLICES: usize = 16;
/// The exact kernels are also faster if 4 x 4 pixels need more windows than this.
const MAX_WINDOWS: u32 = 2;
/// The exact kernels are also faster if the spacing of the rays of adjacent columns, plus that of adjacent views,
/// reaches this many voxels.
const MAX_RAY_SPACING: f64 = 4.0;
/// The mean separation of the rays of two adjacent views, as a fraction of their separation at the volume's corners.
const MEAN_SEPARATION: f64 = 0.4;
/// The weight of a voxel could overflow an `f16` sum if the voxel is nearer to the source than this fraction of the
/// distance from the source to the volume's centre.
const MIN_DEPTH: f64 = 0.2;
/// The error in pixels that is allowed for treating the projection of a run of voxels as linear.
const LINEAR_TOLERANCE: f64 = 3e-4;
/// To bound the footprint of a fan beam, the slice is divided into this many cells along each axis.
const FAN_CELLS: u32 = 8;
/// The allowances for rounding, in columns: for the width of a filtered row, and for a footprint.
const FILTER_PADDING: f64 = 12.0;
const FOOTPRINT_SLACK: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub enum HalfMethod {
    /// The tensor cores, for a stack. They do the back-projection if there is a `footprint`, and the forward projection
    /// if `projects` is set.
    Tensor {
        footprint: Option<Footprint>,
        projects: bool,
    },
    Images(Images),
}

#[derive(Clone, Copy, Debug)]
pub struct Images {
    pub turns: usize,
    pub is_clockwise: bool,
    /// Whether the depth changes too much along z to be treated as constant within a run of voxels.
    pub is_tilted: bool,
}

impl HalfMethod {
    /// Returns `None` if the exact kernels are the better ones.
    pub fn new(layout: &Layout) -> Option<Self> {
        let corners = layout.corners(&(0..layout.grid.size()[2]), 1.0);
        let depths = layout
            .projections
            .iter()
            .flat_map(|view| corners.map(|corner| view.depth.dot(corner.extend(1.0))));
        let nearest = depths.fold(1.0, f64::min);
        if nearest < MIN_DEPTH {
            return None;
        }
        if !matches!(layout.symmetry, Symmetry::Stack { .. }) {
            return Images::new(layout, corners, nearest).map(Self::Images);
        }
        let (footprint, projects) = (footprint(layout), has_close_rays(layout, corners));
        let is_thick = layout.grid.size()[2].max(layout.scan[1]) >= MIN_SLICES;
        (is_thick && (projects || footprint.is_some())).then_some(Self::Tensor { footprint, projects })
    }

    pub fn turns(self) -> usize {
        if let Self::Images(images) = self { images.turns } else { 1 }
    }
}

impl Images {
    fn new(layout: &Layout, corners: [DVec3; 8], nearest: f64) -> Option<Self> {
        let ([columns, rows, views], size @ [nx, ny, _]) = (layout.scan, layout.grid.size());
        let [low, high] = layout.span(0, &(0..views), corners);
        let filtered = high.max(columns as f64) - low.min(0.0) + FILTER_PADDING;
        if size.into_iter().chain([rows, filtered as usize]).any(|length| length > MAX_PIXELS as usize) {
            return None;
        }
        let quarter = [DVec2::Y, DVec2::NEG_Y].into_iter().find(|&turn| nx == ny && layout.repeats(4, turn));
        let turns = if quarter.is_some() { 4 } else { 1 + usize::from(layout.repeats(2, DVec2::NEG_X)) };
        let bends = |&Projection { column, row, depth }: &Projection| {
            let (offset, change) = (f64::from(RUN - 1) / 2.0, depth.z.abs() / nearest);
            let speed =
                (column.z.abs().max(row.z.abs()) + depth.z.abs() * columns.max(rows) as f64) / nearest;
            offset * change * (offset * speed).max(2.0) > LINEAR_TOLERANCE
        };
        Some(Self {
            turns,
            is_clockwise: quarter == Some(DVec2::NEG_Y),
            is_tilted: layout.projections.iter().any(bends),
        })
    }
}

/// A bound on the columns that 4 x 4 pixels project onto. The tiles at the edges reach three pixels past the volume.
fn footprint(layout: &Layout) -> Option<Footprint> {
    let ([low, .., high], count) =
        (layout.corners(&(0..1), 3.0), if layout.beam == Beam::Parallel { 1 } else { FAN_CELLS });
    let point = |i: u32, j: u32| {
        (low + (high - low) * DVec3::new(i.into(), j.into(), 0.0) / f64::from(count)).extend(1.0)
    };
    // The gradient of the column, times the depth squared, is affine. Within a cell it is therefore greatest at a corner.
    let in_cell = |view: &Projection, cell: u32| {
        let (mut gradient, mut nearest) = (0.0f64, f64::MAX);
        for corner in [0, 1, 2, 3].map(|n| point(cell % count + n % 2, cell / count + n / 2)) {
            let scaled = view.column * view.depth.dot(corner) - view.depth * view.column.dot(corner);
            gradient = gradient.max(scaled.x.abs() + scaled.y.abs());
            nearest = nearest.min(view.depth.dot(corner));
        }
        if nearest < MIN_DEPTH { f64::INFINITY } else { gradient / (nearest * nearest) }
    };
    let steepest = |view: &Projection| (0..count * count).map(|cell| in_cell(view, cell)).fold(0.0, f64::max);
    let reach = 1.5 * layout.projections.iter().map(steepest).fold(0.0, f64::max) + FOOTPRINT_SLACK;
    // A window starts at an even column, which adds two, and the last pixel needs the column after it.
    let windows = ((2.0 * reach + 3.0) / f64::from(2 * WINDOW)).ceil() as u32;
    (windows <= MAX_WINDOWS).then_some(Footprint { reach: reach as f32, windows })
}

fn has_close_rays(layout: &Layout, corners: [DVec3; 8]) -> bool {
    let shift = |views: &[Projection]| {
        corners
            .iter()
            .map(|&corner| (views[0].of(corner)[0] - views[1].of(corner)[0]).abs())
            .fold(0.0, f64::max)
    };
    let mean_shift = layout.projections.windows(2).map(shift).sum::<f64>() / layout.scan[2] as f64;
    layout.frames[0].pixel()[0] * (1.0 + MEAN_SEPARATION * mean_shift) < MAX_RAY_SPACING
}

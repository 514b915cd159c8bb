//! Chooses the slices of a reconstruction's volume from its geometry.

use glam::DVec3;

use super::options::ReconstructOptions;
use crate::Result;
use crate::tomo::layout::Layout;
use crate::tomo::{Beam, Geometry, Grid, MAX_SIDE, Orbit};

/// The volume stays centred on the origin, unless the ray through the detector's centre passes above or below it by
/// more than both this fraction of the volume's height and this number of voxels.
const MOVE_FRACTION: f64 = 0.05;
const MOVE_VOXELS: f64 = 1.5;
/// If the horizontal component of a ray's unit direction is below this, the ray is too close to vertical for its height
/// at the axis to be meaningful.
const MIN_HORIZONTAL: f64 = 0.5;

/// Returns the z at which a ray passes closest to the z axis, and its slope: the change in z per unit of horizontal
/// distance.
fn passing(point: DVec3, direction: DVec3) -> Option<(f64, f64)> {
    let level = direction.truncate();
    let height = point.z - direction.z * point.truncate().dot(level) / level.length_squared();
    (level.length() > MIN_HORIZONTAL * direction.length()).then(|| (height, direction.z / level.length()))
}

/// Returns the volume's grid, and whether its default slices were moved away from the origin.
pub fn grid(
    geometry: &Geometry,
    orbit: Option<&Orbit>,
    options: &ReconstructOptions,
) -> Result<(Grid, bool)> {
    let usual = geometry.grid(
        options.size.unwrap_or(geometry.size()[0]),
        options.voxel.unwrap_or(geometry.pixel_at_axis()),
    )?;
    let ([nx, ny, nz], voxel) = (usual.size(), usual.voxel());
    let height = |vector: &[f64; 12]| {
        let [source, middle] = [0, 3].map(|start| DVec3::from_slice(&vector[start..]));
        let ray = if geometry.beam() == Beam::Parallel { source } else { middle - source };
        passing(middle, ray).map_or(0.0, |(height, _)| height / voxel)
    };
    let heights = geometry.vectors().iter().map(height);
    let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), own| (low.min(own), high.max(own)));
    // For an upright parallel beam, the central row only says where z is 0, so the slices stay on the rows.
    let follows_rows = geometry.beam() == Beam::Parallel
        && orbit.is_some_and(|orbit| orbit.center_row.is_some() && orbit.roll == 0.0);
    let (is_moved, low, high) = if follows_rows {
        (low != 0.0, low, low)
    } else if high.max(-low) > (MOVE_FRACTION * nz as f64).max(MOVE_VOXELS) {
        (true, low.round(), high.round())
    } else {
        (false, 0.0, 0.0)
    };
    let slices = options.height.unwrap_or(nz.saturating_add((high - low) as usize));
    // Changing the number of slices must not shift them by half a voxel, because for a parallel beam they coincide with
    // the detector rows.
    let odd = if options.height.is_some() { (slices.abs_diff(nz) + (high - low) as usize) % 2 } else { 0 };
    let middle = if is_moved || follows_rows { (low + high + odd as f64) / 2.0 * voxel } else { 0.0 };
    let grid = Grid::new([nx, ny, slices], voxel)?.centered_at(options.offset.unwrap_or([0.0, 0.0, middle]));
    Ok((grid, is_moved && (options.offset.is_none() || options.height.is_none())))
}

/// The numbers of slices below and above the volume that rays cross within its inscribed cylinder. An iterative method
/// has to solve for those slices too, or their attenuation ends up in the volume's first and last slices.
pub fn crossed_beyond(layout: &Layout) -> [usize; 2] {
    let ([columns, rows, _], [nx, ny, nz]) = (layout.scan, layout.grid.size());
    let (radius, mut beyond) = (nx.max(ny) as f64 / 2.0, [0.0f64; 2]);
    for frame in &layout.frames {
        for [column, row] in [[0, 0], [0, rows - 1], [columns - 1, 0], [columns - 1, rows - 1]]
            .map(|pixel| pixel.map(|n| n as f64))
        {
            let (height, rise) =
                passing(frame.point_at(column, row), frame.direction_at(column, row)).unwrap_or_default();
            let reach = rise.abs() * radius - (nz as f64 - 1.0) / 2.0;
            beyond = [beyond[0].max(reach - height), beyond[1].max(reach + height)];
        }
    }
    beyond.map(|slices| (slices.ceil() as usize).min((MAX_SIDE - nz) / 2))
}

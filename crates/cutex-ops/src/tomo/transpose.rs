//! The exact transpose of the projection. The views are packed and gathered in batches that fit the scratch.

use std::ops::Range;

use cutex::{Buffer2d, Buffer3d};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::transpose::{
    SLACK, WINDOW, pass, ray_records, stack_lines, stack_transpose, stack_values, transpose,
};
use cutex_kernels::tomo::view::Projections;

use super::beam::Beam;
use super::frame::{Projection, ViewGeometry};
use super::layout::{Layout, Symmetry, axial_map};
use super::scratch::Scratch;
use super::setup::{Setup, batch_of};
use crate::Result;
use crate::data::Part;
use crate::plan::pieces;

/// The rays of a column lie in one vertical plane if they depart from it by less than this many voxels.
const UPRIGHT_TOLERANCE: f64 = 1e-7;
/// With more slices than this, a thread takes four quads of them.
pub(super) const THIN_SLICES: usize = 8;

#[derive(Debug, Default)]
pub struct Transpose {
    /// The limit on the scratch memory, in bytes.
    scratch_bytes: usize,
    stack_lines: Scratch<Buffer2d<Quad>>,
    lines: Scratch<Buffer3d<Quad>>,
    values: Scratch<Buffer3d<Quad>>,
}

/// The maximum distance in detector columns between the centre of any 2 x 2 pixels of a stack and a ray that passes
/// within one voxel of one of them.
fn reach(layout: &Layout) -> f64 {
    let [centers, ends] =
        [0.5, 1.0].map(|beyond| layout.corners(&(0..1), beyond).map(|corner| corner.with_z(0.0)));
    let columns = |view: &Projection| {
        let nearest = ends.iter().map(|corner| view.depth.dot(corner.extend(1.0))).fold(f64::MAX, f64::min);
        let at_unit_depth = |center: &glam::DVec3| {
            let gradient = (view.column - view.depth * view.of(*center)[0]).abs();
            (gradient.x + gradient.y) / 2.0 + gradient.x.max(gradient.y)
        };
        centers.iter().map(at_unit_depth).fold(0.0, f64::max) / nearest
    };
    layout.projections.iter().map(columns).fold(0.0, f64::max) + f64::from(SLACK)
}

fn is_upright(layout: &Layout) -> bool {
    let length = layout.grid.size().iter().sum::<usize>() as f64;
    let departure = |frame: &ViewGeometry| {
        let ViewGeometry { point: [.., point], direction: [.., direction], .. } = frame;
        (point.truncate().length() + direction.truncate().length() * length) * layout.scan[1] as f64
    };
    layout.frames.iter().all(|frame| departure(frame) < UPRIGHT_TOLERANCE)
}

fn views_of<'a>(
    setup: &Setup,
    projections: &'a Buffer3d<f32>,
    views: &Range<usize>,
) -> Result<Projections<'a>> {
    let all = Part::new(0..setup.layout.scan[2], 0..setup.layout.scan[1]);
    batch_of(setup, (projections, &all), &all.rows, views)
}

impl Transpose {
    pub fn new(scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..Self::default() }
    }

    /// Adds the transpose of a whole scan to a whole volume.
    pub fn add(
        &mut self,
        setup: &Setup,
        projections: &Buffer3d<f32>,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        if let Symmetry::Stack { first, step, .. } = setup.layout.symmetry {
            return self.add_stack(setup, (first, step), projections, volume);
        }
        let level = if is_upright(&setup.layout) { pass::UPRIGHT } else { pass::LEVEL };
        self.add_pass(setup, level, projections, volume)?;
        self.add_pass(setup, pass::STEEP, projections, volume)
    }

    /// Splits the views into batches that fit the scratch memory, if each view takes `rows` rows of `width` quads.
    fn batches(
        &self,
        setup: &Setup,
        [width, rows]: [usize; 2],
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let batch = self.scratch_bytes / (setup.row_bytes(4 * width) * rows);
        pieces(&(0..setup.layout.scan[2]), batch.min(setup.device.limits().layers))
    }

    fn add_stack(
        &mut self,
        setup @ Setup { device, layout, rays, matrices, .. }: &Setup,
        (first, step): (f64, f64),
        projections: &Buffer3d<f32>,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let ([nx, ny, nz], voxel, reach) = (layout.grid.size(), layout.grid.voxel() as f32, reach(layout));
        let windows = ((2.0 * reach).min(layout.scan[0] as f64) as u32 + 1).div_ceil(WINDOW);
        let quads = if nz > THIN_SLICES { 4 } else { 1 };
        let (width, rows) = (layout.scan[0] + WINDOW as usize, nz.div_ceil(4).next_multiple_of(quads));
        let slab = layout.slab(&(0..nz));
        for views in self.batches(setup, [width, rows + 1]) {
            let (from, size) = (views_of(setup, projections, &views)?, [width, rows, views.len()]);
            let (values, line_size) = (self.values.at_least(device, size)?, [width, views.len()]);
            let lines = self.stack_lines.at_least(device, [width, views.len(), 1])?;
            stack_lines(
                device,
                line_size,
                rays.slice(),
                from.first_view,
                slab,
                lines.out_at([0; 2], line_size)?,
            )?;
            let heights = (slab, axial_map(step, first));
            stack_values(device, size, from, rays.slice(), heights, voxel, values.out_at([0; 3], size)?)?;
            let kernel = match (quads, layout.beam == Beam::Parallel && windows == 1) {
                (1, false) => stack_transpose::<1, false, _>,
                (1, true) => stack_transpose::<1, true, _>,
                (_, false) => stack_transpose::<4, false, _>,
                (_, true) => stack_transpose::<4, true, _>,
            };
            let extent = [nx.div_ceil(2), ny.div_ceil(2), rows / quads];
            let packed = (values.slice_at([0; 3], size)?, lines.slice());
            kernel(
                device,
                extent,
                packed,
                (from.first_view, windows, reach as f32),
                matrices.slice(),
                slab,
                volume.scatter(),
            )?;
        }
        Ok(())
    }

    fn add_pass(
        &mut self,
        setup @ Setup { device, layout, rays, matrices, .. }: &Setup,
        kind: u32,
        projections: &Buffer3d<f32>,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let ([columns, rows, _], extent) = (layout.scan, layout.grid.size());
        let (slab, voxel) = (layout.slab(&(0..extent[2])), layout.grid.voxel() as f32);
        let line_rows = if kind == pass::UPRIGHT { 1 } else { rows + 1 };
        let axes = if kind == pass::STEEP { 2..3 } else { 0..2 };
        for views in self.batches(setup, [columns, rows + 1 + line_rows]) {
            if !axes.clone().any(|axis| layout.may_be_main_axis(axis, &views, &(0..rows))) {
                continue;
            }
            let (from, size) = (views_of(setup, projections, &views)?, [columns, rows + 1, views.len()]);
            let values = self.values.at_least(device, size)?;
            let lines = self.lines.at_least(device, [columns, line_rows, views.len()])?;
            let out = values.out_at([0; 3], size)?;
            ray_records(device, size, from, rays.slice(), (slab, voxel, kind), lines.scatter(), out)?;
            let kernel = match kind {
                pass::UPRIGHT => transpose::<{ pass::UPRIGHT }, _>,
                pass::LEVEL => transpose::<{ pass::LEVEL }, _>,
                _ => transpose::<{ pass::STEEP }, _>,
            };
            let packed = (lines.slice(), values.slice_at([0; 3], size)?);
            kernel(device, extent, packed, from.first_view, matrices.slice(), slab, volume.out())?;
        }
        Ok(())
    }
}

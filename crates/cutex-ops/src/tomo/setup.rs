//! The geometry of a projector, on the host and on the device.

use std::ops::Range;

use cutex::{Buffer1d, Buffer3d, D1, Device, Slice};
use cutex_kernels::tomo::view::{ProjectionMatrix, Projections, Rays};
use glam::DVec2;

use super::geometry::{Geometry, Grid};
use super::half::HalfMethod;
use super::layout::{Layout, Symmetry};
use crate::data::Part;
use crate::plan::row_bytes;
use crate::{Result, Weights};

/// The state that projection, back-projection and filtering share.
#[derive(Debug)]
pub struct Setup {
    pub device: Device,
    pub layout: Layout,
    pub weights: Weights,
    /// The choice of kernels if the weights are [`Weights::Half`], and otherwise `None`.
    pub half: Option<HalfMethod>,
    /// The number of views that one texel serves, by rotational symmetry. Those views are `360 / turns` degrees apart,
    /// and the scan consists of `turns` equal runs of views that each hold one of them.
    pub turns: usize,
    pub rays: Buffer1d<Rays>,
    pub matrices: Buffer1d<ProjectionMatrix>,
}

impl Setup {
    pub fn new(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<Self> {
        let layout = Layout::new(geometry, grid)?;
        let rays: Vec<_> = layout.frames.iter().map(|frame| frame.rays(grid.voxel())).collect();
        let matrices: Vec<_> = layout.projections.iter().map(|projection| projection.matrix()).collect();
        let half = if weights == Weights::Half { HalfMethod::new(&layout) } else { None };
        let (weights, turns) = match (half, weights, layout.symmetry) {
            (Some(half), ..) => (weights, half.turns()),
            (_, Weights::Half | Weights::Exact, _) | (.., Symmetry::Stack { .. }) => (Weights::Exact, 1),
            _ => (weights, if layout.repeats(2, DVec2::NEG_X) { 2 } else { 1 }),
        };
        Ok(Self {
            device: device.clone(),
            weights,
            half,
            turns,
            rays: Buffer1d::from_slice(device, rays.len(), &rays)?,
            matrices: Buffer1d::from_slice(device, matrices.len(), &matrices)?,
            layout,
        })
    }

    pub fn use_exact_weights(&mut self) {
        (self.weights, self.half, self.turns) = (Weights::Exact, None, 1);
    }

    /// The number of runs of views that back-projection takes together. A batch holds equally many views of each, one
    /// run after another.
    pub fn back_runs(&self) -> usize {
        let uses_mirror = self.weights == Weights::Hardware && self.layout.symmetry != Symmetry::General;
        if uses_mirror { 1 } else { self.turns }
    }

    /// The pitch in bytes of a buffer whose rows have `width` floats.
    pub fn row_bytes(&self, width: usize) -> usize {
        row_bytes(&self.device, width * size_of::<f32>())
    }
}

/// A batch of views to back-project.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    /// The views of each of the [runs](Setup::back_runs).
    pub runs: &'a [Projections<'a>],
    /// The rays, for the adjoint's weights. The slice is empty if the views are filtered, because filtering has
    /// weighted them already.
    pub rays: Slice<'a, D1, Rays>,
    pub matrices: Slice<'a, D1, ProjectionMatrix>,
}

/// Some rows of some views, from a buffer that holds a part of the scan at its origin.
pub fn batch_of<'a>(
    setup: &Setup,
    (buffer, part): (&'a Buffer3d<f32>, &Part),
    rows: &Range<usize>,
    views: &Range<usize>,
) -> Result<Projections<'a>> {
    let origin = [0, rows.start - part.rows.start, views.start - part.planes.start];
    Ok(Projections {
        data: buffer.slice_at(origin, [setup.layout.scan[0], rows.len(), views.len()])?,
        first_row: rows.start as u32,
        rows: rows.len() as u32,
        first_view: views.start as u32,
        views: views.len() as u32,
        margin: 0,
    })
}

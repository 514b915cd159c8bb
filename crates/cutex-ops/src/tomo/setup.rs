//! The geometry of a projector, on the host and on the device.

use std::ops::Range;

use cutex::{Buffer1d, Buffer3d, Device};
use cutex_kernels::tomo::view::{ProjectionMatrix, Projections, Rays};

use super::geometry::{Geometry, Grid};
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
    pub rays: Buffer1d<Rays>,
    pub matrices: Buffer1d<ProjectionMatrix>,
}

impl Setup {
    pub fn new(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<Self> {
        let layout = Layout::new(geometry, grid)?;
        let rays: Vec<_> = layout.frames.iter().map(|frame| frame.rays(grid.voxel())).collect();
        let matrices: Vec<_> = layout.projections.iter().map(|projection| projection.matrix()).collect();
        Ok(Self {
            device: device.clone(),
            weights: if matches!(layout.symmetry, Symmetry::Stack { .. }) { Weights::Exact } else { weights },
            rays: Buffer1d::from_slice(device, rays.len(), &rays)?,
            matrices: Buffer1d::from_slice(device, matrices.len(), &matrices)?,
            layout,
        })
    }

    /// Whether projection serves two opposite views with each fetch.
    pub fn projects_pairs(&self) -> bool {
        self.layout.has_opposite_views && self.weights == Weights::Hardware
    }

    /// Whether back-projection does. A batch of views then holds some of the first half turn, and after them their opposites.
    pub fn backprojects_pairs(&self) -> bool {
        self.projects_pairs() && self.layout.symmetry == Symmetry::General
    }

    /// The pitch in bytes of a buffer whose rows have `width` floats.
    pub fn row_bytes(&self, width: usize) -> usize {
        row_bytes(&self.device, width * size_of::<f32>())
    }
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

//! The geometry of a projector, on the host and on the device.

use cutex::{Buffer1d, Device};
use cutex_kernels::tomo::view::{ProjectionMatrix, Rays};

use super::geometry::{Geometry, Grid};
use super::layout::{Layout, Symmetry};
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

    /// The pitch in bytes of a buffer whose rows have `width` floats.
    pub fn row_bytes(&self, width: usize) -> usize {
        row_bytes(&self.device, width * size_of::<f32>())
    }
}

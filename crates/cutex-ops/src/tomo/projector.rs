//! The operators.

use cutex::{Buffer1d, Buffer3d, Device};
use cutex_kernels::tomo::algebra::fill;
use cutex_kernels::tomo::view::{Rays, Shadow};

use super::back::Back;
use super::filter::Filtering;
use super::forward::Forward;
use super::layout::{Family, Layout};
use super::{Filter, Geometry, Grid, Part};
use crate::error::ensure;
use crate::{Result, Weights};

/// Projection and back-projection between a scan and a volume, on one device.
///
/// Its calls queue their work, and it keeps its [scratch memory](Self::scratch_limit) from call to call. A call
/// that has to allocate may wait for the device.
#[derive(Debug)]
pub struct Projector {
    pub(super) setup: Setup,
    pub(super) forward: Forward,
    pub(super) back: Back,
    filtering: Option<Filtering>,
}

/// What both directions work from.
#[derive(Debug)]
pub struct Setup {
    pub device: Device,
    pub layout: Layout,
    pub weights: Weights,
    pub rays: Buffer1d<Rays>,
    pub shadows: Buffer1d<Shadow>,
}

impl Setup {
    /// The bytes of a buffer's row of so many floats.
    pub fn row_bytes(&self, width: usize) -> usize {
        (width * size_of::<f32>()).next_multiple_of(self.device.limits().pitch_alignment)
    }
}

impl Projector {
    /// Checks that the two go together, and uploads the geometry.
    pub fn new(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<Self> {
        let layout = Layout::new(geometry, grid)?;
        let rays: Vec<_> = layout.frames.iter().map(|frame| frame.rays(grid.voxel())).collect();
        let shadows: Vec<_> = layout.projections.iter().map(|projection| projection.shadow()).collect();
        let setup = Setup {
            device: device.clone(),
            weights: if matches!(layout.family, Family::Stack { .. }) { Weights::Exact } else { weights },
            rays: Buffer1d::from_slice(device, rays.len(), &rays)?,
            shadows: Buffer1d::from_slice(device, shadows.len(), &shadows)?,
            layout,
        };
        let room = (device.total_memory() / 16).min(1 << 30) as usize;
        Ok(Self { setup, forward: Forward::new(room), back: Back::new(room), filtering: None })
    }

    /// Sets the bytes of scratch memory for each direction. Less makes it slower, and it takes more if one view or
    /// four slices need that. By default it is 1 GiB, or a sixteenth of the device's memory if that is less.
    #[must_use]
    pub fn scratch_limit(self, bytes: u64) -> Self {
        let room = usize::try_from(bytes.min(1 << 32)).unwrap_or(usize::MAX);
        Self { forward: Forward::new(room), back: Back::new(room), filtering: None, ..self }
    }

    /// The device that it works on.
    pub fn device(&self) -> &Device {
        &self.setup.device
    }

    /// The weights that it takes. Where each ray stays in a plane of constant z, the exact ones are the faster.
    pub fn weights(&self) -> Weights {
        self.setup.weights
    }

    /// Replaces the projections with the volume's line integrals, by Joseph's method.
    pub fn forward(&mut self, volume: &Buffer3d<f32>, projections: &mut Buffer3d<f32>) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        clear(projections)?;
        self.forward.add(&self.setup, (volume, &slices), (projections, &all))
    }

    /// Replaces the volume with the back-projection: each voxel interpolates in every view. It is scaled as the
    /// adjoint of [`forward`](Self::forward), and is near to that but not the same.
    pub fn back(&mut self, projections: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        clear(volume)?;
        self.back.add(&self.setup, None, (projections, &all), (volume, &slices))
    }

    /// Replaces the volume with the filtered back-projection, which for a cone beam is FDK.
    ///
    /// The views lie on a circle about z, in any order and at any spacing. Rays that are measured twice share their
    /// weight: a fan or a cone of less than a full turn gets Parker's weights.
    #[doc(alias("fdk", "iradon"))]
    pub fn fbp(
        &mut self,
        projections: &Buffer3d<f32>,
        filter: Filter,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        let filtering = match self.filtering.take().filter(|known| known.filter == filter) {
            Some(known) => known,
            None => Filtering::new(&self.setup, filter)?,
        };
        let filtering = self.filtering.insert(filtering);
        clear(volume)?;
        self.back.add(&self.setup, Some(filtering), (projections, &all), (volume, &slices))
    }

    /// Gives the whole of each.
    pub(super) fn check(
        &self,
        projections: &Buffer3d<f32>,
        volume: &Buffer3d<f32>,
    ) -> Result<(Part, std::ops::Range<usize>)> {
        let Setup { device, layout, .. } = &self.setup;
        let (scan, grid) = (layout.scan, layout.grid.size());
        ensure!(
            projections.size() == scan,
            "the projections have the size {:?}, and the geometry's columns, rows and views are {scan:?}",
            projections.size()
        );
        ensure!(
            volume.size() == grid,
            "the volume has the size {:?}, and the grid has {grid:?}",
            volume.size()
        );
        ensure!(
            projections.device() == device && volume.device() == device,
            "the projections and the volume must be on the projector's device, or on a clone of it"
        );
        Ok((Part { planes: 0..scan[2], rows: 0..scan[1] }, 0..grid[2]))
    }
}

pub fn clear(buffer: &mut Buffer3d<f32>) -> Result<()> {
    Ok(fill(&buffer.device().clone(), buffer.size(), 0.0, buffer.out())?)
}

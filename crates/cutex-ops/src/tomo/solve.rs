//! Iterative reconstruction.

use cutex::{Buffer2d, Buffer3d};
use cutex_kernels::tomo::algebra::{combine, products, relative_residual, relative_step};

use super::Projector;
use crate::Result;

fn like(buffer: &Buffer3d<f32>) -> Result<Buffer3d<f32>> {
    Ok(Buffer3d::zeroed(buffer.device(), buffer.size())?)
}

/// The simultaneous iterative reconstruction technique. It takes room for two more volumes and two more scans.
#[derive(Debug)]
pub struct Sirt<'a> {
    projector: &'a mut Projector,
    projections: &'a Buffer3d<f32>,
    /// The length of each ray within the volume, and the length of all rays within each voxel.
    ray_sums: Buffer3d<f32>,
    voxel_sums: Buffer3d<f32>,
    residual: Buffer3d<f32>,
    update: Buffer3d<f32>,
    floor: f32,
}

impl<'a> Sirt<'a> {
    /// Queues one projection and one back-projection, for the weights.
    pub fn new(projector: &'a mut Projector, projections: &'a Buffer3d<f32>) -> Result<Self> {
        let device = projector.device().clone();
        let mut update = Buffer3d::zeroed(&device, projector.setup.layout.grid.size())?;
        projector.check(projections, &update)?;
        let (mut residual, mut ray_sums, mut voxel_sums) =
            (like(projections)?, like(projections)?, like(&update)?);
        update.fill(1.0)?;
        projector.forward(&update, &mut ray_sums)?;
        residual.fill(1.0)?;
        projector.back(&residual, &mut voxel_sums)?;
        Ok(Self { projector, projections, ray_sums, voxel_sums, residual, update, floor: f32::NEG_INFINITY })
    }

    /// Sets whether each step ends by raising negative voxels to 0.
    #[must_use]
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { floor: if non_negative { 0.0 } else { f32::NEG_INFINITY }, ..self }
    }

    /// Queues one iteration on an estimate, which may start as zeros.
    pub fn step(&mut self, volume: &mut Buffer3d<f32>) -> Result<()> {
        let Self { projector, projections, ray_sums, voxel_sums, residual, update, floor } = self;
        let (device, voxel) = (projections.device(), projector.setup.layout.grid.voxel() as f32);
        projector.forward(volume, residual)?;
        // A ray that only grazes the volume would blow its noise up.
        relative_residual(
            device,
            residual.size(),
            projections.slice(),
            (ray_sums.slice(), voxel / 2.0),
            residual.out(),
        )?;
        projector.back(residual, update)?;
        Ok(relative_step(
            device,
            volume.size(),
            update.slice(),
            (voxel_sums.slice(), 0.0),
            *floor,
            volume.out(),
        )?)
    }
}

/// Conjugate gradients on the least-squares problem. It takes room for two more volumes and two more scans.
///
/// Each step has the length that truly minimizes the residual, so the residual never grows, although
/// back-projection is not exactly the adjoint.
#[derive(Debug)]
pub struct Cgls<'a> {
    projector: &'a mut Projector,
    volume: &'a mut Buffer3d<f32>,
    residual: Buffer3d<f32>,
    gradient: Buffer3d<f32>,
    direction: Buffer3d<f32>,
    /// The direction's projections.
    change: Buffer3d<f32>,
    parts: Buffer2d<f64>,
    /// The squared length of the last gradient.
    last: f64,
}

impl<'a> Cgls<'a> {
    /// Starts from the estimate in `volume`, which may be zeros, and improves it in place.
    pub fn new(
        projector: &'a mut Projector,
        projections: &Buffer3d<f32>,
        volume: &'a mut Buffer3d<f32>,
    ) -> Result<Self> {
        let mut residual = like(projections)?;
        projector.forward(volume, &mut residual)?;
        combine(projections.device(), residual.size(), 1.0, projections.slice(), -1.0, residual.out())?;
        let parts = Buffer2d::zeroed(volume.device(), [volume.size()[0].max(projections.size()[0]), 256])?;
        let (gradient, direction, change) = (like(volume)?, like(volume)?, like(projections)?);
        Ok(Self { projector, volume, residual, gradient, direction, change, parts, last: f64::INFINITY })
    }

    /// The estimate so far.
    pub fn volume(&self) -> &Buffer3d<f32> {
        self.volume
    }

    /// Does one iteration, waits for it, and gives the length of the residual after it.
    pub fn step(&mut self) -> Result<f64> {
        let Self { projector, volume, residual, gradient, direction, change, parts, last } = self;
        let device = projector.device().clone();
        let mut dot = |a: &Buffer3d<f32>, b: &Buffer3d<f32>| -> Result<f64> {
            let size = [a.size()[0], parts.size()[1]];
            products(&device, size, a.slice(), b.slice(), parts.out_at([0; 2], size)?)?;
            Ok(parts.region([0; 2], size)?.to_vec()?.iter().sum())
        };
        // Once the problem is solved, both are 0.
        let ratio = |above: f64, below: f64| if below > 0.0 { (above / below) as f32 } else { 0.0 };
        projector.back(residual, gradient)?;
        let length = dot(gradient, gradient)?;
        combine(&device, direction.size(), 1.0, gradient.slice(), ratio(length, *last), direction.out())?;
        *last = length;
        projector.forward(direction, change)?;
        let step = ratio(dot(residual, change)?, dot(change, change)?);
        combine(&device, volume.size(), step, direction.slice(), 1.0, volume.out())?;
        combine(&device, residual.size(), -step, change.slice(), 1.0, residual.out())?;
        Ok(dot(residual, residual)?.sqrt())
    }
}

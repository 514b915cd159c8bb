//! Iterative reconstruction.

use cutex::{Buffer2d, Buffer3d};
use cutex_kernels::tomo::algebra::{combine, products, relative_residual, relative_step};

use super::operator::Operator;
use super::projector::Projector;
use crate::Result;

/// The number of rows of partial sums in a dot product. The host adds them up.
const PARTIAL_SUM_ROWS: usize = 256;

fn zeros_like(buffer: &Buffer3d<f32>) -> Result<Buffer3d<f32>> {
    Ok(Buffer3d::zeroed(buffer.device(), buffer.size())?)
}

/// The simultaneous iterative reconstruction technique. It allocates two more volumes and two more scans.
#[derive(Debug)]
pub struct Sirt<'a, A: ?Sized = Projector> {
    operator: &'a mut A,
    projections: &'a Buffer3d<f32>,
    /// The row sums and the column sums of the system matrix: the length of each ray within the volume, and the total
    /// length of all rays within each voxel.
    ray_sums: Buffer3d<f32>,
    voxel_sums: Buffer3d<f32>,
    residual: Buffer3d<f32>,
    update: Buffer3d<f32>,
    floor: f32,
}

impl<'a> Sirt<'a> {
    /// Creates the solver. It queues one projection and one back-projection, which compute the row sums and the column
    /// sums of the system matrix.
    pub fn new(projector: &'a mut Projector, projections: &'a Buffer3d<f32>) -> Result<Self> {
        Self::with_operator(projector, projections)
    }
}

impl<'a, A: Operator + ?Sized> Sirt<'a, A> {
    /// Like [`new`](Sirt::new), for any operator whose matrix has no negative elements.
    pub fn with_operator(operator: &'a mut A, projections: &'a Buffer3d<f32>) -> Result<Self> {
        let mut update = Buffer3d::zeroed(projections.device(), operator.domain())?;
        let (mut residual, mut ray_sums, mut voxel_sums) =
            (zeros_like(projections)?, zeros_like(projections)?, zeros_like(&update)?);
        update.fill(1.0)?;
        operator.forward(&update, &mut ray_sums)?;
        residual.fill(1.0)?;
        operator.adjoint(&residual, &mut voxel_sums)?;
        Ok(Self { operator, projections, ray_sums, voxel_sums, residual, update, floor: f32::NEG_INFINITY })
    }

    /// Sets whether each step ends by clamping negative voxels to 0.
    #[must_use]
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { floor: if non_negative { 0.0 } else { f32::NEG_INFINITY }, ..self }
    }

    /// Queues one iteration on an estimate, which may start as zeros.
    pub fn step(&mut self, volume: &mut Buffer3d<f32>) -> Result<()> {
        let Self { operator, projections, ray_sums, voxel_sums, residual, update, floor } = self;
        let device = projections.device();
        operator.forward(volume, residual)?;
        relative_residual(
            device,
            residual.size(),
            projections.slice(),
            (ray_sums.slice(), operator.min_row_sum()),
            residual.out(),
        )?;
        operator.adjoint(residual, update)?;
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

/// Conjugate gradients on the least-squares problem. It allocates two more volumes and two more scans.
///
/// Each step's length comes from an exact line search, so the residual never grows, even if the operator's adjoint is
/// only approximate.
#[derive(Debug)]
pub struct Cgls<'a, A: ?Sized = Projector> {
    operator: &'a mut A,
    volume: &'a mut Buffer3d<f32>,
    residual: Buffer3d<f32>,
    gradient: Buffer3d<f32>,
    direction: Buffer3d<f32>,
    /// The forward projection of the search direction.
    change: Buffer3d<f32>,
    partial_sums: Buffer2d<f64>,
    /// The squared norm of the previous gradient.
    previous_norm: f64,
}

impl<'a> Cgls<'a> {
    /// Starts from the estimate in `volume`, which may be zeros, and improves it in place.
    pub fn new(
        projector: &'a mut Projector,
        projections: &Buffer3d<f32>,
        volume: &'a mut Buffer3d<f32>,
    ) -> Result<Self> {
        Self::with_operator(projector, projections, volume)
    }
}

impl<'a, A: Operator + ?Sized> Cgls<'a, A> {
    /// Like [`new`](Cgls::new), for any operator.
    pub fn with_operator(
        operator: &'a mut A,
        projections: &Buffer3d<f32>,
        volume: &'a mut Buffer3d<f32>,
    ) -> Result<Self> {
        let mut residual = zeros_like(projections)?;
        operator.forward(volume, &mut residual)?;
        combine(projections.device(), residual.size(), 1.0, projections.slice(), -1.0, residual.out())?;
        let partial_sums = Buffer2d::zeroed(
            volume.device(),
            [volume.size()[0].max(projections.size()[0]), PARTIAL_SUM_ROWS],
        )?;
        let (gradient, direction, change) =
            (zeros_like(volume)?, zeros_like(volume)?, zeros_like(projections)?);
        Ok(Self {
            operator,
            volume,
            residual,
            gradient,
            direction,
            change,
            partial_sums,
            previous_norm: f64::INFINITY,
        })
    }

    /// The estimate so far.
    pub fn volume(&self) -> &Buffer3d<f32> {
        self.volume
    }

    /// Does one iteration, waits for it, and returns the L2 norm of the residual after it.
    pub fn step(&mut self) -> Result<f64> {
        let Self { operator, volume, residual, gradient, direction, change, partial_sums, previous_norm } =
            self;
        let device = volume.device().clone();
        let mut dot = |a: &Buffer3d<f32>, b: &Buffer3d<f32>| -> Result<f64> {
            let size = [a.size()[0], partial_sums.size()[1]];
            products(&device, size, a.slice(), b.slice(), partial_sums.out_at([0; 2], size)?)?;
            Ok(partial_sums.region([0; 2], size)?.to_vec()?.iter().sum())
        };
        // Once the problem is solved, the numerator and the denominator are both 0.
        let ratio = |numerator: f64, denominator: f64| {
            if denominator > 0.0 { (numerator / denominator) as f32 } else { 0.0 }
        };
        operator.adjoint(residual, gradient)?;
        let norm = dot(gradient, gradient)?;
        combine(
            &device,
            direction.size(),
            1.0,
            gradient.slice(),
            ratio(norm, *previous_norm),
            direction.out(),
        )?;
        *previous_norm = norm;
        operator.forward(direction, change)?;
        let step = ratio(dot(residual, change)?, dot(change, change)?);
        combine(&device, volume.size(), step, direction.slice(), 1.0, volume.out())?;
        combine(&device, residual.size(), -step, change.slice(), 1.0, residual.out())?;
        Ok(dot(residual, residual)?.sqrt())
    }
}

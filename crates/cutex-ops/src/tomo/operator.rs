//! The linear operators that the solvers invert.

use cutex::Buffer3d;

use crate::Result;

/// A linear map `A` from a volume to data, with its adjoint. [`Sirt`](super::Sirt) and [`Cgls`](super::Cgls) solve
/// `A x = b` for any of these.
///
/// Both calls replace their output, and return an error if a buffer has the wrong size.
pub trait Operator {
    /// The size of the volume `x`.
    fn domain(&self) -> [usize; 3];

    /// Queues `data = A volume`.
    fn forward(&mut self, volume: &Buffer3d<f32>, data: &mut Buffer3d<f32>) -> Result<()>;

    /// Queues `volume = A' data`, where `A'` is the transpose or an approximation of it.
    fn adjoint(&mut self, data: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> Result<()>;

    /// SIRT ignores each element of the data whose row of `A` has a sum of at most this threshold.
    fn min_row_sum(&self) -> f32 {
        0.0
    }
}

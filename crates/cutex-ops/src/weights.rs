//! The precision of interpolation.

/// The precision of an interpolation's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weights {
    /// The texture unit's weights, in steps of 1/256, wherever the texture unit is faster. Exact weights are used
    /// elsewhere. Which cases use the texture unit may change from release to release.
    #[default]
    Hardware,
    /// Weights that are computed in `f32`.
    Exact,
    /// For projection and back-projection: 16-bit storage and weights with `f32` sums, which is the fastest. Results
    /// are within 2e-3 of the exact ones in relative L2 error, for data of any magnitude. Parallel and fan beams use
    /// the tensor cores. The last bits depend on the device and on how a job is split. Exact weights are used instead
    /// in resampling, and wherever they are faster.
    Half,
}

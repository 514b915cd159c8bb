//! The precision of interpolation.

/// The precision of an interpolation's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weights {
    /// The texture unit's, in steps of 1/256, wherever that is faster. Elsewhere the exact ones run. Where that is may
    /// change from release to release.
    #[default]
    Hardware,
    /// `f32`.
    Exact,
    /// For projection and back-projection: 16-bit storage and weights with `f32` sums, which is the fastest. Results are within
    /// 2e-3 of the exact ones in relative L2 error, for data of any magnitude. Parallel and fan beams use the tensor cores. The
    /// last bits depend on the device and on how a job is split. Where the exact weights are faster, and in
    /// resampling, those run.
    Half,
}

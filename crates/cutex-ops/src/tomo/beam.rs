//! The shapes of beams.

/// The shape of the beam.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Beam {
    /// Parallel rays.
    Parallel,
    /// Each detector row is an independent fan-beam scan of one slice, with its source in that slice's plane.
    Fan,
    /// All rays of a view come from one point.
    Cone,
}

//! The shapes of beams.

/// The shape of the beam.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Beam {
    /// Parallel rays.
    Parallel,
    /// Each row is a scan of its own slice, from a point in that slice's plane.
    Fan,
    /// All rays of a view come from one point.
    Cone,
}

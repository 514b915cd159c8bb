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
}

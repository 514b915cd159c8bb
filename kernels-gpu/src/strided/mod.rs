//! Kernels for arrays of any rank, element type and strides, which compute in `f64`.
//!
//! An array may have more elements than a launch has threads, so each kernel is given the index of its first element.

pub mod copy;
pub mod elements;
pub mod interpolate;
pub mod prefilter;

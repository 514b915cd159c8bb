//! Projection and back-projection with 16-bit storage and weights, and `f32` sums.
//!
//! Stacks of slices (parallel and fan beams) use the tensor cores, with their operands packed as [`fragments`]. All
//! other geometries interpolate the texels of [`images`].

pub mod back;
pub mod forward;
pub mod fragments;
pub mod images;
pub mod peak;
pub mod tensor_back;
pub mod tensor_forward;

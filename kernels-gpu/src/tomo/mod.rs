//! The tomography kernels. Lengths are in voxels, measured from the centre of the whole volume.
//!
//! A launch may work on a part of a job, but the geometry is always computed from indices into the whole volume and the
//! whole scan. The weights are therefore the same however the job is split.

pub mod algebra;
pub mod back;
pub mod counts;
pub mod filter;
pub mod forward;
pub mod fourier;
pub mod half;
pub mod layers;
pub mod paganin;
pub mod pixels;
pub mod rings;
pub mod slice_back;
pub mod slice_forward;
pub mod stack_back;
pub mod stack_forward;
pub mod transpose;
pub mod view;

/// Four neighbouring values that are loaded and stored as one vector, like a `float4`.
pub type Quad = [f32; 4];

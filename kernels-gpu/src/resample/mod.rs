//! Resampling, with the meanings of `scipy.ndimage`. Pixel `i` has its centre at the coordinate `i`.

#[cfg(any(feature = "strided", target_arch = "nvptx64"))]
pub mod batch;
mod bspline;
pub mod channel;
pub mod edge;
mod line;
pub mod mapping;
pub mod pixel;
pub mod prefilter;
mod spline;
pub mod warp;

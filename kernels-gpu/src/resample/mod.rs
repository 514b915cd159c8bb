//! Resampling, with the meanings of `scipy.ndimage`. Pixel `i` has its centre at the coordinate `i`.

pub mod antialias;
#[cfg(any(feature = "strided", target_arch = "nvptx64"))]
pub mod batch;
mod bspline;
pub mod channel;
pub mod edge;
mod line;
pub mod mapping;
pub mod pixel;
pub mod prefilter;
pub mod rgb;
mod spline;
pub mod warp;

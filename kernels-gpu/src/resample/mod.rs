//! Resampling, with the meanings of `scipy.ndimage`. Pixel `i` has its centre at the coordinate `i`.

mod bspline;
pub mod channel;
pub mod edge;
mod line;
pub mod mapping;
pub mod pixel;
pub mod prefilter;
mod spline;
pub mod warp;

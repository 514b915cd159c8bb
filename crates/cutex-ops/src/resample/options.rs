//! How to resample.

use super::Mode;
use crate::Weights;

/// The degree of the interpolating spline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Order 0: the nearest pixel.
    Nearest,
    /// Order 1.
    #[default]
    Linear,
    /// Order 3: the cubic B-spline that passes through the pixels.
    Cubic,
}

/// The options of resampling. The default is linear interpolation with hardware weights, and the value 0 beyond the
/// edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) order: Order,
    pub(crate) weights: Weights,
    pub(crate) mode: Mode,
    pub(crate) fill: f32,
    /// The fill value before it was rounded to `f32`.
    pub(crate) double_fill: f64,
    /// The fill value, if it was given as an integer.
    pub(crate) label: Option<i128>,
    pub(crate) antialias: bool,
}

impl Options {
    /// Sets the degree of the spline.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Sets the precision of the interpolation weights. Order 0 uses no weights.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets how the input is extended beyond its edges.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the fill value of the constant modes, for every channel.
    #[doc(alias = "cval")]
    pub fn fill(self, fill: f32) -> Self {
        self.fill_double(fill.into())
    }

    /// Sets a fill value that a job at order 0 writes exactly to `f64` images.
    #[doc(hidden)]
    pub fn fill_double(self, fill: f64) -> Self {
        Self { fill: fill as f32, double_fill: fill, label: None, ..self }
    }

    /// Sets an integer fill value. At order 0, a [job](crate::jobs::warp) writes it exactly to 32-bit and 64-bit label
    /// images, without rounding it to `f32`.
    pub fn fill_label(self, label: i128) -> Self {
        Self { fill: label as f32, double_fill: label as f64, label: Some(label), ..self }
    }

    /// Sets whether the input is low-pass filtered along the axes that an affine map shrinks. The filter is a triangle
    /// that reaches one output pixel to each side, as in Pillow and PyTorch. It applies to orders 1 and 3 of
    /// [`warp`](super::warp).
    pub fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }
}

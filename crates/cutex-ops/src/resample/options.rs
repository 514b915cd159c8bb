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

/// How to resample. The default is linear, with the hardware's weights, and 0 beyond the edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) order: Order,
    pub(crate) weights: Weights,
    pub(crate) mode: Mode,
    pub(crate) fill: f32,
    /// The fill value, if it was given as an integer.
    pub(crate) label: Option<i128>,
    pub(crate) antialias: bool,
}

impl Options {
    /// Sets the degree of the spline.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Sets the precision of the weights. Order 0 has none.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets what lies beyond the edges.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Sets the value of the constant modes, for every channel.
    #[doc(alias = "cval")]
    pub fn fill(self, fill: f32) -> Self {
        Self { fill, label: None, ..self }
    }

    /// Sets an integer fill value. At order 0, a [job](crate::jobs::warp) keeps all its digits in 32-bit and 64-bit labels.
    pub fn fill_label(self, label: i128) -> Self {
        Self { fill: label as f32, label: Some(label), ..self }
    }

    /// Sets whether the input is low-pass filtered along the axes that an affine map shrinks. The filter is a triangle that
    /// reaches one output pixel to each side, as in Pillow and PyTorch. It is for orders 1 and 3 of [`warp`](super::warp).
    pub fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }
}

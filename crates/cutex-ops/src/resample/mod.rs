//! Resampling of images, with the meanings of `scipy.ndimage`.

mod affine;

pub use affine::Affine2d;
use cutex::{Buffer2d, Sampler, Storable};
pub use cutex_kernels::edge::Mode;
use cutex_kernels::warp::{Warp, WarpExactType, WarpFilteredType, warp_exact, warp_filtered};

use crate::{Error, Result};

/// The degree of the interpolating spline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Order 0: the nearest pixel.
    Nearest,
    /// Order 1.
    #[default]
    Linear,
}

/// The precision of the interpolation's weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weights {
    /// The texture unit's, in steps of 1/256. A result is within 1/100 of the spread of its four neighbours.
    #[default]
    Hardware,
    /// `f32`.
    Exact,
}

/// How to resample. The default is linear, with the hardware's weights, and 0 beyond the edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    order: Order,
    weights: Weights,
    mode: Mode,
    fill: f32,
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
        Self { fill, ..self }
    }
}

/// A pixel that can be resampled: 1, 2 or 4 channels of `u8`, `u16` or `f32`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` pixels cannot be resampled",
    note = "a pixel has 1, 2 or 4 channels of u8, u16 or f32: pad 3 channels to 4"
)]
pub trait Pixel: Storable + cutex_kernels::pixel::Pixel + WarpExactType + WarpFilteredType {}

#[diagnostic::do_not_recommend]
impl<P: cutex_kernels::pixel::Pixel + WarpExactType + WarpFilteredType> Pixel for P {}

/// The furthest that a coordinate may lie from the origin: up to here an `f64` still tells pixels apart.
const FURTHEST: f64 = 1e15;

/// Queues `output[x, y] = input[transform(x, y)]`, as `scipy.ndimage.affine_transform` computes it.
///
/// It copies and allocates nothing. With [`Weights::Hardware`] the input is within the device's limit for a
/// pitched texture.
pub fn warp<P: Pixel>(
    input: &Buffer2d<P>,
    transform: &Affine2d,
    options: &Options,
    output: &mut Buffer2d<P>,
) -> Result<()> {
    let (device, size, matrix) = (input.device(), output.size(), transform.matrix());
    for [by_x, by_y, offset] in matrix {
        let reach = by_x.abs() * size[0] as f64 + by_y.abs() * size[1] as f64 + offset.abs();
        if reach.is_nan() || reach > FURTHEST {
            let reason = format!(
                "the transform {matrix:?} gives coordinates that are not finite, or beyond {FURTHEST:e}"
            );
            return Err(Error::Invalid { reason });
        }
    }
    let warp =
        Warp { matrix, mode: options.mode, fill: options.fill, linear: options.order == Order::Linear };
    if warp.linear && options.weights == Weights::Hardware {
        warp_filtered(device, size, warp, input.slice(), input.texture_as(Sampler::linear())?, output.out())?;
    } else {
        warp_exact(device, size, warp, input.slice(), output.out())?;
    }
    Ok(())
}

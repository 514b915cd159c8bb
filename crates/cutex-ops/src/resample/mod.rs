//! Resampling of images and volumes, with the meanings of `scipy.ndimage`.
//!
//! [`warp`] does it in one call. To resample one source many times, as registration does, make it a [`Prepared`].
//!
//! ```
//! use cutex::{Buffer3d, Device};
//! use cutex_ops::resample::{Affine3d, Options, Order, Prepared};
//!
//! let (device, size) = (Device::best(), [8, 8, 8]);
//! let volume = Buffer3d::from_slice(&device, size, &[100i16; 512])?;
//! let source = Prepared::new(&volume, &Options::default().order(Order::Cubic))?;
//! let mut moved = Buffer3d::zeroed(&device, size)?;
//! for degrees in [1.0, 2.0, 3.0] {
//!     source.warp(&Affine3d::rotation_about([1.0, 1.0, 0.0], degrees, size, size), &mut moved)?;
//! }
//! assert_eq!(moved.region([4, 4, 4], [1, 1, 1])?.to_vec()?, [100]);
//! # Ok::<(), cutex_ops::Error>(())
//! ```

mod affine;
mod antialias;
mod cubic;
mod decimate;
mod interpolate;
mod options;
mod pixel;
mod prepared;
mod rgb;
mod source;
mod space;
mod transform;

pub use affine::{Affine, Affine2d, Affine3d};
pub(crate) use antialias::shrinks;
use cutex::Buffer;
#[doc(inline)]
pub use cutex_kernels::Mode;
pub use options::{Options, Order};
pub use pixel::Pixel;
pub use prepared::Prepared;
pub use space::Space;
pub use transform::{Perspective, Transform};

use crate::{Result, Weights};

/// Queues `output[index] = input[transform(index)]`, and returns the precision of the interpolation weights that it
/// uses.
///
/// Orders 0 and 1 read the input buffer directly, and allocate nothing. Order 3 allocates a temporary [`Prepared`]. A
/// GPU reuses that memory for the next call, so the call may wait for the device only if it needs more memory than the
/// device keeps for reuse.
///
/// If an affine map takes every output pixel to an integer position, the pixels are copied without interpolation, at
/// every order. [Antialiasing](Options::antialias) takes up to two `f32` copies of the input.
///
/// The input and the output each have at most 2^29 columns. An image has at most 2,000,000 rows, and a volume 65,535
/// rows and planes.
#[doc(alias("affine_transform", "map_coordinates", "rotate", "zoom"))]
pub fn warp<'t, D: Space, P: Pixel<D>>(
    input: &Buffer<D, P>,
    transform: impl Into<Transform<'t, D>>,
    options: &Options,
    output: &mut Buffer<D, P>,
) -> Result<Weights> {
    let transform = transform.into();
    if !options.antialias {
        return interpolate::warp(input, transform, options, output);
    }
    // Antialiasing builds its own mapping, so this call only checks the arguments before anything is allocated.
    interpolate::checked_mapping(input.size(), transform, options, output.size())?;
    antialias::warp(input, transform.affine(), options, output)
}

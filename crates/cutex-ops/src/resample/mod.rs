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
mod options;
mod pixel;
mod rgb;
mod source;
mod transform;

pub use affine::{Affine, Affine2d, Affine3d};
pub(crate) use antialias::shrinks;
use cutex::{Buffer, D2, D3};
#[doc(inline)]
pub use cutex_kernels::Mode;
pub use options::{Options, Order};
pub use pixel::Pixel;
pub use transform::{Perspective, Transform};

use crate::error::ensure;
use crate::{Result, Weights};

/// The rank of an image or of a volume: [`D2`] or [`D3`]. It is sealed, and has no items for users.
#[diagnostic::on_unimplemented(
    message = "only images and volumes are resampled, and `{Self}` is the rank of neither",
    note = "a line is an image of one row"
)]
pub trait Space: cutex_kernels::resample::mapping::Layout {}
impl Space for D2 {}
impl Space for D3 {}

fn check_size<D: Space>(what: &str, size: D::Of<usize>) -> Result<()> {
    let limits = [1 << 29, if D::AXES == 2 { 2_000_000 } else { 65_535 }, 65_535];
    for ((length, limit), axis) in D::pad(size, 1).into_iter().zip(limits).zip(["columns", "rows", "planes"])
    {
        ensure!(length <= limit, Limit, "the {what} has {length} {axis}, and the limit is {limit}");
    }
    Ok(())
}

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
    check_size::<D>("input", input.size())?;
    check_size::<D>("output", output.size())?;
    let mapping = transform.checked(options, output.size())?;
    if options.antialias {
        return antialias::warp(input, transform.affine(), options, output);
    }
    if let Some(whole) =
        transform.affine().and_then(|affine| affine.on_whole_pixels(D::pad(output.size(), 1)))
    {
        let options = options.order(Order::Nearest);
        return P::warp_unprepared(
            input,
            Transform::from(&whole).checked(&options, output.size())?,
            &options,
            output,
        );
    }
    if options.order == Order::Cubic {
        return Prepared::new(input, options)?.warp(transform, output);
    }
    P::warp_unprepared(input, mapping, options, output)
}

/// A source in the form that is fastest to resample: an array for the texture unit, or a spline's coefficients.
///
/// It holds a copy of the input, which takes at most four bytes for each channel of each pixel. After
/// [`new`](Self::new), nothing allocates.
pub struct Prepared<D: Space, P: Pixel<D>> {
    source: Box<dyn source::Source<D, P>>,
    options: Options,
    size: [usize; 3],
}

impl<D: Space, P: Pixel<D>> Prepared<D, P> {
    /// Allocates the storage, and queues the preparation of an input for these options. Allocating may wait for the
    /// device.
    pub fn new(input: &Buffer<D, P>, options: &Options) -> Result<Self> {
        check_size::<D>("input", input.size())?;
        ensure!(
            !options.antialias,
            Argument,
            "a prepared source cannot be antialiased, because that depends on the transform"
        );
        let source = P::allocate(input.device(), input.size(), options)?;
        let mut prepared = Self { source, options: *options, size: D::pad(input.size(), 1) };
        prepared.update(input)?;
        Ok(prepared)
    }

    /// Queues the preparation of another input of the same size, in the same memory.
    pub fn update(&mut self, input: &Buffer<D, P>) -> Result<()> {
        let (new, old) = (&D::pad(input.size(), 1)[..D::AXES], &self.size[..D::AXES]);
        ensure!(
            new == old,
            Shape,
            "the input has the size {new:?}, and this source was prepared for {old:?}"
        );
        self.source.update(input, &self.options)
    }

    /// Queues [`warp`] of the source, and returns the precision of the interpolation weights that it uses.
    pub fn warp<'t>(
        &self,
        transform: impl Into<Transform<'t, D>>,
        output: &mut Buffer<D, P>,
    ) -> Result<Weights> {
        check_size::<D>("output", output.size())?;
        self.source.warp(transform.into().checked(&self.options, output.size())?, &self.options, output)
    }
}

impl<D: Space, P: Pixel<D>> std::fmt::Debug for Prepared<D, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let size = &self.size[..D::AXES];
        f.debug_struct("Prepared")
            .field("size", &size)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

//! A source that is prepared once and resampled many times.

use cutex::Buffer;

use super::source::Source;
use super::space::check_size;
use super::{Options, Pixel, Space, Transform};
use crate::error::ensure;
use crate::{Result, Weights};

/// A source in the form that is fastest to resample: an array for the texture unit, or a spline's coefficients.
///
/// It holds a copy of the input, which takes at most four bytes for each channel of each pixel. After
/// [`new`](Self::new), nothing allocates.
pub struct Prepared<D: Space, P: Pixel<D>> {
    source: Box<dyn Source<D, P>>,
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

    /// Queues [`warp`](super::warp) of the source, and returns the precision of the interpolation weights that it uses.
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

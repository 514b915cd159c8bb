//! Resampling without antialiasing.

use cutex::Buffer;
use cutex_kernels::resample::mapping::Mapping;

use super::space::check_size;
use super::{Options, Order, Pixel, Prepared, Space, Transform};
use crate::{Result, Weights};

/// Checks the sizes of the input and the output, and the transform between them.
pub fn checked_mapping<'t, D: Space>(
    input: D::Of<usize>,
    transform: Transform<'t, D>,
    options: &Options,
    output: D::Of<usize>,
) -> Result<Mapping<'t, D>> {
    check_size::<D>("input", input)?;
    check_size::<D>("output", output)?;
    transform.checked(options, output)
}

/// [`warp`](super::warp) without antialiasing.
pub fn warp<D: Space, P: Pixel<D>>(
    input: &Buffer<D, P>,
    transform: Transform<D>,
    options: &Options,
    output: &mut Buffer<D, P>,
) -> Result<Weights> {
    let mapping = checked_mapping(input.size(), transform, options, output.size())?;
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

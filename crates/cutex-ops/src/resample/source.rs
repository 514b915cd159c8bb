//! The storage of prepared sources, and the launches for orders 0 and 1.

use cutex::{Array3d, Buffer, Buffer2d, Buffer3d, D2, D3, Element, Sampler};
use cutex_kernels::resample::mapping::Mapping;
use cutex_kernels::resample::pixel::{self, Filtered};
use cutex_kernels::resample::warp::{
    LinearFilteredKernelType, LinearKernelType, NearestKernelType, linear, linear_filtered, nearest,
};

use super::{Options, Order, Space};
use crate::{Result, Weights};

pub trait Source<D: Space, P: Element>: Send + Sync {
    fn update(&mut self, input: &Buffer<D, P>, options: &Options) -> Result<()>;
    fn warp(&self, mapping: Mapping<D>, options: &Options, output: &mut Buffer<D, P>) -> Result<Weights>;
}

/// Whether to sample a source of this size through the texture unit. Beyond 2^15 pixels an `f32` coordinate is coarser
/// than the hardware's weights, and a 3D array has at most 2^14 texels along an axis.
pub fn suits_textures<D: Space>(options: &Options, size: D::Of<usize>) -> bool {
    let limit = if D::AXES == 2 { 1 << 15 } else { 1 << 14 };
    let filters = options.weights == Weights::Hardware && options.order != Order::Nearest;
    filters && D::pad(size, 1).iter().all(|&side| side <= limit)
}

/// Orders 0 and 1 through plain loads. `Bits` is any type of the pixel's size.
pub fn load<D: Space, P: pixel::Pixel, Bits: Element>(
    input: &Buffer<D, P>,
    mapping: Mapping<D>,
    options: &Options,
    output: &mut Buffer<D, P>,
) -> Result<Weights>
where
    (D, P): LinearKernelType,
    (D, Bits): NearestKernelType,
{
    let (device, size) = (input.device(), output.size());
    if options.order == Order::Nearest {
        let fill = bytemuck::cast::<P, Bits>(P::narrow(cutex_device::Floats::splat(options.fill), 1.0));
        nearest(device, size, mapping, fill, input.slice_as()?, output.out_as()?)?;
    } else {
        linear(device, size, mapping, input.slice(), output.out())?;
    }
    Ok(Weights::Exact)
}

/// Order 1 through a texture that is bound to the image's own memory. Returns `false` if that memory cannot be bound,
/// as when another library allocated it without the alignment that textures need.
pub fn filter_image<P: Filtered>(
    input: &Buffer2d<P>,
    mapping: Mapping<D2>,
    output: &mut Buffer2d<P>,
) -> Result<bool>
where
    (D2, P): LinearFilteredKernelType,
{
    match input.texture_as(Sampler::linear()) {
        Ok(texture) => {
            linear_filtered::<D2, P, _>(input.device(), output.size(), mapping, texture, output.out())?
        }
        Err(cutex::Error::Misaligned { .. } | cutex::Error::TooLarge { .. }) => return Ok(false),
        Err(error) => return Err(error.into()),
    }
    Ok(true)
}

/// Copying a volume into a CUDA array takes longer than the texture unit saves in one warp call, so only prepared
/// volumes use the texture unit.
impl<P: Filtered> Source<D3, P> for Array3d<P>
where
    (D3, P): LinearFilteredKernelType,
{
    fn update(&mut self, input: &Buffer3d<P>, _: &Options) -> Result<()> {
        Ok(self.copy_from(input)?)
    }

    fn warp(&self, mapping: Mapping<D3>, _: &Options, output: &mut Buffer3d<P>) -> Result<Weights> {
        let texture = self.texture_as(Sampler::linear())?;
        linear_filtered::<D3, P, _>(self.device(), output.size(), mapping, texture, output.out())?;
        Ok(Weights::Hardware)
    }
}

//! The supported pixel types, and the kernels and storage that each of them uses.

use cutex::{Array3d, Buffer, Buffer2d, Buffer3d, D2, D3, Device, Element, f16};
use cutex_kernels::resample::mapping::Mapping;
use cutex_kernels::resample::pixel;

use super::cubic::Coefficients;
use super::decimate::{Axis, decimate_at_once, decimate_axes};
use super::rgb::Padded;
use super::source::{Source, filter_image, load, suits_textures};
use super::{Options, Order, Space};
use crate::{Result, Weights};

/// A pixel of an image or a volume: a `u8`, `u16`, `i16`, `f16` or `f32`, or an array of 2, 3 or 4 of them.
/// It is sealed, and has no items for users.
#[diagnostic::on_unimplemented(
    message = "`{Self}` pixels cannot be resampled",
    note = "a pixel has 1 to 4 channels of u8, u16, i16, f16 or f32: convert other numbers to f32"
)]
pub trait Pixel<D: Space>: Element + Routes<D> {}

pub trait Routes<D: Space>: Element {
    /// Resamples with order 0 or 1, directly from the input buffer.
    #[doc(hidden)]
    fn warp_unprepared(
        input: &Buffer<D, Self>,
        mapping: Mapping<D>,
        options: &Options,
        output: &mut Buffer<D, Self>,
    ) -> Result<Weights>;

    /// Filters the input onto a coarser grid.
    #[doc(hidden)]
    fn decimate(input: &Buffer<D, Self>, axes: [Axis; 3], output: &mut Buffer<D, Self>) -> Result<()>;

    /// Allocates the storage of a prepared source.
    #[doc(hidden)]
    fn allocate(device: &Device, size: D::Of<usize>, options: &Options) -> Result<Box<dyn Source<D, Self>>>;
}

impl<D: Space, P: Pixel<D>> Source<D, P> for Buffer<D, P> {
    fn update(&mut self, input: &Buffer<D, P>, _: &Options) -> Result<()> {
        Ok(self.copy_from(input)?)
    }

    fn warp(&self, mapping: Mapping<D>, options: &Options, output: &mut Buffer<D, P>) -> Result<Weights> {
        P::warp_unprepared(self, mapping, options, output)
    }
}

/// `$bits` is a type of the same size as the pixel. Some pixels have no `$filtered` type, because textures have no
/// three-channel formats, and the texture unit filters 16-byte texels more slowly than plain loads do. With `$rgb`, a
/// prepared source is padded with a fourth channel.
macro_rules! pixel {
    ($pixel:ty, $bits:ty $(, $filtered:ty)? $(; padded $rgb:ty)?) => {
        #[diagnostic::do_not_recommend]
        impl Pixel<D2> for $pixel {}
        #[diagnostic::do_not_recommend]
        impl Pixel<D3> for $pixel {}

        impl Routes<D2> for $pixel {
            fn warp_unprepared(input: &Buffer2d<Self>, mapping: Mapping<D2>, options: &Options, output: &mut Buffer2d<Self>) -> Result<Weights> {
                $(if suits_textures::<D2>(options, input.size()) && filter_image::<$filtered>(input, mapping, output)? {
                    return Ok(Weights::Hardware);
                })?
                load::<D2, Self, $bits>(input, mapping, options, output)
            }

            fn decimate(input: &Buffer2d<Self>, axes: [Axis; 3], output: &mut Buffer2d<Self>) -> Result<()> {
                if decimate_at_once::<Self, <Self as pixel::Pixel>::Channel>(input, axes, output)? {
                    return Ok(());
                }
                decimate_axes::<D2, Self, <Self as pixel::Pixel>::Channel>(input, axes, output)
            }

            fn allocate(device: &Device, size: [usize; 2], options: &Options) -> Result<Box<dyn Source<D2, Self>>> {
                Ok(match options.order {
                    Order::Cubic => Box::new(Coefficients::new::<Self>(|| Buffer2d::<f32>::for_overwrite(device, size))?),
                    $(_ if suits_textures::<D2>(options, size) => Box::new(Padded::<D2, $rgb>::new(device, size)?),)?
                    _ => Box::new(Buffer2d::<Self>::for_overwrite(device, size)?),
                })
            }
        }

        impl Routes<D3> for $pixel {
            fn warp_unprepared(input: &Buffer3d<Self>, mapping: Mapping<D3>, options: &Options, output: &mut Buffer3d<Self>) -> Result<Weights> {
                load::<D3, Self, $bits>(input, mapping, options, output)
            }

            fn decimate(input: &Buffer3d<Self>, axes: [Axis; 3], output: &mut Buffer3d<Self>) -> Result<()> {
                decimate_axes::<D3, Self, <Self as pixel::Pixel>::Channel>(input, axes, output)
            }

            fn allocate(device: &Device, size: [usize; 3], options: &Options) -> Result<Box<dyn Source<D3, Self>>> {
                Ok(match (options.order, suits_textures::<D3>(options, size)) {
                    (Order::Cubic, true) => Box::new(Coefficients::new::<Self>(|| Array3d::<f32>::for_overwrite(device, size))?),
                    (Order::Cubic, false) => Box::new(Coefficients::new::<Self>(|| Buffer3d::<f32>::for_overwrite(device, size))?),
                    $((_, true) => Box::new(Array3d::<$filtered>::for_overwrite(device, size)?),)?
                    $((_, true) => Box::new(Padded::<D3, $rgb>::new(device, size)?),)?
                    _ => Box::new(Buffer3d::<Self>::for_overwrite(device, size)?),
                })
            }
        }
    };
}

macro_rules! pixels {
    ($($($channel:ty)|*: $one:ty, $two:ty, $four:ty;)*) => {$($(
        pixel!($channel, $one, $channel);
        pixel!([$channel; 2], $two, [$channel; 2]);
        pixel!([$channel; 4], $four, [$channel; 4]);
    )*)*};
}
pixels! {
    u8: u8, u16, u32;
    u16 | i16 | f16: u16, u32, [u32; 2];
}
pixel!([u8; 3], [u8; 3]; padded u8);
pixel!([u16; 3], [u16; 3]; padded u16);
pixel!([i16; 3], [u16; 3]);
pixel!([f16; 3], [u16; 3]);
pixel!(f32, u32, f32);
pixel!([f32; 2], [u32; 2], [f32; 2]);
pixel!([f32; 3], [u32; 3]);
pixel!([f32; 4], [u32; 4]);

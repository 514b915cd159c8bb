//! A prepared RGB source, which is stored as an RGBA texture.

use cutex::{Array, Buffer, Device, Sampler};
use cutex_kernels::resample::mapping::Mapping;
use cutex_kernels::resample::rgb::{LinearRgbKernelType, PadRgbKernelType, RgbChannel, linear_rgb, pad_rgb};

use super::source::Source;
use super::{Options, Space};
use crate::{Result, Weights};

pub struct Padded<D: Space, C: RgbChannel>(Array<D, C::Rgba>);

impl<D: Space, C: RgbChannel> Padded<D, C> {
    pub fn new(device: &Device, size: D::Of<usize>) -> Result<Self> {
        Ok(Self(Array::for_overwrite(device, size)?))
    }
}

macro_rules! sources {
    ($($rank:ty),*) => {$(
        impl<C: RgbChannel> Source<$rank, [C; 3]> for Padded<$rank, C>
        where
            ($rank, C): PadRgbKernelType + LinearRgbKernelType,
        {
            fn update(&mut self, input: &Buffer<$rank, [C; 3]>, _: &Options) -> Result<()> {
                Ok(pad_rgb::<$rank, C, _>(input.device(), input.size(), input.slice(), self.0.surface()?)?)
            }

            fn warp(&self, mapping: Mapping<$rank>, _: &Options, output: &mut Buffer<$rank, [C; 3]>) -> Result<Weights> {
                let texture = self.0.texture_as(Sampler::linear())?;
                linear_rgb::<$rank, C, _>(self.0.device(), output.size(), mapping, texture, output.out())?;
                Ok(Weights::Hardware)
            }
        }
    )*};
}
sources!(cutex::D2, cutex::D3);

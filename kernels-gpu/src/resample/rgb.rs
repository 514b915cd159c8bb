//! Linear interpolation of RGB pixels through the texture unit. Textures have no three-channel formats, so the pixels
//! are padded with a fourth channel.

use cutex_device::{D2, D3, Out, Slice, Storable, Surface, Texture, Thread, Tile, kernel};

use super::mapping::{Layout, Mapping};
use super::pixel::{Filtered, Pixel};
use super::spline::{Hardware, Spline};
use super::warp::resample;

/// A channel of an RGB image that the texture unit filters as RGBA.
pub trait RgbChannel: Pixel<Floats = f32> {
    type Rgba: Filtered<Floats = [f32; 4]> + Storable;

    fn pad(rgb: [Self; 3]) -> Self::Rgba;
}

macro_rules! rgb_channels {
    ($($channel:ty),*) => {$(
        impl RgbChannel for $channel {
            type Rgba = [Self; 4];

            #[inline(always)]
            fn pad([red, green, blue]: [Self; 3]) -> [Self; 4] {
                [red, green, blue, 0]
            }
        }
    )*};
}
rgb_channels!(u8, u16);

#[kernel(block = D::BLOCK, for (D, C) in [(D2, u8), (D2, u16), (D3, u8), (D3, u16)])]
pub fn pad_rgb<D: Layout, C: RgbChannel>(at: Thread<D>, image: Slice<D, [C; 3]>, out: Surface<D, C::Rgba>) {
    out.write(at, C::pad(image.read(at)));
}

#[kernel(block = D::BLOCK, tile = D::TILE, quads = D::AXES == 2, min_blocks = D::BLOCKS_PER_SM, for (D, C) in [(D2, u8), (D2, u16), (D3, u8), (D3, u16)])]
pub fn linear_rgb<D: Layout, C: RgbChannel>(
    tile: Tile<D>,
    mapping: Mapping<D>,
    image: Texture<D, <C::Rgba as Filtered>::Texel>,
    out: Out<D, [C; 3]>,
) {
    resample(
        tile,
        &mapping,
        Spline::<_, 2>(Hardware::<D, C::Rgba>(image)),
        #[inline(always)]
        |at, [red, green, blue, _]| {
            out.set(at, [C::narrow(red, 1.0), C::narrow(green, 1.0), C::narrow(blue, 1.0)])
        },
    );
}

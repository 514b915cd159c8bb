//! The kernel of the compressed example.

#![no_std]

use cutex_device::math::{pow, to_u32};
use cutex_device::{Bc1, Bc3, Bc7, D2, MipmapTexture, Out2d, Srgb, Texel, Thread2d, kernel};

cutex_device::module!();

/// Draws a textured ground plane that extends from the bottom of the picture to a horizon just above its top edge.
#[kernel(for T in [Srgb<Bc1>, Srgb<Bc3>, Srgb<Bc7>])]
pub fn ground<T: Texel<Value = [f32; 4]>>(
    at: Thread2d,
    texture: MipmapTexture<D2, T>,
    width: f32,
    out: Out2d<[u8; 3]>,
) {
    let [x, y] = at.center();
    let (across, below) = (x - width / 2.0, y + 16.0);
    let place = [0.5 * across / below, 0.5 * width / below];
    let (dx, dy) = ([0.5 / below, 0.0], [-place[0] / below, -place[1] / below]);
    let [red, green, blue, _] = texture.sample_grad(place, dx, dy);
    let encode = |light: f32| to_u32(255.0 * pow(light, 1.0 / 2.2) + 0.5) as u8;
    out.set(at, [encode(red), encode(green), encode(blue)]);
}

//! Another library, with another PTX module.

#![no_std]

use cutex_device::{Normalized, Out2d, Texture2d, Thread2d, kernel};

cutex_device::module!();

/// Tiles the output with 2 x 2 half-size copies of the image, as the sampler's address mode lays them out.
#[kernel]
pub fn kaleidoscope(at: Thread2d, image: Texture2d<[f32; 4], Normalized>, out: Out2d<[f32; 4]>) {
    let [u, v] = at.normalized();
    out.set(at, image.sample([2.0 * u, 2.0 * v]));
}

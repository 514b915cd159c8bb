//! A library with its own PTX module. It does not depend on the crate that owns the image.

#![no_std]

use cutex_device::{Floats, Out2d, Texture2d, Thread2d, kernel};

cutex_device::module!();

/// A horizontal box blur that is nine pixels wide.
#[kernel]
pub fn blur(at: Thread2d, image: Texture2d<[f32; 4]>, out: Out2d<[f32; 4]>) {
    let [x, y] = at.center();
    out.set(
        at,
        (-4..5).fold([0.0; 4], |sum, dx| sum.add_scaled(image.sample([x + dx as f32, y]), 1.0 / 9.0)),
    );
}

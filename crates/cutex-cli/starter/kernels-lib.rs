//! The kernels: plain Rust, compiled once for the GPU and once for the CPU.

#![no_std]

use cutex_device::{Norm, Out2d, Texture2d, Thread2d, kernel, math};

cutex_device::module!();

/// Twists an image about its centre, by `twist` radians there and less further out.
#[kernel]
pub fn swirl(at: Thread2d, image: Texture2d<Norm<u8>>, twist: f32, out: Out2d<u8>) {
    let [x, y] = at.center();
    let [middle_x, middle_y] = at.extent().map(|length| length as f32 / 2.0);
    let (dx, dy) = (x - middle_x, y - middle_y);
    let angle = twist * (1.0 - math::sqrt(dx * dx + dy * dy) / middle_x).max(0.0);
    let (sin, cos) = (math::sin(angle), math::cos(angle));
    let grey = image.sample([middle_x + cos * dx - sin * dy, middle_y + sin * dx + cos * dy]);
    out.set(at, (grey * 255.0 + 0.5) as u8);
}

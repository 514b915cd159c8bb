//! A cuda_std kernel with a cutex texture among its arguments.

use cuda_std::{kernel, thread};
use cutex_device::Texture2d;

/// Moves an image left by `by` pixels.
///
/// # Safety
///
/// `out` has an element for each texel of `image`.
#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn shift(image: Texture2d<f32>, by: f32, out: *mut f32) {
    let (at, [width, height]) = (thread::index_2d(), image.size());
    if at.x < width && at.y < height {
        let value = image.sample([at.x as f32 + 0.5 + by, at.y as f32 + 0.5]);
        // SAFETY: the element exists, and no other thread has this position.
        unsafe { out.add((at.y * width + at.x) as usize).write(value) };
    }
}

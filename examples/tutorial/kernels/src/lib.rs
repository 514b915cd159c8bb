//! A magnifying glass, and a histogram of what it shows.

#![no_std]

use cutex_device::{
    Atomics, Block2d, D1, Filterable, KernelArg, Norm, Out2d, Shared, Slice2d, Texture2d, Thread2d,
};
use cutex_device::{kernel, math};

cutex_device::module!();

/// Arguments can be grouped, and a texture is an ordinary field.
#[derive(Clone, Copy, KernelArg)]
pub struct Lens<'a, T: Filterable> {
    /// What lies under the glass.
    pub image: Texture2d<'a, T>,
    /// Where the glass is, in texels.
    pub center: [f32; 2],
    /// How large it is.
    pub radius: f32,
}

/// Runs once for each pixel of `out`. It is compiled for each type in the list.
#[kernel(for T in [f32, Norm<u8>])]
pub fn magnify<T: Filterable<Value = f32>>(at: Thread2d, lens: Lens<T>, out: Out2d<u8>) {
    let [x, y] = at.center();
    let (dx, dy) = (x - lens.center[0], y - lens.center[1]);
    let scale = (math::hypot(dx, dy) / lens.radius).clamp(0.25, 1.0);
    let grey = lens.image.sample([lens.center[0] + dx * scale, lens.center[1] + dy * scale]);
    out.set(at, (grey * 255.0 + 0.5) as u8);
}

/// Runs once for each block of 16 x 16 pixels. Each `block.each` is a phase, with a barrier after it.
#[kernel(block = [16, 16])]
pub fn histogram(
    mut block: Block2d,
    #[shared] bins: Shared<u32, 256>,
    image: Slice2d<u8>,
    counts: Atomics<D1, u32>,
) {
    block.each(|tile| bins.write(tile.number(), 0));
    block.each(|tile| {
        if let Some(at) = tile.first() {
            bins.fetch_add(u32::from(image.read(at)), 1);
        }
    });
    block.each(|tile| {
        counts.fetch_add(tile.number(), bins.read(tile.number()));
    });
}

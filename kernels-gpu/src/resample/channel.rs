//! Access to one channel of an interleaved image.

use cutex_device::{KernelArg, Scatter, Thread};

use super::mapping::Layout;
use super::pixel::Pixel;

/// Selects one of the `count` interleaved channels of a buffer.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Channel {
    pub index: u32,
    pub count: u32,
}

impl Channel {
    #[inline(always)]
    pub(super) fn write<D: Layout, C: Pixel<Floats = f32>>(
        self,
        out: Scatter<D, C>,
        at: Thread<D>,
        value: f32,
    ) {
        let [x, y, z] = D::pad(at.position(), 0);
        assert!((self.index < self.count) & (self.count <= 4) & (x < 1 << 30));
        // SAFETY: no other thread has this position, and so none has this index.
        unsafe { D::write(out, [x * self.count + self.index, y, z], C::narrow(value, 1.0)) }
    }
}

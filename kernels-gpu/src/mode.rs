//! The edge modes of resampling. They stand outside the hidden modules, so that rustdoc shows them.

use cutex_device::KernelArg;

/// What lies beyond the edges. The names and meanings are those of `scipy.ndimage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, KernelArg)]
#[non_exhaustive]
#[repr(u32)]
pub enum Mode {
    /// The fill value, from just past the centres of the outer pixels.
    #[default]
    Constant,
    /// Pixels of the fill value, which blend with the outer pixels: `k k | a b c | k k`.
    GridConstant,
    /// `a a | a b c | c c`.
    Nearest,
    /// `c b | a b c | b a`.
    Mirror,
    /// `b a | a b c | c b`.
    Reflect,
    /// `b c | a b c | a b`.
    GridWrap,
    /// The fill value, from the outer pixels' edges on, as in ITK's resampling. It is not one of SciPy's. Within those edges,
    /// orders 0 and 1 take the nearest pixel, and order 3 mirrors the image.
    Itk,
}

impl Mode {
    /// Whether all is the fill value, far enough out.
    #[cfg(feature = "operators")]
    #[inline(always)]
    pub(crate) fn fills(self) -> bool {
        matches!(self, Self::Constant | Self::GridConstant | Self::Itk)
    }
}

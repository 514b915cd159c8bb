//! The edge modes of resampling. They are defined outside the hidden modules, so that rustdoc shows them.

use cutex_device::KernelArg;

/// How the input is extended beyond its edges. The names and meanings are those of `scipy.ndimage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, KernelArg)]
#[non_exhaustive]
#[repr(u32)]
pub enum Mode {
    /// Positions beyond the centres of the outermost pixels give the fill value.
    #[default]
    Constant,
    /// The input is padded with the fill value, which is interpolated with the outermost pixels: `k k | a b c | k k`.
    GridConstant,
    /// `a a | a b c | c c`.
    Nearest,
    /// `c b | a b c | b a`.
    Mirror,
    /// `b a | a b c | c b`.
    Reflect,
    /// `b c | a b c | a b`.
    GridWrap,
    /// Positions beyond the outer edges of the outermost pixels give the fill value, as in ITK's resampling. SciPy has
    /// no such mode. Between those pixels' centres and their edges, orders 0 and 1 take the nearest pixel, and order 3
    /// mirrors the image.
    Itk,
}

impl Mode {
    /// Whether positions far enough outside the input give the fill value.
    #[cfg(feature = "operators")]
    #[inline(always)]
    pub(crate) fn fills(self) -> bool {
        matches!(self, Self::Constant | Self::GridConstant | Self::Itk)
    }
}

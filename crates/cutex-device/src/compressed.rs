//! The block-compressed formats, as types.

use cutex_model::{Channel, Compression, Format};

use crate::sealed::Sealed;
use crate::{Filterable, Floats, Srgb, Texel};

/// A [`Texel`] that is stored in blocks of 4 x 4, which the texture unit decodes.
///
/// | Texel | Bytes in a block | A read returns |
/// |---|---|---|
/// | [`Bc1`], `Srgb<Bc1>` | 8 | `[f32; 4]` in `0..=1`, whose alpha is 0 or 1 |
/// | [`Bc2`], [`Bc3`], [`Bc7`], and [`Srgb`] of each | 16 | `[f32; 4]` in `0..=1` |
/// | [`Bc4`]; [`Bc4Signed`] | 8 | `f32` in `0..=1`; in `-1..=1` |
/// | [`Bc5`]; [`Bc5Signed`] | 16 | `[f32; 2]` in `0..=1`; in `-1..=1` |
/// | [`Bc6h`], [`Bc6hSigned`] | 16 | `[f32; 3]` in the range of `f16` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a block-compressed format",
    note = "take one of `Bc1` to `Bc7`, or keep plain texels in an `Array` or a `Mipmap`"
)]
pub trait Compressed: Filterable {
    /// The size in bytes of a block of 4 x 4 texels.
    const BLOCK_BYTES: usize = size_of::<Self::Stored>();
}

macro_rules! compressed {
    ($texel:ty, $compression:ident, $channel:ident, $value:ty) => {
        #[diagnostic::do_not_recommend]
        impl Texel for $texel {
            type Stored = [u32; Compression::$compression.block_bytes() / 4];
            type Value = $value;
            type Scalar = f32;
            const FORMAT: Format = Format { channel: Channel::$channel, channels: <$value>::CHANNELS };
            const COMPRESSION: Option<Compression> = Some(Compression::$compression);

            #[inline(always)]
            fn value(lanes: [u32; 4]) -> $value {
                <$value>::from_fn(|c| f32::from_bits(lanes[c]))
            }

            #[inline(always)]
            fn scalar(lane: u32) -> f32 {
                f32::from_bits(lane)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Filterable for $texel {}
        #[diagnostic::do_not_recommend]
        impl Compressed for $texel {}
    };
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $channel:ident $(or $srgb:ident)? => $value:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {}
        impl Sealed for $name {}
        compressed!($name, $name, $channel, $value);
        $(compressed!(Srgb<$name>, $name, $srgb, $value);)?
    )*};
}

formats! {
    /// Colour with one bit of alpha, at 4 bits per texel.
    #[doc(alias("DXT1", "S3TC"))]
    Bc1: Unorm8 or Srgb8 => [f32; 4];
    /// Colour with 4 bits of alpha, at 8 bits per texel.
    #[doc(alias = "DXT3")]
    Bc2: Unorm8 or Srgb8 => [f32; 4];
    /// Colour with interpolated alpha, at 8 bits per texel.
    #[doc(alias = "DXT5")]
    Bc3: Unorm8 or Srgb8 => [f32; 4];
    /// One channel in `0..=1`, at 4 bits per texel.
    #[doc(alias = "RGTC")]
    Bc4: Unorm16 => f32;
    /// One channel in `-1..=1`, at 4 bits per texel.
    Bc4Signed: Snorm16 => f32;
    /// Two channels in `0..=1`, at 8 bits per texel.
    Bc5: Unorm16 => [f32; 2];
    /// Two channels in `-1..=1`, at 8 bits per texel.
    Bc5Signed: Snorm16 => [f32; 2];
    /// Unsigned high-dynamic-range colour, at 8 bits per texel.
    Bc6h: F16 => [f32; 3];
    /// Signed high-dynamic-range colour, at 8 bits per texel.
    Bc6hSigned: F16 => [f32; 3];
    /// High-quality colour and alpha, at 8 bits per texel.
    #[doc(alias = "BPTC")]
    Bc7: Unorm8 or Srgb8 => [f32; 4];
}

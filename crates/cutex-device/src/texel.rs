//! The formats of texels, as types.

use core::marker::PhantomData;

use cutex_model::{Channel, Compression, Format};
use half::f16;

use crate::sealed::Sealed;
use crate::{Element, Floats};

/// The format in which a texture reads its texels. For each channel type `C` below, `C`, `[C; 2]` and
/// `[C; 4]` are supported.
///
/// | Texel | Channels stored | A read returns |
/// |---|---|---|
/// | `T` | `f32`, `f16` | `f32` |
/// | `T` | `u8`, `i8`, `u16`, `i16`, `u32`, `i32` | the integer; it cannot be filtered |
/// | [`Norm<T>`] | `u8`, `u16`; `i8`, `i16` | `f32` in `0..=1`; in `-1..=1` |
/// | [`Srgb<T>`] | `u8` | linear `f32` in `0..=1` |
///
/// The [`Compressed`](crate::Compressed) formats are texels too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a format that the texture unit reads",
    note = "a texel has 1, 2 or 4 channels of u8, i8, u16, i16, u32, i32, f16 or f32: pad 3 channels to 4, and use f32 for f64",
    note = "`Norm` takes 8- and 16-bit integers only, and `Srgb` takes u8: convert 32-bit integers to f32"
)]
pub trait Texel: Sealed + Copy + Send + Sync + 'static {
    /// The type stored in memory: a texel, or a block of a compressed format.
    type Stored: Storable;
    /// The type that a read returns.
    type Value: Element;
    /// The type of one channel of `Value`.
    type Scalar: Element;

    #[doc(hidden)]
    const FORMAT: Format;
    /// For a compressed format, `FORMAT` describes the decoded texels.
    #[doc(hidden)]
    const COMPRESSION: Option<Compression> = None;
    #[doc(hidden)]
    fn value(lanes: [u32; 4]) -> Self::Value;
    #[doc(hidden)]
    fn scalar(lane: u32) -> Self::Scalar;
}

/// A texel type that is stored in memory as it is: every uncompressed [`Texel`] except [`Norm`] and
/// [`Srgb`], which are only read modes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored as a texel",
    note = "a texel has 1, 2 or 4 channels of u8, i8, u16, i16, u32, i32, f16 or f32: pad 3 channels to 4, and use f32 for f64",
    note = "for `Norm<T>` or `Srgb<T>`, store `T` and call `texture_as`"
)]
pub trait Storable: Texel<Stored = Self> + Element {}

/// A [`Texel`] whose reads return floats, so that the hardware can filter them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` texels are read as integers, which cannot be filtered",
    note = "use `Sampler::point()`, or read 8- and 16-bit integers as fractions (`Norm<_>`) with `texture_as` in place of `texture`",
    note = "to filter 32-bit integers, store them as f32"
)]
pub trait Filterable: Texel<Value: Floats, Scalar = f32> {}

/// Reads 8- or 16-bit integers as fractions of their largest value.
#[doc(alias = "cudaReadModeNormalizedFloat")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Norm<T>(PhantomData<T>);

/// Decodes `u8` channels from sRGB to linear values. The last of 2 or 4 channels is alpha, and is read as
/// [`Norm`]. `Srgb<Bc1>`, `Srgb<Bc2>`, `Srgb<Bc3>` and `Srgb<Bc7>` decode
/// [`Compressed`](crate::Compressed) colours in the same way.
#[doc(alias = "sRGB")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Srgb<T>(PhantomData<T>);

impl<T> Sealed for Norm<T> {}
impl<T> Sealed for Srgb<T> {}
impl<T: Sealed, const N: usize> Sealed for [T; N] {}

macro_rules! texel {
    ($texel:ty, $stored:ty, $value:ty, $scalar:ty, $channel:ident, $count:literal, $convert:expr, |$lanes:ident| $make:expr) => {
        #[diagnostic::do_not_recommend]
        impl Texel for $texel {
            type Stored = $stored;
            type Value = $value;
            type Scalar = $scalar;
            const FORMAT: Format = Format { channel: Channel::$channel, channels: $count };

            #[inline(always)]
            fn value($lanes: [u32; 4]) -> $value {
                $make
            }

            #[inline(always)]
            fn scalar(lane: u32) -> $scalar {
                $convert(lane)
            }
        }
    };
}

/// One row of the table of formats, for 1, 2 and 4 channels.
macro_rules! texels {
    ($($wrap:ident)?: $c:ty => $s:ty, $channel:ident, $convert:expr; $($marker:ident)*) => {
        texels!(@ [$($wrap<$c>)?] $c, $s, $s, $channel, 1, $convert, |l| Self::scalar(l[0]); $($marker)*);
        texels!(@ [$($wrap<[$c; 2]>)?] [$c; 2], [$s; 2], $s, $channel, 2, $convert,
            |l| [Self::scalar(l[0]), Self::scalar(l[1])]; $($marker)*);
        texels!(@ [$($wrap<[$c; 4]>)?] [$c; 4], [$s; 4], $s, $channel, 4, $convert,
            |l| [Self::scalar(l[0]), Self::scalar(l[1]), Self::scalar(l[2]), Self::scalar(l[3])]; $($marker)*);
    };
    (@ [] $stored:ty, $($rest:tt)*) => { texels!(@ [$stored] $stored, $($rest)*); };
    (@ [$texel:ty] $stored:ty, $value:ty, $s:ty, $channel:ident, $count:literal, $convert:expr, |$l:ident| $make:expr; $($marker:ident)*) => {
        texel!($texel, $stored, $value, $s, $channel, $count, $convert, |$l| $make);
        $(#[diagnostic::do_not_recommend] impl $marker for $texel {})*
    };
}

macro_rules! integers {
    ($($c:ty: $channel:ident),*) => {$(
        impl Sealed for $c {}
        texels!(: $c => $c, $channel, |lane| lane as $c; Storable);
    )*};
}

impl Sealed for f32 {}
impl Sealed for f16 {}
integers!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32);
texels!(: f32 => f32, F32, f32::from_bits; Storable Filterable);
texels!(: f16 => f32, F16, f32::from_bits; Storable Filterable);
texels!(Norm: u8 => f32, Unorm8, f32::from_bits; Filterable);
texels!(Norm: i8 => f32, Snorm8, f32::from_bits; Filterable);
texels!(Norm: u16 => f32, Unorm16, f32::from_bits; Filterable);
texels!(Norm: i16 => f32, Snorm16, f32::from_bits; Filterable);
texels!(Srgb: u8 => f32, Srgb8, f32::from_bits; Filterable);

/// A number that identifies a texel format, for use in signatures.
pub(crate) const fn signature<T: Texel>() -> u64 {
    let compression = match T::COMPRESSION {
        Some(compression) => compression as u64 + 1,
        None => 0,
    };
    compression * 256 + T::FORMAT.channel as u64 * 8 + T::FORMAT.channels as u64
}

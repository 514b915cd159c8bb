//! Address modes, which decide what a texture returns for coordinates beyond its edges.

use cutex_model::Address;

use crate::sealed::Sealed;
use crate::{Normalized, Texels};

/// An axis of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Along a row.
    X,
    /// From row to row.
    Y,
    /// From plane to plane.
    Z,
}

/// The address modes that are valid for the coordinates `C`: [`Clamp`] and [`Border`] always, and [`Wrap`] and
/// [`Mirror`] only for [`Normalized`] coordinates.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an address mode for coordinates in `{C}`",
    note = "`Wrap` and `Mirror` need normalized coordinates: call `.normalized()` first"
)]
pub trait AddressMode<C>: Sealed {
    #[doc(hidden)]
    const MODE: Address;
}

macro_rules! modes {
    ($($(#[$doc:meta])* $name:ident: $($space:ty)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name;
        impl Sealed for $name {}
        $(#[diagnostic::do_not_recommend] impl AddressMode<$space> for $name {
            const MODE: Address = Address::$name;
        })*
    )*};
}
modes! {
    /// Coordinates are clamped to the edge.
    Clamp: Texels Normalized;
    /// Beyond an edge lies the border colour, which is 0 unless [`Sampler::border`](crate::Sampler::border) sets it.
    Border: Texels Normalized;
    /// The texture repeats.
    Wrap: Normalized;
    /// The texture repeats, and every other copy is mirrored.
    Mirror: Normalized;
}

/// A border colour: one number for all channels, or an array of 2 or 4. Channels beyond the array's length are 0.
pub trait BorderColor: Sealed {
    #[doc(hidden)]
    fn channels(self) -> [f64; 4];
}

macro_rules! colors {
    ($($ty:ty),*) => {$(
        impl Sealed for $ty {}
        impl BorderColor for $ty {
            fn channels(self) -> [f64; 4] {
                [self.into(); 4]
            }
        }
    )*};
}
colors!(u8, i8, u16, i16, u32, i32, crate::f16, f32, f64);

impl<T: BorderColor, const N: usize> Sealed for [T; N] {}
impl<T: BorderColor + Into<f64>> BorderColor for [T; 2] {
    fn channels(self) -> [f64; 4] {
        let [first, second] = self.map(Into::into);
        [first, second, 0.0, 0.0]
    }
}
impl<T: BorderColor + Into<f64>> BorderColor for [T; 4] {
    fn channels(self) -> [f64; 4] {
        self.map(Into::into)
    }
}

//! The geometries of textures, and the two spaces of their coordinates.

use cutex_model::Shape;

use crate::sealed::Sealed;
use crate::{D1, D2, D3, Rank};

/// The geometry of an array and of its textures and surfaces.
///
/// | Kind | Size, and integer index | Coordinate of a sample |
/// |---|---|---|
/// | [`D1`] | `x` | `x` |
/// | [`D2`] | `[x, y]` | `[x, y]` |
/// | [`D3`] | `[x, y, z]` | `[x, y, z]` |
/// | [`Layered1d`] | `[x, layer]` | `(x, layer)` |
/// | [`Layered2d`] | `[x, y, layer]` | `([x, y], layer)` |
/// | [`Cube`] | `[x, y, face]` | a direction `[x, y, z]` |
/// | [`LayeredCube`] | `[x, y, 6 * layer + face]` | `([x, y, z], layer)` |
pub trait Kind: Sealed + Copy + Send + Sync + 'static {
    /// The rank of its size and of its integer indices.
    type Rank: Rank;
    /// The rank of its coordinate, without the layer.
    type Vector: Rank;
    /// The type of a sample's coordinate, including the layer if there is one.
    type Coordinate: Copy;

    #[doc(hidden)]
    const SHAPE: Shape;
    #[doc(hidden)]
    fn split(coordinate: Self::Coordinate) -> ([f32; 3], u32);
}

/// Every [`Kind`] except the cubemaps.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` is sampled by direction, and has no such operation",
    note = "a cubemap's textures have `sample` only, and are made with a `.normalized()` sampler"
)]
pub trait Flat: Kind {}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {}
        impl Sealed for $name {}
    )*};
}
markers!(
    /// A stack of 1D layers. There is no filtering between layers.
    Layered1d,
    /// A stack of 2D layers. There is no filtering between layers.
    Layered2d,
    /// Six square faces, in the order +x, -x, +y, -y, +z, -z.
    Cube,
    /// A stack of cubemaps.
    LayeredCube,
    /// Coordinates in texels: texel `i` spans `i..i + 1`, and its centre is `i + 0.5`.
    Texels,
    /// Coordinates in which the texture spans `0..1`.
    Normalized
);

macro_rules! kind {
    ($name:ident, $rank:ty, $vector:ty, $coordinate:ty, |$pattern:pat_param| $place:ident, $layer:expr) => {
        impl Kind for $name {
            type Rank = $rank;
            type Vector = $vector;
            type Coordinate = $coordinate;
            const SHAPE: Shape = Shape::$name;

            #[inline(always)]
            fn split($pattern: $coordinate) -> ([f32; 3], u32) {
                (<$vector>::pad($place, 0.0), $layer)
            }
        }
    };
}
kind!(D1, D1, D1, f32, |place| place, 0);
kind!(D2, D2, D2, [f32; 2], |place| place, 0);
kind!(D3, D3, D3, [f32; 3], |place| place, 0);
kind!(Layered1d, D2, D1, (f32, u32), |(place, layer)| place, layer);
kind!(Layered2d, D3, D2, ([f32; 2], u32), |(place, layer)| place, layer);
kind!(Cube, D3, D3, [f32; 3], |place| place, 0);
kind!(LayeredCube, D3, D3, ([f32; 3], u32), |(place, layer)| place, layer);

impl Flat for D1 {}
impl Flat for D2 {}
impl Flat for D3 {}
impl Flat for Layered1d {}
impl Flat for Layered2d {}

/// The space of a texture's coordinates: [`Texels`] or [`Normalized`].
pub trait Coordinates: Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const NORMALIZED: bool;
}

impl Coordinates for Texels {
    const NORMALIZED: bool = false;
}

impl Coordinates for Normalized {
    const NORMALIZED: bool = true;
}

/// Scales a direction so that its largest component is exactly 1 or -1, and also returns the scale factor.
///
/// The GPU would otherwise scale it with an approximate reciprocal that the CPU cannot reproduce. A direction whose
/// largest component is zero, subnormal, above 2^126 or NaN becomes +z.
#[inline(always)]
pub(crate) fn onto_cube([x, y, z]: [f32; 3]) -> ([f32; 3], f32) {
    const LONGEST: u32 = (1.0 / f32::MIN_POSITIVE).to_bits();
    // When the bits are compared as integers, NaN is larger than every other magnitude.
    let bits = x.abs().to_bits().max(y.abs().to_bits()).max(z.abs().to_bits());
    if bits < f32::MIN_POSITIVE.to_bits() || bits > LONGEST {
        return ([0.0, 0.0, 1.0], 0.0);
    }
    let largest = f32::from_bits(bits);
    let factor = 1.0 / largest;
    let scaled = |value: f32| if value.abs() == largest { 1f32.copysign(value) } else { value * factor };
    ([scaled(x), scaled(y), scaled(z)], factor)
}

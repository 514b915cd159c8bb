//! Samplers: how a texture is filtered, and what lies beyond its edges.

use std::marker::PhantomData;

use cutex_model::{Address, Format, SamplerState, Shape};

use crate::sealed::Sealed;
use crate::{Coordinates, Error, Filter, Filterable, Normalized, Result, Texel, Texels};

/// How a texture is filtered, and what lies beyond its edges. By default it takes texel coordinates and clamps.
///
/// ```
/// use cutex::{Axis, Sampler, Wrap};
///
/// let image = Sampler::linear().border(0.0);
/// let panorama = Sampler::linear().normalized().address_axis(Axis::X, Wrap);
/// ```
///
/// `F` says whether it may filter and `C` which coordinates it takes, so a sampler that the hardware would
/// silently change does not compile.
#[doc(alias("cudaTextureDesc", "CUDA_TEXTURE_DESC"))]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Sampler<F = Filtered, C = Texels> {
    settings: Settings,
    marker: PhantomData<(F, C)>,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    filter: Filter,
    address: [Address; 3],
    border: [f64; 4],
    seamless: bool,
    mip_filter: Option<Filter>,
    lod_bias: Option<f32>,
    lod_range: Option<[f32; 2]>,
}

/// Marks a [`Sampler`] that may blend texels, and so needs [`Filterable`] ones.
#[derive(Clone, Copy, Debug)]
pub enum Filtered {}

/// Marks a [`Sampler`] that never blends texels, and so suits all.
#[derive(Clone, Copy, Debug)]
pub enum Unfiltered {}

/// [`Filtered`] for [`Filterable`] texels, and [`Unfiltered`] for all.
pub trait Suits<T>: Sealed {}
impl Sealed for Filtered {}
impl Sealed for Unfiltered {}
impl<T: Filterable> Suits<T> for Filtered {}
impl<T: Texel> Suits<T> for Unfiltered {}

/// An axis of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// [`Clamp`] and [`Border`]; with [`Normalized`] coordinates, [`Wrap`] and [`Mirror`] too.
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
        #[derive(Clone, Copy, Debug)]
        pub struct $name;
        impl Sealed for $name {}
        $(#[diagnostic::do_not_recommend] impl AddressMode<$space> for $name {
            const MODE: Address = Address::$name;
        })*
    )*};
}
modes! {
    /// Beyond an edge, its texels go on.
    Clamp: Texels Normalized;
    /// Beyond an edge lies the border colour, which is 0 unless [`Sampler::border`] sets it.
    Border: Texels Normalized;
    /// The texture repeats.
    Wrap: Normalized;
    /// The texture repeats, and every other copy is mirrored.
    Mirror: Normalized;
}

/// A border colour: one number for all channels, or an array of 2 or 4. Channels that it lacks are 0.
pub trait Color: Sealed {
    #[doc(hidden)]
    fn channels(self) -> [f64; 4];
}

macro_rules! colors {
    ($($ty:ty),*) => {$(
        impl Sealed for $ty {}
        impl Color for $ty {
            fn channels(self) -> [f64; 4] {
                [self.into(); 4]
            }
        }
    )*};
}
colors!(u8, i8, u16, i16, u32, i32, crate::f16, f32, f64);

impl<T: Color, const N: usize> Sealed for [T; N] {}
impl<T: Color + Into<f64>> Color for [T; 2] {
    fn channels(self) -> [f64; 4] {
        let [first, second] = self.map(Into::into);
        [first, second, 0.0, 0.0]
    }
}
impl<T: Color + Into<f64>> Color for [T; 4] {
    fn channels(self) -> [f64; 4] {
        self.map(Into::into)
    }
}

impl Sampler<Unfiltered, Texels> {
    /// Gives the texel that a coordinate falls in.
    pub fn point() -> Self {
        Sampler::with_filter(Filter::Point).retyped()
    }
}

impl Sampler<Filtered, Texels> {
    /// Blends the nearest two texels along each axis, with weights in steps of 1/256.
    pub fn linear() -> Self {
        Self::with_filter(Filter::Linear)
    }

    /// A filter that is chosen at run time.
    pub fn with_filter(filter: Filter) -> Self {
        let settings = Settings {
            filter,
            address: [Address::Clamp; 3],
            border: [0.0; 4],
            seamless: false,
            mip_filter: None,
            lod_bias: None,
            lod_range: None,
        };
        Self { settings, marker: PhantomData }
    }
}

impl<F> Sampler<F, Texels> {
    /// Takes coordinates in which the texture spans `0..1`.
    pub fn normalized(self) -> Sampler<F, Normalized> {
        self.retyped()
    }
}

impl<F> Sampler<F, Normalized> {
    /// Filters a cubemap across the edges of its faces.
    pub fn seamless(mut self) -> Self {
        self.settings.seamless = true;
        self
    }

    /// Sets the filter between a mipmap's levels. By default it is the filter within them.
    pub fn mip_filter(mut self, filter: Filter) -> Sampler<Filtered, Normalized> {
        self.settings.mip_filter = Some(filter);
        self.retyped()
    }

    /// Adds to every level of detail. It lies within `-15..=15`, and is cut to 1/256.
    pub fn lod_bias(mut self, bias: f32) -> Self {
        self.settings.lod_bias = Some(bias);
        self
    }

    /// Limits the level of detail. By default every level can be reached.
    pub fn lod_range(mut self, range: std::ops::RangeInclusive<f32>) -> Self {
        self.settings.lod_range = Some([*range.start(), *range.end()]);
        self
    }
}

impl<F, C> Sampler<F, C> {
    /// Sets what lies beyond the edges, along every axis.
    pub fn address<M: AddressMode<C>>(mut self, _mode: M) -> Self {
        self.settings.address = [M::MODE; 3];
        self
    }

    /// Sets what lies beyond the edges, along one axis.
    pub fn address_axis<M: AddressMode<C>>(mut self, axis: Axis, _mode: M) -> Self {
        self.settings.address[axis as usize] = M::MODE;
        self
    }

    /// Puts a colour beyond the edges, along every axis.
    ///
    /// It is in the units that a read gives, and is rounded to the nearest value that a texel can have. A colour
    /// outside the format's range is an error when the texture is made.
    pub fn border(mut self, color: impl Color) -> Self {
        self.settings.address = [Address::Border; 3];
        self.settings.border = color.channels();
        self
    }

    fn retyped<G, D>(self) -> Sampler<G, D> {
        Sampler { settings: self.settings, marker: PhantomData }
    }

    /// The hardware's state for one texture. `levels` is that of a mipmap.
    pub(crate) fn state(&self, format: Format, shape: Shape, levels: Option<usize>) -> Result<SamplerState>
    where
        C: Coordinates,
    {
        self.settings.state(format, shape, levels, C::NORMALIZED).map_err(|reason| Error::Sampler { reason })
    }
}

impl Settings {
    #[inline]
    fn state(
        &self,
        format: Format,
        shape: Shape,
        levels: Option<usize>,
        normalized: bool,
    ) -> Result<SamplerState, String> {
        let mut state =
            SamplerState { filter: self.filter, normalized, seamless: self.seamless, ..SamplerState::POINT };
        // The other axes stay clamped. The hardware reads a 1D array as a row at y = 0, where a linear filter
        // would otherwise mix in half the border.
        state.address[..shape.axes()].copy_from_slice(&self.address[..shape.axes()]);
        if self.seamless && (!shape.is_cube() || state.address != [Address::Clamp; 3]) {
            return Err("`seamless` is for cubemaps, and takes no address mode".into());
        }
        if state.address.contains(&Address::Border) {
            for (c, &value) in self.border.iter().enumerate().take(format.channels) {
                let channel = format.channel_at(c);
                let [low, high] = channel.range();
                let is_float = matches!(channel, cutex_model::Channel::F16 | cutex_model::Channel::F32);
                if !((low..=high).contains(&value) || is_float && !value.is_finite()) {
                    return Err(format!(
                        "the border colour {value} lies outside the texels' range, {low} to {high}"
                    ));
                }
                if channel.is_integer() && value.fract() != 0.0 {
                    return Err(format!("the border colour {value} is not an integer, as the texels are"));
                }
                state.border[c] = channel.encode(if value.is_nan() { f64::NAN } else { value });
            }
        }
        let Some(levels) = levels else {
            let plain = self.mip_filter.is_none() && self.lod_bias.is_none() && self.lod_range.is_none();
            return if plain {
                Ok(state)
            } else {
                Err("it has settings for levels of detail, which only a mipmap has".into())
            };
        };
        let (bias, [least, most]) =
            (self.lod_bias.unwrap_or(0.0), self.lod_range.unwrap_or([0.0, f32::INFINITY]));
        if !(-15.0..=15.0).contains(&bias) {
            return Err(format!("the level-of-detail bias {bias} lies outside -15 to 15"));
        }
        if !(0.0..=most).contains(&least) {
            return Err(format!(
                "the range of levels {least}..={most} must start at 0 or above, and not after its end"
            ));
        }
        state.mip_filter = self.mip_filter.unwrap_or(self.filter);
        state.lod_bias = (bias * 256.0) as i32;
        state.lod_range = [least, most].map(|lod| (lod.min((levels - 1) as f32) * 256.0) as i32);
        Ok(state)
    }
}

//! Samplers, which select a texture's filter and address modes.

mod address;
mod settings;

use std::marker::PhantomData;

use cutex_model::{Address, Format, SamplerState, Shape};

pub use self::address::{AddressMode, Axis, Border, BorderColor, Clamp, Mirror, Wrap};
use self::settings::Settings;
use crate::sealed::Sealed;
use crate::{Coordinates, Error, Filter, Filterable, Normalized, Result, Texel, Texels};

/// A texture's filter, address modes and coordinate type. The defaults are unnormalized texel coordinates and
/// [`Clamp`].
///
/// ```
/// use cutex::{Axis, Sampler, Wrap};
///
/// let image = Sampler::linear().border(0.0);
/// let panorama = Sampler::linear().normalized().address_axis(Axis::X, Wrap);
/// ```
///
/// `F` says whether the sampler may filter and `C` which coordinates it takes, so a combination that the hardware would
/// silently change does not compile. Values that are invalid for a texture are an error when the texture is created.
#[doc(alias("cudaTextureDesc", "CUDA_TEXTURE_DESC"))]
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sampler<F = Filtered, C = Texels> {
    settings: Settings,
    marker: PhantomData<(F, C)>,
}

/// Marks a [`Sampler`] that may blend texels, and therefore needs a [`Filterable`] texel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filtered {}

/// Marks a [`Sampler`] that never blends texels, and therefore works with every texel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unfiltered {}

/// The sampler markers that are valid for the texel type `T`: [`Unfiltered`] always, and [`Filtered`] if `T` is
/// [`Filterable`].
pub trait FilterFor<T>: Sealed {}
impl Sealed for Filtered {}
impl Sealed for Unfiltered {}
impl<T: Filterable> FilterFor<T> for Filtered {}
impl<T: Texel> FilterFor<T> for Unfiltered {}

impl Sampler<Unfiltered, Texels> {
    /// Point (nearest-neighbour) sampling, which returns the texel that contains the coordinate.
    pub fn point() -> Self {
        Sampler::with_filter(Filter::Point).retyped()
    }
}

impl Sampler<Filtered, Texels> {
    /// Linear filtering, which blends the nearest two texels along each axis, with weights in steps of 1/256.
    pub fn linear() -> Self {
        Self::with_filter(Filter::Linear)
    }

    /// A sampler whose filter is chosen at run time.
    pub fn with_filter(filter: Filter) -> Self {
        let settings = Settings {
            filter,
            address: [Address::Clamp; 3],
            border: [0.0; 4],
            seamless: false,
            mip_filter: None,
            lod_bias: None,
            lod_range: None,
            max_anisotropy: 1,
        };
        Self { settings, marker: PhantomData }
    }
}

impl<F> Sampler<F, Texels> {
    /// Switches to normalized coordinates, in which the texture spans `0..1`.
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

    /// Sets the filter between a mipmap's levels. By default it is the same as the filter within a level.
    pub fn mip_filter(mut self, filter: Filter) -> Sampler<Filtered, Normalized> {
        self.settings.mip_filter = Some(filter);
        self.retyped()
    }

    /// Sets the maximum anisotropy for `sample_grad`, which is the ratio of a footprint's length to its width: 1, 2, 4,
    /// 8 or 16. The default is 1, which is isotropic filtering. Larger values need a mipmap with two filtered axes: 2D,
    /// layered 2D or a cubemap.
    #[doc(alias("maxAnisotropy", "anisotropic"))]
    pub fn max_anisotropy(mut self, ratio: u32) -> Sampler<Filtered, Normalized> {
        self.settings.max_anisotropy = ratio;
        self.retyped()
    }

    /// Sets a bias that is added to every level of detail. It must lie in `-15..=15`, and is truncated to steps of
    /// 1/256.
    pub fn lod_bias(mut self, bias: f32) -> Self {
        self.settings.lod_bias = Some(bias);
        self
    }

    /// Clamps the level of detail to a range. By default all levels can be sampled.
    pub fn lod_range(mut self, range: std::ops::RangeInclusive<f32>) -> Self {
        self.settings.lod_range = Some([*range.start(), *range.end()]);
        self
    }
}

impl<F, C> Sampler<F, C> {
    /// Sets the address mode of every axis.
    pub fn address<M: AddressMode<C>>(mut self, _mode: M) -> Self {
        self.settings.address = [M::MODE; 3];
        self
    }

    /// Sets the address mode of one axis.
    pub fn address_axis<M: AddressMode<C>>(mut self, axis: Axis, _mode: M) -> Self {
        self.settings.address[axis as usize] = M::MODE;
        self
    }

    /// Sets the address mode of every axis to [`Border`], with this colour.
    ///
    /// The colour is in the same units as sampled values, and is rounded to the nearest value that a texel can have. A
    /// colour outside the format's range is an error when the texture is created.
    pub fn border(mut self, color: impl BorderColor) -> Self {
        self.settings.address = [Address::Border; 3];
        self.settings.border = color.channels();
        self
    }

    fn retyped<G, D>(self) -> Sampler<G, D> {
        Sampler { settings: self.settings, marker: PhantomData }
    }

    /// Validates the sampler for one texture, and returns the hardware state. `levels` is `Some` only for a mipmap.
    pub(crate) fn state(&self, format: Format, shape: Shape, levels: Option<usize>) -> Result<SamplerState>
    where
        C: Coordinates,
    {
        self.settings.state(format, shape, levels, C::NORMALIZED).map_err(|reason| Error::Sampler { reason })
    }
}

//! The job that shows what the texture unit returns at given coordinates.

use cutex::{
    Array, Border, Buffer1d, Clamp, D1, D2, D3, Filter, Filterable, Flat, Mirror, Norm, Normalized, Rank,
    Sampler, Texture, Wrap, f16,
};

use super::resources::Resources;
use super::stream::{check_single_channel, check_sink, read_vec, write_floats};
use crate::data::{ArraySink, ArraySource, DType, Shape};
use crate::error::{ensure, invalid};
use crate::{Result, Sampled};

/// An address mode that is chosen at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// [`Clamp`].
    #[default]
    Clamp,
    /// [`Border`].
    Border,
    /// [`Wrap`], which needs normalized coordinates.
    Wrap,
    /// [`Mirror`], which needs normalized coordinates.
    Mirror,
}

/// The sampler of a [`sample`] job. The default is linear and clamped, with coordinates in texels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct SampleOptions {
    filter: Filter,
    addressing: Addressing,
    is_normalized: bool,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { filter: Filter::Linear, addressing: Addressing::Clamp, is_normalized: false }
    }
}

impl SampleOptions {
    /// Sets the filter.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets the address mode of all axes.
    pub fn address(self, addressing: Addressing) -> Self {
        Self { addressing, ..self }
    }

    /// Sets whether the coordinates span 0 to 1.
    pub fn normalized(self, is_normalized: bool) -> Self {
        Self { is_normalized, ..self }
    }

    /// Queues [`sample`](crate::sample) of an array, with this sampler.
    #[doc(hidden)]
    pub fn sample<'a, K: Flat, V: Filterable>(
        self,
        array: &'a Array<K, V::Stored>,
        points: &Buffer1d<f32>,
        out: &mut Buffer1d<f32>,
    ) -> Result<()>
    where
        Texture<'a, K, V>: Sampled,
        Texture<'a, K, V, Normalized>: Sampled,
    {
        if self.is_normalized {
            crate::sample(array.texture_as::<V, _>(self.normalized_sampler())?, points, out)
        } else {
            crate::sample(array.texture_as::<V, _>(self.texel_sampler()?)?, points, out)
        }
    }

    fn normalized_sampler(self) -> Sampler<cutex::Filtered, Normalized> {
        let sampler = Sampler::with_filter(self.filter).normalized();
        match self.addressing {
            Addressing::Clamp => sampler.address(Clamp),
            Addressing::Border => sampler.address(Border),
            Addressing::Wrap => sampler.address(Wrap),
            Addressing::Mirror => sampler.address(Mirror),
        }
    }

    fn texel_sampler(self) -> Result<Sampler> {
        let sampler = Sampler::with_filter(self.filter);
        match self.addressing {
            Addressing::Clamp => Ok(sampler.address(Clamp)),
            Addressing::Border => Ok(sampler.address(Border)),
            _ => Err(invalid!(Argument, "the address modes wrap and mirror need normalized coordinates")),
        }
    }
}

/// How [`sample`] was computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SampleSummary {
    /// The type of the texture's texels. A source of `f64` is sampled as `f32`.
    pub texel_type: DType,
}

/// Samples a texture of 1 to 3 axes, and returns the type of its texels. Integers of 8 and 16 bits are read normalized.
///
/// `coordinates` has a row for each sample, with x first, and the sink is one-dimensional, with one value for each
/// sample.
// It is inline so that only a program which calls it compiles the launches for all types.
#[inline]
pub fn sample(
    resources: &Resources,
    texels: &dyn ArraySource,
    coordinates: &dyn ArraySource,
    options: &SampleOptions,
    sink: &dyn ArraySink,
) -> Result<SampleSummary> {
    let count = count_samples(texels, coordinates)?;
    check_sink(sink, &Shape::new(&[count], 1))?;
    let (device, shape) = (&resources.device, texels.shape());
    let points: Vec<_> = read_vec::<f64>(coordinates, &coordinates.shape().whole())?
        .into_iter()
        .map(|value| value as f32)
        .collect();
    let points = Buffer1d::from_slice(device, points.len(), &points)?;
    let mut out = Buffer1d::for_overwrite(device, count)?;

    macro_rules! sample {
        ($texel:ty, $stored:ty) => {{
            let values = read_vec::<$stored>(texels, &shape.whole())?;
            match shape.axes().len() {
                1 => sample!($texel, &values, D1),
                2 => sample!($texel, &values, D2),
                _ => sample!($texel, &values, D3),
            }
        }};
        ($texel:ty, $values:expr, $kind:ty) => {{
            let array = Array::<$kind, _>::from_slice(device, <$kind>::trim(shape.size()), $values)?;
            options.sample::<$kind, $texel>(&array, &points, &mut out)
        }};
    }
    let dtype = if texels.dtype() == DType::F64 { DType::F32 } else { texels.dtype() };
    match dtype {
        DType::F32 => sample!(f32, f32),
        DType::F16 => sample!(f16, f16),
        DType::U8 => sample!(Norm<u8>, u8),
        DType::I8 => sample!(Norm<i8>, i8),
        DType::U16 => sample!(Norm<u16>, u16),
        DType::I16 => sample!(Norm<i16>, i16),
        _ => Err(invalid!(
            Data,
            "{} holds {dtype}, which the texture unit cannot give as floats: save it as float32",
            texels.name()
        )),
    }?;
    write_floats(sink, &sink.shape().whole(), &out.to_vec()?)?;
    Ok(SampleSummary { texel_type: dtype })
}

fn count_samples(texels: &dyn ArraySource, coordinates: &dyn ArraySource) -> Result<usize> {
    check_single_channel(texels).and(check_single_channel(coordinates))?;
    let (rank, shape) = (texels.shape().axes().len(), coordinates.shape());
    ensure!(
        (1..=3).contains(&rank),
        Shape,
        "{} has the shape {}, and a texture has 1 to 3 axes",
        texels.name(),
        texels.shape()
    );
    match *shape.axes() {
        [count] if rank == 1 => Ok(count),
        [count, columns] if columns == rank => Ok(count),
        _ => Err(invalid!(
            Shape,
            "{} has the shape {shape}, but the texels have {rank} axes, so it must be N x {rank}",
            coordinates.name()
        )),
    }
}

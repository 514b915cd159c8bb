//! Runs a case of uncompressed texels.

use cutex::*;
use cutex_test_kernels::probe::{self, Answer, Gathered, Probed, Query};
use cutex_test_kernels::{for_buffer_texels, for_probed_types};

use crate::case::{
    Address, Case, Compression, Format, Geometry, Number, Operation, ReadMode, Settings, Storage,
};

/// What a case needs while it runs.
pub struct Bench<'a> {
    pub device: &'a Device,
    pub case: &'a Case,
    pub queries: Buffer1d<Query>,
    pub out: Buffer1d<Answer>,
}

pub type Runner = fn(&mut Bench<'_>) -> Result<()>;

impl Case {
    fn texels<T: Element>(&self, level: usize) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.levels[level])
    }

    fn array<K: Kind, T: Storable>(&self, device: &Device) -> Result<Array<K, T>> {
        Array::from_slice(device, K::Rank::trim(self.setup.size), &self.texels(0))
    }
}

/// A texel's format, and the sampler that suits it.
pub trait Described: Texel {
    const DESCRIPTION: Format;
    type Filter: FilterFor<Self> + Start;
}

pub trait Start: Sized {
    fn start(settings: &Settings) -> Sampler<Self>;
    fn between_levels(sampler: Sampler<Self, Normalized>, _: &Settings) -> Sampler<Self, Normalized> {
        sampler
    }
}

fn filter(linear: bool) -> Filter {
    if linear { Filter::Linear } else { Filter::Point }
}

impl Start for Filtered {
    fn start(settings: &Settings) -> Sampler {
        Sampler::with_filter(filter(settings.linear))
    }

    fn between_levels(sampler: Sampler<Self, Normalized>, settings: &Settings) -> Sampler<Self, Normalized> {
        sampler.mip_filter(filter(settings.mip_linear)).max_anisotropy(settings.anisotropy.max(1))
    }
}

impl Start for Unfiltered {
    fn start(_: &Settings) -> Sampler<Self> {
        Sampler::point()
    }
}

macro_rules! described {
    ($($($wrap:ident)? [$channel:ty] $number:ident $reading:ident $filter:ty;)*) => {$(
        described!(@ $($wrap)? [$channel] $channel, $number $reading $filter, 1);
        described!(@ $($wrap)? [[$channel; 2]] $channel, $number $reading $filter, 2);
        described!(@ $($wrap)? [[$channel; 4]] $channel, $number $reading $filter, 4);
    )*};
    (@ $wrap:ident [$stored:ty] $($rest:tt)*) => { described!(@ [$wrap<$stored>] $($rest)*); };
    (@ [$texel:ty] $channel:ty, $number:ident $reading:ident $filter:ty, $channels:literal) => {
        impl Described for $texel {
            const DESCRIPTION: Format =
                Format { compression: Compression::None, number: Number::$number, reading: ReadMode::$reading, channel_bytes: size_of::<$channel>(), channels: $channels };
            type Filter = $filter;
        }
    };
}
described! {
    [f32] Float Plain Filtered; [f16] Float Plain Filtered; Srgb [u8] Unsigned Srgb Filtered;
    Norm [u8] Unsigned Norm Filtered; Norm [i8] Signed Norm Filtered;
    Norm [u16] Unsigned Norm Filtered; Norm [i16] Signed Norm Filtered;
    [u8] Unsigned Plain Unfiltered; [u16] Unsigned Plain Unfiltered; [u32] Unsigned Plain Unfiltered;
    [i8] Signed Plain Unfiltered; [i16] Signed Plain Unfiltered; [i32] Signed Plain Unfiltered;
}

impl Settings {
    fn axes(&self) -> impl Iterator<Item = (Axis, Address)> {
        [Axis::X, Axis::Y, Axis::Z].into_iter().zip(self.address)
    }

    pub fn in_texels<F: Start>(&self) -> Sampler<F> {
        let inner = self.axes().filter(|(_, mode)| *mode != Address::Border);
        inner.fold(F::start(self).border(self.border), |sampler, (axis, _)| sampler.address_axis(axis, Clamp))
    }

    pub fn normalized<F: Start>(&self) -> Sampler<F, Normalized> {
        let sampler =
            self.axes().fold(self.in_texels::<F>().normalized(), |sampler, (axis, mode)| match mode {
                Address::Wrap => sampler.address_axis(axis, Wrap),
                Address::Mirror => sampler.address_axis(axis, Mirror),
                _ => sampler,
            });
        if self.seamless { sampler.seamless() } else { sampler }
    }

    pub fn for_mipmap<F: Start>(&self) -> Sampler<F, Normalized> {
        F::between_levels(self.normalized(), self)
            .lod_bias(self.bias)
            .lod_range(self.range[0]..=self.range[1])
    }
}

impl Bench<'_> {
    fn through_surface<K: Probed, T: Texel>(&mut self, surface: Surface<'_, K, T::Stored>) -> Result<()>
    where
        (K, T): probe::SurfaceKernelType,
    {
        let (count, queries) = (self.out.size(), self.queries.slice());
        probe::surface::<K, T, _>(
            self.device,
            count / 2,
            surface,
            true,
            queries,
            Buffer1d::zeroed(self.device, count / 2)?.out(),
        )?;
        probe::surface::<K, T, _>(self.device, count, surface, false, queries, self.out.out())
    }

    fn any_kind<K: Probed, T: Described>(&mut self) -> Result<()>
    where
        (K, T): probe::NormalizedKernelType + probe::MipmappedKernelType + probe::SurfaceKernelType,
    {
        let (device, case, setup, count) = (self.device, self.case, &self.case.setup, self.out.size());
        let sampler = setup.sampler.normalized::<T::Filter>();
        if setup.storage == Storage::Array {
            let mut array = case.array::<K, T::Stored>(device)?;
            if setup.operation == Operation::Surface {
                return self.through_surface::<K, T>(array.surface()?);
            }
            return probe::normalized(
                device,
                count,
                array.texture_as::<T, _>(sampler)?,
                self.queries.slice(),
                self.out.out(),
            );
        }
        let mut mipmap =
            Mipmap::<K, T::Stored>::with_levels(device, K::Rank::trim(setup.size), setup.levels)?;
        for level in 0..setup.levels {
            mipmap.level_mut(level)?.upload(&case.texels(level))?;
        }
        if setup.operation == Operation::Surface {
            return self.through_surface::<K, T>(mipmap.surfaces()?[setup.levels.min(2) - 1]);
        }
        let texture = mipmap.texture_as::<T>(setup.sampler.for_mipmap::<T::Filter>())?;
        probe::mipmapped(
            device,
            count,
            texture,
            setup.operation == Operation::Gradients,
            self.queries.slice(),
            self.out.out(),
        )
    }

    fn flat<K: Probed + Flat, T: Described>(&mut self) -> Result<()>
    where
        (K, T): probe::NormalizedKernelType
            + probe::MipmappedKernelType
            + probe::SurfaceKernelType
            + probe::InTexelsKernelType,
    {
        let setup = &self.case.setup;
        if setup.sampler.normalized || setup.operation == Operation::Surface {
            return self.any_kind::<K, T>();
        }
        let array = self.case.array::<K, T::Stored>(self.device)?;
        let texture = array.texture_as::<T, _>(setup.sampler.in_texels::<T::Filter>())?;
        probe::in_texels(
            self.device,
            self.out.size(),
            texture,
            setup.operation == Operation::Fetch,
            self.queries.slice(),
            self.out.out(),
        )
    }

    /// Gathers, and textures over buffers.
    fn planar<T: Described + Gathered + probe::LinearMemoryKernelType>(&mut self) -> Result<()>
    where
        (D2, T): probe::NormalizedKernelType + probe::InTexelsKernelType,
        (T, Texels): probe::GatherKernelType,
        (T, Normalized): probe::GatherKernelType,
    {
        let (device, case, setup, count) = (self.device, self.case, &self.case.setup, self.out.size());
        let (queries, out, channel) = (self.queries.slice(), self.out.out(), setup.channel as u32);
        if setup.storage == Storage::Linear {
            let buffer = Buffer1d::from_slice(device, setup.size[0], &case.texels(0))?;
            return probe::linear_memory(device, count, buffer.texture_as::<T>()?, queries, out);
        }
        let (array, buffer);
        let samplers = (setup.sampler.in_texels::<T::Filter>(), setup.sampler.normalized::<T::Filter>());
        let (in_texels, normalized) = if setup.storage == Storage::Array {
            array = case.array::<D2, T::Stored>(device)?;
            (array.texture_as::<T, _>(samplers.0)?, array.texture_as::<T, _>(samplers.1)?)
        } else {
            buffer = Buffer2d::from_slice(device, D2::trim(setup.size), &case.texels(0))?;
            (buffer.texture_as::<T, _>(samplers.0)?, buffer.texture_as::<T, _>(samplers.1)?)
        };
        match (setup.operation, setup.sampler.normalized) {
            (Operation::Gather, true) => probe::gather(device, count, normalized, channel, queries, out),
            (Operation::Gather, false) => probe::gather(device, count, in_texels, channel, queries, out),
            (_, true) => probe::normalized(device, count, normalized, queries, out),
            (operation, false) => {
                probe::in_texels(device, count, in_texels, operation == Operation::Fetch, queries, out)
            }
        }
    }
}

macro_rules! types {
    (flat: $(($fk:ident, $ft:ty)),*; cube: $(($ck:ident, $ct:ty)),*;) => {
        pub const TYPES: &[((Geometry, Format), Runner)] = &[
            $(((Geometry::$fk, <$ft>::DESCRIPTION), |bench| bench.flat::<$fk, $ft>()),)*
            $(((Geometry::$ck, <$ct>::DESCRIPTION), |bench| bench.any_kind::<$ck, $ct>()),)*
        ];
    };
}
for_probed_types!(types);

macro_rules! buffer_types {
    ($($texel:ty),*) => {
        pub const BUFFER_TYPES: &[(Format, Runner)] = &[$((<$texel>::DESCRIPTION, |bench| bench.planar::<$texel>())),*];
    };
}
for_buffer_texels!(buffer_types);

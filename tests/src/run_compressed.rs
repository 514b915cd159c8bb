//! Runs a case of compressed texels.

use cutex::*;
use cutex_test_kernels::for_compressed_types;
use cutex_test_kernels::probe::{self, Gathered, Probed};

use crate::case::{Compression, Format, Geometry, Number, Operation, ReadMode, Storage};
use crate::run::{Bench, Described, Runner};

macro_rules! described {
    ($($texel:ty: $compression:ident $number:ident $reading:ident $channel_bytes:literal x $channels:literal;)*) => {$(
        impl Described for $texel {
            const DESCRIPTION: Format = Format {
                compression: Compression::$compression,
                number: Number::$number,
                reading: ReadMode::$reading,
                channel_bytes: $channel_bytes,
                channels: $channels,
            };
            type Filter = Filtered;
        }
    )*};
}
described! {
    Bc1: Bc1 Unsigned Norm 1 x 4; Srgb<Bc1>: Bc1 Unsigned Srgb 1 x 4;
    Bc2: Bc2 Unsigned Norm 1 x 4; Srgb<Bc2>: Bc2 Unsigned Srgb 1 x 4;
    Bc3: Bc3 Unsigned Norm 1 x 4; Srgb<Bc3>: Bc3 Unsigned Srgb 1 x 4;
    Bc4: Bc4 Unsigned Norm 2 x 1; Bc4Signed: Bc4 Signed Norm 2 x 1;
    Bc5: Bc5 Unsigned Norm 2 x 2; Bc5Signed: Bc5 Signed Norm 2 x 2;
    Bc6h: Bc6h Float Plain 2 x 3; Bc6hSigned: Bc6hSigned Float Plain 2 x 3;
    Bc7: Bc7 Unsigned Norm 1 x 4; Srgb<Bc7>: Bc7 Unsigned Srgb 1 x 4;
}

fn array<K: CompressedKind, T: Compressed>(bench: &Bench<'_>) -> Result<CompressedArray<K, T>> {
    CompressedArray::from_blocks(bench.device, K::Rank::trim(bench.case.setup.size), &bench.case.levels[0])
}

fn any_kind<K: Probed + CompressedKind, T: Compressed>(bench: &mut Bench<'_>) -> Result<()>
where
    (K, T): probe::NormalizedKernelType + probe::MipmappedKernelType,
{
    let (device, setup, count) = (bench.device, &bench.case.setup, bench.out.size());
    if setup.storage == Storage::Array {
        let array = array::<K, T>(bench)?;
        let texture = array.texture(setup.sampler.normalized::<Filtered>())?;
        return probe::normalized(device, count, texture, bench.queries.slice(), bench.out.out());
    }
    let mipmap =
        CompressedMipmap::<K, T>::from_levels(device, K::Rank::trim(setup.size), &bench.case.levels)?;
    let (texture, gradients) =
        (mipmap.texture(setup.sampler.for_mipmap::<Filtered>())?, setup.operation == Operation::Gradients);
    probe::mipmapped(device, count, texture, gradients, bench.queries.slice(), bench.out.out())
}

fn flat<K: Probed + CompressedKind + Flat, T: Compressed>(bench: &mut Bench<'_>) -> Result<()>
where
    (K, T): probe::NormalizedKernelType + probe::MipmappedKernelType + probe::InTexelsKernelType,
{
    let setup = &bench.case.setup;
    if setup.sampler.normalized {
        return any_kind::<K, T>(bench);
    }
    let array = array::<K, T>(bench)?;
    let (texture, fetch) =
        (array.texture(setup.sampler.in_texels::<Filtered>())?, setup.operation == Operation::Fetch);
    probe::in_texels(bench.device, bench.out.size(), texture, fetch, bench.queries.slice(), bench.out.out())
}

fn planar<T: Compressed + Gathered + probe::GatherCompressedKernelType>(bench: &mut Bench<'_>) -> Result<()>
where
    (D2, T): probe::NormalizedKernelType + probe::MipmappedKernelType + probe::InTexelsKernelType,
{
    let setup = &bench.case.setup;
    if setup.operation != Operation::Gather {
        return flat::<D2, T>(bench);
    }
    let array = array::<D2, T>(bench)?;
    let (texture, channel) = (array.texture(setup.sampler.in_texels::<Filtered>())?, setup.channel as u32);
    probe::gather_compressed(
        bench.device,
        bench.out.size(),
        texture,
        channel,
        bench.queries.slice(),
        bench.out.out(),
    )
}

macro_rules! types {
    (planar: $($planar:ty),*; layered: $($layered:ty),*; cube: $(($kind:ident, $cube:ty)),*;) => {
        pub const COMPRESSED_TYPES: &[((Geometry, Format), Runner)] = &[
            $(((Geometry::D2, <$planar>::DESCRIPTION), planar::<$planar>),)*
            $(((Geometry::Layered2d, <$layered>::DESCRIPTION), flat::<Layered2d, $layered>),)*
            $(((Geometry::$kind, <$cube>::DESCRIPTION), any_kind::<$kind, $cube>),)*
        ];
    };
}
for_compressed_types!(types);

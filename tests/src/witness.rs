//! The cases that the CUDA C++ witness runs, and the formats of its input and output files.
//!
//! A file of cases holds a digest, and then each case's header, levels and queries. The witness copies the digest to
//! its recording, and appends the GPU's name in 64 bytes and a 16-byte result for each query. Only the recording is
//! kept: the cases are regenerated from their seeds, and the digest shows that they have not changed.

use crate::case::{Case, Number, Purpose, ReadMode, Series, Setup};

pub const QUERIES: usize = 48;
/// The bytes of a recording before its first result.
pub const HEADER_BYTES: usize = 72;
const FIRST_SEED: u64 = 1_000_000;

/// Each series, the name of its recording in `data`, and the number of its cases.
pub const RECORDINGS: [(Series, &str, u64); 3] = [
    (Series::Plain, "witness", 900),
    (Series::Compressed, "compressed", 400),
    (Series::Anisotropic, "anisotropic", 200),
];

pub fn cases(series: Series) -> impl Iterator<Item = Case> {
    (0..RECORDINGS[series as usize].2).map(move |index| case(series, index))
}

pub fn case(series: Series, index: u64) -> Case {
    Case::draw(series, FIRST_SEED + index, QUERIES, Purpose::Witness)
}

/// A case without its data, which takes far longer to draw.
pub fn setup(series: Series, index: u64) -> Setup {
    Setup::draw(series, FIRST_SEED + index, Purpose::Witness)
}

/// The bytes of a file of cases, of which the first 8 are the digest of the rest.
pub fn encode(cases: impl Iterator<Item = Case>) -> Vec<u8> {
    let mut bytes = vec![0; 8];
    for Case { setup, levels, queries } in cases {
        let (format, sampler) = (setup.format, setup.sampler);
        let integer = format.number != Number::Float && format.reading == ReadMode::Plain;
        let mut header = vec![
            setup.geometry as u32,
            setup.storage as u32,
            setup.operation as u32,
            format.number as u32,
            format.reading as u32 | (format.compression as u32) << 16,
        ];
        let channel_and_anisotropy = setup.channel | (sampler.anisotropy as usize) << 16;
        header.extend(
            [format.channel_bytes, format.channels, setup.levels, channel_and_anisotropy, queries.len()]
                .map(|number| number as u32),
        );
        header.extend(setup.size.map(|length| length as u32));
        header.extend(
            [sampler.linear, sampler.mip_linear, sampler.normalized, sampler.seamless].map(u32::from),
        );
        header.extend(sampler.address.map(|mode| mode as u32));
        header.extend(
            sampler.border.map(|value| if integer { value as i64 as u32 } else { (value as f32).to_bits() }),
        );
        header.extend([sampler.bias, sampler.range[0], sampler.range[1]].map(f32::to_bits));
        bytes.extend(bytemuck::cast_slice(&header));
        bytes.extend(levels.concat());
        bytes.extend(bytemuck::cast_slice(&queries));
    }
    let digest = bytes
        .iter()
        .fold(0u64, |digest, &byte| (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3).rotate_left(5));
    bytes[..8].copy_from_slice(&digest.to_le_bytes());
    bytes
}

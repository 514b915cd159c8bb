//! The cases that CUDA C++ answers, and the files that carry them there and back.
//!
//! `cases.bin` has a digest, then for each case a header of 32-bit words, its levels and its queries. The witness
//! copies the digest to `witness.bin`, and appends the card's name in 64 bytes and 16 bytes for each query. Only
//! that file is kept: the cases are drawn again from their seeds, and the digest shows that they are the same.

use crate::case::{Case, Number, Purpose, Reading};

pub const CASES: u64 = 900;
pub const QUERIES: usize = 48;

pub fn cases() -> impl Iterator<Item = Case> {
    (0..CASES).map(|seed| Case::draw(1_000_000 + seed, QUERIES, Purpose::Witness))
}

/// The bytes of `cases.bin`, of which the first 8 are the digest of the rest.
pub fn encode(cases: impl Iterator<Item = Case>) -> Vec<u8> {
    let mut bytes = vec![0; 8];
    for Case { setup, levels, queries } in cases {
        let (format, sampler) = (setup.format, setup.sampler);
        let integer = format.number != Number::Float && format.reading == Reading::Plain;
        let mut header = vec![
            setup.geometry as u32,
            setup.storage as u32,
            setup.operation as u32,
            format.number as u32,
            format.reading as u32,
        ];
        header.extend(
            [format.channel_bytes, format.channels, setup.levels, setup.channel, queries.len()]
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

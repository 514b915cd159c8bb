//! Decodes compressed blocks as the texture unit does, for the CPU device.
//!
//! BC6H and BC7 are specified bit-exactly, and the hardware follows the specification. For BC1 to BC5 the specification
//! allows some error, so this module uses the hardware's own weights, as measured over every pair of endpoints.

use cutex_model::{Compression, Format};
use rayon::prelude::*;

/// Decodes a level into `texels`, x fastest. `blocks` must cover the whole size. `format` is the decoded format.
pub fn decode_level(
    compression: Compression,
    format: Format,
    [width, height, _]: [usize; 3],
    blocks: &[u8],
    texels: &mut [u8],
) {
    let (texel, block_bytes) = (format.bytes(), compression.block_bytes());
    let block_row = width.div_ceil(4) * block_bytes;
    let planes =
        blocks.par_chunks(block_row * height.div_ceil(4)).zip(texels.par_chunks_mut(width * height * texel));
    let bands = planes.flat_map(|(blocks, texels)| {
        blocks.par_chunks(block_row).zip(texels.par_chunks_mut(4 * width * texel))
    });
    bands.for_each(|(blocks, band)| {
        for (index, block) in blocks.chunks(block_bytes).enumerate() {
            let decoded = decode_block(compression, block);
            // A block at the right or the bottom edge may extend beyond the image.
            let length = (width - 4 * index).min(4) * texel;
            for (row, decoded) in
                band.chunks_mut(width * texel).zip(bytemuck::bytes_of(&decoded).chunks(4 * texel))
            {
                row[4 * index * texel..][..length].copy_from_slice(&decoded[..length]);
            }
        }
    });
}

/// Decodes a block into 16 tightly packed texels, row by row. The largest texels have three 16-bit channels.
fn decode_block(compression: Compression, block: &[u8]) -> [u16; 48] {
    let mut texels = [0; 48];
    match compression {
        Compression::Bc1 | Compression::Bc2 | Compression::Bc3 => {
            let (alpha, colour) = block.split_at(block.len() - 8);
            let mut colours = colours(colour, compression == Compression::Bc1);
            let alphas = match compression {
                Compression::Bc2 => std::array::from_fn(|i| i32::from(alpha[i / 2] >> (i % 2 * 4) & 15) * 17),
                Compression::Bc3 => ramp(alpha, Ramp::Alpha),
                _ => colours.map(|colour| colour[3].into()),
            };
            colours.iter_mut().zip(alphas).for_each(|(colour, alpha)| colour[3] = alpha as u8);
            bytemuck::bytes_of_mut(&mut texels)[..64].copy_from_slice(colours.as_flattened());
        }
        Compression::Bc4 | Compression::Bc4Signed | Compression::Bc5 | Compression::Bc5Signed => {
            let is_signed = matches!(compression, Compression::Bc4Signed | Compression::Bc5Signed);
            let channels = block.len() / 8;
            for (c, half) in block.chunks(8).enumerate() {
                let values = ramp(half, if is_signed { Ramp::Signed } else { Ramp::Unsigned });
                texels[c..]
                    .iter_mut()
                    .step_by(channels)
                    .zip(values)
                    .for_each(|(texel, value)| *texel = value as u16);
            }
        }
        Compression::Bc6h => bcdec_rs::bc6h_half(block, &mut texels, 12, false),
        Compression::Bc6hSigned => bcdec_rs::bc6h_half(block, &mut texels, 12, true),
        Compression::Bc7 => bcdec_rs::bc7(block, bytemuck::bytes_of_mut(&mut texels), 16),
    }
    texels
}

/// Decodes a colour block, which has two RGB565 endpoints and a 2-bit index for each texel.
fn colours(block: &[u8], may_be_transparent: bool) -> [[u8; 4]; 16] {
    let [first, second] = [0, 2].map(|at| i32::from(u16::from_le_bytes([block[at], block[at + 1]])));
    // Interpolates a third or half of the way from `near` to `far`. Green uses finer weights than red and blue.
    let mix = |near: i32, far: i32, is_halfway: bool| {
        let red_or_blue = |shift: u32| {
            let (near, far) = (near >> shift & 31, far >> shift & 31);
            (if is_halfway { (near + far) * 33 } else { (2 * near + far) * 22 }) >> 3
        };
        let [low, high] = [near, far].map(|colour| colour >> 5 & 63).map(|green| green << 2 | green >> 4);
        let green =
            (256 * low + (high - low) / 4 + 128 + (high - low) * if is_halfway { 128 } else { 80 }) >> 8;
        [red_or_blue(11) as u8, green as u8, red_or_blue(0) as u8, 255]
    };
    let [third, fourth] = if may_be_transparent && first <= second {
        [mix(first, second, true), [0; 4]]
    } else {
        [mix(first, second, false), mix(second, first, false)]
    };
    let palette = [mix(first, first, false), mix(second, second, false), third, fourth];
    std::array::from_fn(|i| palette[usize::from(block[4 + i / 4] >> (i % 4 * 2) & 3)])
}

/// The output format of a single-channel block.
#[derive(Clone, Copy, PartialEq)]
enum Ramp {
    /// The 8 bits of BC3's alpha.
    Alpha,
    /// 16 bits in `0..=65535`.
    Unsigned,
    /// 16 bits in `-32767..=32767`.
    Signed,
}

/// Decodes a single-channel block, which has two 8-bit endpoints and a 3-bit index for each texel.
fn ramp(block: &[u8], kind: Ramp) -> [i32; 16] {
    let endpoint =
        |byte: u8| if kind == Ramp::Signed { i32::from(byte as i8).max(-127) } else { byte.into() };
    let (a, b) = (endpoint(block[0]), endpoint(block[1]));
    // The hardware's approximation of the weight 1/7 or 1/5, in units of 1/257, and for alpha in units of 1/2048.
    let (part, alpha_part) = if a > b { (36, 289) } else { (48, 385) };
    let step = |from: i32, to: i32, parts: i32| match kind {
        Ramp::Alpha => from + ((parts * alpha_part * (to - from) + 1024) >> 11),
        Ramp::Unsigned => 257 * from + parts * part * (to - from),
        Ramp::Signed => 258 * from + from / 64 + parts * part * (to - from),
    };
    let [first, second, least, most] = match kind {
        Ramp::Signed => [a, b, -127, 127],
        _ => [a, b, 0, 255],
    }
    .map(|value| step(value, value, 0));
    let palette = if a > b {
        [
            first,
            second,
            step(a, b, 1),
            step(a, b, 2),
            step(b, a, 4),
            step(a, b, 4),
            step(b, a, 2),
            step(b, a, 1),
        ]
    } else {
        [first, second, step(a, b, 1), step(a, b, 2), step(b, a, 2), step(b, a, 1), least, most]
    };
    let indices = block[2..].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    std::array::from_fn(|i| palette[(indices >> (3 * i) & 7) as usize])
}

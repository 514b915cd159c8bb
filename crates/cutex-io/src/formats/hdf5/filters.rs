//! Reverses the filter pipeline of a chunk.

use anyhow::{Result, ensure};
use cutex_data::zeros;
use rust_hdf5::format::messages::filter::{
    FILTER_BLOSC, FILTER_BSHUF, FILTER_DEFLATE, FILTER_FLETCHER32, FILTER_LZ4, FILTER_LZF, FILTER_NBIT,
    FILTER_SCALEOFFSET, FILTER_SHUFFLE, FILTER_SZIP, FILTER_ZSTD, reverse_filters_masked_bounded,
};
use rust_hdf5::{Filter, FilterPipeline};

use super::codecs::{self, Codec, take};
use super::{blosc, shuffle};
use crate::bytes::unsigned;
use crate::error::require;

/// The supported filters: those decoded in this file, and those that the HDF5 crate is built with.
const SUPPORTED: [u16; 11] = [
    FILTER_DEFLATE,
    FILTER_SHUFFLE,
    FILTER_LZF,
    FILTER_LZ4,
    FILTER_ZSTD,
    FILTER_BSHUF,
    FILTER_BLOSC,
    FILTER_FLETCHER32,
    FILTER_SZIP,
    FILTER_NBIT,
    FILTER_SCALEOFFSET,
];
const CHECKSUM_BYTES: usize = 4;
/// No codec expands its input by more than this. The closest is zstd, which stores a run of 128 KiB in 4 bytes.
const MAX_EXPANSION: usize = 1 << 16;
/// The bitshuffle filter's default block size, which it uses when the recorded size is 0.
const BITSHUFFLE_BLOCK_BYTES: usize = 8192;
const BITSHUFFLE_MIN_ELEMENTS: usize = 128;

pub fn check(filters: &[Filter]) -> Result<()> {
    for Filter { id, name, .. } in filters {
        let name = name.as_deref().and_then(|name| name.split([';', ':']).next()).unwrap_or("unnamed");
        require!(
            SUPPORTED.contains(id),
            Unsupported,
            "it has the filter {id} ({name}): save it with gzip, zstd, LZ4, Blosc or none"
        );
    }
    Ok(())
}

/// Whether the pipeline has a filter whose output has a size that only the HDF5 crate can work out.
pub fn needs_crate(filters: &[Filter]) -> bool {
    let resizes = |filter: &&Filter| ![FILTER_SHUFFLE, FILTER_FLETCHER32].contains(&filter.id);
    filters.iter().filter(resizes).count() > 1
}

/// Decodes a chunk of `length` bytes. `skipped` has a bit for each filter that was not applied to it.
pub fn decode(filters: &[Filter], mut bytes: Vec<u8>, skipped: u32, length: usize) -> Result<Vec<u8>> {
    let applied: Vec<_> =
        (0..32).zip(filters).filter(|(bit, _)| skipped >> bit & 1 == 0).map(|(_, filter)| filter).collect();
    for (index, &filter) in applied.iter().enumerate().rev() {
        let checksums = applied[..index].iter().filter(|earlier| earlier.id == FILTER_FLETCHER32).count();
        let keeps_size = [FILTER_SHUFFLE, FILTER_FLETCHER32].contains(&filter.id);
        // The scale-offset filter stores a constant chunk of any size as just its header.
        ensure!(
            keeps_size || filter.id == FILTER_SCALEOFFSET || length / MAX_EXPANSION <= bytes.len(),
            "a chunk of {} bytes cannot hold the {length} that its shape needs",
            bytes.len()
        );
        let mut out = zeros(if keeps_size { bytes.len() } else { length + checksums * CHECKSUM_BYTES })?;
        let parameter = |index: usize| filter.cd_values.get(index).map_or(0, |&value| value as usize);
        match filter.id {
            FILTER_SHUFFLE => shuffle::unshuffle_bytes(&bytes, parameter(0).max(1), &mut out),
            FILTER_DEFLATE => codecs::zlib(&bytes, &mut out)?,
            FILTER_LZF => codecs::lzf(&bytes, &mut out)?,
            FILTER_ZSTD => codecs::zstd(&bytes, &mut out)?,
            FILTER_LZ4 => lz4(&bytes, &mut out)?,
            FILTER_BSHUF => bitshuffle(&bytes, parameter(2).max(1), parameter(3), parameter(4), &mut out)?,
            FILTER_BLOSC if blosc::decode(&bytes, &mut out)? => {}
            _ => {
                out = reverse_filters_masked_bounded(
                    &FilterPipeline { filters: vec![filter.clone()] },
                    &bytes,
                    0,
                    out.len(),
                )?
            }
        }
        bytes = out;
    }
    ensure!(bytes.len() == length, "a chunk has {} bytes, and should have {length}", bytes.len());
    Ok(bytes)
}

fn take_number(stream: &mut &[u8], bytes: usize) -> Result<usize> {
    Ok(unsigned(take(stream, bytes)?, true) as usize)
}

/// The streams of the LZ4 and bitshuffle filters start with their decoded length and their block size.
fn take_block_size(stream: &mut &[u8], out: &[u8]) -> Result<usize> {
    let (length, block_bytes) = (take_number(stream, 8)?, take_number(stream, 4)?);
    ensure!(length == out.len(), "a chunk claims {length} bytes, and should have {}", out.len());
    Ok(block_bytes)
}

fn take_block<'a>(stream: &mut &'a [u8]) -> Result<&'a [u8]> {
    let length = take_number(stream, 4)?;
    take(stream, length)
}

fn lz4(mut stream: &[u8], out: &mut [u8]) -> Result<()> {
    let block_bytes = take_block_size(&mut stream, out)?;
    for out in out.chunks_mut(block_bytes.max(1)) {
        let packed = take_block(&mut stream)?;
        if packed.len() == out.len() { out.copy_from_slice(packed) } else { codecs::lz4(packed, out)? }
    }
    Ok(())
}

fn bitshuffle(
    mut stream: &[u8],
    element: usize,
    mut block: usize,
    compression: usize,
    out: &mut [u8],
) -> Result<()> {
    let codec: Option<Codec> = match compression {
        0 => None,
        2 => Some(codecs::lz4),
        3 => Some(codecs::zstd),
        _ => crate::error::refuse!(
            Unsupported,
            "its bitshuffle filter has the unknown compression {compression}"
        ),
    };
    if codec.is_some() {
        block = take_block_size(&mut stream, out)? / element;
    }
    if block == 0 {
        block = (BITSHUFFLE_BLOCK_BYTES / element / 8 * 8).max(BITSHUFFLE_MIN_ELEMENTS);
    }
    ensure!(block.is_multiple_of(8), "a bitshuffle block has {block} elements");
    // The last few elements, which do not make a group of eight, are stored as they are.
    let (blocks, rest) = out.split_at_mut(out.len() / (8 * element) * (8 * element));
    let mut buffer = zeros(blocks.len().min(block * element))?;
    for out in blocks.chunks_mut(block * element) {
        let shuffled = &mut buffer[..out.len()];
        match codec {
            Some(codec) => codec(take_block(&mut stream)?, shuffled)?,
            None => shuffled.copy_from_slice(take(&mut stream, out.len())?),
        }
        shuffle::unshuffle_bits(shuffled, element, out);
    }
    rest.copy_from_slice(take(&mut stream, rest.len())?);
    Ok(())
}

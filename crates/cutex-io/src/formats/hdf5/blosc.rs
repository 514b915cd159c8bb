//! Blosc frames, whose blocks are shuffled and then compressed.

use anyhow::{Context, Result, ensure};
use cutex_data::zeros;

use super::codecs::{self, Codec, take};
use super::shuffle::{unshuffle_bits, unshuffle_bytes};
use crate::bytes::unsigned;

const HEADER_BYTES: usize = 16;
const BYTE_SHUFFLE: u8 = 1;
const STORED: u8 = 2;
const BIT_SHUFFLE: u8 = 4;
const UNSPLIT: u8 = 16;
/// A block is split into one stream for each byte of an element, unless an element has more than `MAX_STREAMS` bytes or
/// a stream would have fewer than `MIN_STREAM_BYTES`.
const MAX_STREAMS: usize = 16;
const MIN_STREAM_BYTES: usize = 128;

/// Decodes a frame. It returns `false` for the rarer codecs, which are left to the HDF5 crate.
pub fn decode(frame: &[u8], out: &mut [u8]) -> Result<bool> {
    let mut offsets = frame;
    let header = take(&mut offsets, HEADER_BYTES)?;
    let (flags, element) = (header[2], usize::from(header[3]));
    let (length, block_bytes) =
        (unsigned(&header[4..8], false) as usize, unsigned(&header[8..12], false) as usize);
    ensure!(length == out.len() && element > 0 && block_bytes > 0, "the header of a Blosc frame is damaged");
    let codec: Codec = match flags >> 5 {
        _ if flags & STORED != 0 => return Ok(false),
        1 => codecs::lz4,
        3 => codecs::zlib,
        4 => codecs::zstd,
        _ => return Ok(false),
    };
    let may_split =
        flags & UNSPLIT == 0 && element <= MAX_STREAMS && block_bytes / element >= MIN_STREAM_BYTES;
    let mut buffer = zeros(block_bytes.min(length))?;
    for out in out.chunks_mut(block_bytes) {
        let offset = unsigned(take(&mut offsets, 4)?, false) as usize;
        let (mut streams, block) =
            (frame.get(offset..).context("a Blosc frame is cut short")?, &mut buffer[..out.len()]);
        let stream_bytes =
            if may_split && out.len() == block_bytes { block_bytes / element } else { out.len() };
        for out in block.chunks_mut(stream_bytes) {
            let length = unsigned(take(&mut streams, 4)?, false) as usize;
            let packed = take(&mut streams, length)?;
            if length == out.len() { out.copy_from_slice(packed) } else { codec(packed, out)? }
        }
        let count = block.len() / element;
        if flags & BYTE_SHUFFLE != 0 {
            unshuffle_bytes(block, element, out);
            continue;
        }
        out.copy_from_slice(block);
        if flags & BIT_SHUFFLE != 0 && count.is_multiple_of(8) {
            unshuffle_bits(&block[..count * element], element, &mut out[..count * element]);
        }
    }
    Ok(true)
}

//! Gives the `tiff` crate's decoder a patched view of the file, in which the wanted page comes first and has tags that
//! the decoder handles correctly.
//!
//! Without the patches, the decoder would refuse a palette, invert a `WhiteIsZero` page, drop extra samples that are
//! not alpha, and ignore `FillOrder`. Its LZW sometimes fails on a tile that extends past the right edge, so the width
//! is rounded up to whole tiles.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use anyhow::{Context, Result};
use tiff::decoder::Limits;

use super::directory::Directory;
use super::tags;
use crate::bytes::Reader;

pub type Decoder = tiff::decoder::Decoder<Patched>;

const WHITE_IS_ZERO: u64 = 0;
const BLACK_IS_ZERO: u64 = 1;
const PALETTE: u64 = 3;
/// A tag from the range for private use, which the decoder ignores.
const IGNORED_TAG: u64 = 65_000;

pub struct Patched {
    file: BufReader<Reader>,
    position: u64,
    /// The offsets and the values of the bytes that are replaced.
    patches: Vec<(u64, u8)>,
    reverses_bits: bool,
}

/// A decoder at this page. `chunk_bytes` is the size of a decoded strip or tile.
pub fn at(page: &Directory, chunk_bytes: usize, reverses_bits: bool) -> Result<Decoder> {
    let mut patches = Vec::new();
    let mut patch = |offset: u64, width: usize, value: u64| {
        let shift = |index: usize| 8 * if page.is_big_endian { width - 1 - index } else { index };
        patches.extend((0..width).map(|index| (offset + index as u64, (value >> shift(index)) as u8)));
    };
    patch(page.word as u64, page.word, page.offset);
    if let Some(field) = page.field(tags::PHOTOMETRIC)
        && matches!(page.number(tags::PHOTOMETRIC)?, Some(WHITE_IS_ZERO | PALETTE))
    {
        patch(field.offset, field.width, BLACK_IS_ZERO);
    }
    if let Some(field) = page.field(tags::EXTRA_SAMPLES) {
        patch(field.entry, 2, IGNORED_TAG);
    }
    if let (Some(field), Some(width)) = (page.field(tags::IMAGE_WIDTH), page.number(tags::IMAGE_WIDTH)?)
        && let Some(whole) =
            page.number(tags::TILE_WIDTH)?.and_then(|tile| width.checked_next_multiple_of(tile))
        && whole >> (8 * field.width.min(4)) == 0
    {
        patch(field.offset, field.width, whole);
    }

    let mut limits = Limits::unlimited();
    limits.decoding_buffer_size = limits.decoding_buffer_size.min(chunk_bytes.saturating_mul(4).max(1 << 28));
    let file =
        Patched { file: BufReader::new(page.file.reader()), position: 0, patches, reverses_bits: false };
    let mut decoder = Decoder::new(file).context("it is a damaged TIFF, or a rare kind")?.with_limits(limits);
    // The directory has been read, and all that follows is image data.
    (decoder.inner().patches, decoder.inner().reverses_bits) = (Vec::new(), reverses_bits);
    Ok(decoder)
}

pub fn reverse_bits(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
}

impl Read for Patched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, length) = (self.position, self.file.read(buffer)?);
        self.position += length as u64;
        for &(offset, byte) in
            self.patches.iter().filter(|(offset, _)| (start..self.position).contains(offset))
        {
            buffer[(offset - start) as usize] = byte;
        }
        if self.reverses_bits {
            reverse_bits(&mut buffer[..length]);
        }
        Ok(length)
    }
}

impl Seek for Patched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}

//! The layout of one page, and the reading of its rows.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use cutex_data::{DType, Shape, zeros};

use super::axes::MAX_CHANNELS;
use super::colors::Colors;
use super::decoder::{self, Decoder, reverse_bits};
use super::directory::Directory;
use super::tags;
use crate::error::{refuse, require};
use crate::formats::raw::HOST_IS_BIG_ENDIAN;

const UNCOMPRESSED: usize = 1;
const JPEG: usize = 7;
/// Besides those two: fax group 4, LZW, deflate, PackBits, deflate's older code, and zstd.
const COMPRESSIONS: [usize; 8] = [UNCOMPRESSED, JPEG, 4, 5, 8, 32773, 32946, 50000];

pub struct Page {
    pub directory: Directory,
    pub columns: usize,
    pub rows: usize,
    /// The type and the channels of a pixel, after its colours are converted.
    pub dtype: DType,
    pub channels: usize,
    pub is_planar: bool,
    /// The rows of a strip or a tile. A band is a strip, or a row of tiles.
    pub band_rows: usize,
    tile_columns: usize,
    bits: usize,
    samples: usize,
    colors: Colors,
    /// Whether the bits of each stored byte are in reverse order, as `FillOrder` 2 says.
    reverses_bits: bool,
    /// The offsets of its strips if they hold the values unencoded, and otherwise empty.
    strips: Vec<u64>,
}

impl std::fmt::Display for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", Shape::new(&[self.rows, self.columns], self.channels), self.dtype)
    }
}

fn sample_type(directory: &Directory, samples: usize) -> Result<(DType, usize)> {
    let [bits, format] = [tags::BITS_PER_SAMPLE, tags::SAMPLE_FORMAT].map(|tag| {
        let values = directory.numbers(tag)?;
        let is_uniform = values.iter().take(samples).all(|value| *value == values[0]);
        require!(is_uniform, Unsupported, "its channels have different types: save them all with one");
        anyhow::Ok(values.first().map_or(1, |&value| value as usize))
    });
    let bits = bits?;
    let dtype = match (format?, bits) {
        (5 | 6, _) => refuse!(Unsupported, "it holds complex numbers: save their parts as two files"),
        (1 | 4, 1 | 2 | 4) if samples == 1 => Some(DType::U8),
        (1 | 4, 8 | 16 | 32 | 64) => DType::unsigned(bits / 8),
        (2, 8 | 16 | 32 | 64) => DType::signed(bits / 8),
        (3, 16 | 32 | 64) => DType::float(bits / 8),
        _ => None,
    };
    let Some(dtype) = dtype else {
        refuse!(Unsupported, "its samples have {bits} bits: save it with 8, 16, 32 or 64")
    };
    Ok((dtype, bits))
}

impl Page {
    pub fn new(directory: Directory, is_imagej: bool) -> Result<Self> {
        let tag = |tag: u16, default: usize| {
            anyhow::Ok(directory.number(tag)?.map_or(default, |value| value as usize))
        };
        let (columns, rows, samples) =
            (tag(tags::IMAGE_WIDTH, 0)?, tag(tags::IMAGE_LENGTH, 0)?, tag(tags::SAMPLES_PER_PIXEL, 1)?);
        require!(
            (1..=MAX_CHANNELS).contains(&samples),
            Unsupported,
            "it has {samples} samples to a pixel, and 1 to 4 channels are read"
        );
        let (stored, bits) = sample_type(&directory, samples)?;
        Shape::new(&[rows, columns], samples).bytes(stored)?;
        let compression = tag(tags::COMPRESSION, UNCOMPRESSED)?;
        require!(
            COMPRESSIONS.contains(&compression),
            Unsupported,
            "its compression has the code {compression}: save it with LZW, deflate, zstd or none"
        );
        let colors = Colors::new(&directory, stored, bits, samples, is_imagej)?;
        let (dtype, channels) = colors.pixel(stored, samples);

        let is_tiled = directory.field(tags::TILE_WIDTH).is_some();
        let tile_columns = tag(tags::TILE_WIDTH, columns)?.min(columns);
        let band_rows = tag(if is_tiled { tags::TILE_LENGTH } else { tags::ROWS_PER_STRIP }, rows)?.min(rows);
        ensure!(tile_columns > 0 && band_rows > 0, "its strips or tiles have no size");
        let is_planar = samples > 1 && tag(tags::PLANAR_CONFIGURATION, 1)? == 2;
        let reverses_bits = tag(tags::FILL_ORDER, 1)? == 2 && compression != JPEG;
        let is_encoded = compression != UNCOMPRESSED || tag(tags::PREDICTOR, 1)? != 1 || bits < 8;
        let is_direct = !is_encoded && !is_tiled && !is_planar && matches!(colors, Colors::Stored);
        let strips = if is_direct { directory.numbers(tags::STRIP_OFFSETS)? } else { Vec::new() };
        let mut page = Self {
            directory,
            columns,
            rows,
            dtype,
            channels,
            is_planar,
            band_rows,
            tile_columns,
            bits,
            samples,
            colors,
            reverses_bits,
            strips,
        };
        if is_direct {
            page.merge_strips()?;
        }
        Ok(page)
    }

    /// Checks the strips, and makes them one if they follow each other in the file.
    fn merge_strips(&mut self) -> Result<()> {
        let (count, strip_bytes) =
            (self.rows.div_ceil(self.band_rows), (self.band_rows * self.row_bytes()) as u64);
        let lengths = self.directory.numbers(tags::STRIP_BYTE_COUNTS)?;
        let is_missing = |index: usize| {
            self.strips.get(index).is_none_or(|&offset| offset == 0) || lengths.get(index) == Some(&0)
        };
        ensure!(!(0..count).any(is_missing), "it is cut short: a strip of its {self} is missing");
        if self.strips[..count].array_windows().all(|&[a, b]| a.checked_add(strip_bytes) == Some(b)) {
            (self.strips, self.band_rows) = (vec![self.strips[0]], self.rows);
        }
        Ok(())
    }

    pub fn row_bytes(&self) -> usize {
        self.columns * self.channels * self.dtype.size()
    }

    /// Whether its values can be read directly from the file, without decoding.
    pub fn is_direct(&self) -> bool {
        !self.strips.is_empty()
    }

    /// Whether its values are one run of bytes, which the values of more planes can follow.
    pub fn is_contiguous(&self) -> bool {
        self.strips.len() == 1
    }

    /// Reads rows of this page, or of the plane that is stored `further` planes after it.
    pub fn read(&self, further: usize, rows: Range<usize>, mut out: &mut [u8]) -> Result<()> {
        let (row_bytes, mut decoder) = (self.row_bytes(), None);
        for band in rows.start / self.band_rows..rows.end.div_ceil(self.band_rows) {
            let top = band * self.band_rows;
            let within = rows.start.max(top) - top..rows.end.min(top + self.band_rows) - top;
            let out = out.split_off_mut(..within.len() * row_bytes).context("its size has changed")?;
            if let Some(strip) = self.strips.get(band) {
                let offset = strip.saturating_add(((further * self.rows + within.start) * row_bytes) as u64);
                self.directory.file.read_exact_at(offset, out)?;
                if self.reverses_bits {
                    reverse_bits(out);
                }
                if self.directory.is_big_endian != HOST_IS_BIG_ENDIAN {
                    self.dtype.swap_bytes(out);
                }
                continue;
            }
            let decoder = match &mut decoder {
                Some(decoder) => decoder,
                None => decoder.insert(decoder::at(
                    &self.directory,
                    self.band_rows * row_bytes,
                    self.reverses_bits,
                )?),
            };
            let values = self.colors.convert(self.decode(decoder, band)?);
            out.copy_from_slice(&values[within.start * row_bytes..within.end * row_bytes]);
        }
        Ok(())
    }

    /// The samples of a band, interleaved, with at least a byte for each.
    fn decode(&self, decoder: &mut Decoder, band: usize) -> Result<Vec<u8>> {
        let Self { columns, rows, tile_columns, band_rows, bits, samples, .. } = *self;
        let (tiles, bands, sample_bytes) =
            (columns.div_ceil(tile_columns), rows.div_ceil(band_rows), bits.div_ceil(8));
        let pixel_bytes = samples * sample_bytes;
        let (planes, item_bytes) = if self.is_planar { (samples, sample_bytes) } else { (1, pixel_bytes) };
        let height = band_rows.min(rows - band * band_rows);
        let mut values = zeros(height * columns * pixel_bytes)?;
        for (plane, tile) in (0..planes).flat_map(|plane| (0..tiles).map(move |tile| (plane, tile))) {
            let index = u32::try_from((plane * bands + band) * tiles + tile)?;
            let mut chunk = decoder.read_chunk(index)?;
            let (chunk, width) = (chunk.as_buffer(0), tile_columns.min(columns - tile * tile_columns));
            let stored_width = decoder.chunk_data_dimensions(index).0 as usize;
            let line_bytes =
                if bits < 8 { (stored_width * bits).div_ceil(8) } else { stored_width * item_bytes };
            ensure!(stored_width >= width, "it is damaged: its tags give two different widths");
            ensure!(
                chunk.byte_len() >= height * line_bytes,
                "its colours are subsampled, or a strip or a tile is too short"
            );
            for (line, out) in
                chunk.as_bytes().chunks(line_bytes).zip(values.chunks_mut(columns * pixel_bytes))
            {
                let out = &mut out[tile * tile_columns * pixel_bytes + plane * sample_bytes..];
                if bits >= 8 {
                    interleave(&line[..width * item_bytes], item_bytes, out, pixel_bytes);
                    continue;
                }
                for (out, bit) in out.iter_mut().zip((0..width).map(|column| column * bits)) {
                    *out = line[bit / 8] << (bit % 8) >> (8 - bits);
                }
            }
        }
        Ok(values)
    }
}

/// Copies items of `size` bytes to positions that are `stride` bytes apart.
pub fn interleave(items: &[u8], size: usize, out: &mut [u8], stride: usize) {
    if size == stride {
        return out[..items.len()].copy_from_slice(items);
    }
    out.chunks_mut(stride).zip(items.chunks(size)).for_each(|(out, item)| out[..size].copy_from_slice(item));
}

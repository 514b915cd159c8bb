//! The colour spaces that are converted to RGB.

use anyhow::{Result, ensure};
use cutex_data::DType;

use super::directory::Directory;
use super::tags;
use crate::error::require;

const PALETTE: u64 = 3;
const CMYK: u64 = 5;
const YCBCR: u64 = 6;

pub enum Colors {
    /// The samples are the values.
    Stored,
    Cmyk,
    YCbCr,
    /// The reds, the greens and the blues, or only the greys if the palette has no colour.
    Palette {
        levels: Vec<u8>,
        bits: usize,
    },
}

impl Colors {
    /// ImageJ uses a palette only to display measured values, so with `is_imagej` the stored values are kept.
    pub fn new(page: &Directory, dtype: DType, bits: usize, samples: usize, is_imagej: bool) -> Result<Self> {
        match page.number(tags::PHOTOMETRIC)? {
            Some(YCBCR) if (samples, dtype) == (3, DType::U8) => Ok(Self::YCbCr),
            Some(CMYK) => {
                require!(
                    (samples, dtype) == (4, DType::U8),
                    Unsupported,
                    "it is CMYK, but not 4 inks of 8 bits: save it as RGB"
                );
                Ok(Self::Cmyk)
            }
            Some(PALETTE) if !is_imagej && bits <= 8 && samples == 1 => {
                Self::palette(&page.numbers(tags::COLOR_MAP)?, bits)
            }
            _ => Ok(Self::Stored),
        }
    }

    fn palette(map: &[u64], bits: usize) -> Result<Self> {
        ensure!(
            map.len() == 3 << bits,
            "its palette has {} values, and should have {}",
            map.len(),
            3 << bits
        );
        // Some programs write levels of 8 bits.
        let shift = if map.iter().all(|&level| level < 256) { 0 } else { 8 };
        let mut levels: Vec<_> = map.iter().map(|level| (level >> shift) as u8).collect();
        if levels.chunks(1 << bits).all(|color| color == &levels[..1 << bits]) {
            levels.truncate(1 << bits);
        }
        Ok(Self::Palette { levels, bits })
    }

    /// The type and the channels of the converted pixels.
    pub fn pixel(&self, dtype: DType, samples: usize) -> (DType, usize) {
        match self {
            Self::Palette { levels, bits } => (DType::U8, levels.len() >> bits),
            Self::Cmyk => (dtype, 3),
            _ => (dtype, samples),
        }
    }

    pub fn convert(&self, mut samples: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Stored => samples,
            Self::Cmyk => {
                let light = |ink: u8, black: u8| ((u16::from(!ink) * u16::from(!black) + 127) / 255) as u8;
                samples
                    .as_chunks()
                    .0
                    .iter()
                    .flat_map(|&[c, m, y, k]| [c, m, y].map(|ink| light(ink, k)))
                    .collect()
            }
            Self::Palette { levels, bits } => samples
                .iter()
                .flat_map(|&index| levels[usize::from(index)..].iter().step_by(1 << bits))
                .copied()
                .collect(),
            Self::YCbCr => {
                for pixel in samples.as_chunks_mut::<3>().0 {
                    let [y, blue, red] =
                        [f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0];
                    let chroma = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue];
                    *pixel = chroma.map(|part| (y + part).round() as u8);
                }
                samples
            }
        }
    }
}

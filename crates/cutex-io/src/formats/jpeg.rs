//! JPEG files, as grey or RGB.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use cutex_data::{DType, Shape, zeros};
use jpeg_encoder::{Encoder, ImageBuffer, JpegColorType, rgb_to_ycbcr};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::picture::Picture;
use crate::bytes::Bytes;
use crate::input::Input;

pub const MAX_SIDE: usize = u16::MAX as usize;
const QUALITY: u8 = 95;
/// The highest possible number of pixels per byte: a block of 8 x 8 pixels takes at least one bit.
const BEST_RATIO: u64 = 512;

pub fn read(bytes: &Bytes) -> Result<Input> {
    let (file, length) = (bytes.up_to(0, bytes.length)?, bytes.length);
    // Without strict mode, the decoder fills the missing part of a truncated file with grey.
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(MAX_SIDE).set_max_height(MAX_SIDE);
    // The `tiff` crate decodes from this same type, so the decoder is compiled only once.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().context("it is a damaged JPEG, or a rare kind")?;
    let (width, height) = decoder.dimensions().context("it has no size")?;
    ensure!(
        (width * height) as u64 <= length * BEST_RATIO,
        "it claims {width} x {height} pixels, which its {length} bytes cannot hold"
    );
    let colors =
        if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colors));
    let shape = Shape::new(&[height, width], colors.num_components());
    let mut values = zeros(shape.bytes(DType::U8)? as usize)?;
    decoder.decode_into(&mut values).context("it is a damaged JPEG")?;
    Picture { shape, dtype: DType::U8, bytes: values }.into_input(decoder.exif().map(Vec::as_slice))
}

/// Grey or RGB pixels. This avoids `Encoder::encode`, which would be compiled for each of its nine layouts.
struct Pixels {
    bytes: Vec<u8>,
    channels: usize,
    width: u16,
    height: u16,
}

impl ImageBuffer for Pixels {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        if self.channels == 1 { JpegColorType::Luma } else { JpegColorType::Ycbcr }
    }

    fn width(&self) -> u16 {
        self.width
    }

    fn height(&self) -> u16 {
        self.height
    }

    fn fill_buffers(&self, y: u16, [luma, blue, red, _]: &mut [Vec<u8>; 4]) {
        let length = usize::from(self.width) * self.channels;
        let row = &self.bytes[usize::from(y) * length..][..length];
        if self.channels == 1 {
            return luma.extend_from_slice(row);
        }
        for &[r, g, b] in row.as_chunks().0 {
            let (y, cb, cr) = rgb_to_ycbcr(r, g, b);
            luma.push(y);
            blue.push(cb);
            red.push(cr);
        }
    }
}

pub fn write(Picture { shape, bytes, .. }: Picture, out: &mut dyn Write) -> Result<()> {
    let (width, height) = (shape.axes()[1].try_into()?, shape.axes()[0].try_into()?);
    Ok(Encoder::new(out, QUALITY).encode_image(Pixels {
        bytes,
        channels: shape.channels(),
        width,
        height,
    })?)
}

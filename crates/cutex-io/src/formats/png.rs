//! PNG files. Palettes become RGB, transparency becomes alpha, and depths below 8 bits are scaled to 8.

use std::io::{BufReader, Write};

use anyhow::{Context, Result, ensure};
use cutex_data::{DType, Shape, zeros};
use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Limits, Transformations};

use super::picture::Picture;
use crate::bytes::Bytes;
use crate::input::Input;

/// The highest compression ratio that deflate can reach.
const BEST_RATIO: u128 = 1032;

pub fn read(bytes: &Bytes) -> Result<Input> {
    let length = bytes.length;
    let mut decoder = Decoder::new_with_limits(BufReader::new(bytes.reader()), Limits { bytes: 1 << 30 });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().context("it is a damaged PNG")?;
    let (width, height) = reader.info().size();
    let packed = u128::from(width) * u128::from(height) * reader.info().bits_per_pixel() as u128 / 8;
    ensure!(
        packed <= u128::from(length) * BEST_RATIO,
        "it claims {width} x {height} pixels, which its {length} bytes cannot hold"
    );
    let (color, depth) = reader.output_color_type();
    let shape = Shape::new(&[height as usize, width as usize], color.samples());
    let dtype = if depth == BitDepth::Sixteen { DType::U16 } else { DType::U8 };
    let mut values = zeros(shape.bytes(dtype)? as usize)?;
    reader.next_frame(&mut values).context("it is a damaged PNG")?;
    Picture { shape, dtype, bytes: values }.into_input(reader.info().exif_metadata.as_deref())
}

pub fn write(Picture { shape, dtype, mut bytes }: Picture, out: &mut dyn Write) -> Result<()> {
    let colors = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    let mut encoder = Encoder::new(out, shape.axes()[1].try_into()?, shape.axes()[0].try_into()?);
    encoder.set_color(colors[shape.channels() - 1]);
    encoder.set_depth(if dtype == DType::U16 { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_compression(Compression::Fast);
    if cfg!(target_endian = "little") {
        dtype.swap_bytes(&mut bytes);
    }
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 20)?;
    stream.write_all(&bytes)?;
    stream.finish()?;
    Ok(writer.finish()?)
}

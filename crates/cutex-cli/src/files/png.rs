//! PNG files. Palettes become RGB, transparency becomes alpha, and depths below 8 bits are scaled to 8.

use std::borrow::Cow;
use std::io::{Cursor, Write};

use anyhow::{Context, Result, ensure};
use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Limits, Transformations};

use crate::array::{HostArray, Values, reserve};

/// Deflate packs no tighter than this.
const BEST_RATIO: u128 = 1032;

pub fn decode(bytes: &[u8]) -> Result<HostArray> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits { bytes: 1 << 30 });
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().context("it is a damaged PNG")?;
    let (width, height) = reader.info().size();
    let packed = u128::from(width) * u128::from(height) * reader.info().bits_per_pixel() as u128 / 8;
    ensure!(
        packed <= bytes.len() as u128 * BEST_RATIO,
        "it claims {width} x {height} pixels, which its {} bytes cannot hold",
        bytes.len()
    );

    let (color, depth) = reader.output_color_type();
    let mut shape = vec![height as usize, width as usize];
    shape.extend(Some(color.samples()).filter(|&channels| channels > 1));
    let values = if depth == BitDepth::Sixteen {
        let mut values: Vec<u16> = reserve(&shape)?;
        values.resize(shape.iter().product(), 0);
        reader.next_frame(bytemuck::cast_slice_mut(&mut values)).context("it is a damaged PNG")?;
        values.iter_mut().for_each(|value| *value = u16::from_be(*value));
        values.into()
    } else {
        let mut values: Vec<u8> = reserve(&shape)?;
        values.resize(shape.iter().product(), 0);
        reader.next_frame(&mut values).context("it is a damaged PNG")?;
        values.into()
    };
    Ok(HostArray { shape, values })
}

/// Writes rows x columns, with up to four channels. Returns a note if the values had to be scaled.
pub fn encode(array: &HostArray, out: impl Write) -> Result<Option<String>> {
    let (depth, bytes, note) = match &array.values {
        Values::U8(values) => (BitDepth::Eight, Cow::Borrowed(&values[..]), None),
        Values::U16(values) => {
            (BitDepth::Sixteen, values.iter().flat_map(|value| value.to_be_bytes()).collect(), None)
        }
        values => {
            // Values within 0..1 are a picture already. Others are stretched to fill the range.
            let finite = values.iter().filter(|value| value.is_finite());
            let (low, high) =
                finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
            let (low, high) = match (low, high) {
                (0.0.., ..=1.0) => (0.0, 1.0),
                _ if low == high => (low.min(0.0), high.max(0.0)),
                range => range,
            };
            let level = |value: f64| ((value - low) / (high - low) * 65535.0).round() as u16;
            let note = format!(
                "PNG has no {}, so {low} to {high} became 0 to 65535; npy keeps the values",
                values.type_name()
            );
            (
                BitDepth::Sixteen,
                values.iter().flat_map(|value| level(value).to_be_bytes()).collect(),
                Some(note),
            )
        }
    };
    let colors = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    let mut encoder = Encoder::new(out, array.shape[1].try_into()?, array.shape[0].try_into()?);
    encoder.set_color(colors[array.shape.get(2).map_or(0, |channels| channels - 1)]);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()?;
    Ok(note)
}

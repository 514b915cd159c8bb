//! Turns an array into a picture, for PNG and JPEG.

use anyhow::Result;
use cutex_data::{DType, Shape, zeros};

use crate::error::Note;
use crate::formats::picture::Picture;
use crate::input::Input;
use crate::metadata::Alpha;

/// The rows and columns of an array's picture.
pub fn size(shape: &Shape) -> [usize; 2] {
    let [columns, rows, planes] = shape.size();
    if planes == 1 { [rows, columns] } else { [rows.max(planes), 2 * columns + rows] }
}

/// The channels of an array's picture. The padding of RGBX is dropped, because it would be shown as transparency.
pub fn channels(shape: &Shape, alpha: Alpha) -> usize {
    if (shape.channels(), alpha) == (4, Alpha::Unspecified) { 3 } else { shape.channels() }
}

/// Renders an array. A volume gives its three middle slices side by side, normal to z, to y and to x.
///
/// A type that is not among `dtypes` is scaled to the last of them, with a note. Unless `stretch` is set, values within
/// 0 to 1 are scaled from that range.
pub fn picture(array: &Input, dtypes: &[DType], stretch: bool, notes: &mut Vec<Note>) -> Result<Picture> {
    let (from, shape) = (array.dtype, Shape::new(&size(&array.shape), array.shape.channels()));
    let dtype = if dtypes.contains(&from) { from } else { dtypes[dtypes.len() - 1] };
    let white = if dtype == DType::U8 { 255.0 } else { 65535.0 };
    let [low, high] = if dtype == from { [0.0, white] } else { range(array, stretch)? };
    if dtype != from {
        let (low, high) = (low as f32, high as f32);
        notes.push(Note(format!(
            "the format has no {from}, so {low} to {high} became 0 to {white}; npy and TIFF keep the values"
        )));
    }
    let factor = white / (high - low);
    let scale = |values: &mut [f64]| values.iter_mut().for_each(|value| *value = (*value - low) * factor);
    let (mut bytes, pixel_bytes) = (zeros(shape.bytes(dtype)? as usize)?, shape.channels() * dtype.size());
    for_each_run(array, &mut |[row, column], values| {
        let out = &mut bytes[(row * shape.axes()[1] + column) * pixel_bytes..]
            [..values.len() / from.size() * dtype.size()];
        Ok(if dtype == from {
            from.convert(values, dtype, out)
        } else {
            from.convert_with(values, &scale, dtype, out)
        }?)
    })?;

    let kept = channels(&shape, array.metadata.alpha);
    if kept < shape.channels() {
        bytes = bytes.chunks(pixel_bytes).flat_map(|pixel| &pixel[..kept * dtype.size()]).copied().collect();
    } else if array.metadata.alpha == Alpha::Associated && kept.is_multiple_of(2) {
        divide_by_alpha(&mut bytes, dtype, kept, white)?;
    }
    Ok(Picture { shape: Shape::new(shape.axes(), kept), dtype, bytes })
}

/// PNG has only unassociated alpha.
fn divide_by_alpha(bytes: &mut [u8], dtype: DType, channels: usize, white: f64) -> Result<()> {
    let divide = |values: &mut [f64]| {
        for pixel in values.chunks_mut(channels) {
            let alpha = pixel[channels - 1];
            pixel[..channels - 1]
                .iter_mut()
                .for_each(|value| *value = if alpha > 0.0 { *value * white / alpha } else { 0.0 });
        }
    };
    let premultiplied = bytes.to_vec();
    Ok(dtype.convert_with(&premultiplied, &divide, dtype, bytes)?)
}

/// The values that become black and white.
fn range(array: &Input, stretch: bool) -> Result<[f64; 2]> {
    let (mut low, mut high) = (f64::MAX, f64::MIN);
    for_each_run(array, &mut |_, bytes| {
        array.dtype.for_each(bytes, &mut |values| {
            for &value in values.iter().filter(|value| value.is_finite()) {
                (low, high) = (low.min(value), high.max(value));
            }
        });
        Ok(())
    })?;
    Ok(match (low, high) {
        (0.0.., ..=1.0) if !stretch || low >= high => [0.0, 1.0],
        _ if low == high => [low.min(0.0), high.max(0.0)],
        _ => [low, high],
    })
}

/// A callback that receives the row and the column of a run of pixels in the picture, and its values.
type Visit<'a> = &'a mut dyn FnMut([usize; 2], &[u8]) -> Result<()>;

/// Visits each run of the array's pixels that is in the picture.
fn for_each_run(array: &Input, visit: Visit) -> Result<()> {
    let ([columns, rows, planes], pixel_bytes) =
        (array.shape.size(), array.shape.channels() * array.dtype.size());
    for part in array.shape.pieces(array.dtype, None) {
        let mut bytes = zeros(part.lines() * columns * pixel_bytes)?;
        array.read_stored(&part, &mut bytes)?;
        let indices = part.planes.flat_map(|z| part.rows.clone().map(move |y| (z, y)));
        for ((z, y), line) in indices.zip(bytes.chunks(columns * pixel_bytes)) {
            if z == planes / 2 {
                visit([y, 0], line)?;
            }
            if planes > 1 && y == rows / 2 {
                visit([z, columns], line)?;
            }
            if planes > 1 {
                visit([z, 2 * columns + y], &line[columns / 2 * pixel_bytes..][..pixel_bytes])?;
            }
        }
    }
    Ok(())
}

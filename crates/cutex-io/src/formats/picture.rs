//! The pixels of a PNG or a JPEG.

use anyhow::Result;
use cutex_data::{DType, Shape, zeros};

use super::exif;
use super::raw::in_memory;
use crate::input::Input;
use crate::views::gather;

/// Rows and columns of `u8` or `u16`.
pub struct Picture {
    pub shape: Shape,
    pub dtype: DType,
    pub bytes: Vec<u8>,
}

impl Picture {
    /// The decoded picture as viewers show it, which is rotated or mirrored if its EXIF data says so.
    pub fn into_input(self, exif: Option<&[u8]>) -> Result<Input> {
        let Self { shape, dtype, bytes } = self;
        let Some(orientation @ 2..=8) = exif.and_then(exif::orientation) else {
            return in_memory(shape, dtype, bytes, true);
        };
        let [columns, rows, _] = shape.size();
        let (mut first, mut down, mut across) = (0, (rows, columns as isize), (columns, 1));
        if matches!(orientation, 2 | 3 | 7 | 8) {
            (first, across.1) = (columns - 1, -1);
        }
        if matches!(orientation, 3 | 4 | 6 | 7) {
            (first, down.1) = (first + (rows - 1) * columns, -down.1);
        }
        if orientation >= 5 {
            (down, across) = (across, down);
        }
        let mut upright = zeros(bytes.len())?;
        gather(&bytes, shape.channels() * dtype.size(), first, [(1, 0), down, across], &mut upright);
        let mut input = in_memory(shape.with_axes(&[down.0, across.0]), dtype, upright, true)?;
        input.note("the picture is turned upright by its EXIF orientation, as viewers show it");
        Ok(input)
    }
}

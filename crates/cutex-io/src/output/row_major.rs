//! Writes the parts of a row-major array into a file, in any order.

use std::fs::File;

use anyhow::Result;
use cutex_data::{Part, Shape, zeros};
use positioned_io::WriteAt;

use crate::axes::PageOrder;
use crate::views::gather;

pub struct RowMajor {
    pub shape: Shape,
    /// The offset of the first value.
    pub offset: u64,
    pub order: PageOrder,
}

impl RowMajor {
    /// The values have the type of the file.
    pub fn write(&self, file: &File, part: &Part, values: &[u8]) -> Result<()> {
        let ([columns, rows, _], channels) = (self.shape.size(), self.shape.channels());
        let size = values.len() / (part.lines() * self.shape.row_length());
        let mut file = file.try_clone()?;
        let mut write_at =
            |element: u64, bytes: &[u8]| file.write_all_at(self.offset + element * size as u64, bytes);
        if self.order.is_plain() {
            let (starts, length) = self.shape.runs(part);
            return Ok(starts
                .into_iter()
                .zip(values.chunks(length * size))
                .try_for_each(|(start, run)| write_at(start, run))?);
        }
        let pixels = part.rows.len() * columns;
        let mut page = zeros(pixels * size)?;
        for (plane, values) in part.planes.clone().zip(values.chunks(pixels * channels * size)) {
            let start = |page: usize| ((self.order.page(plane) + page) * rows + part.rows.start) * columns;
            let Some(stride) = self.order.channel_stride else {
                write_at((start(0) * channels) as u64, values)?;
                continue;
            };
            for channel in 0..channels {
                gather(values, size, channel, [(1, 0), (1, 0), (pixels, channels as isize)], &mut page);
                write_at(start(channel * stride) as u64, &page)?;
            }
        }
        Ok(())
    }
}

//! Flat-field correction, which turns detector counts into line integrals.

use cutex::{Buffer2d, Buffer3d, Device};
use cutex_kernels::tomo::counts::line_integrals;

use crate::Result;
use crate::data::Part;
use crate::error::ensure;
use crate::plan::{Batch, Memory, Stage, row_bytes};

/// Flat-field correction, from the detector's response with the beam on and no object (the flat), and with the beam off
/// (the dark).
#[derive(Debug)]
pub struct FlatField {
    /// The dark and the flat of each pixel.
    field: Buffer2d<[f32; 2]>,
}

impl FlatField {
    /// Each frame has the detector's size, `[columns, rows]`. Without a dark frame, the dark level is 0.
    pub fn new(device: &Device, size: [usize; 2], flat: &[f32], dark: Option<&[f32]>) -> Result<Self> {
        for (name, frame) in [("flat", flat), ("dark", dark.unwrap_or(flat))] {
            let fits = Some(frame.len()) == size[0].checked_mul(size[1]);
            ensure!(
                fits,
                Shape,
                "the {name} frame has {} pixels, and the detector has the size {size:?}",
                frame.len()
            );
        }
        let pixels: Vec<_> = (0..flat.len()).map(|i| [dark.map_or(0.0, |dark| dark[i]), flat[i]]).collect();
        let (mut sum, mut lit) = (0.0, false);
        for [dark, flat] in pixels.iter().filter(|[dark, flat]| (flat - dark).is_finite()) {
            (sum, lit) = (sum + f64::from(flat - dark), lit || flat > dark);
        }
        ensure!(
            lit && sum > 0.0,
            FlatField,
            "the flat frame is no brighter than the dark one: are they swapped?"
        );
        Ok(Self { field: Buffer2d::from_slice(device, size, &pixels)? })
    }

    /// The size of the detector.
    pub fn size(&self) -> [usize; 2] {
        self.field.size()
    }

    /// Queues `-ln((counts - dark) / (flat - dark))` for some rows of some views, from the row `first_row` on.
    ///
    /// The result is always finite. A pixel that is dead, in the frames or in the counts, takes the mean of its
    /// nearest live neighbours within 8 columns. Transmission is clamped to at least 1e-6.
    pub fn correct(
        &self,
        counts: &Buffer3d<f32>,
        first_row: usize,
        integrals: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (size, [columns, rows]) = (counts.size(), self.size());
        ensure!(
            integrals.size() == size,
            Shape,
            "the counts have the size {size:?}, and the output {:?}",
            integrals.size()
        );
        ensure!(
            size[0] == columns && first_row.saturating_add(size[1]) <= rows,
            Shape,
            "the counts have {} columns and {} rows from row {first_row}, and the frames have {columns} and {rows}",
            size[0],
            size[1]
        );
        let part = &Part::new(0..size[2], first_row..first_row + size[1]);
        self.apply((counts, part), (integrals, part))
    }
}

impl Stage for FlatField {
    fn memory(&self, _: usize) -> Memory {
        let [columns, rows] = self.size();
        Memory { fixed: row_bytes(self.field.device(), columns * size_of::<[f32; 2]>()) * rows, per_plane: 0 }
    }

    fn apply(&self, (counts, part): Batch, (integrals, _): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let (size, first_row) = (part.size(self.size()[0]), part.rows.start as u32);
        let (counts, out) = (counts.slice_at([0; 3], size)?, integrals.out_at([0; 3], size)?);
        Ok(line_integrals(self.field.device(), size, counts, self.field.slice(), first_row, out)?)
    }
}

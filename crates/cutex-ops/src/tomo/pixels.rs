//! Zinger removal and binning.

use std::ops::Range;

use cutex::Buffer3d;
use cutex_kernels::tomo::pixels::{self, ZINGER_REACH};

use crate::Result;
use crate::data::Part;
use crate::error::ensure;
use crate::plan::{Batch, Stage, with_halo};

/// Runs a stage on a whole scan, whose result has this size.
pub(super) fn apply_to_all(
    stage: &dyn Stage,
    input: &Buffer3d<f32>,
    output: &mut Buffer3d<f32>,
    size: [usize; 3],
) -> Result<()> {
    ensure!(
        output.size() == size,
        Shape,
        "the output has the size {:?}, and must have {size:?}",
        output.size()
    );
    ensure!(input.device() == output.device(), Argument, "the input and the output must be on one device");
    let rows = |rows: Range<usize>| Part::new(0..size[2], rows);
    stage.apply((input, &rows(stage.input_rows(0..size[1]))), (output, &rows(0..size[1])))
}

/// Queues the removal of zingers from line integrals. A zinger is a stray hit on the detector, whose line integral is too low.
///
/// Each pixel is compared with the eight that lie two pixels away, or with eight of its own row if the detector has
/// fewer than four rows. The pixel is replaced with their median if it lies below the second lowest of them by more
/// than three times their spread, and by more than 0.05. The spread is the difference between the second highest and
/// the second lowest.
#[doc(alias("dezinger", "remove_outlier"))]
pub fn remove_zingers(projections: &Buffer3d<f32>, output: &mut Buffer3d<f32>) -> Result<()> {
    let size @ [columns, rows, _] = projections.size();
    apply_to_all(&Zingers { detector: [columns, rows] }, projections, output, size)
}

pub struct Zingers {
    pub detector: [usize; 2],
}

impl Stage for Zingers {
    fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        with_halo(rows, ZINGER_REACH as usize, self.detector[1])
    }

    fn apply(&self, (input, from): Batch, (output, to): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let ([columns, rows], first_rows) = (self.detector, [from.rows.start as u32, to.rows.start as u32]);
        let (size, values) = (to.size(columns), input.slice_at([0; 3], from.size(columns))?);
        Ok(pixels::remove_zingers(
            input.device(),
            size,
            values,
            first_rows,
            rows as u32,
            output.out_at([0; 3], size)?,
        )?)
    }
}

/// The size of projections after [`bin_pixels`]. The last columns and rows are dropped unless they fill a bin, and a detector
/// with too few rows for one bin gets one row.
pub fn binned_size([columns, rows, views]: [usize; 3], factor: usize) -> Result<[usize; 3]> {
    ensure!(
        (1..=columns).contains(&factor),
        Argument,
        "the bins are {factor} pixels wide, and the detector has {columns} columns"
    );
    Ok([columns / factor, (rows / factor).max(1), views])
}

/// Queues binning, which averages each block of `factor` x `factor` pixels. The output has the size that
/// [`binned_size`] returns.
pub fn bin_pixels(projections: &Buffer3d<f32>, factor: usize, output: &mut Buffer3d<f32>) -> Result<()> {
    let size @ [columns, rows, _] = projections.size();
    let binning = Binning { detector: [columns, rows], factor, is_counts: false };
    apply_to_all(&binning, projections, output, binned_size(size, factor)?)
}

pub struct Binning {
    pub detector: [usize; 2],
    pub factor: usize,
    /// Whether the line integrals came from counts, so that their transmission is averaged.
    pub is_counts: bool,
}

impl Binning {
    /// The binning factors along the columns and the rows.
    pub fn factors(&self) -> [usize; 2] {
        self.detector.map(|length| self.factor.min(length))
    }
}

impl Stage for Binning {
    fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.factors()[1]..rows.end * self.factors()[1]
    }

    fn apply(&self, (input, from): Batch, (output, to): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let (size, factors) =
            (to.size(self.detector[0] / self.factor), self.factors().map(|factor| factor as u32));
        let (values, out) =
            (input.slice_at([0; 3], from.size(self.detector[0]))?, output.out_at([0; 3], size)?);
        Ok(pixels::bin_pixels(input.device(), size, values, factors, self.is_counts, out)?)
    }
}

//! Ring removal before another final stage. A block's sinograms are gathered on the device, cleaned, and then passed on.

use std::ops::Range;

use cutex::{Buffer3d, Device};

use crate::Result;
use crate::data::Part;
use crate::plan::{Batch, BatchPlanes, FinalStage, Memory, Progress, Source, Tiling, pieces, row_bytes};
use crate::tomo::rings::{remove_rings, scratch_rows};

/// The sinograms are passed on in this many batches, which limits the inner stage's scratch.
const BATCHES: usize = 8;
/// The fraction of the work that comes after the gathering.
const SHARE_OF_FINISH: f64 = 0.8;

pub struct WithoutRings<'a> {
    device: &'a Device,
    /// The columns, the rows and the views.
    scan: [usize; 3],
    /// The position of each view in the gathered sinograms, which are in the order of the angles.
    positions: Vec<usize>,
    center: f64,
    inner: &'a mut dyn FinalStage,
    /// The sinograms so far, and the block that they are for.
    gathered: Option<(Buffer3d<f32>, Part)>,
}

/// The position of each view in the order of the angles. A scan that rises through 360 and goes on from 0 is in order.
fn positions_by_angle(degrees: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..degrees.len()).collect();
    if degrees.windows(2).map(|pair| (pair[1] - pair[0]).rem_euclid(360.0)).sum::<f64>() > 360.0 {
        order.sort_by(|&a, &b| degrees[a].total_cmp(&degrees[b]));
    }
    let mut positions = vec![0; order.len()];
    order.into_iter().enumerate().for_each(|(position, view)| positions[view] = position);
    positions
}

/// Splits positions into stretches of consecutive ones, so that each takes one copy. Each comes with its first index.
fn stretches(positions: &[usize]) -> impl Iterator<Item = (usize, &[usize])> {
    positions.chunk_by(|a, b| a + 1 == *b).scan(0, |next, stretch| {
        *next += stretch.len();
        Some((*next - stretch.len(), stretch))
    })
}

impl<'a> WithoutRings<'a> {
    /// Without `degrees`, the views are taken to be in order.
    pub fn new(
        device: &'a Device,
        scan: [usize; 3],
        degrees: Option<&[f64]>,
        center: f64,
        inner: &'a mut dyn FinalStage,
    ) -> Self {
        let positions = degrees.map_or_else(|| (0..scan[2]).collect(), positions_by_angle);
        Self { device, scan, positions, center, inner, gathered: None }
    }

    /// The number of views of each run in one of the inner stage's batches.
    fn batch_views(&self) -> usize {
        (self.scan[2] / self.inner.runs()).div_ceil(BATCHES)
    }

    fn rows(&self, block: &Part) -> Range<usize> {
        self.inner.input_rows(block, &(0..self.scan[2]))
    }
}

impl FinalStage for WithoutRings<'_> {
    fn output(&self) -> (usize, Part) {
        self.inner.output()
    }

    fn tiling(&self, source: &Source) -> Tiling {
        Tiling { batch: BatchPlanes::AtLeast(1), ..self.inner.tiling(source) }
    }

    fn shrink(&self, block: [usize; 2]) -> Option<[usize; 2]> {
        self.inner.shrink(block)
    }

    fn input_rows(&self, block: &Part, _: &Range<usize>) -> Range<usize> {
        self.rows(block)
    }

    fn memory(&self, block: &Part) -> Memory {
        let ([columns, _, views], Memory { fixed, per_plane }) = (self.scan, self.inner.memory(block));
        let view = row_bytes(self.device, columns * size_of::<f32>()) * self.rows(block).len();
        let batch = self.batch_views() * self.inner.runs() * (per_plane + view);
        Memory { fixed: fixed + (views + scratch_rows(views)) * view + batch, per_plane: 0 }
    }

    fn add(&mut self, (input, part): Batch, (_, block): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let [columns, rows, _] = part.size(self.scan[0]);
        let allocate = || {
            Buffer3d::for_overwrite(self.device, [columns, rows, self.scan[2]])
                .map(|new| (new, block.clone()))
        };
        let gathered = self.gathered.take().map_or_else(allocate, Ok)?;
        let (sinograms, _) = self.gathered.insert(gathered);
        for (view, stretch) in stretches(&self.positions[part.planes.clone()]) {
            let size = [columns, rows, stretch.len()];
            sinograms.region_mut([0, 0, stretch[0]], size)?.copy_from(input.region([0, 0, view], size)?)?;
        }
        Ok(())
    }

    fn share_of_finish(&self) -> f64 {
        SHARE_OF_FINISH.max(self.inner.share_of_finish())
    }

    fn finish(&mut self, output: &mut Buffer3d<f32>, progress: Progress) -> Result<()> {
        let share = 1.0 - self.inner.share_of_finish();
        if let Some((mut sinograms, block)) = self.gathered.take() {
            remove_rings(&mut sinograms, Some(self.center))?;
            let ([columns, rows, views], runs) = (sinograms.size(), self.inner.runs());
            let mut batch = Buffer3d::for_overwrite(self.device, [columns, rows, runs * self.batch_views()])?;
            for planes in pieces(&(0..views / runs), self.batch_views()) {
                for run in 0..runs {
                    for (view, stretch) in stretches(&self.positions[run * views / runs..][planes.clone()]) {
                        let size = [columns, rows, stretch.len()];
                        let from = sinograms.region([0, 0, stretch[0]], size)?;
                        batch.region_mut([0, 0, run * planes.len() + view], size)?.copy_from(from)?;
                    }
                }
                let part = Part::new(planes.start..planes.start + runs * planes.len(), self.rows(&block));
                self.inner.add((&batch, &part), (output, &block))?;
                progress(share * (planes.end * runs) as f64 / views as f64)?;
            }
        }
        self.inner.finish(output, &|fraction| progress(share + (1.0 - share) * fraction))
    }
}

//! SIRT and CGLS on a scan in a file.

use std::ops::Range;

use anyhow::{Result, ensure};
use cutex::{Buffer3d, Device};
use cutex_ops::Weights;
use cutex_ops::tomo::{Cgls, FlatField, Geometry, Grid, Projector, Sirt};

use super::scan::Scan;
use super::write;
use crate::files::Writer;
use crate::shape::Part;

/// The scans and the volumes that a solver holds.
const COPIES: u64 = 3;

#[derive(Clone, Copy)]
pub enum Solver {
    Sirt { non_negative: bool },
    Cgls,
}

pub struct Job<'a> {
    pub device: &'a Device,
    pub field: Option<&'a FlatField>,
    /// The geometry of a detector with so many rows.
    pub geometry: &'a dyn Fn(usize) -> Result<Geometry>,
    pub grid: Grid,
    /// Whether each row is a scan of its own slice.
    pub is_stack: bool,
    pub slices: Range<usize>,
    pub weights: Weights,
    pub memory: u64,
    pub progress: &'a dyn Fn(f64),
}

impl Job<'_> {
    /// A stack is solved in as many parts as the memory calls for. Any other scan is one problem.
    pub fn run(&self, solver: Solver, iterations: usize, scan: &mut Scan, writer: &mut Writer) -> Result<()> {
        let ([columns, rows, views], [nx, ny, nz]) = (scan.size, self.grid.size());
        let row =
            |width: usize| (width * size_of::<f32>()).next_multiple_of(self.device.limits().pitch_alignment);
        let bytes = |rows: usize, slices: usize| (row(columns) * rows * views + row(nx) * ny * slices) as u64;
        // Each direction's scratch gets a tenth, and needs four slices.
        let memory = self.memory.min(self.device.free_memory()? / 5 * 4);
        let (scratch, each) =
            ((memory / 10).min(1 << 30), COPIES * if self.is_stack { bytes(1, 1) } else { bytes(rows, nz) });
        let room = memory.saturating_sub(scratch + scratch.max(bytes(0, 4)));
        ensure!(
            each <= room,
            "this method needs about {} bytes at once, and has {memory}; FBP can run in slabs",
            (each + bytes(0, 4)).div_ceil(4) * 5
        );
        let (all, step) =
            if self.is_stack { (self.slices.clone(), (room / each) as usize) } else { (0..nz, nz) };

        for first in all.clone().step_by(step) {
            let slices = first..all.end.min(first + step);
            let rows = if self.is_stack { slices.clone() } else { 0..rows };
            let grid = Grid::new([nx, ny, slices.len()], self.grid.voxel())?;
            let mut projector =
                Projector::new(self.device, &(self.geometry)(rows.len())?, &grid, self.weights)?
                    .scratch_limit(scratch);
            let projections = scan.upload(self.device, self.field, 0..views, rows)?;
            let mut volume = Buffer3d::zeroed(self.device, grid.size())?;
            let repeat = |step: &mut dyn FnMut() -> cutex_ops::Result<()>| {
                (1..=iterations).try_for_each(|done| -> Result<()> {
                    step()?;
                    self.device.synchronize()?;
                    let here = slices.len() as f64 * done as f64 / iterations as f64;
                    (self.progress)(((first - all.start) as f64 + here) / all.len() as f64);
                    Ok(())
                })
            };
            if let Solver::Sirt { non_negative } = solver {
                let mut sirt = Sirt::new(&mut projector, &projections)?.non_negative(non_negative);
                repeat(&mut || sirt.step(&mut volume))?;
            } else {
                let mut cgls = Cgls::new(&mut projector, &projections, &mut volume)?;
                repeat(&mut || cgls.step().map(drop))?;
            }
            for slice in slices.filter(|slice| self.slices.contains(slice)) {
                let (plane, values) =
                    (slice - self.slices.start, volume.region([0, 0, slice - first], [nx, ny, 1])?.to_vec()?);
                write(writer, &Part { planes: plane..plane + 1, rows: 0..ny }, &values)?;
            }
        }
        Ok(())
    }
}

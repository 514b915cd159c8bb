//! Virtual datasets, whose values are selections of other datasets.
//!
//! The HDF5 library reads a missing source as the fill value. Here a missing source is an error, because the fill
//! values would be mistaken for data.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use cutex_data::{DType, zeros};
use rust_hdf5::{Hyperslab, Selection};

use super::region::{self, ReadRegion, Region, volume};
use crate::error::{refuse, require};

/// A selection that is the Cartesian product of one ascending list of indices for each axis.
pub struct Grid(Vec<Vec<usize>>);

impl Grid {
    /// The part of a selection that lies within an array.
    pub fn new(selection: &Selection, axes: &[usize]) -> Result<Self> {
        let along = |axis: usize, blocks: &mut dyn Iterator<Item = Range<u64>>| {
            let mut indices: Vec<_> =
                blocks.flat_map(|block| block.start as usize..(block.end as usize).min(axes[axis])).collect();
            indices.sort_unstable();
            indices.dedup();
            indices
        };
        let each_axis = |indices: &dyn Fn(usize) -> Vec<usize>| Self((0..axes.len()).map(indices).collect());
        match selection {
            Selection::None => Ok(each_axis(&|_| Vec::new())),
            Selection::All => Ok(each_axis(&|axis| (0..axes[axis]).collect())),
            Selection::Hyperslab { rank, form: Hyperslab::Regular(slab) } if *rank == axes.len() => {
                Ok(each_axis(&|axis| {
                    let starts =
                        (slab.start[axis]..axes[axis] as u64).step_by(slab.stride[axis].max(1) as usize);
                    along(
                        axis,
                        &mut starts
                            .take(slab.count[axis] as usize)
                            .map(|start| start..start.saturating_add(slab.block[axis])),
                    )
                }))
            }
            Selection::Hyperslab { rank, form: Hyperslab::Blocks(blocks) } if *rank == axes.len() => {
                let grid = each_axis(&|axis| {
                    along(axis, &mut blocks.iter().map(|block| block.start[axis]..block.end[axis] + 1))
                });
                let size = |block: &rust_hdf5::HyperslabBlock| {
                    block.start.iter().zip(&block.end).map(|(start, end)| end + 1 - start).product::<u64>()
                };
                require!(
                    blocks.iter().map(size).sum::<u64>() == grid.count() as u64,
                    Unsupported,
                    "it has an irregular selection"
                );
                Ok(grid)
            }
            _ => refuse!(Unsupported, "it has a selection of points, or one of another rank"),
        }
    }

    fn count(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }
}

/// One source of a virtual dataset. The elements of the two selections correspond in row-major order.
pub struct Mapping {
    source: Arc<dyn ReadRegion>,
    dtype: DType,
    from: Grid,
    to: Grid,
    /// For each axis of the virtual dataset, the matching axis of the source, or `None` if only one index is selected.
    source_axes: Vec<Option<usize>>,
}

impl Mapping {
    /// An unlimited selection is truncated to the shorter side. `unlimited` holds its axis in the source and in the
    /// virtual dataset.
    pub fn new(
        source: Arc<dyn ReadRegion>,
        dtype: DType,
        mut from: Grid,
        mut to: Grid,
        unlimited: Option<(usize, usize)>,
    ) -> Result<Self> {
        if let Some((source_axis, axis)) = unlimited {
            let length = from.0[source_axis].len().min(to.0[axis].len());
            from.0[source_axis].truncate(length);
            to.0[axis].truncate(length);
        }
        let (have, need) = (from.count(), to.count());
        anyhow::ensure!(have == need, "the source has {have} of the {need} values that are taken from it");
        let mut long_axes = (0..from.0.len()).filter(|&axis| from.0[axis].len() > 1);
        let mut source_axes = Vec::new();
        for indices in &to.0 {
            let axis = if indices.len() > 1 { long_axes.next() } else { None };
            let is_alike = need == 0 || axis.map_or(1, |axis| from.0[axis].len()) == indices.len();
            require!(is_alike, Unsupported, "it gives the values of the source another shape");
            source_axes.push(axis);
        }
        Ok(Self { source, dtype, from, to, source_axes })
    }

    /// The runs of indices within `range` along an axis that are contiguous both here and in the source, each with its
    /// start in the source.
    fn stretches(&self, axis: usize, range: &Range<usize>) -> Vec<(Range<usize>, usize)> {
        let indices = &self.to.0[axis];
        let positions = indices.partition_point(|&index| index < range.start)
            ..indices.partition_point(|&index| index < range.end);
        let mut stretches: Vec<(Range<usize>, usize)> = Vec::new();
        for position in positions {
            let (index, source) =
                (indices[position], self.source_axes[axis].map_or(0, |axis| self.from.0[axis][position]));
            match stretches.last_mut() {
                Some((last, start)) if last.end == index && *start + last.len() == source => last.end += 1,
                _ => stretches.push((index..index + 1, source)),
            }
        }
        stretches
    }

    fn read(&self, wanted: &[Range<usize>], dtype: DType, out: &mut [u8]) -> Result<()> {
        let stretches: Vec<_> =
            wanted.iter().enumerate().map(|(axis, range)| self.stretches(axis, range)).collect();
        for choice in
            region::indices(&stretches.iter().map(|stretches| 0..stretches.len()).collect::<Vec<_>>())
        {
            let mut from: Region = self.from.0.iter().map(|indices| indices[0]..indices[0] + 1).collect();
            let mut to = Region::new();
            for (axis, &chosen) in choice.iter().enumerate() {
                let (range, start) = &stretches[axis][chosen];
                self.source_axes[axis].inspect(|&axis| from[axis] = *start..start + range.len());
                to.push(range.clone());
            }
            let mut values = zeros(volume(&from) * self.dtype.size())?;
            self.source.read(&from, &mut values)?;
            if dtype != self.dtype {
                let stored = std::mem::replace(&mut values, zeros(volume(&from) * dtype.size())?);
                self.dtype.convert(&stored, dtype, &mut values)?;
            }
            region::copy(&to, &values, wanted, out);
        }
        Ok(())
    }
}

pub struct Virtual {
    pub mappings: Vec<(String, Mapping)>,
    pub dtype: DType,
    /// The value of the elements that no mapping covers.
    pub fill: Vec<u8>,
}

impl ReadRegion for Virtual {
    fn read(&self, region: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        if self.fill.iter().all(|&byte| byte == self.fill[0]) {
            out.fill(self.fill[0]);
        } else {
            out.chunks_mut(self.fill.len()).for_each(|element| element.copy_from_slice(&self.fill));
        }
        for (name, mapping) in &self.mappings {
            mapping.read(region, self.dtype, out).with_context(|| format!("in {name}"))?;
        }
        Ok(())
    }
}

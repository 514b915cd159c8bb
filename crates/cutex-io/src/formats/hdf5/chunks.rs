//! Reads regions of a non-virtual dataset, on several threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cutex_data::{DType, zeros};
use rust_hdf5::{Filter, H5Dataset};

use super::filters;
use super::region::{self, ReadRegion, Region, volume};
use crate::parallel::{self, TASK_BYTES, Task};

pub struct Stored {
    pub dataset: H5Dataset,
    pub axes: Vec<usize>,
    pub dtype: DType,
    /// The shape of a chunk, or all ones if the dataset is contiguous.
    pub chunk: Vec<usize>,
    /// The filters that are reversed here. It is empty if the HDF5 crate does all the reading.
    pub filters: Vec<Filter>,
    /// Whether the decoded bytes are in the other byte order.
    pub is_swapped: bool,
}

impl Stored {
    /// Reads through the HDF5 crate, which converts the byte order and the precision, and supplies the fill value.
    fn read_by_crate(&self, region: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        fn read<T: rust_hdf5::H5Type + bytemuck::Pod>(
            dataset: &H5Dataset,
            region: &[Range<usize>],
            out: &mut [u8],
        ) -> Result<()> {
            let (starts, counts): (Vec<_>, Vec<_>) =
                region.iter().map(|range| (range.start as u64, range.len() as u64)).unzip();
            // A scalar dataset has no axes to select from.
            let fill = |out: &mut [T]| {
                if region.is_empty() {
                    dataset.read_raw_into(out)
                } else {
                    dataset.read_slice_into(out, &starts, &counts)
                }
            };
            if let Ok(out) = bytemuck::try_cast_slice_mut::<u8, T>(out) {
                return Ok(fill(out)?);
            }
            let mut aligned = zeros::<T>(volume(region))?;
            fill(&mut aligned)?;
            out.copy_from_slice(bytemuck::cast_slice(&aligned));
            Ok(())
        }
        match self.dtype.size() {
            1 => read::<u8>(&self.dataset, region, out),
            2 => read::<u16>(&self.dataset, region, out),
            4 => read::<u32>(&self.dataset, region, out),
            _ => read::<u64>(&self.dataset, region, out),
        }
    }

    /// The values of one chunk, or of the part of it that lies within the dataset, with their region.
    fn decode(&self, index: &[usize]) -> Result<(Region, Vec<u8>)> {
        let whole: Region = index
            .iter()
            .zip(&self.chunk)
            .map(|(index, length)| index * length..(index + 1) * length)
            .collect();
        let within =
            region::intersection(&whole, &self.axes.iter().map(|&length| 0..length).collect::<Vec<_>>());
        let (coordinates, length) =
            (index.iter().map(|&index| index as u64).collect::<Vec<_>>(), volume(&whole) * self.dtype.size());
        let stored = self.dataset.read_chunk_raw_at(&coordinates).ok();
        // A chunk may never have been written. One at the edge may have been stored without its filters.
        let is_ambiguous =
            |(bytes, skipped): &(Vec<u8>, u32)| within != whole && bytes.len() == length && *skipped == 0;
        let decode = |(bytes, skipped)| filters::decode(&self.filters, bytes, skipped, length);
        let decoded = stored.as_ref().is_none_or(is_ambiguous).then(|| {
            let mut values = zeros(volume(&within) * self.dtype.size())?;
            self.read_by_crate(&within, &mut values).map(|()| values)
        });
        let mut values = match (decoded, stored) {
            (Some(Ok(values)), _) => return Ok((within, values)),
            (Some(Err(error)), None) => return Err(error),
            (_, stored) => decode(stored.unwrap_or_default())?,
        };
        if self.is_swapped {
            self.dtype.swap_bytes(&mut values);
        }
        Ok((whole, values))
    }

    /// The tasks that fill a region, which lies within one row of chunks along the first axis.
    fn decode_tasks<'a>(
        &'a self,
        region: &'a [Range<usize>],
        out: &'a Mutex<&mut [u8]>,
        tasks: &mut Vec<Task<'a>>,
    ) {
        let chunks: Region = region
            .iter()
            .zip(&self.chunk)
            .map(|(range, &length)| range.start / length..range.end.div_ceil(length))
            .collect();
        for index in region::indices(&chunks) {
            tasks.push(Box::new(move || {
                let (chunk, values) = self.decode(&index)?;
                region::copy(
                    &chunk,
                    &values,
                    region,
                    &mut out.lock().unwrap_or_else(PoisonError::into_inner),
                );
                Ok(())
            }));
        }
    }
}

impl ReadRegion for Stored {
    fn read(&self, region: &[Range<usize>], mut out: &mut [u8]) -> Result<()> {
        let [first, rest @ ..] = region else { return self.read_by_crate(region, out) };
        let (all_bytes, step_bytes) = (out.len(), out.len() / first.len());
        // The region is cut along its first axis, at the boundaries of chunks.
        let steps = if self.filters.is_empty() { (TASK_BYTES / step_bytes).max(1) } else { 1 };
        let (step, mut slabs) = (steps.next_multiple_of(self.chunk[0]), Vec::new());
        for slab in first.start / step..first.end.div_ceil(step) {
            let range = first.start.max(slab * step)..first.end.min((slab + 1) * step);
            let own;
            (own, out) = out.split_at_mut(range.len() * step_bytes);
            slabs.push(([&[range], rest].concat(), Mutex::new(own)));
        }
        let mut tasks = Vec::<Task>::new();
        for (slab, out) in &slabs {
            if self.filters.is_empty() {
                tasks.push(Box::new(|| {
                    self.read_by_crate(slab, &mut out.lock().unwrap_or_else(PoisonError::into_inner))
                }));
            } else {
                self.decode_tasks(slab, out, &mut tasks);
            }
        }
        let chunk_bytes = self.chunk.iter().product::<usize>() * self.dtype.size();
        parallel::run_at_most(parallel::decoders(chunk_bytes, all_bytes), tasks)
    }
}

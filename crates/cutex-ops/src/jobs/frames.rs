//! Combines the flat or the dark frames of a scan into one.

use std::ops::Range;

use rayon::prelude::*;

use super::stream::{check_single_channel, read_vec};
use crate::data::{ArraySource, Part, zeros};
use crate::error::ensure;
use crate::plan::steps;
use crate::{Error, Result};

/// The median is found in bands of rows that hold about this many values, over all frames.
const BAND_VALUES: usize = 32 << 20;

#[derive(Clone, Copy)]
pub enum Frames<'a> {
    Array(&'a dyn ArraySource),
    /// Every pixel has this value.
    Level(f32),
}

pub struct Combined {
    pub values: Vec<f32>,
    /// The number of frames that have only zeros. Such frames were never recorded, and are left out.
    pub blank: usize,
    pub all: usize,
}

impl Frames<'_> {
    /// The mean or the median of the frames. For a detector of one row, each row of an image is a frame.
    pub fn combine(self, [columns, rows]: [usize; 2], takes_median: bool) -> Result<Combined> {
        let mut values = zeros::<f32>(columns * rows).map_err(Error::data)?;
        let frames = match self {
            Self::Array(frames) => frames,
            Self::Level(level) => {
                values.fill(level);
                return Ok(Combined { values, blank: 0, all: 1 });
            }
        };
        check_single_channel(frames)?;
        let [width, height, depth] = frames.shape().size();
        ensure!(
            width == columns && (height == rows || (rows == 1 && depth == 1)),
            Shape,
            "the frames of {} have the shape {}, but the scan's rows and columns are {rows} x {columns}",
            frames.name(),
            frames.shape()
        );
        let read = |index: usize, band: Range<usize>| {
            let part = if height == rows {
                Part::new(index..index + 1, band)
            } else {
                Part::new(0..1, index..index + 1)
            };
            read_vec::<f32>(frames, &part)
        };
        let (all, mut recorded) = (height * depth / rows, Vec::new());
        for index in 0..all {
            let frame = read(index, 0..rows)?;
            if frame.iter().any(|&value| value != 0.0) {
                recorded.push(index);
                values
                    .iter_mut()
                    .zip(frame)
                    .for_each(|(mean, value)| *mean += (value - *mean) / recorded.len() as f32);
            }
        }
        if takes_median && recorded.len() > 2 {
            for band in steps(&(0..rows), (BAND_VALUES / (columns * recorded.len())).max(1)) {
                let bands: Vec<_> =
                    recorded.iter().map(|&index| read(index, band.clone())).collect::<Result<_>>()?;
                put_medians(&bands, &mut values[band.start * columns..band.end * columns]);
            }
        }
        Ok(Combined { values, blank: all - recorded.len(), all })
    }
}

fn put_medians(frames: &[Vec<f32>], medians: &mut [f32]) {
    medians.par_iter_mut().enumerate().for_each_init(Vec::new, |values, (pixel, median)| {
        values.clear();
        values.extend(frames.iter().map(|frame| frame[pixel]));
        values.sort_unstable_by(f32::total_cmp);
        *median = values[(frames.len() - 1) / 2].midpoint(values[frames.len() / 2]);
    });
}

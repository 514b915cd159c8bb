//! Averages the flat and the dark frames of a scan.

use super::note::Note;
use super::resources::Observer;
use super::stream::{check_plain, read_vec};
use crate::data::{ArraySource, Part, zeros};
use crate::error::ensure;
use crate::{Error, Result};

/// The mean of the frames, and how many of how many were left out. A frame that has only zeros was never recorded.
fn recorded_mean(frames: &dyn ArraySource, detector: [usize; 2]) -> Result<(Vec<f32>, usize, usize)> {
    let (mut blank, mut all) = (0, 0);
    let mean = mean(frames, detector, &mut |frame| {
        let is_blank = frame.iter().all(|&value| value == 0.0);
        (blank, all) = (blank + usize::from(is_blank), all + 1);
        !is_blank
    })?;
    Ok((mean, blank, all))
}

pub fn mean_flat(flats: &dyn ArraySource, detector: [usize; 2], observer: &dyn Observer) -> Result<Vec<f32>> {
    let (mean, blank, all) = recorded_mean(flats, detector)?;
    if blank > 0 {
        observer.note(&Note::BlankFlats { blank, all });
    }
    Ok(mean)
}

/// Darks that all have only zeros are usual, and get no note.
pub fn mean_dark(darks: &dyn ArraySource, detector: [usize; 2], observer: &dyn Observer) -> Result<Vec<f32>> {
    let (mean, blank, all) = recorded_mean(darks, detector)?;
    if (1..all).contains(&blank) {
        observer.note(&Note::BlankDarks { blank, all });
    }
    Ok(mean)
}

/// The running mean of the frames that `is_used` accepts. For a detector of one row, each row of an image is a frame.
fn mean(
    frames: &dyn ArraySource,
    [columns, rows]: [usize; 2],
    is_used: &mut dyn FnMut(&[f32]) -> bool,
) -> Result<Vec<f32>> {
    check_plain(frames)?;
    let [width, height, depth] = frames.shape().size();
    ensure!(
        width == columns && (height == rows || (rows == 1 && depth == 1)),
        Shape,
        "the frames of {} have the shape {}, but the scan's rows and columns are {rows} x {columns}",
        frames.name(),
        frames.shape()
    );
    let (mut means, mut count) = (zeros::<f32>(columns * rows).map_err(Error::data)?, 0);
    for index in 0..height * depth / rows {
        let part = if height == rows {
            Part::new(index..index + 1, 0..rows)
        } else {
            Part::new(0..1, index..index + 1)
        };
        let frame = read_vec::<f32>(frames, &part)?;
        if is_used(&frame) {
            count += 1;
            means.iter_mut().zip(frame).for_each(|(mean, value)| *mean += (value - *mean) / count as f32);
        }
    }
    Ok(means)
}

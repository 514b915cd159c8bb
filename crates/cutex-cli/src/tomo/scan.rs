//! A scan in its files: projections, and the frames that turn counts into line integrals.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use cutex::{Buffer3d, Device};
use cutex_ops::tomo::{FlatField, find_center};

use super::{of_scan, read_finite};
use crate::args::usage;
use crate::files::{self, Exchange, Input};
use crate::number::Number;
use crate::shape::{Part, Shape, zeros};
use crate::transfer;

/// The most rows that the search for the axis looks at.
const AXIS_ROWS: usize = 256;

pub struct Scan {
    input: Input,
    exchange: Option<Exchange>,
    /// Columns, rows and views.
    pub size: [usize; 3],
    has_noted_blank: bool,
}

impl Scan {
    pub fn open(path: &Path) -> Result<Self> {
        let exchange = Exchange::open(path)?;
        let input = exchange.as_ref().map_or_else(|| files::open(path), Exchange::projections)?.grey()?;
        let size = match input.shape.axes[..] {
            [views, columns] => [columns, 1, views],
            [views, rows, columns] => [columns, rows, views],
            _ => anyhow::bail!(
                "{} has the shape {}, and a scan is views x rows x columns, or views x columns",
                path.display(),
                input.shape
            ),
        };
        Ok(Self { input, exchange, size, has_noted_blank: false })
    }

    pub fn axes(&self) -> usize {
        self.input.shape.axes.len()
    }

    pub fn own_degrees(&self) -> Result<Option<Vec<f64>>> {
        self.exchange.as_ref().map_or(Ok(None), Exchange::degrees)
    }

    /// From the files given, or else from the scan's own. `None` if the scan is line integrals.
    pub fn flat_field(
        &mut self,
        device: &Device,
        flat: Option<&Path>,
        dark: Option<&Path>,
    ) -> Result<Option<FlatField>> {
        let frame = |path: Option<&Path>, name: &str| {
            let frames = match (path, &self.exchange) {
                (Some(path), _) => {
                    Some(match Exchange::open(path)?.map(|other| other.frames(name)).transpose()?.flatten() {
                        Some(frames) => frames,
                        None => files::open_table(path)?.grey()?,
                    })
                }
                (_, Some(exchange)) => exchange.frames(name)?,
                _ => None,
            };
            frames.map(|frames| self.mean(frames, name == "data_white")).transpose()
        };
        let Some(flat) = frame(flat, "data_white")? else {
            usage!(dark.is_none(), "--dark needs --flat");
            self.note_if_counts()?;
            return Ok(None);
        };
        Ok(Some(FlatField::new(
            device,
            [self.size[0], self.size[1]],
            &flat,
            frame(dark, "data_dark")?.as_deref(),
        )?))
    }

    /// Line integrals are floats, and are least at the edges, where the rays pass beside the object.
    fn note_if_counts(&mut self) -> Result<()> {
        let middle = self.size[1] / 2;
        let row = self.input.read::<f64>(&of_scan(self.axes(), 0..1, middle..middle + 1))?;
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let sign = if !self.input.number.is_float() {
            "it holds integers"
        } else if mean > 0.0 && row[0].min(row[row.len() - 1]) > 1.05 * mean {
            "it is brightest at its edges"
        } else {
            return Ok(());
        };
        eprintln!("note: the scan is taken for line integrals, but {sign}; if it is counts, give --flat");
        Ok(())
    }

    /// The mean of a stack of frames. A flat that is all zeros was never recorded, and is left out.
    fn mean(&self, mut frames: Input, is_flat: bool) -> Result<Vec<f32>> {
        let ([columns, rows, _], [width, height, depth]) = (self.size, frames.shape.size());
        ensure!(
            width == columns && (height == rows || (rows == 1 && depth == 1)),
            "the frames of {} have the shape {}, but the scan's rows and columns are {rows} x {columns}",
            frames.path.display(),
            frames.shape
        );
        let (mut means, mut count, all) = (zeros::<f32>(columns * rows)?, 0, height * depth / rows);
        for frame in 0..all {
            let part = if height == rows {
                Part { planes: frame..frame + 1, rows: 0..rows }
            } else {
                Part { planes: 0..1, rows: frame..frame + 1 }
            };
            let values = frames.read::<f32>(&part)?;
            if !is_flat || values.iter().any(|&value| value != 0.0) {
                count += 1;
                means
                    .iter_mut()
                    .zip(values)
                    .for_each(|(mean, value)| *mean += (value - *mean) / count as f32);
            }
        }
        if count < all {
            eprintln!("note: {} of the {all} flats have only zeros, and are left out", all - count);
        }
        Ok(means)
    }

    /// Counts may be anything, and line integrals must be finite.
    pub fn read(
        &mut self,
        is_counts: bool,
        views: Range<usize>,
        rows: Range<usize>,
        values: &mut [f32],
    ) -> Result<()> {
        let part = of_scan(self.axes(), views.clone(), rows);
        if is_counts {
            self.input.read_as(&part, Number::F32, bytemuck::cast_slice_mut(values))?;
            let blank = values
                .chunks(values.len() / views.len())
                .position(|view| view.iter().all(|&count| count == 0.0));
            if let Some(view) = blank.filter(|_| !self.has_noted_blank) {
                eprintln!(
                    "note: view {} has only zeros, which will spoil the result: was the scan cut short?",
                    views.start + view
                );
                self.has_noted_blank = true;
            }
            return Ok(());
        }
        read_finite(&mut self.input, &part, values)
    }

    /// The line integrals of some rows of some views.
    pub fn upload(
        &mut self,
        device: &Device,
        field: Option<&FlatField>,
        views: Range<usize>,
        rows: Range<usize>,
    ) -> Result<Buffer3d<f32>> {
        let shape = Shape::new(&[views.len(), rows.len(), self.size[0]], 1);
        let moved = |range: &Range<usize>, by: usize| range.start + by..range.end + by;
        let data = transfer::upload(device, &shape, |part, values| {
            self.read(
                field.is_some(),
                moved(&part.planes, views.start),
                moved(&part.rows, rows.start),
                values,
            )
        })?;
        let Some(field) = field else { return Ok(data) };
        let mut integrals = Buffer3d::zeroed(device, data.size())?;
        field.correct(&data, rows.start, &mut integrals)?;
        Ok(integrals)
    }

    /// It looks at the same rows whichever slices are wanted, so the jobs of an array agree. Hundredths of a column
    /// are all that it can tell, and with no more than those, the printed value repeats the result.
    pub fn find_center(
        &mut self,
        device: &Device,
        field: Option<&FlatField>,
        degrees: &[f64],
    ) -> Result<f64> {
        let ([columns, rows, _], first) = (self.size, self.size[1].saturating_sub(AXIS_ROWS) / 2);
        let rows = first..rows.min(first + AXIS_ROWS);
        let view = |view: usize| -> Result<_> {
            Ok(self.upload(device, field, view..view + 1, rows.clone())?.to_vec()?)
        };
        Ok((find_center(degrees, columns, view)? * 100.0).round() / 100.0)
    }
}

//! A measured scan: its projections, and the frames that turn counts into line integrals.

use std::ops::Range;
use std::sync::OnceLock;

use cutex::{Buffer3d, Device};

use super::frames::{Combined, Frames};
use super::note::Note;
use super::resources::Resources;
use super::stream::{check_finite, check_single_channel, read_for_upload, read_vec, scan_part};
use crate::Result;
use crate::data::{ArraySource, Chunking, DType, Part};
use crate::error::{ensure, invalid};
use crate::plan::{Source, upload_dtype};
use crate::tomo::center::{find_center, find_fan_center};
use crate::tomo::{FlatField, Orbit};

/// The maximum number of rows that the search for the rotation axis reads: for a parallel beam without detector roll,
/// and for any other geometry.
const CENTER_ROWS: [usize; 2] = [256, 8];
/// The axis is rounded to `1 / CENTER_STEPS` of a column. The search is no more precise than that, and a job that is
/// given the printed value then reproduces the result.
const CENTER_STEPS: f64 = 100.0;
/// Line integrals are least at the edges, where the rays miss the object. Edge values that exceed the mean by this
/// factor suggest that the scan holds counts.
const BRIGHT_EDGE_RATIO: f64 = 1.05;

/// The arrays of a scan. With flats the projections are counts, and without them they are line integrals.
#[derive(Clone, Copy)]
#[must_use]
pub struct Scan<'a> {
    projections: &'a dyn ArraySource,
    flats: Option<Frames<'a>>,
    darks: Option<Frames<'a>>,
    size: [usize; 3],
}

impl<'a> Scan<'a> {
    /// The projections are `[view][row][column]`, or `[view][column]` for one row.
    pub fn new(projections: &'a dyn ArraySource) -> Result<Self> {
        check_single_channel(projections)?;
        let (name, shape) = (projections.name(), projections.shape());
        let size = match *shape.axes() {
            [views, columns] => [columns, 1, views],
            [views, rows, columns] => [columns, rows, views],
            _ => {
                return Err(invalid!(
                    Shape,
                    "{name} has the shape {shape}, and a scan is views x rows x columns, or views x columns"
                ));
            }
        };
        Ok(Self { projections, flats: None, darks: None, size })
    }

    /// Sets the flat-field frames, which are taken with the beam on and no object. They are averaged.
    pub fn flats(self, flats: &'a dyn ArraySource) -> Self {
        Self { flats: Some(Frames::Array(flats)), ..self }
    }

    /// Sets the dark-field frames, which are taken with the beam off. They are averaged. A scan with darks must also
    /// have flats.
    pub fn darks(self, darks: &'a dyn ArraySource) -> Self {
        Self { darks: Some(Frames::Array(darks)), ..self }
    }

    /// Sets one flat-field value for all pixels, in place of flat frames.
    pub fn flat_level(self, level: f32) -> Self {
        Self { flats: Some(Frames::Level(level)), ..self }
    }

    /// Sets one dark-field value for all pixels, in place of dark frames.
    pub fn dark_level(self, level: f32) -> Self {
        Self { darks: Some(Frames::Level(level)), ..self }
    }

    /// The size of the scan: `[columns, rows, views]`.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    pub(super) fn rank(&self) -> usize {
        self.projections.shape().axes().len()
    }

    pub(super) fn source(&self) -> Source {
        let by_view = |chunk: Chunking| if self.rank() == 2 { Chunking::new(chunk.rows, 1) } else { chunk };
        Source {
            size: self.size,
            dtype: self.projections.dtype(),
            chunking: self.projections.chunking().map(by_view),
        }
    }

    /// Combines the flat and dark frames into a [`FlatField`]. Returns `None` if the scan has neither.
    pub(super) fn flat_field(
        &self,
        Resources { device, observer, .. }: &Resources,
        takes_median: bool,
    ) -> Result<Option<FlatField>> {
        let [columns, rows, _] = self.size;
        if let Some(flats) = self.flats {
            let Combined { values: flat, blank, all } = flats.combine([columns, rows], takes_median)?;
            if blank > 0 {
                observer.note(&Note::BlankFlats { blank, all });
            }
            let dark = self.darks.map(|darks| darks.combine([columns, rows], takes_median)).transpose()?;
            // Darks that all have only zeros are usual, and get no note.
            if let Some(&Combined { blank, all, .. }) =
                dark.as_ref().filter(|dark| (1..dark.all).contains(&dark.blank))
            {
                observer.note(&Note::BlankDarks { blank, all });
            }
            return FlatField::new(
                device,
                [columns, rows],
                &flat,
                dark.as_ref().map(|dark| &dark.values[..]),
            )
            .map(Some);
        }
        ensure!(self.darks.is_none(), FlatField, "the scan has darks but no flats");
        Ok(None)
    }

    /// Returns a note if the scan has no flats but appears to hold counts.
    pub(super) fn looks_like_counts(&self) -> Result<Option<Note>> {
        let ([columns, rows, _], None) = (self.size, self.flats) else { return Ok(None) };
        let row = read_vec::<f64>(self.projections, &self.stored(&Part::new(0..1, rows / 2..rows / 2 + 1)))?;
        let mean = row.iter().sum::<f64>() / columns as f64;
        let has_integers = !self.projections.dtype().is_float();
        let has_bright_edges = mean > 0.0 && row[0].min(row[columns - 1]) > BRIGHT_EDGE_RATIO * mean;
        Ok((has_integers || has_bright_edges).then_some(Note::LooksLikeCounts { has_integers }))
    }

    fn stored(&self, part: &Part) -> Part {
        scan_part(self.projections.shape(), part)
    }

    /// Reads a part for upload. Line integrals must be finite. Counts may be anything, but the first view that has only
    /// zeros is put in `blank_view`.
    pub(super) fn read(&self, part: &Part, bytes: &mut [u8], blank_view: &OnceLock<usize>) -> Result<()> {
        read_for_upload(self.projections, &self.stored(part), bytes)?;
        if self.flats.is_none() {
            return check_finite(
                self.projections,
                &self.stored(part),
                upload_dtype(self.projections.dtype()),
                bytes,
            );
        }
        let mut views = bytes.chunks(bytes.len() / part.planes.len());
        if blank_view.get().is_none()
            && let Some(index) = views.position(|view| view.iter().all(|&byte| byte == 0))
        {
            blank_view.get_or_init(|| part.planes.start + index);
        }
        Ok(())
    }

    /// Reads some rows of a view as line integrals.
    pub(super) fn line_integrals(
        &self,
        (device, field): (&Device, Option<&FlatField>),
        view: usize,
        rows: Range<usize>,
    ) -> Result<Vec<f32>> {
        let part = Part::new(view..view + 1, rows);
        let values = read_vec::<f32>(self.projections, &self.stored(&part))?;
        let Some(field) = field else {
            check_finite(self.projections, &self.stored(&part), DType::F32, bytemuck::cast_slice(&values))?;
            return Ok(values);
        };
        let counts = Buffer3d::from_slice(device, part.size(self.size[0]), &values)?;
        let mut integrals = Buffer3d::for_overwrite(device, counts.size())?;
        field.correct(&counts, part.rows.start, &mut integrals)?;
        Ok(integrals.to_vec()?)
    }

    /// Finds the rotation axis. The search reads the same rows whichever slices are requested, so jobs that divide a
    /// scan between them find the same axis.
    pub(super) fn find_center(
        &self,
        correction: (&Device, Option<&FlatField>),
        orbit: &Orbit,
        degrees: &[f64],
    ) -> Result<f64> {
        let [columns, rows, _] = self.size;
        let count = CENTER_ROWS[usize::from(orbit.focal_length().is_some() || orbit.roll != 0.0)].min(rows);
        let first = orbit
            .center_row
            .map_or((rows - count) / 2, |row| (row + 1.0 - count as f64 / 2.0) as usize)
            .min(rows - count);
        let view = &mut |view: usize| self.line_integrals(correction, view, first..first + count);
        let column = match orbit.focal_length() {
            Some(distance) => find_fan_center(degrees, columns, distance, view)?,
            None => find_center(degrees, columns, view)?,
        };
        // On a rolled detector, the axis moves from row to row.
        let rise =
            first as f64 + (count as f64 - 1.0) / 2.0 - orbit.center_row.unwrap_or((rows as f64 - 1.0) / 2.0);
        Ok(((column - rise * orbit.roll.to_radians().tan()) * CENTER_STEPS).round() / CENTER_STEPS)
    }
}

impl std::fmt::Debug for Scan<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scan").field("size", &self.size).finish_non_exhaustive()
    }
}

//! The notes that a reconstruction gives before it runs.

use super::Reconstruction;
use super::inspect::{Inspection, truncated_ends};
use crate::Result;
use crate::error::ensure;
use crate::jobs::note::Note;
use crate::jobs::stream::note_if_long;
use crate::tomo::redundancy::{MAX_TILT, Weighting};
use crate::tomo::{Beam, Padding};

/// A volume that is narrower than this fraction of the field of view gets a note. A slightly narrow one is usual when
/// the axis is off centre.
const NARROW_FRACTION: f64 = 0.9;
/// The maximum number of rows that are inspected.
const ROWS: usize = 16;
/// A line integral above this is too large to be `-ln` of a measured transmission.
const MAX_ATTENUATION: f64 = 14.0;

impl Reconstruction<'_> {
    pub(super) fn give_notes(&self, inspection: &Inspection) -> Result<()> {
        let (layout, note) = (self.projector.layout(), |note: Note| self.resources.observer.note(&note));
        let ([columns, _, views], [nx, ny, _]) = (self.scan.size(), self.grid.size());
        let weighting = self.iterations().is_none().then(|| Weighting::new(layout)).transpose()?;
        self.note_if_narrow();
        self.note_if_outside();
        if let Some([scanned, needed]) = weighting.as_ref().and_then(|weighting| weighting.shortfall) {
            note(Note::MissingAngles { scanned, needed });
        }
        if let Some(source) =
            layout.frames[0].source().filter(|_| weighting.is_some() && layout.beam == Beam::Cone)
        {
            let sine = source.normalize().z.abs();
            if sine > MAX_TILT {
                note(Note::SteepRays { degrees: sine.asin().to_degrees() });
            }
        }
        let passes = self.iterations().map_or(1, |iterations| iterations.saturating_mul(2));
        note_if_long(&self.resources, &self.projector, &[nx, ny, self.slices.len(), views, passes]);

        let (seen, factor) = (layout.rows(&(0..views), &self.slices), self.preprocessing.factors()[1]);
        let [low, high] = layout.span(1, &(0..views), layout.corners(&self.slices, 0.0));
        let misses_detector = high <= -1.0 || low >= layout.scan[1] as f64;
        if seen.is_empty() || (misses_detector && self.iterations().is_none()) {
            note(Note::UnseenVolume);
            return Ok(());
        }
        let first = seen.start * factor + (seen.len() * factor).saturating_sub(ROWS) / 2;
        let rows = first..(seen.end * factor).min(first + ROWS);
        let (profile, axis) =
            (inspection.profile(rows.clone())?, self.center().unwrap_or((columns as f64 - 1.0) / 2.0));
        let largest = profile.iter().fold(0.0f64, |largest, value| largest.max(value.abs()));
        ensure!(
            self.options.paganin.is_none() || largest <= MAX_ATTENUATION,
            Data,
            "phase retrieval needs counts with flats, or -ln(transmission), and the scan has values of {largest:.1}"
        );
        if let Some(weighting) =
            weighting.filter(|_| self.options.padding == Padding::None && !self.looks_like_counts)
        {
            // In a full turn with an offset detector, truncation at the edge nearer to the axis is expected, because
            // the conjugate rays cover that side.
            let (ends, far_end) =
                (truncated_ends(&profile), weighting.views[0].axis < layout.scan[0] as f32 / 2.0);
            if ends[usize::from(far_end)] || (ends[usize::from(!far_end)] && !weighting.is_offset_turn) {
                note(Note::TruncatedRows);
            }
        }
        if let Some(degrees) = self.trajectory.degrees()
            && inspection.repeats_first_view(
                degrees,
                (layout.beam == Beam::Parallel).then_some(axis),
                rows,
            )?
        {
            note(Note::RepeatedView);
        }
        Ok(())
    }

    fn note_if_outside(&self) {
        let ([x, y, _], columns) = (self.grid.center(), self.scan.size()[0]);
        let half_width = self.grid.size()[0] as f64 * self.grid.voxel() / 2.0;
        let [x, y] = [x, y].map(|offset| (offset.abs() - half_width).max(0.0));
        let pixel = self.geometry.pixel_at_axis() / self.preprocessing.factors()[0] as f64;
        let radius = self.trajectory.columns_seen(columns) * pixel / 2.0;
        if self.trajectory.orbit().is_some() && x.hypot(y) > radius {
            self.resources.observer.note(&Note::OutsideFieldOfView { radius });
        }
    }

    fn note_if_narrow(&self) {
        let (width, columns) = (self.grid.size()[0], self.scan.size()[0]);
        let voxels =
            self.geometry.pixel_at_axis() / self.preprocessing.factors()[0] as f64 / self.grid.voxel();
        let [seen, detector] =
            [self.trajectory.columns_seen(columns), columns as f64].map(|pixels| pixels * voxels);
        let (is_narrow, seen) = ((width as f64) < NARROW_FRACTION * seen, seen.round() as usize);
        if self.iterations().is_some() && (is_narrow || width as f64 + 1.0 < detector) {
            self.resources.observer.note(&Note::TruncatedVolume { width, seen });
        } else if is_narrow && self.options.size.is_none() {
            self.resources.observer.note(&Note::NarrowVolume { width, seen });
        }
    }
}

//! What a file records about its array besides the values.

use cutex_data::matrix::{from_rows, rows, scales_of_shear};
use glam::{DMat4, DVec3};

use crate::axes::AxisLetters;
use crate::placement::{ALIGNED, Affine, Placement};

/// The calibration of an array and the meaning of its axes. An output records as much of it as its format can.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub(crate) spacing: Option<Spacing>,
    pub(crate) placement: Option<Placement>,
    /// Whether resampling has made a placement untrue.
    pub(crate) has_lost_placement: bool,
    pub(crate) letters: AxisLetters,
    /// NIfTI's code for what the values mean, and its parameters, such as a statistic's degrees of freedom.
    pub(crate) intent: (i16, [f64; 3]),
    pub(crate) hyperstack: Option<Hyperstack>,
    pub(crate) alpha: Alpha,
    /// The value of TIFF's `Orientation` tag, unless it is upright.
    pub(crate) orientation: Option<u16>,
    /// The angle of each view, if the array is a scan.
    pub(crate) degrees: Option<Vec<f64>>,
}

/// The distance between the centres of neighbouring pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spacing {
    /// The distances along x, y and z.
    pub step: [f64; 3],
    /// Their unit, if it is known.
    pub unit: Option<Unit>,
}

impl Spacing {
    /// These distances along x, y and z.
    pub fn new(step: [f64; 3], unit: Option<Unit>) -> Self {
        Self { step, unit }
    }

    /// Files have zeros or NaN for a spacing that nobody set, and ones without a unit say nothing either.
    pub(crate) fn if_meaningful(self) -> Option<Self> {
        let is_valid = self.step.iter().all(|step| step.is_normal() && *step > 0.0);
        (is_valid && (self.unit.is_some() || self.step != [1.0; 3])).then_some(self)
    }

    /// The same distances in another unit, if its own is known.
    pub(crate) fn in_unit(self, unit: Unit) -> Option<[f64; 3]> {
        let factor = self.unit?.metres() / unit.metres();
        Some(self.step.map(|step| step * factor))
    }
}

/// A unit of length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Unit {
    Angstrom,
    Nanometre,
    Micrometre,
    Millimetre,
    Centimetre,
    Metre,
    /// A TIFF's dots per inch, which are usually a default for printing and not a calibration.
    Inch,
}

/// Each unit with its length in metres and its spellings, of which the first is written. A lone Latin-1 byte, such as
/// ImageJ's micro sign, is read as the replacement character.
const UNITS: [(Unit, f64, &[&str]); 7] = [
    (Unit::Angstrom, 1e-10, &["angstrom", "\u{e5}", "\u{fffd}", "\\u00c5", "\\u212b"]),
    (Unit::Nanometre, 1e-9, &["nm", "nanometer", "nanometre"]),
    (
        Unit::Micrometre,
        1e-6,
        &["um", "micron", "micrometer", "micrometre", "\u{b5}m", "\u{3bc}m", "\u{fffd}m", "\\u00b5m"],
    ),
    (Unit::Millimetre, 1e-3, &["mm", "millimeter", "millimetre"]),
    (Unit::Centimetre, 1e-2, &["cm", "centimeter", "centimetre"]),
    (Unit::Metre, 1.0, &["m", "meter", "metre"]),
    (Unit::Inch, 0.0254, &["inch", "in", "inche"]),
];

impl Unit {
    /// Its length in metres.
    pub fn metres(self) -> f64 {
        UNITS[self as usize].1
    }

    /// Its name in ASCII, such as `um`.
    pub fn symbol(self) -> &'static str {
        UNITS[self as usize].2[0]
    }

    /// The unit with this symbol or name, in any of its usual spellings.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let singular = text.strip_suffix('s').filter(|word| word.len() > 2).unwrap_or(&text);
        UNITS.iter().find(|unit| unit.2.contains(&singular)).map(|unit| unit.0)
    }
}

/// The timing and the display of an ImageJ or OME stack, or of a NIfTI time series.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hyperstack {
    pub frame_interval: Option<f64>,
    pub time_unit: Option<String>,
    /// How ImageJ shows the channels.
    pub mode: Option<String>,
}

/// What a second or a fourth channel is. The numbers are those of TIFF's `ExtraSamples` tag.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Alpha {
    /// It is not transparency.
    Unspecified = 0,
    /// The other channels have been multiplied by it.
    Associated = 1,
    #[default]
    Unassociated = 2,
}

impl Metadata {
    /// The metadata of an upright volume of cubic voxels, whose first voxel has its centre at `origin`.
    pub fn upright(voxel: f64, origin: [f64; 3], unit: Option<Unit>) -> Self {
        let spacing = Spacing::new([voxel; 3], unit);
        let (units, factor) = nifti_units(unit);
        let matrix = DMat4::from_translation(DVec3::from(origin) * factor)
            * DMat4::from_scale(DVec3::splat(voxel * factor));
        let placement =
            Placement { affine: Affine { matrix, code: ALIGNED }, qform: None, units, is_assumed: false };
        Self { spacing: spacing.if_meaningful(), placement: Some(placement), ..Self::default() }
    }

    /// The size of a pixel or a voxel.
    pub fn spacing(&self) -> Option<Spacing> {
        self.spacing
    }

    /// The true size of the unit of length in which the geometry of this scan is given. If it has no `pixel` size and no
    /// other lengths, that unit is a pixel, whose size the file may record. A `pixel` size that is the file's own, in any
    /// metric unit, shows the unit too. Dots per inch are a default for printing.
    #[doc(hidden)]
    pub fn unit_length(&self, pixel: Option<f64>, has_no_other_lengths: bool) -> (f64, Option<Unit>) {
        // Files record a pixel's size with few digits.
        const TOLERANCE: f64 = 1e-4;
        match (self.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch)), pixel) {
            (Some(Spacing { step, unit }), Some(pixel)) => {
                let metric = UNITS.iter().filter(|other| other.0 != Unit::Inch);
                let mut scales = metric.map(|other| unit.map_or(1.0, |unit| other.1 / unit.metres()));
                let scale = scales.find(|scale| (step[0] / (pixel * scale) - 1.0).abs() < TOLERANCE);
                scale.map_or((1.0, None), |scale| (scale, unit))
            }
            (Some(Spacing { step, unit }), None) if has_no_other_lengths => (step[0], unit),
            _ => (1.0, None),
        }
    }

    /// Sets the size of a pixel or a voxel, and drops any position in the world.
    #[must_use]
    pub fn with_spacing(self, spacing: Spacing) -> Self {
        Self { spacing: spacing.if_meaningful(), placement: None, ..self }
    }

    /// Marks the array as a scan with these angles. An HDF5 output records them.
    #[must_use]
    pub fn with_degrees(self, degrees: Vec<f64>) -> Self {
        Self { degrees: Some(degrees), ..self }
    }

    /// The metadata of the array after resampling. The rows of `affine` give the input's x, y and z from the output's
    /// `[x, y, z, 1]`. Any other transform is `None`, and keeps the spacing but leaves the position unknown.
    #[must_use]
    pub fn resampled(&self, affine: Option<[[f64; 4]; 3]>) -> Self {
        let map = affine.map(repeat_single_planes).map(from_rows).filter(|map| map.determinant() != 0.0);
        let scale = |spacing: Spacing, map: DMat4| {
            let step = DVec3::from(spacing.step);
            let lengths = Affine { matrix: DMat4::from_scale(step) * map, code: 0 }.spacing();
            Spacing { step: scales_of_shear(map).map_or(lengths, |scales| step * scales).into(), ..spacing }
        };
        let spacing = self.spacing.map(|spacing| map.map_or(spacing, |map| scale(spacing, map)));
        // Without slices, the time points are the planes that the map's z counts.
        let time_scale =
            map.filter(|_| !self.letters.outer.contains('z')).map_or(1.0, |map| map.z_axis.z.abs());
        let hyperstack = self.hyperstack.clone().map(|stack| Hyperstack {
            frame_interval: stack.frame_interval.map(|interval| interval * time_scale),
            ..stack
        });
        Self {
            spacing,
            placement: self.placement.zip(map).map(|(placement, map)| placement.after(map)),
            has_lost_placement: self.placement.is_some() && map.is_none(),
            hyperstack,
            letters: self.letters.clone(),
            degrees: None,
            ..*self
        }
    }

    /// The metadata of the array after resampling onto the grid of another, whose spacing and position it takes.
    #[must_use]
    pub fn like(&self, reference: &Self) -> Self {
        let Self { spacing, placement, has_lost_placement, .. } = *reference;
        // A reference without a place in the world passes that on, so that every reader assumes the same for both.
        let placement = placement.map(|placement| Placement {
            affine: Affine {
                code: if placement.is_assumed { 0 } else { placement.affine.code },
                ..placement.affine
            },
            ..placement
        });
        Self { spacing, placement, has_lost_placement, degrees: None, ..self.clone() }
    }

    /// NIfTI's affine. Its rows give a voxel's position towards the right, the front and the top, from its `[x, y, z, 1]`.
    pub fn affine(&self) -> Option<[[f64; 4]; 3]> {
        self.placement.map(|placement| rows(placement.affine.matrix))
    }
}

/// A zoom of an axis of length 1 has the factor 0, and repeats the plane. The copies are taken to lie one step apart.
fn repeat_single_planes(mut affine: [[f64; 4]; 3]) -> [[f64; 4]; 3] {
    for axis in 0..3 {
        if affine[axis] == [0.0; 4] && affine.iter().all(|row| row[axis] == 0.0) {
            affine[axis][axis] = 1.0;
        }
    }
    affine
}

/// The units of length in NIfTI, whose codes are 1, 2 and 3.
pub(crate) const NIFTI_UNITS: [Unit; 3] = [Unit::Metre, Unit::Millimetre, Unit::Micrometre];

/// NIfTI's code for a unit, or for the nearest one that it has, and the factor that converts to that one.
pub(crate) fn nifti_units(unit: Option<Unit>) -> (u8, f64) {
    let Some(unit) = unit else { return (0, 1.0) };
    let index = NIFTI_UNITS.iter().position(|known| known.metres() <= unit.metres()).unwrap_or(2);
    (index as u8 + 1, unit.metres() / NIFTI_UNITS[index].metres())
}

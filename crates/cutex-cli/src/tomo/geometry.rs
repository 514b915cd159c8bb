//! The flags that describe the scan geometry.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use cutex_io::data::ArraySource;
use cutex_io::{Metadata, Unit};
use cutex_ops::jobs::{Trajectory, check_degrees};
use cutex_ops::tomo::{self, MAX_VIEWS, Orbit};

use crate::args::{self, usage};
use crate::files;

#[derive(clap::Args)]
#[command(next_help_heading = "Geometry")]
#[group(id = "geometry")]
pub struct Args {
    /// The shape of the beam. With fan, each detector row is an independent scan of one slice
    #[arg(long, value_enum, default_value = "parallel", ignore_case = true)]
    pub beam: Beam,
    /// The view angles in degrees: a file (npy or text), or a range that excludes STOP, such as 0:180
    #[arg(long, value_name = "FILE|START:STOP", allow_hyphen_values = true, value_parser = angles)]
    angles: Option<Angles>,
    /// The number of views in a range of angles [default: those of the scan, or one for each degree]
    #[arg(long, value_name = "N", value_parser = args::count)]
    views: Option<usize>,
    /// Include STOP in the range of angles, for a scan whose last view repeats its first
    #[arg(long, requires = "angles")]
    endpoint: bool,
    /// The centre of rotation, as a detector column; 0 is the centre of the first column. For reconstruct, auto finds
    /// it, and A:B:STEP makes the middle slice once for each trial column from A up to but excluding B
    /// [default: the middle]
    #[arg(long, value_name = "COLUMN|auto|A:B:STEP", allow_hyphen_values = true, value_parser = center)]
    pub center: Option<Center>,
    /// The detector row that the central ray hits; 0 is the centre of the first row [default: the middle]
    #[arg(long, value_name = "ROW", allow_hyphen_values = true, value_parser = args::finite)]
    center_row: Option<f64>,
    /// The detector's rotation in its own plane, in degrees. A positive angle lifts the last column towards +z
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, value_parser = args::finite)]
    roll: Option<f64>,
    /// The size of a detector pixel [default: 1]
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, value_parser = args::positive)]
    pub pixel: Option<f64>,
    /// The size of a voxel [default: a pixel's at the axis]
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, value_parser = args::positive)]
    pub voxel: Option<f64>,
    /// The distance from the rotation axis to the source
    #[arg(long, value_name = "D", allow_hyphen_values = true, value_parser = args::finite)]
    source_distance: Option<f64>,
    /// The distance from the rotation axis to the detector
    #[arg(long, value_name = "D", allow_hyphen_values = true, value_parser = args::finite)]
    detector_distance: Option<f64>,
    /// A file (npy or text) with 12 numbers per view, as in ASTRA: the source position or the ray direction, the
    /// detector's centre, the column step and the row step
    #[arg(long, value_name = "FILE", requires = "beam", conflicts_with_all = ["angles", "views", "center", "center_row", "roll", "pixel", "source_distance", "detector_distance"])]
    vectors: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Beam {
    Parallel,
    Fan,
    Cone,
}

#[derive(Clone)]
enum Angles {
    File(PathBuf),
    Range(f64, f64),
}

fn angles(text: &str) -> Result<Angles, &'static str> {
    match text.split_once(':').map(|(start, stop)| (args::finite(start), args::finite(stop))) {
        Some((Ok(start), Ok(stop))) if start != stop => Ok(Angles::Range(start, stop)),
        _ if !Path::new(text).exists()
            && text.split([':', ',']).all(|part| args::finite(part).is_ok() || part.is_empty()) =>
        {
            Err(
                "expected a file, or START:STOP with two different numbers of degrees; --views gives their count",
            )
        }
        _ => Ok(Angles::File(text.into())),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Center {
    Auto,
    Column(f64),
    /// The first column, the end, and the step.
    Sweep([f64; 3]),
}

fn center(text: &str) -> Result<Center, &'static str> {
    if text.contains(':') {
        let numbers: Result<Vec<_>, _> = text.split(':').map(args::finite).collect();
        return match numbers.as_deref() {
            Ok(&[start, stop, step])
                if step > 0.0
                    && (0.0..=cutex_ops::jobs::MAX_TRIALS as f64).contains(&((stop - start) / step))
                    && start < stop =>
            {
                Ok(Center::Sweep([start, stop, step]))
            }
            _ => Err("expected A:B:STEP, with A below B and at most 10000 steps above 0"),
        };
    }
    let column = || args::finite(text).map(Center::Column).map_err(|_| "expected a column or auto");
    if text.eq_ignore_ascii_case("auto") { Ok(Center::Auto) } else { column() }
}

impl Args {
    /// The file of the angles or the vectors.
    pub fn file(&self) -> Option<&PathBuf> {
        if let Some(Angles::File(path)) = &self.angles { Some(path) } else { self.vectors.as_ref() }
    }

    /// Whether the pixel size was given, directly or by vectors. Without it, lengths cannot be in metres.
    pub fn has_pixel(&self) -> bool {
        self.pixel.is_some() || self.vectors.is_some()
    }

    /// The trial centres of a sweep, as detector columns.
    pub fn trial_centers(&self) -> Option<Vec<f64>> {
        let Some(Center::Sweep([start, stop, step])) = self.center else { return None };
        // The margin keeps rounding error from including `stop`.
        let count = ((stop - start) / step - 1e-9).ceil().max(1.0) as usize;
        Some((0..count).map(|index| start + step * index as f64).collect())
    }

    /// Checks that the flags go together.
    pub fn check(&self) -> Result<()> {
        let distances = [self.source_distance, self.detector_distance].iter().flatten().count();
        usage!(self.vectors.is_none() || self.beam != Beam::Fan, "--vectors takes --beam parallel or cone");
        usage!(self.beam != Beam::Parallel || distances == 0, "distances belong to --beam fan or cone");
        usage!(
            self.beam == Beam::Parallel || self.vectors.is_some() || distances == 2,
            "a fan or a cone needs --source-distance and --detector-distance, both from the axis"
        );
        usage!(
            !self.endpoint || matches!(self.angles, Some(Angles::Range(..))),
            "--endpoint is for --angles START:STOP"
        );
        usage!(
            self.beam != Beam::Fan || (self.center_row.is_none() && self.roll.is_none()),
            "--center-row and --roll are for --beam parallel or cone"
        );
        Ok(())
    }

    /// Builds the trajectory from the flags. `scanned` is the scan's number of views, which the trajectory must match.
    /// `own` reads the angles stored in the scan's file.
    pub fn trajectory(
        &self,
        scanned: Option<usize>,
        own: impl FnOnce() -> Result<Option<Vec<f64>>>,
    ) -> Result<Trajectory> {
        let check_count = |count: usize, what: &str| {
            for (wanted, by) in [(scanned, "the scan has"), (self.views, "--views is")] {
                let wanted = wanted.unwrap_or(count);
                ensure!(
                    wanted == count,
                    "there are {count} {what}, but {by} {wanted}; a scan's first axis is its views"
                );
            }
            Ok(())
        };
        if let Some(path) = &self.vectors {
            let table = files::open_table(path)?;
            let is_table = matches!(table.shape().axes(), [12] | [_, 12] | [_, 4, 3]);
            ensure!(
                is_table,
                "{} has the shape {}, and vectors are 12 numbers for each view",
                path.display(),
                table.shape()
            );
            let vectors: Vec<[f64; 12]> = table.to_vec::<f64>()?.as_chunks().0.to_vec();
            check_count(vectors.len(), "rows of vectors")?;
            return Ok(Trajectory::from_vectors(
                if self.beam == Beam::Cone { tomo::Beam::Cone } else { tomo::Beam::Parallel },
                vectors,
            ));
        }
        let degrees = match &self.angles {
            Some(Angles::File(path)) => read_angles(path)?,
            &Some(Angles::Range(start, stop)) => {
                let count = self
                    .views
                    .or(scanned)
                    .unwrap_or(((stop - start).abs().ceil() as usize).saturating_add(self.endpoint.into()));
                ensure!(
                    count <= MAX_VIEWS,
                    "the scan would have {count} views, and the limit is {MAX_VIEWS}"
                );
                check_degrees(&[start, stop])?;
                let steps = (count - usize::from(self.endpoint)).max(1);
                (0..count).map(|view| start + (stop - start) * view as f64 / steps as f64).collect()
            }
            None => {
                let own = own()?.unwrap_or_default();
                usage!(!own.is_empty(), "the views need --angles (such as 0:180) or --vectors");
                check_degrees(&own).map(|()| own)?
            }
        };
        check_count(degrees.len(), "angles")?;
        let [source, detector] =
            [self.source_distance, self.detector_distance].map(Option::unwrap_or_default);
        let orbit = match self.beam {
            Beam::Parallel => Orbit::parallel(),
            Beam::Fan => Orbit::fan(source, detector),
            Beam::Cone => Orbit::cone(source, detector),
        };
        let orbit = if let Some(Center::Column(column)) = self.center { orbit.center(column) } else { orbit };
        let orbit = self.center_row.into_iter().fold(orbit.roll(self.roll.unwrap_or(0.0)), Orbit::center_row);
        Ok(Trajectory::circular(orbit.pixel(self.pixel.unwrap_or(1.0)), degrees))
    }

    /// The physical size of the geometry's unit of length, as far as the file's metadata records it.
    pub fn unit_length(&self, recorded: &Metadata) -> (f64, Option<Unit>) {
        recorded.unit_length(self.pixel, self.vectors.is_none() && self.beam == Beam::Parallel)
    }
}

fn read_angles(path: &Path) -> Result<Vec<f64>> {
    let table = files::open_table(path)?;
    let lists = table.shape().axes().iter().filter(|&&length| length > 1).count();
    ensure!(
        lists <= 1,
        "{} has the shape {}, and angles are one column or one row, with decimal points",
        path.display(),
        table.shape()
    );
    let degrees = table.to_vec()?;
    check_degrees(&degrees)?;
    Ok(degrees)
}

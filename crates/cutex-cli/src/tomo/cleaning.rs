//! The flags that turn a raw scan into clean line integrals.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cutex_ops::jobs::ReconstructOptions;
use cutex_ops::tomo::Paganin;

use crate::args;

#[derive(clap::Args)]
#[command(next_help_heading = "Raw scans")]
#[group(id = "cleaning")]
pub struct Args {
    /// Frames of the beam with nothing in it, which are averaged, or one level for all pixels. With them the scan is counts,
    /// and without them line integrals
    #[arg(long, value_name = "F")]
    pub flat: Option<Frames>,
    /// Frames without the beam, which are averaged, or one level for all pixels
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    pub dark: Option<Frames>,
    /// Remove stray hits on the detector, and take the median of the flats and of the darks
    #[arg(long)]
    zingers: bool,
    /// Average N x N pixels. The geometry's flags still describe the detector's own pixels
    #[arg(long, value_name = "N", value_parser = args::count)]
    bin: Option<usize>,
    /// Retrieve the phase, for a material with this ratio of delta to beta. Lengths are then in metres
    #[arg(long, value_name = "DELTA_BETA", value_parser = args::positive, requires_all = ["energy", "propagation"])]
    pub paganin: Option<f64>,
    /// For --paganin: the beam's energy
    #[arg(long, value_name = "KEV", value_parser = args::positive, requires = "paganin")]
    energy: Option<f64>,
    /// For --paganin: the metres from the object to the detector
    #[arg(long, value_name = "D", value_parser = args::positive, requires = "paganin")]
    propagation: Option<f64>,
    /// Remove the stripes of the sinograms, which would become rings
    #[arg(long)]
    rings: bool,
}

#[derive(Clone)]
pub enum Frames {
    File(PathBuf),
    Level(f32),
}

/// A number is a level, unless a file has that name.
impl From<std::ffi::OsString> for Frames {
    fn from(text: std::ffi::OsString) -> Self {
        match text.to_str().map(args::finite) {
            Some(Ok(level)) if !Path::new(&text).exists() => Self::Level(level as f32),
            _ => Self::File(text.into()),
        }
    }
}

impl Frames {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn level(&self) -> Option<f32> {
        if let Self::Level(level) = *self { Some(level) } else { None }
    }
}

impl Args {
    pub fn add_to(&self, options: ReconstructOptions) -> Result<ReconstructOptions> {
        let options = options.zingers(self.zingers).bin(self.bin.unwrap_or(1)).rings(self.rings);
        Ok(match (self.paganin, self.energy, self.propagation) {
            (Some(ratio), Some(energy), Some(distance)) => {
                options.paganin(Paganin::new(ratio, energy, distance)?)
            }
            _ => options,
        })
    }
}

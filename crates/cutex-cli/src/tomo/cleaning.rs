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
    /// Flat-field frames, which are averaged, or one value for all pixels. With these, or with flats in its own file or
    /// folder, the scan is read as counts, and otherwise as line integrals
    #[arg(long, value_name = "F")]
    pub flat: Option<Frames>,
    /// Dark-field frames, which are averaged, or one value for all pixels
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    pub dark: Option<Frames>,
    /// Remove zingers (stray hits on the detector), and combine the flats and the darks by median instead of mean
    #[arg(long)]
    zingers: bool,
    /// Bin the detector by averaging N x N pixels. The geometry flags still refer to the unbinned pixels
    #[arg(long, value_name = "N", value_parser = args::count)]
    bin: Option<usize>,
    /// Apply Paganin phase retrieval, for a material with this ratio of delta to beta. Lengths are then in metres
    #[arg(long, value_name = "DELTA_BETA", value_parser = args::positive, requires_all = ["energy", "propagation"])]
    pub paganin: Option<f64>,
    /// For --paganin: the beam energy, in keV
    #[arg(long, value_name = "KEV", value_parser = args::positive, requires = "paganin")]
    energy: Option<f64>,
    /// For --paganin: the distance from the object to the detector, in metres
    #[arg(long, value_name = "D", value_parser = args::positive, requires = "paganin")]
    propagation: Option<f64>,
    /// Remove stripes from the sinograms, which would become ring artefacts
    #[arg(long)]
    rings: bool,
}

#[derive(Clone)]
pub enum Frames {
    File(PathBuf),
    Level(f32),
}

/// Parses a number as a constant level, unless a file has that name.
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

//! What a warp is asked to do, by the command's flags or by Python's keywords.

use std::path::PathBuf;

use anyhow::Result;
use cutex_io::data::ArraySource;
use cutex_io::{Input, Output};
use cutex_ops::resample::Mode;

use crate::args::usage;

/// A matrix with at least this many entries is one for a volume.
const VOLUME_MATRIX_ENTRIES: usize = 12;

/// Each field is the flag of its name.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Request {
    pub rotate: Option<f64>,
    pub zoom: Option<Vec<f64>>,
    pub spacing: Option<Vec<f64>>,
    pub matrix: Option<Input>,
    pub map: Option<Input>,
    pub shape: Option<Vec<usize>>,
    pub fit: bool,
    pub like: Option<Input>,
    pub transforms: Vec<PathBuf>,
    pub flirt: Option<PathBuf>,
    pub axes: Option<String>,
}

impl Request {
    /// Refuses flags that do not go together.
    pub(super) fn check(&self) -> Result<()> {
        let given = [
            ("--rotate", self.rotate.is_some()),
            ("--zoom", self.zoom.is_some()),
            ("--spacing", self.spacing.is_some()),
            ("--matrix", self.matrix.is_some()),
            ("--map", self.map.is_some()),
            ("--transform", !self.transforms.is_empty()),
            ("--flirt", self.flirt.is_some()),
        ];
        let given: Vec<_> = given.iter().filter(|flag| flag.1).map(|flag| flag.0).collect();
        usage!(given.len() <= 1, "{} do not go together", given.join(" and "));
        let (flag, has_reference) = (given.first().copied(), self.like.is_some());
        match flag {
            None => {
                usage!(has_reference, "give one of --rotate, --zoom, --spacing, --matrix, --map and --like")
            }
            Some(flag @ ("--transform" | "--flirt")) => usage!(has_reference, "{flag} needs --like"),
            Some("--matrix" | "--map") => {}
            Some(flag) => usage!(!has_reference, "{flag} and --like do not go together"),
        }
        let sizes = [self.shape.is_some(), self.fit, has_reference || self.map.is_some()];
        usage!(
            sizes.into_iter().filter(|&is_given| is_given).count() <= 1,
            "only one of --shape, --fit, and --like or --map can give the output's shape"
        );
        let factors = self.zoom.iter().chain(&self.spacing).flatten();
        usage!(
            { factors }.all(|factor| factor.is_finite() && *factor > 0.0),
            "--zoom and --spacing take numbers above 0"
        );
        usage!(self.rotate.is_none_or(f64::is_finite), "--rotate takes a finite number");
        Ok(())
    }

    /// Whether the flags describe three axes in space.
    pub(super) fn is_for_volume(&self) -> bool {
        let entries = |matrix: &Input| matrix.shape().axes().iter().product::<usize>();
        self.shape.as_ref().is_some_and(|shape| shape.len() == 3)
            || self.zoom.iter().chain(&self.spacing).any(|factors| factors.len() == 3)
            || self.matrix.as_ref().is_some_and(|matrix| entries(matrix) >= VOLUME_MATRIX_ENTRIES)
            || self.map.as_ref().is_some_and(|map| map.shape().axes().first() == Some(&3))
    }

    /// ITK's transforms get ITK's boundary mode. So does a new spacing, whose outer pixels may lie past the old ones.
    pub fn default_mode(&self) -> Mode {
        if self.spacing.is_some() || !self.transforms.is_empty() { Mode::Itk } else { Mode::Constant }
    }

    /// Keeps the output from replacing what is read. A file that holds only the input may be replaced by its new version.
    pub fn protect(&self, output: Output, input: &Input) -> Result<Output> {
        let arrays = [
            self.matrix.as_ref(),
            self.map.as_ref(),
            self.like.as_ref(),
            Some(input).filter(|input| !input.is_whole_file()),
        ];
        Ok(output.apart_from(
            arrays.into_iter().flatten().flat_map(Input::files).chain(&self.transforms).chain(&self.flirt),
        )?)
    }
}

//! The stages that turn each view of a scan into clean line integrals.

use cutex::Device;
use glam::DVec3;

use super::options::ReconstructOptions;
use crate::Result;
use crate::error::ensure;
use crate::plan::Stage;
use crate::tomo::paganin::Retrieval;
use crate::tomo::pixels::{Binning, Zingers};
use crate::tomo::{FlatField, Geometry, binned_size};

/// A pixel counts as square if its sides differ by less than this fraction.
const SQUARE_TOLERANCE: f64 = 0.01;

pub struct Preprocessing {
    pub flat_field: Option<FlatField>,
    zingers: Option<Zingers>,
    binning: Option<Binning>,
    retrieval: Option<Retrieval>,
}

impl Preprocessing {
    /// `geometry` describes the detector before binning.
    pub fn new(
        device: &Device,
        geometry: &Geometry,
        flat_field: Option<FlatField>,
        options: &ReconstructOptions,
    ) -> Result<Self> {
        let (size @ [columns, rows, _], factor) = (geometry.size(), options.binning.unwrap_or(1));
        let (detector, [binned_columns, binned_rows, _]) = ([columns, rows], binned_size(size, factor)?);
        let [width, height] = [6, 9].map(|start| DVec3::from_slice(&geometry.vectors()[0][start..]).length());
        ensure!(
            options.paganin.is_none() || rows == 1 || (height / width - 1.0).abs() < SQUARE_TOLERANCE,
            Geometry,
            "phase retrieval needs square pixels, and these are {width:.4e} wide and {height:.4e} high"
        );
        // By Fresnel's scaling theorem, magnification divides both the propagation distance and the pixel size.
        let pixel = (width * geometry.pixel_at_axis()).sqrt() * factor as f64;
        Ok(Self {
            zingers: options.removes_zingers.then_some(Zingers { detector }),
            binning: (factor > 1).then_some(Binning { detector, factor, is_counts: flat_field.is_some() }),
            retrieval: options
                .paganin
                .map(|paganin| paganin.stage(device, [binned_columns, binned_rows], pixel))
                .transpose()?,
            flat_field,
        })
    }

    pub fn stages(&self) -> Vec<&dyn Stage> {
        fn any(stage: &Option<impl Stage>) -> Option<&dyn Stage> {
            stage.as_ref().map(|stage| stage as _)
        }
        [any(&self.flat_field), any(&self.zingers), any(&self.binning), any(&self.retrieval)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The binning factors along the columns and the rows.
    pub fn factors(&self) -> [usize; 2] {
        self.binning.as_ref().map_or([1; 2], Binning::factors)
    }

    /// The geometry of the views after preprocessing.
    pub fn geometry(&self, geometry: Geometry) -> Result<Geometry> {
        if self.binning.is_some() { geometry.binned(self.factors()) } else { Ok(geometry) }
    }
}

impl std::fmt::Debug for Preprocessing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Preprocessing").finish_non_exhaustive()
    }
}

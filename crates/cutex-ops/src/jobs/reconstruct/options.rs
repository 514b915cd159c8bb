//! The options of a reconstruction.

use std::ops::Range;

use crate::Weights;
use crate::tomo::{Filter, Padding, Paganin};

/// The method of a reconstruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Filtered back-projection, which for a cone beam is FDK.
    #[default]
    Fbp,
    /// [`Sirt`](crate::tomo::Sirt).
    Sirt,
    /// [`Cgls`](crate::tomo::Cgls).
    Cgls,
    /// [Gridding](crate::tomo::Projector::fourier), for a parallel beam.
    Fourier,
}

/// How to reconstruct. The default is FBP with the ramp filter, into a volume that is as wide and as high as the detector.
/// A method ignores the options of the others.
///
/// The stages that are asked for run in this order: flat-field correction, zinger removal, binning, phase retrieval and ring
/// removal.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct ReconstructOptions {
    pub(super) method: Method,
    pub(super) filter: Filter,
    iterations: Option<usize>,
    pub(super) non_negative: bool,
    pub(super) is_matched: bool,
    pub(super) size: Option<usize>,
    pub(super) voxel: Option<f64>,
    pub(super) slices: Option<Range<usize>>,
    pub(super) finds_center: bool,
    pub(super) weights: Weights,
    pub(super) padding: Padding,
    pub(super) removes_rings: bool,
    pub(super) removes_zingers: bool,
    pub(super) paganin: Option<Paganin>,
    pub(super) binning: Option<usize>,
    pub(super) height: Option<usize>,
    pub(super) offset: Option<[f64; 3]>,
    pub(super) trial_centers: Option<Vec<f64>>,
}

impl ReconstructOptions {
    /// Sets the method.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Sets the filter of FBP and of gridding.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets the number of iterations, which by default is 100 for SIRT and 20 for CGLS.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations: Some(iterations), ..self }
    }

    /// Sets whether SIRT keeps the voxels from going below 0.
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { non_negative, ..self }
    }

    /// Sets whether SIRT and CGLS use the [exact transpose](crate::tomo::Projector::adjoint) of the projection, with exact
    /// weights.
    pub fn matched(self, is_matched: bool) -> Self {
        Self { is_matched, ..self }
    }

    /// Sets the number of voxels along x and y.
    pub fn size(self, voxels: usize) -> Self {
        Self { size: Some(voxels), ..self }
    }

    /// Sets the side of a voxel, which by default is that of a pixel at the axis.
    pub fn voxel(self, side: f64) -> Self {
        Self { voxel: Some(side), ..self }
    }

    /// Makes only these slices. The end may lie past the last slice, so that jobs which share a scan can all ask for as many.
    pub fn slices(self, slices: Range<usize>) -> Self {
        Self { slices: Some(slices), ..self }
    }

    /// Sets whether the axis is [found from the data](crate::tomo::find_center), which takes a circular orbit.
    pub fn find_center(self, finds_center: bool) -> Self {
        Self { finds_center, ..self }
    }

    /// Sets the precision of the weights.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets what the filter of FBP and of gridding takes to lie beyond the detector.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// Sets whether [rings are removed](crate::tomo::remove_rings).
    pub fn rings(self, removes_rings: bool) -> Self {
        Self { removes_rings, ..self }
    }

    /// Sets whether [zingers are removed](crate::tomo::remove_zingers). If so, the flats and the darks are combined by their
    /// median.
    pub fn zingers(self, removes_zingers: bool) -> Self {
        Self { removes_zingers, ..self }
    }

    /// Retrieves the phase. The geometry's lengths must then be in metres.
    pub fn paganin(self, paganin: Paganin) -> Self {
        Self { paganin: Some(paganin), ..self }
    }

    /// [Averages](crate::tomo::bin_pixels) `factor` x `factor` pixels. The trajectory still describes the detector's own pixels,
    /// and the default size and voxel follow the bins.
    pub fn bin(self, factor: usize) -> Self {
        Self { binning: Some(factor), ..self }
    }

    /// Sets the number of slices. By default they span the detector's height at the axis, in all views.
    pub fn height(self, slices: usize) -> Self {
        Self { height: Some(slices), ..self }
    }

    /// Sets the position of the volume's centre, x first. By default it lies on the axis, in the middle of what the scan sees.
    pub fn offset(self, center: [f64; 3]) -> Self {
        Self { offset: Some(center), ..self }
    }

    /// Makes the middle one of the slices once for each of these columns of the axis. The output then has a plane for each.
    pub fn trial_centers(self, columns: Vec<f64>) -> Self {
        Self { trial_centers: Some(columns), ..self }
    }

    /// The number of iterations, unless the method is a direct one.
    pub(super) fn iteration_count(&self) -> Option<usize> {
        match self.method {
            Method::Fbp | Method::Fourier => None,
            Method::Sirt => self.iterations.or(Some(100)),
            Method::Cgls => self.iterations.or(Some(20)),
        }
    }
}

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

/// The options of a reconstruction. The default is FBP with the ramp filter, into a volume that is as wide and as high
/// as the detector. Options that do not apply to the chosen method are ignored.
///
/// The preprocessing stages that are enabled run in this order: flat-field correction, zinger removal, binning, phase
/// retrieval and ring removal.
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

    /// Sets whether SIRT constrains the voxels to be non-negative.
    pub fn non_negative(self, non_negative: bool) -> Self {
        Self { non_negative, ..self }
    }

    /// Sets whether SIRT and CGLS use the [exact transpose](crate::tomo::Projector::transpose) of the projection, with exact
    /// weights.
    pub fn matched(self, is_matched: bool) -> Self {
        Self { is_matched, ..self }
    }

    /// Sets the number of voxels along x and y.
    pub fn size(self, voxels: usize) -> Self {
        Self { size: Some(voxels), ..self }
    }

    /// Sets the side of a voxel, which by default is the width of a detector pixel scaled to the rotation axis.
    pub fn voxel(self, side: f64) -> Self {
        Self { voxel: Some(side), ..self }
    }

    /// Reconstructs only these slices. The range may end past the last slice, so that jobs which divide a scan between
    /// them can all ask for the same number of slices.
    pub fn slices(self, slices: Range<usize>) -> Self {
        Self { slices: Some(slices), ..self }
    }

    /// Sets whether the rotation axis is [found from the data](crate::tomo::find_center), which requires a circular
    /// orbit.
    pub fn find_center(self, finds_center: bool) -> Self {
        Self { finds_center, ..self }
    }

    /// Sets the precision of the interpolation weights.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets how FBP and gridding pad each row beyond the detector before they filter it.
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

    /// Enables Paganin's phase retrieval. The geometry's lengths must then be in metres.
    pub fn paganin(self, paganin: Paganin) -> Self {
        Self { paganin: Some(paganin), ..self }
    }

    /// [Averages](crate::tomo::bin_pixels) `factor` x `factor` pixels. The trajectory still describes the unbinned
    /// pixels, and the defaults for the volume's size and the voxel's side are those of the binned detector.
    pub fn bin(self, factor: usize) -> Self {
        Self { binning: Some(factor), ..self }
    }

    /// Sets the number of slices. By default they cover the range of heights on the rotation axis that the detector
    /// covers over all views.
    pub fn height(self, slices: usize) -> Self {
        Self { height: Some(slices), ..self }
    }

    /// Sets the position of the volume's centre, x first. By default it lies on the rotation axis, in the middle of the
    /// scanned range of heights.
    pub fn offset(self, center: [f64; 3]) -> Self {
        Self { offset: Some(center), ..self }
    }

    /// Reconstructs the middle one of the selected slices once for each of these trial centres of rotation, which are
    /// given as detector columns. The output then has one plane for each centre.
    pub fn trial_centers(self, columns: Vec<f64>) -> Self {
        Self { trial_centers: Some(columns), ..self }
    }

    /// The number of iterations, or `None` if the method is not iterative.
    pub(super) fn iteration_count(&self) -> Option<usize> {
        match self.method {
            Method::Fbp | Method::Fourier => None,
            Method::Sirt => self.iterations.or(Some(100)),
            Method::Cgls => self.iterations.or(Some(20)),
        }
    }
}

//! The projection and back-projection operators.

use cutex::{Buffer3d, Device};
use cutex_kernels::tomo::fourier::MAX_SLICES;

use super::back::Back;
use super::filter::Filtering;
use super::forward::Forward;
use super::fourier::Gridding;
use super::layout::Layout;
use super::operator::Operator;
use super::setup::Setup;
use super::transpose::Transpose;
use super::{Filter, Geometry, Grid, Padding};
use crate::data::Part;
use crate::error::ensure;
use crate::plan::pieces;
use crate::{Result, Weights};

/// More scratch memory than this makes neither projection nor back-projection faster.
pub(super) const MAX_SCRATCH_BYTES: usize = 1 << 30;
/// By default, the scratch memory of each operator takes at most the device's memory divided by this.
const SCRATCH_DIVISOR: u64 = 16;

/// Projection and back-projection between a scan and a volume, on one device.
///
/// The methods queue their work on the device, and the projector keeps its [scratch memory](Self::scratch_limit) from
/// call to call. A call that has to allocate may wait for the device.
#[derive(Debug)]
pub struct Projector {
    pub(super) setup: Setup,
    pub(super) forward: Forward,
    pub(super) back: Back,
    pub(super) transpose: Transpose,
    filtering: Option<Filtering>,
    gridding: Option<Gridding>,
    scratch_bytes: usize,
    is_matched: bool,
    pub(super) padding: Padding,
}

impl Projector {
    /// Checks that the geometry and the grid are compatible, and uploads the geometry.
    pub fn new(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<Self> {
        let setup = Setup::new(device, geometry, grid, weights)?;
        let scratch_bytes = (device.total_memory() / SCRATCH_DIVISOR).min(MAX_SCRATCH_BYTES as u64) as usize;
        Ok(Self {
            setup,
            forward: Forward::new(scratch_bytes),
            back: Back::new(scratch_bytes),
            transpose: Transpose::new(scratch_bytes),
            filtering: None,
            gridding: None,
            scratch_bytes,
            is_matched: false,
            padding: Padding::None,
        })
    }

    /// Sets the limit on scratch memory in bytes, which applies to projection and back-projection separately. A lower
    /// limit makes them slower, and the limit is exceeded if one view or four slices need more. The default is 1 GiB,
    /// or a sixteenth of the device's memory if that is less. A limit above 4 GiB counts as 4 GiB.
    #[must_use]
    pub fn scratch_limit(self, bytes: u64) -> Self {
        let scratch_bytes = usize::try_from(bytes.min(1 << 32)).unwrap_or(usize::MAX);
        Self {
            forward: Forward::new(scratch_bytes),
            back: Back::new(scratch_bytes),
            transpose: Transpose::new(scratch_bytes),
            filtering: None,
            gridding: None,
            scratch_bytes,
            ..self
        }
    }

    /// Sets whether the solvers use the exact [`transpose`](Self::transpose) in place of [`back`](Self::back). If so,
    /// the weights become exact too, and stay so.
    #[must_use]
    pub fn matched(mut self, is_matched: bool) -> Self {
        if is_matched {
            self.setup.use_exact_weights();
        }
        Self { is_matched, ..self }
    }

    /// Sets how [`fbp`](Self::fbp) and [`fourier`](Self::fourier) pad each row beyond the detector before they filter
    /// it.
    #[must_use]
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    #[doc(hidden)]
    pub fn set_padding(&mut self, padding: Padding) {
        self.padding = padding;
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.setup.layout
    }

    /// The device that the projector runs on.
    pub fn device(&self) -> &Device {
        &self.setup.device
    }

    /// The interpolation weights that the projector uses, which may differ from those requested. Exact weights replace
    /// hardware weights if every ray keeps a constant z, because they are then faster. They also replace half weights
    /// where those do not suit the geometry.
    pub fn weights(&self) -> Weights {
        self.setup.weights
    }

    /// Replaces the projections with the volume's line integrals, by Joseph's method.
    pub fn forward(&mut self, volume: &Buffer3d<f32>, projections: &mut Buffer3d<f32>) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        projections.fill(0.0)?;
        self.forward.add(&self.setup, (volume, &slices), (projections, &all))
    }

    /// Replaces the volume with the voxel-driven back-projection, in which each voxel interpolates the detector in
    /// every view. It is scaled like the adjoint of [`forward`](Self::forward), but only approximates that adjoint.
    pub fn back(&mut self, projections: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        volume.fill(0.0)?;
        self.back.add(&self.setup, None, (projections, &all), (volume, &slices))
    }

    /// Replaces the volume with the transpose of [`forward`](Self::forward), applied to the projections. With exact
    /// weights the two are adjoint up to the rounding errors of their sums, and with hardware weights up to the
    /// precision of those weights.
    ///
    /// It is computed as a gather without atomics, so the result is bit-identical in every run. It is slower than
    /// [`back`](Self::back).
    #[doc(alias = "adjoint")]
    pub fn transpose(&mut self, projections: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> Result<()> {
        self.check(projections, volume)?;
        volume.fill(0.0)?;
        self.transpose.add(&self.setup, projections, volume)
    }

    /// Replaces the volume with the filtered back-projection, which for a cone beam is FDK.
    ///
    /// The views must lie on a circle about z, in any order and at any spacing. Rays that are measured twice get
    /// redundancy weights: a fan-beam or cone-beam scan of less than a full turn gets Parker's weights.
    #[doc(alias("fdk", "iradon"))]
    pub fn fbp(
        &mut self,
        projections: &Buffer3d<f32>,
        filter: Filter,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (all, slices) = self.check(projections, volume)?;
        let filter = (filter, self.padding);
        let filtering = match self.filtering.take().filter(|known| known.kind == filter) {
            Some(known) => known,
            None => Filtering::new(&self.setup, filter)?,
        };
        let filtering = self.filtering.insert(filtering);
        volume.fill(0.0)?;
        self.back.add(&self.setup, Some(filtering), (projections, &all), (volume, &slices))
    }

    /// Replaces the volume with a gridding reconstruction, for a parallel beam whose rays and detector rows are
    /// perpendicular to z.
    ///
    /// It takes the same views and filters as [`fbp`](Self::fbp), and gives nearly the same values. For large
    /// slices it is many times faster. It works on up to eight slices at once, each with scratch memory of about ten
    /// times its size. A low [limit](Self::scratch_limit) reduces that number, down to one.
    #[doc(alias("gridrec", "nufft"))]
    pub fn fourier(
        &mut self,
        projections: &Buffer3d<f32>,
        filter: Filter,
        volume: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let ((all, slices), setup) = (self.check(projections, volume)?, &self.setup);
        let filter = (filter, self.padding);
        let known = self.gridding.take().filter(|known| known.filtering.kind == filter);
        let gridding = self.gridding.insert(known.map_or_else(|| Gridding::new(setup, filter), Ok)?);
        volume.fill(0.0)?;
        // The scratch limit is for each of projection and back-projection, and gridding takes as much as both.
        let room = 2 * self.scratch_bytes;
        let thickness = (2..=MAX_SLICES).rfind(|&count| gridding.bytes(setup, count) <= room).unwrap_or(1);
        for slab in pieces(&slices, thickness) {
            let rows = setup.layout.rows(&all.planes, &slab).len().max(1);
            let batch = self.scratch_bytes / (rows * gridding.filtering.bytes_for_row(setup));
            gridding.add(setup, (projections, &all), &slab, batch.min(setup.device.limits().layers))?;
            gridding.finish(setup, volume, slab.start)?;
        }
        Ok(())
    }

    /// Validates the shapes, and returns the full ranges of the scan and of the volume.
    pub(super) fn check(
        &self,
        projections: &Buffer3d<f32>,
        volume: &Buffer3d<f32>,
    ) -> Result<(Part, std::ops::Range<usize>)> {
        let Setup { device, layout, .. } = &self.setup;
        let (scan, grid) = (layout.scan, layout.grid.size());
        ensure!(
            projections.size() == scan,
            Shape,
            "the projections have the size {:?}, and the geometry's columns, rows and views are {scan:?}",
            projections.size()
        );
        ensure!(
            volume.size() == grid,
            Shape,
            "the volume has the size {:?}, and the grid has {grid:?}",
            volume.size()
        );
        ensure!(
            projections.device() == device && volume.device() == device,
            Argument,
            "the projections and the volume must be on the projector's device, or on a clone of it"
        );
        Ok((Part::new(0..scan[2], 0..scan[1]), 0..grid[2]))
    }
}

/// The operator's `adjoint` is [`Projector::back`], unless the projector is [matched](Projector::matched).
impl Operator for Projector {
    fn domain(&self) -> [usize; 3] {
        self.setup.layout.grid.size()
    }

    fn forward(&mut self, volume: &Buffer3d<f32>, projections: &mut Buffer3d<f32>) -> Result<()> {
        Self::forward(self, volume, projections)
    }

    fn adjoint(&mut self, projections: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> Result<()> {
        if self.is_matched { self.transpose(projections, volume) } else { self.back(projections, volume) }
    }

    /// Half a voxel, because a ray that only grazes the volume would amplify its noise.
    fn min_row_sum(&self) -> f32 {
        self.setup.layout.grid.voxel() as f32 / 2.0
    }
}

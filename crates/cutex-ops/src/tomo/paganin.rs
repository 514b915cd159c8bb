//! Single-distance phase retrieval.

use std::f64::consts::PI;
use std::ops::Range;

use cutex::{Buffer3d, Device};
use cutex_kernels::fft::Complex;
use cutex_kernels::tomo::paganin::{filter_columns, filtered_integrals, transmission_spectra};

use super::pixels::apply_to_all;
use crate::Result;
use crate::data::Part;
use crate::error::ensure;
use crate::fft::Fft;
use crate::plan::{Batch, Memory, Stage, row_bytes, steps, with_halo};

/// Planck's constant times the speed of light, in keV times metres.
const PLANCK_TIMES_LIGHT: f64 = 1.239_841_984e-9;
/// The filter is truncated at `HALO_LENGTHS` decay lengths plus `HALO_PIXELS` pixels, beyond which 2e-4 of its weight
/// remains.
const HALO_LENGTHS: f64 = 8.0;
const HALO_PIXELS: usize = 16;
/// The decay lengths in pixels that are accepted. A shorter filter does nothing, and a longer one leaves no detail.
const DECAY_LENGTHS: Range<f64> = 0.01..2000.0;
/// The spectra of the views that are filtered together take about this much memory.
const SPECTRA_BYTES: usize = 512 << 20;

/// Paganin's phase retrieval, for an object of one material.
///
/// It divides the spectrum of the transmission by `1 + delta / beta * wavelength * distance / (4 pi) * k^2`, where `k`
/// is in radians per metre. The views are padded with their edge values. The result is the line integral of the
/// attenuation, which is the thickness times `4 pi beta / wavelength`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paganin {
    /// The factor of `k^2`, in square metres.
    area: f64,
}

impl Paganin {
    /// The energy is in keV. The distance is from the object to the detector, in metres.
    pub fn new(delta_over_beta: f64, energy: f64, distance: f64) -> Result<Self> {
        for (name, value) in [
            ("delta over beta", delta_over_beta),
            ("the energy", energy),
            ("the propagation distance", distance),
        ] {
            ensure!(value > 0.0 && value.is_finite(), Argument, "{name} is {value}, and must be above 0");
        }
        Ok(Self { area: delta_over_beta * PLANCK_TIMES_LIGHT / energy * distance / (4.0 * PI) })
    }

    /// Queues the retrieval from line integrals, `-ln(transmission)`. `pixel` is the side of a pixel in metres. For a
    /// beam with the magnification `M`, pass the detector's pixel size divided by the square root of `M`.
    pub fn apply(&self, projections: &Buffer3d<f32>, pixel: f64, output: &mut Buffer3d<f32>) -> Result<()> {
        let size @ [columns, rows, _] = projections.size();
        apply_to_all(&self.stage(projections.device(), [columns, rows], pixel)?, projections, output, size)
    }

    pub(crate) fn stage(&self, device: &Device, detector: [usize; 2], pixel: f64) -> Result<Retrieval> {
        let length = self.area.sqrt() / pixel;
        ensure!(
            DECAY_LENGTHS.contains(&length),
            Argument,
            "with a pixel of {pixel:.3e} m, Paganin's filter is {length:.3e} pixels wide, and must be {} to {}: are the pixel and \
             the distance in metres, and the energy in keV?",
            DECAY_LENGTHS.start,
            DECAY_LENGTHS.end
        );
        let halo = (HALO_LENGTHS * length) as usize + HALO_PIXELS;
        let fft = Fft::at_least(device, detector[0] + 2 * halo)?;
        let row_bytes = row_bytes(device, fft.length() * size_of::<Complex>());
        Ok(Retrieval { detector, alpha: (length * length) as f32, halo, fft, row_bytes })
    }
}

pub struct Retrieval {
    detector: [usize; 2],
    /// The factor of `k^2`, in squared pixels.
    alpha: f32,
    halo: usize,
    fft: Fft,
    /// The pitch of a spectrum.
    row_bytes: usize,
}

impl Stage for Retrieval {
    fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        with_halo(rows, self.halo, self.detector[1])
    }

    /// Each pair of views has two spectra, and the last view may be alone.
    fn memory(&self, rows: usize) -> Memory {
        Memory { fixed: self.fft.bytes() + self.row_bytes * rows, per_plane: self.row_bytes * rows }
    }

    fn apply(&self, (input, from): Batch, (output, to): (&mut Buffer3d<f32>, &Part)) -> Result<()> {
        let (device, length, plan) = (input.device(), self.fft.length(), self.fft.plan());
        let size @ [columns, rows, views] = to.size(self.detector[0]);
        let pairs = (SPECTRA_BYTES / (self.row_bytes * from.rows.len()))
            .clamp(1, views.div_ceil(2).min(u16::MAX.into()));
        let mut spectra = Buffer3d::for_overwrite(device, [length, from.rows.len(), pairs])?;
        let mut filtered = Buffer3d::for_overwrite(device, [length, rows, pairs])?;
        let kept = [(to.rows.start - from.rows.start) as u32, rows as u32];
        for views in steps(&(0..views), 2 * pairs) {
            let values = input.slice_at([0, 0, views.start], [columns, from.rows.len(), views.len()])?;
            let (pairs, to) = (
                views.len().div_ceil(2),
                (output.scatter(), size.map(|length| length as u32), views.start as u32),
            );
            // SAFETY: the extents of both transforms come from `Fft::extent`, so they have one block for each part of
            // the plan.
            unsafe {
                transmission_spectra(
                    device,
                    self.fft.extent(from.rows.len(), pairs),
                    plan,
                    values,
                    spectra.scatter(),
                )?;
                filter_columns(
                    device,
                    [length, pairs],
                    spectra.slice(),
                    self.alpha,
                    kept,
                    filtered.scatter(),
                )?;
                filtered_integrals(device, self.fft.extent(rows, pairs), plan, filtered.slice(), to)?;
            }
        }
        Ok(())
    }
}

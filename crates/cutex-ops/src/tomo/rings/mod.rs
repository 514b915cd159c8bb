//! Removes the stripes of a sinogram, which would become rings.
//!
//! The kinds of stripes, and the use of sorting, are those of Vo, Atwood and Drakopoulos (Optics Express 26, 2018). Here each
//! step first measures whether there is anything to remove, so that a clean scan keeps its detail.

mod profile;
mod table;

use cutex::{Buffer2d, Buffer3d};
use cutex_kernels::tomo::rings::MAX_BINS;
use cutex_kernels::tomo::rings::sinograms::{
    SORT_THREADS, bin_ranks, bin_views, equalize, fill_dead, subtract_offsets,
};

use self::profile::deviation;
use self::table::Table;
use super::geometry::{MAX_SIDE, MAX_VIEWS};
use crate::Result;
use crate::error::ensure;

/// With fewer views than this, a stripe cannot be told from the object.
const MIN_VIEWS: usize = 8;
/// The number of tables that exist at once.
const TABLES: usize = 6;
/// The object's own gradient is estimated as the median of the first differences over this many columns.
const STEP_TAPS: u32 = 9;
/// A partial stripe persists through most of `PARTIAL_BINS` consecutive bins of views, and exceeds `PARTIAL_THRESHOLD`
/// times the noise of a bin.
const PARTIAL_BINS: u32 = 9;
const PARTIAL_THRESHOLD: f32 = 1.5;
/// Dense stripes, which affect all columns, are measured against moving averages of these two widths: one for fine
/// stripes and one for broad ones.
const FINE_COLUMNS: u32 = 5;
const BROAD_COLUMNS: u32 = 15;
/// The strength of equalization rises from 0 to 1 between these two ratios of the fine pattern that all bins share to
/// its noise. Noise alone gives a ratio of 1.3.
const DENSE_RATIOS: [f32; 2] = [1.8, 2.4];
/// The strength of the wider filters of equalization rises from 0 to 1 between these two ratios of the broad pattern to
/// the fine one. Uncorrelated stripes give a ratio of 1.1.
const BROAD_RATIOS: [f32; 2] = [1.25, 1.5];
/// The filters of equalization: the taps and the stride of a median, and the width of a moving average.
const SCALES: [(u32, u32, u32); 3] = [(9, 1, 5), (15, 2, 21), (25, 5, 61)];
/// Each filter but the first is used only if the detector is at least this many times as wide as the filter. A wider
/// filter would remove the object's own shape.
const MIN_FILTER_WIDTHS: usize = 10;
/// A stripe keeps its amplitude through most of this many consecutive rank bins.
const RANK_BINS: u32 = 17;
/// Equalization corrects by at most this many standard deviations of the stripes, which spares the object's edges.
const MAX_DEVIATIONS: f32 = 3.0;

fn bins(views: usize) -> usize {
    (views.clamp(1, MAX_BINS as usize) - 1) / 2 * 2 + 1
}

/// The number of rows of scratch memory that each row of a scan takes.
pub(super) fn scratch_rows(views: usize) -> usize {
    TABLES * (bins(views) + 1)
}

/// Removes dead, large, full and partial stripes from line integrals, in place. The call waits for the device.
///
/// The views must be in the order of their angles, and each detector row is processed independently. `center` is the
/// column of the rotation axis, which by default is the middle of the detector. A wide stripe that has a mirror image
/// about the axis is assumed to be the wall of a tube, and is kept.
#[doc(alias("remove_all_stripe", "remove_stripes"))]
pub fn remove_rings(projections: &mut Buffer3d<f32>, center: Option<f64>) -> Result<()> {
    let size @ [columns, _, views] = projections.size();
    ensure!(
        (MIN_VIEWS..=MAX_VIEWS).contains(&views) && columns <= MAX_SIDE,
        Shape,
        "ring removal takes {MIN_VIEWS} to {MAX_VIEWS} views of up to {MAX_SIDE} columns, and the scan has the size {size:?}"
    );
    let center = center.unwrap_or((columns as f64 - 1.0) / 2.0);
    ensure!(center.is_finite(), Argument, "the axis is at column {center}");
    let means = repair_dead_columns(projections)?;
    let offsets = sharp_stripes(&means, center)?;
    subtract_offsets(&projections.device().clone(), size, offsets.slice(), projections.out())?;
    let strengths = dense_strengths(&means.minus_moving_average(&offsets, 1)?)?;
    drop((means, offsets));
    if strengths.iter().any(|&[fine, _]| fine > 0.0) {
        equalize_columns(projections, &strengths)?;
    }
    Ok(())
}

/// Interpolates across columns that do not respond or that fluctuate, and returns the means of the bins of views.
fn repair_dead_columns(scan: &mut Buffer3d<f32>) -> Result<Table> {
    let (device, [columns, rows, views]) = (&scan.device().clone(), scan.size());
    let size = [columns, rows, bins(views)];
    let (mut means, mut roughness) = (Table::new(device, size)?, Table::new(device, size)?);
    bin_views(device, size, scan.slice(), means.out(), roughness.out())?;
    let sources = roughness.median_of_bins()?.map_rows(profile::live_neighbours)?.concat();
    if sources.iter().enumerate().any(|(index, &[left, _])| left as usize != index % columns) {
        let sources = Buffer2d::from_slice(device, [columns, rows], &sources)?;
        for values in [scan, &mut means] {
            // SAFETY: `live_neighbours` returns the indices of only live columns.
            unsafe { fill_dead(device, values.size(), sources.slice(), values.scatter()) }?;
        }
    }
    Ok(means)
}

/// The offsets of stripes with sharp edges, in each bin of views.
fn sharp_stripes(means: &Table, center: f64) -> Result<Table> {
    let (device, [columns, rows, bins]) = (means.device(), means.size());
    let steps = means.steps()?;
    let steps = steps.minus_moving_average(&steps.median_of_columns(STEP_TAPS, 1)?, 1)?;
    let common = steps.median_of_bins()?;
    let noise =
        steps.distances_from(&common, bins / 2)?.map_rows(|row| PARTIAL_THRESHOLD * deviation(row))?;
    let (common, scatter) = (common.to_vec()?, steps.distances_from(&common, bins * 3 / 4)?.to_vec()?);
    let row = |row: usize| {
        let edges = profile::edges(&common[row * columns..][..columns], &scatter[row * columns..][..columns]);
        (profile::pulses(&edges, center), edges)
    };
    let (full, edges): (Vec<_>, Vec<_>) = table::for_rows(rows, &row).into_iter().unzip();
    let mut offsets =
        steps.narrow_pulses(&Table::of_rows(device, &edges)?)?.median_of_near_bins(PARTIAL_BINS)?;
    offsets.keep_large(&noise, &Table::of_rows(device, &full)?)?;
    Ok(offsets)
}

/// For each row, the strengths from 0 to 1 with which fine and broad dense stripes are to be removed.
fn dense_strengths(means: &Table) -> Result<Vec<[f32; 2]>> {
    let (bins, fine) = (means.size()[2], means.minus_moving_average(means, FINE_COLUMNS)?);
    let common = fine.median_of_bins()?;
    let noises =
        fine.distances_from(&common, bins / 2)?.map_rows(|row| deviation(row) / (bins as f32).sqrt())?;
    let broad = means.minus_moving_average(means, BROAD_COLUMNS)?.median_of_bins()?.map_rows(deviation)?;
    let ramp = |ratio: f32, [low, high]: [f32; 2]| {
        if ratio > low { ((ratio - low) / (high - low)).min(1.0) } else { 0.0 }
    };
    let strength = |((fine, noise), broad): ((f32, f32), f32)| {
        let strength = ramp(fine / noise, DENSE_RATIOS);
        [strength, strength * ramp(broad / fine, BROAD_RATIOS)]
    };
    Ok(common.map_rows(deviation)?.into_iter().zip(noises).zip(broad).map(strength).collect())
}

/// Sorts each column, smooths the sorted sinogram across the columns, and maps each column's values onto that.
fn equalize_columns(scan: &mut Buffer3d<f32>, strengths: &[[f32; 2]]) -> Result<()> {
    let (device, size @ [columns, rows, views]) = (&scan.device().clone(), scan.size());
    let mut ranked = Table::new(device, [columns, rows, bins(views)])?;
    bin_ranks(device, [columns * SORT_THREADS as usize, rows, 1], scan.slice(), ranked.scatter())?;
    let mut smoothed = Table::new(device, ranked.size())?;
    smoothed.copy_from(&*ranked)?;
    for (scale, (taps, stride, width)) in SCALES.into_iter().enumerate() {
        let strength = |row: &[f32; 2]| row[scale.min(1)];
        if scale > 0
            && ((taps * stride) as usize * MIN_FILTER_WIDTHS > columns
                || strengths.iter().all(|row| strength(row) == 0.0))
        {
            break;
        }
        // On a steep slope, a median filter leaves stripes unchanged, so the slope is subtracted first.
        let level = smoothed.minus_moving_average(&smoothed.median_of_columns(taps, stride)?, width)?;
        let stripes = level.minus_moving_average(&level.median_of_columns(taps, stride)?, 1)?;
        let sizes = stripes.median_of_bins()?.map_rows(deviation)?;
        let limits: Vec<_> =
            sizes.iter().zip(strengths).map(|(size, row)| MAX_DEVIATIONS * size * strength(row)).collect();
        smoothed.subtract_limited(&stripes.median_of_near_bins(RANK_BINS)?, &limits)?;
    }
    Ok(equalize(device, size, ranked.slice(), smoothed.slice(), scan.out())?)
}

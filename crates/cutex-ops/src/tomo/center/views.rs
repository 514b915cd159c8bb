//! Prepares views for matching.

use std::f64::consts::TAU;

use cutex::{Buffer3d, Device};

use crate::error::invalid;
use crate::tomo::coverage::Coverage;
use crate::tomo::rings::remove_rings;
use crate::{Error, Result};

/// With fewer views than this, stripes are left in.
pub const STRIPE_VIEWS: usize = 31;
/// The background is the mean over the detector's width divided by this, on each side.
const BACKGROUND_DIVISOR: usize = 32;
const MIN_BACKGROUND_COLUMNS: usize = 4;

pub fn not_found(reason: &str) -> Error {
    invalid!(CenterNotFound, "cannot find the axis: {reason}")
}

/// The views with different angles, in order, each with its radians from the start of the scanned arc.
pub fn sorted(degrees: &[f64], columns: usize) -> Result<Vec<(usize, f64)>> {
    if degrees.len() < 2 || columns < 8 || degrees.iter().any(|angle| !angle.is_finite()) {
        return Err(not_found("that takes finite angles, two views and eight columns"));
    }
    let offsets =
        Coverage::new(&degrees.iter().map(|angle| angle.to_radians()).collect::<Vec<_>>(), TAU).offsets;
    let mut order: Vec<_> = offsets.into_iter().enumerate().collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    order.dedup_by_key(|(_, angle)| *angle);
    Ok(order)
}

/// Averages each view's rows into at most so many bands. Returns them as `[view][band][column]`, with and without stripes.
pub fn read_bands<E: From<Error>>(
    views: &[usize],
    [columns, most]: [usize; 2],
    read: &mut dyn FnMut(usize) -> Result<Vec<f32>, E>,
) -> Result<[Vec<f32>; 2], E> {
    let (mut bands, mut length) = (Vec::new(), None);
    for &view in views {
        let values = read(view)?;
        if values.is_empty()
            || values.len() != *length.get_or_insert(values.len())
            || !values.len().is_multiple_of(columns)
        {
            return Err(not_found(&format!(
                "a view has {} values, which are not the same rows of {columns}",
                values.len()
            ))
            .into());
        }
        // A last band with fewer rows is noisier, and gets less weight.
        let rows = (values.len() / columns).div_ceil(most);
        for band in values.chunks(rows * columns) {
            bands.extend(
                (0..columns).map(|column| band[column..].iter().step_by(columns).sum::<f32>() / rows as f32),
            );
        }
    }
    if views.len() < STRIPE_VIEWS {
        return Ok([bands.clone(), bands]);
    }
    let clean = || -> Result<_> {
        let mut scan = Buffer3d::from_slice(
            &Device::cpu(),
            [columns, bands.len() / columns / views.len(), views.len()],
            &bands,
        )?;
        // The axis is not known yet, so no stripe has a mirror image.
        remove_rings(&mut scan, Some(-1.0))?;
        Ok(scan.to_vec()?)
    };
    let clean = clean()?;
    Ok([bands, clean])
}

/// Smooths a row with the kernel `[1, 2, 1]`.
pub fn smoothed(row: &[f64]) -> Vec<f64> {
    (0..row.len())
        .map(|i| row[i.saturating_sub(1)] + 2.0 * row[i] + row[(i + 1).min(row.len() - 1)])
        .collect()
}

/// Subtracts what varies slowly along a row. The window narrows towards the ends, so that a slope leaves nothing there.
pub fn without_background(row: &[f64]) -> Vec<f64> {
    let (reach, mut sums) = ((row.len() / BACKGROUND_DIVISOR).max(MIN_BACKGROUND_COLUMNS), vec![0.0]);
    row.iter().enumerate().for_each(|(i, value)| sums.push(sums[i] + value));
    let detail = |i: usize| {
        let reach = reach.min(i).min(row.len() - 1 - i);
        row[i] - (sums[i + reach + 1] - sums[i - reach]) / (2 * reach + 1) as f64
    };
    (0..row.len()).map(detail).collect()
}

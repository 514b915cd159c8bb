//! The tables of stripe removal, on the device.

use std::ops::{Deref, DerefMut};

use cutex::{Buffer1d, Buffer3d, D3, Device, Out, Slice};
use cutex_kernels::tomo::rings::tables::{
    Window, keep_large, narrow_pulses, rank_filter, steps, subtract_limited, subtract_mean,
};
use rayon::prelude::*;

use crate::Result;

/// A launch that fills a table of the given size.
type Launch<'a> = &'a dyn Fn([usize; 3], Out<D3, f32>) -> cutex::Result<()>;

/// Some values for each pixel of a detector, as `[column, row, bin]`. A profile is a table with one bin.
pub struct Table(Buffer3d<f32>);

impl Deref for Table {
    type Target = Buffer3d<f32>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Table {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

pub fn for_rows<T: Send>(rows: usize, work: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    (0..rows).into_par_iter().map(work).collect()
}

impl Table {
    pub fn new(device: &Device, size: [usize; 3]) -> Result<Self> {
        Ok(Self(Buffer3d::for_overwrite(device, size)?))
    }

    pub fn of_rows(device: &Device, rows: &[Vec<f32>]) -> Result<Self> {
        Ok(Self(Buffer3d::from_slice(device, [rows[0].len(), rows.len(), 1], &rows.concat())?))
    }

    /// Downloads a profile, and applies `work` to each of its rows.
    pub fn map_rows<T: Send>(&self, work: impl Fn(&[f32]) -> T + Sync) -> Result<Vec<T>> {
        let (values, [columns, rows, _]) = (self.to_vec()?, self.size());
        Ok(for_rows(rows, &|row| work(&values[row * columns..][..columns])))
    }

    /// Allocates a table with the same columns and rows and with `bins` bins, and fills it with `launch`.
    fn derive(&self, bins: usize, launch: Launch) -> Result<Self> {
        let size = [self.size()[0], self.size()[1], bins];
        let mut result = Self::new(self.device(), size)?;
        launch(size, result.out())?;
        Ok(result)
    }

    fn rank(&self, bins: usize, window: Window, rank: u32, about: Slice<D3, f32>) -> Result<Self> {
        self.derive(bins, &|size, out| {
            rank_filter(self.device(), size, self.slice(), (window, rank), about, out)
        })
    }

    pub fn median_of_columns(&self, taps: u32, stride: u32) -> Result<Self> {
        self.rank(self.size()[2], Window { taps, step: [stride, 0] }, taps / 2, Slice::default())
    }

    pub fn median_of_near_bins(&self, taps: u32) -> Result<Self> {
        self.rank(self.size()[2], Window { taps, step: [0, 1] }, taps / 2, Slice::default())
    }

    fn all_bins(&self) -> Window {
        Window { taps: self.size()[2] as u32, step: [0, 1] }
    }

    /// The profile of the medians of all bins.
    pub fn median_of_bins(&self) -> Result<Self> {
        self.rank(1, self.all_bins(), self.all_bins().taps / 2, Slice::default())
    }

    /// For each pixel, ranks the absolute deviations of the bins from `profile`, and returns the one of rank `rank`.
    pub fn distances_from(&self, profile: &Self, rank: usize) -> Result<Self> {
        self.rank(1, self.all_bins(), rank as u32, profile.slice())
    }

    /// Returns this table minus the moving average of `other` over `width` columns. `width` is odd.
    pub fn minus_moving_average(&self, other: &Self, width: u32) -> Result<Self> {
        self.derive(self.size()[2], &|size, out| {
            subtract_mean(self.device(), size, self.slice(), other.slice(), width, out)
        })
    }

    pub fn steps(&self) -> Result<Self> {
        self.derive(self.size()[2], &|size, out| steps(self.device(), size, self.slice(), out))
    }

    /// Returns the stripes that are one or two columns wide, from a table of first differences. The edges in `known`
    /// are subtracted first.
    pub fn narrow_pulses(&self, known: &Self) -> Result<Self> {
        self.derive(self.size()[2], &|size, out| {
            narrow_pulses(self.device(), size, self.slice(), known.slice(), out)
        })
    }

    /// Zeroes the values whose magnitude is at most their row's limit, and then adds a profile.
    pub fn keep_large(&mut self, limits: &[f32], profile: &Self) -> Result<()> {
        let limits = Buffer1d::from_slice(self.device(), limits.len(), limits)?;
        Ok(keep_large(limits.device(), self.size(), limits.slice(), profile.slice(), self.out())?)
    }

    /// Subtracts the stripes, with their magnitude clamped to their row's limit.
    pub fn subtract_limited(&mut self, stripes: &Self, limits: &[f32]) -> Result<()> {
        let limits = Buffer1d::from_slice(self.device(), limits.len(), limits)?;
        Ok(subtract_limited(limits.device(), self.size(), stripes.slice(), limits.slice(), self.out())?)
    }
}

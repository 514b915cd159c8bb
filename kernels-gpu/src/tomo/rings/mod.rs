//! Stripe removal. [`sinograms`] reduces each column of a sinogram to a few bins, and applies corrections to it. The
//! [`tables`] of those bins are `[column, row, bin]`. A profile is a table with one bin.

pub mod sinograms;
pub mod tables;

/// The maximum number of bins. The number is always odd, so that the median is one of the bins.
pub const MAX_BINS: u32 = 31;

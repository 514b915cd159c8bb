//! Prefix sums.

use cutex::Buffer1d;
use cutex_kernels::algorithms::THREADS;
use cutex_kernels::algorithms::scan::{SPAN, scan, status_words};

use super::Number;
use crate::Result;
use crate::error::ensure;

/// Queues `out[i] = input[0] + .. + input[i]`. Integers wrap. Floats are summed in a fixed order, though not from left
/// to right.
#[doc(alias("DeviceScan", "cumsum", "inclusive_scan"))]
pub fn inclusive_sum<T: Number>(input: &Buffer1d<T>, out: &mut Buffer1d<T>) -> Result<()> {
    prefix_sum(input, true, out)
}

/// Queues `out[i] = input[0] + .. + input[i - 1]`, and `out[0] = 0`. See [`inclusive_sum`].
#[doc(alias = "exclusive_scan")]
pub fn exclusive_sum<T: Number>(input: &Buffer1d<T>, out: &mut Buffer1d<T>) -> Result<()> {
    prefix_sum(input, false, out)
}

fn prefix_sum<T: Number>(input: &Buffer1d<T>, is_inclusive: bool, out: &mut Buffer1d<T>) -> Result<()> {
    let (device, length) = (input.device(), input.size());
    ensure!(
        out.size() == length,
        Shape,
        "the input has {length} elements, and the output {}; they must be equal",
        out.size()
    );
    let tiles = length.div_ceil(SPAN);
    let mut status = Buffer1d::zeroed(device, status_words::<T>(tiles))?;
    let (input, out) = (input.slice_as::<T::Summand>()?, out.scatter_as()?);
    // SAFETY: the status words are zero, and `status_words` gave their number.
    Ok(unsafe { scan(device, tiles * THREADS as usize, input, is_inclusive, status.atomics(), out) }?)
}

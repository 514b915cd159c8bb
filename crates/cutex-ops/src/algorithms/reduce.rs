//! Reduction, level by level.

use cutex::Buffer1d;
use cutex_kernels::algorithms::reduce::{SPAN, reduce as one_level};

use super::{Number, Reduction};
use crate::Result;
use crate::error::ensure;

/// Returns the sum, the minimum or the maximum of a buffer. The call waits for the device.
///
/// Floats are summed as a tree whose shape depends only on the length, so the error grows with the logarithm of the
/// length.
#[doc(alias("DeviceReduce", "sum", "min", "max"))]
pub fn reduce<T: Number>(input: &Buffer1d<T>, reduction: Reduction) -> Result<T> {
    let (mut out, mut result) = (Buffer1d::for_overwrite(input.device(), 1)?, [T::zeroed()]);
    reduce_into(input, reduction, &mut out)?;
    out.download(&mut result)?;
    Ok(result[0])
}

/// Queues [`reduce`] into a buffer of one element, where later kernels can read it.
pub fn reduce_into<T: Number>(
    input: &Buffer1d<T>,
    reduction: Reduction,
    out: &mut Buffer1d<T>,
) -> Result<()> {
    ensure!(out.size() == 1, Shape, "a reduction gives 1 element, and its output has {}", out.size());
    let (device, blocks) = (input.device(), input.size().div_ceil(SPAN));
    if blocks == 1 {
        return Ok(one_level(device, input.size(), input.slice(), reduction, out.block_out())?);
    }
    let mut partial = Buffer1d::for_overwrite(device, blocks)?;
    one_level(device, input.size(), input.slice(), reduction, partial.block_out())?;
    reduce_into(&partial, reduction, out)
}

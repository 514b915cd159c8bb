//! The ranks that can be resampled, and the limits on their sizes.

use cutex::{D2, D3};

use crate::Result;
use crate::error::ensure;

/// The rank of an image or of a volume: [`D2`] or [`D3`]. It is sealed, and has no items for users.
#[diagnostic::on_unimplemented(
    message = "only images and volumes are resampled, and `{Self}` is the rank of neither",
    note = "a line is an image of one row"
)]
pub trait Space: cutex_kernels::resample::mapping::Layout {}
impl Space for D2 {}
impl Space for D3 {}

pub fn check_size<D: Space>(what: &str, size: D::Of<usize>) -> Result<()> {
    let limits = [1 << 29, if D::AXES == 2 { 2_000_000 } else { 65_535 }, 65_535];
    for ((length, limit), axis) in D::pad(size, 1).into_iter().zip(limits).zip(["columns", "rows", "planes"])
    {
        ensure!(length <= limit, Limit, "the {what} has {length} {axis}, and the limit is {limit}");
    }
    Ok(())
}

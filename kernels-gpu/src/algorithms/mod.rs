//! Reduction, scan and sort over a whole buffer.

pub mod reduce;
pub mod scan;
pub mod sort;

use cutex_device::{Element, Slice1d};

/// The number of threads per block in all these kernels.
pub const THREADS: u32 = 256;

/// Returns the element at `index`, or `padding` past the end. Unlike `Slice::get`, this has no branch, so a thread's
/// loads overlap.
///
/// # Safety
///
/// The slice is not empty.
#[inline(always)]
unsafe fn read_or<T: Element>(slice: Slice1d<T>, index: u32, padding: T) -> T {
    // SAFETY: as the caller promises, the last element exists.
    let value = unsafe { slice.read_unchecked(index.min(slice.size() - 1)) };
    if index < slice.size() { value } else { padding }
}

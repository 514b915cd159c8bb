//! Small parameter tables, which are sent to a GPU as kernel arguments so that the host need not wait for a copy.

use cutex::{Buffer1d, Device, Element};
use cutex_kernels::strided::copy::{STORED_WORDS, store};

use crate::error::Result;

/// A table that would need more launches than this is faster to upload, even though the upload waits.
const MAX_LAUNCHES: usize = 256;
/// The most threads in one launch over the elements of an array.
const LAUNCH_THREADS: usize = 1 << 30;

/// Creates a buffer of these values, which must consist of 64-bit words. Returns `None` if there are no values.
pub fn upload<T: Element>(device: &Device, values: &[T]) -> Result<Option<Buffer1d<T>>> {
    let words: &[u64] = bytemuck::cast_slice(values);
    if words.is_empty() {
        return Ok(None);
    }
    if !device.is_gpu() || words.len() > MAX_LAUNCHES * STORED_WORDS {
        return Ok(Some(Buffer1d::from_slice(device, values.len(), values)?));
    }
    let mut buffer = Buffer1d::for_overwrite(device, values.len())?;
    for (first, chunk) in (0..).step_by(STORED_WORDS).zip(words.chunks(STORED_WORDS)) {
        let mut padded = [0; STORED_WORDS];
        padded[..chunk.len()].copy_from_slice(chunk);
        store(device, 1, padded, first, buffer.scatter_as()?)?;
    }
    Ok(Some(buffer))
}

pub fn slice<T: Element>(table: &Option<Buffer1d<T>>) -> cutex_device::Slice1d<'_, T> {
    table.as_ref().map(Buffer1d::slice).unwrap_or_default()
}

/// Splits `count` elements into launches, and returns the thread count and the first index of each.
pub fn launches(count: usize) -> impl Iterator<Item = (usize, u64)> {
    (0..count).step_by(LAUNCH_THREADS).map(move |first| (LAUNCH_THREADS.min(count - first), first as u64))
}

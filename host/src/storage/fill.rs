//! Fills a rectangular region with one value.
//!
//! The driver's memset supports only linear memory, and only patterns of 1, 2 or 4 bytes. All other fills are copies
//! from a staging buffer.

use super::memory::{Contents, Memory};
use crate::backend::Location;
use crate::{Device, Result};

/// The staging buffer is large enough for copies to run at full memory bandwidth, and for the longest row of an array.
const STAGING_BYTES: usize = 16 << 20;

/// The pattern of 1, 2 or 4 bytes that an element repeats, if there is one.
fn short_pattern(element: &[u8]) -> Option<&[u8]> {
    let repeats = |pattern: &&[u8]| element.chunks(pattern.len()).all(|chunk| chunk == *pattern);
    [1, 2, 4].into_iter().filter_map(|length| element.get(..length)).find(repeats)
}

/// Queues a fill of a region, whose size is in elements.
///
/// # Safety
///
/// The region is allocated on this device, is writable, and is aligned for the element type.
pub unsafe fn fill(
    device: &Device,
    place: Location,
    [width, height, depth]: [usize; 3],
    element: &[u8],
) -> Result<()> {
    let (queue, row) = (&device.0.queue, width * element.len());
    if let (Location::Linear { .. }, Some(pattern)) = (place, short_pattern(element)) {
        // SAFETY: as the caller promises. The pattern's length divides the element's alignment.
        return unsafe { queue.memset(place, [row, height, depth], pattern) };
    }

    // The region is filled in pieces of `columns` x `rows` x `planes` elements, which fit in the staging buffer.
    let data = (STAGING_BYTES / element.len()).max(1);
    let columns = width.min(data);
    let rows = height.min(data / columns);
    let planes = depth.min(data / (columns * rows));
    let staging = repeated(device, element, columns * rows * planes)?;
    let pitch = [columns, columns * rows].map(|count| count * element.len());
    let source = Location::Linear { address: staging.address(), pitch, on_host: false };
    for z in (0..depth).step_by(planes) {
        for y in (0..height).step_by(rows) {
            for x in (0..row).step_by(pitch[0]) {
                let size = [pitch[0].min(row - x), rows.min(height - y), planes.min(depth - z)];
                // SAFETY: the piece lies within the region, and is no larger than the staging buffer.
                unsafe { queue.copy(source, place.offset([x, y, z]), size) }?;
            }
        }
    }
    Ok(())
}

/// Returns a buffer of `count` copies of an element. It is built on the device, because an upload would have to wait.
fn repeated(device: &Device, element: &[u8], count: usize) -> Result<Memory> {
    let memory = Memory::buffer(device, 1, element.len(), [count, 1, 1], Contents::Unspecified)?;
    let (queue, start, bytes) = (&device.0.queue, memory.levels[0].place, count * element.len());
    if let Some(pattern) = short_pattern(element) {
        // SAFETY: the range is exactly the new buffer.
        unsafe { queue.memset(start, [bytes, 1, 1], pattern) }?;
        return Ok(memory);
    }
    let word = if element.len().is_multiple_of(4) { 4 } else { 1 };
    for (index, pattern) in element.chunks(word).enumerate() {
        // SAFETY: the range is an aligned part of the buffer's first element.
        unsafe { queue.memset(start.offset([index * word, 0, 0]), [word, 1, 1], pattern) }?;
    }
    let mut filled = element.len();
    while filled < bytes {
        let length = filled.min(bytes - filled);
        // SAFETY: both ranges lie within the buffer, and the second starts where the filled part ends.
        unsafe { queue.copy(start, start.offset([filled, 0, 0]), [length, 1, 1]) }?;
        filled += length;
    }
    Ok(memory)
}

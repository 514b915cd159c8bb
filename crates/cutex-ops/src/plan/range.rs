//! Splits and intersects ranges of indices.

use std::ops::Range;

/// Splits a range into pieces of `length` indices. The last one may be shorter.
pub fn steps(range: &Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = range.end;
    range.clone().step_by(length).map(move |start| start..end.min(start + length))
}

/// The length that splits `total` into the fewest pieces of about equal length, none longer than `most`.
pub fn even_length(total: usize, most: usize) -> usize {
    total.div_ceil(total.div_ceil(most.max(1)).max(1)).max(1)
}

/// Splits a range into the fewest pieces of about equal length, none longer than `most`.
pub fn pieces(range: &Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    steps(range, even_length(range.len(), most))
}

pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Moves a range so that it counts from `origin`.
pub fn relative(range: &Range<usize>, origin: usize) -> Range<usize> {
    range.start - origin..range.end - origin
}

/// Extends a range on both sides, within `0..length`.
pub fn with_halo(range: Range<usize>, halo: usize, length: usize) -> Range<usize> {
    range.start.saturating_sub(halo)..length.min(range.end + halo)
}

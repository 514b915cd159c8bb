//! Boxes in an array of any rank.

use std::ops::Range;

/// A range of indices along each axis.
pub type Region = Vec<Range<usize>>;

/// Anything that can fill a buffer with a region of its values, in row-major order.
pub trait ReadRegion: Send + Sync {
    fn read(&self, region: &[Range<usize>], out: &mut [u8]) -> anyhow::Result<()>;
}

/// The number of elements in a region.
pub fn volume(region: &[Range<usize>]) -> usize {
    region.iter().map(Range::len).product()
}

pub fn intersection(a: &[Range<usize>], b: &[Range<usize>]) -> Region {
    a.iter().zip(b).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)).collect()
}

/// All indices of a region, in row-major order.
pub fn indices(region: &[Range<usize>]) -> impl Iterator<Item = Vec<usize>> {
    (0..volume(region)).map(move |mut rest| {
        let mut index = vec![0; region.len()];
        for (index, range) in index.iter_mut().zip(region).rev() {
            (*index, rest) = (range.start + rest % range.len(), rest / range.len());
        }
        index
    })
}

/// Copies the elements that two regions have in common, from the values of one into the values of the other.
pub fn copy(from: &[Range<usize>], values: &[u8], to: &[Range<usize>], out: &mut [u8]) {
    let common = intersection(from, to);
    match (&common[..], from, to) {
        _ if from == to => out.copy_from_slice(values),
        ([first, ..], [from_first, from_rest @ ..], [to_first, to_rest @ ..]) if !first.is_empty() => {
            let (from_step, to_step) = (values.len() / from_first.len(), out.len() / to_first.len());
            let values = &values[(first.start - from_first.start) * from_step..][..first.len() * from_step];
            let out = &mut out[(first.start - to_first.start) * to_step..][..first.len() * to_step];
            if from_rest == to_rest {
                return out.copy_from_slice(values);
            }
            values
                .chunks(from_step)
                .zip(out.chunks_mut(to_step))
                .for_each(|(values, out)| copy(from_rest, values, to_rest, out));
        }
        _ => {}
    }
}

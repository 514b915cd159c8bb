//! A radix sort, from the lowest digit to the highest.

use cutex::{Buffer1d, Element, Slice};
use cutex_kernels::algorithms::sort::{DIGIT_BITS, DIGITS, Digit, Pairs, SPAN, count_digits, distribute};

use super::{Number, exclusive_sum};
use crate::Result;
use crate::error::ensure;

/// Queues a sort of a buffer into ascending order. Floats are ordered as by `total_cmp`: -0 comes before 0, negative
/// NaNs come first, and positive NaNs come last. The sort allocates a second copy of the keys, and another half a byte
/// for each key.
#[doc(alias("DeviceRadixSort", "SortKeys"))]
pub fn sort<K: Number>(keys: &mut Buffer1d<K>) -> Result<()> {
    let mut unused = Buffer1d::<u32>::for_overwrite(keys.device(), 1)?;
    radix_sort(keys, &mut unused, false)
}

/// Like [`sort`], with a value of 4 bytes that moves with each key. The sort is stable. For larger values, sort their
/// indices.
#[doc(alias("SortPairs", "sort_by_key", "argsort"))]
pub fn sort_pairs<K: Number, V: Element>(keys: &mut Buffer1d<K>, values: &mut Buffer1d<V>) -> Result<()> {
    const { assert!(size_of::<V>() == 4, "a value has 4 bytes: for larger ones, sort their indices") };
    let (count, given) = (keys.size(), values.size());
    ensure!(count == given, Shape, "there are {count} keys and {given} values; they must be as many");
    radix_sort(keys, values, true)
}

fn radix_sort<K: Number, V: Element>(
    keys: &mut Buffer1d<K>,
    values: &mut Buffer1d<V>,
    has_values: bool,
) -> Result<()> {
    let (device, count) = (&keys.device().clone(), keys.size());
    // All memory is allocated first, so that a failed allocation leaves the keys unchanged.
    let mut other_keys = Buffer1d::for_overwrite(device, count)?;
    let mut other_values = Buffer1d::for_overwrite(device, values.size())?;
    let mut counts = Buffer1d::for_overwrite(device, count.div_ceil(SPAN) * DIGITS)?;
    let mut offsets = Buffer1d::for_overwrite(device, counts.size())?;

    // The number of passes is even, so the last one writes to the caller's buffers.
    let (mut from, mut to) = ((keys, values), (&mut other_keys, &mut other_values));
    for shift in (0..8 * size_of::<K>() as u32).step_by(DIGIT_BITS) {
        let [flip, flip_if_negative] = K::FLIPS.map(|flips| (flips.into() >> shift) as u32);
        let digit = Digit { shift, flip, flip_if_negative };
        let keys = from.0.slice_as::<K::Bits>()?;
        count_digits(device, count, keys, digit, counts.scatter())?;
        exclusive_sum(&counts, &mut offsets)?;
        let pairs = Pairs {
            keys,
            values: if has_values { from.1.slice_as()? } else { Slice::default() },
            sorted_keys: to.0.scatter_as()?,
            sorted_values: to.1.scatter_as()?,
            padding: K::LAST,
        };
        // SAFETY: the offsets are those of these keys and this digit.
        unsafe { distribute(device, count, pairs, digit, offsets.slice()) }?;
        std::mem::swap(&mut from, &mut to);
    }
    Ok(())
}

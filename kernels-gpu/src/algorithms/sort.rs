//! One pass of a stable radix sort, by a digit of 8 bits.
//!
//! [`count_digits`] counts each tile's keys by digit. A scan of those counts gives where each tile's keys go.
//! [`distribute`] sorts a tile in shared memory, so that keys with the same digit are written to consecutive addresses.

use cutex_device::{Block1d, D1, Element, KernelArg, Scatter, Shared, Slice1d, Tile1d, WARP_SIZE, kernel};

use super::{THREADS, read_or};
use crate::tools::unroll;

pub const DIGIT_BITS: usize = 8;
/// A block has a thread for each value of a digit.
pub const DIGITS: usize = THREADS as usize;
const ITEMS: u32 = 16;
pub const SPAN: usize = (THREADS * ITEMS) as usize;
const WARPS: u32 = THREADS / WARP_SIZE;

/// The bits of a key, as an unsigned integer.
pub trait Bits: Element {
    /// The low 32 bits of `self >> shift`.
    fn above(self, shift: u32) -> u32;
    fn has_top_bit(self) -> bool;
}

macro_rules! bits {
    ($($ty:ty),*) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn above(self, shift: u32) -> u32 {
                self.wrapping_shr(shift) as u32
            }

            #[inline(always)]
            fn has_top_bit(self) -> bool {
                self.cast_signed() < 0
            }
        }
    )*};
}
bits!(u32, u64);

/// Which digit a pass sorts by.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Digit {
    pub shift: u32,
    /// The XOR masks that make signed integers and floats sort as unsigned integers: the first for keys whose top bit
    /// is clear, and the second for keys whose top bit is set.
    pub flip: u32,
    pub flip_if_negative: u32,
}

impl Digit {
    #[inline(always)]
    fn of(self, key: impl Bits) -> u32 {
        (key.above(self.shift) ^ if key.has_top_bit() { self.flip_if_negative } else { self.flip })
            % DIGITS as u32
    }
}

/// The index of a block's count of a digit among all counts, which are ordered by digit and then by block.
#[inline(always)]
fn count_index(digit: u32, block: u32, extent: u32) -> u32 {
    digit * extent.div_ceil(SPAN as u32) + block
}

/// The launch extent is the number of keys.
#[kernel(block = THREADS, tile = ITEMS, for K in [u32, u64])]
pub fn count_digits<K: Bits>(
    mut block: Block1d,
    #[shared] bins: Shared<u32, DIGITS>,
    keys: Slice1d<K>,
    digit: Digit,
    counts: Scatter<D1, u32>,
) {
    assert!(!keys.is_empty());
    let (index, extent) = (block.index(), block.extent());
    block.each(|thread| bins.write(thread.number(), 0));
    block.each(
        #[inline(always)]
        |thread| {
            let mut own = [K::zeroed(); ITEMS as usize];
            // SAFETY: `keys` is not empty, as is asserted above.
            unroll!(item in ITEMS => own[item] = unsafe { read_or(keys, thread.position(item as u32), K::zeroed()) });
            unroll!(item in ITEMS => if thread.position(item as u32) < extent {
                bins.fetch_add(digit.of(own[item]), 1);
            });
        },
    );
    // SAFETY: each digit and block has its own count.
    block.each(|thread| unsafe {
        counts.write(count_index(thread.number(), index, extent), bins.read(thread.number()))
    });
}

/// The keys and values before and after a pass. Without values, `values` is empty and `sorted_values` is not written.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Pairs<'a, K: Bits> {
    pub keys: Slice1d<'a, K>,
    pub values: Slice1d<'a, u32>,
    pub sorted_keys: Scatter<'a, D1, K>,
    pub sorted_values: Scatter<'a, D1, u32>,
    /// The key that sorts last, which pads the last tile.
    pub padding: K,
}

/// The launch extent is the number of keys.
///
/// # Safety
///
/// `offsets` is the exclusive sum of what [`count_digits`] gave for these keys and this digit.
#[kernel(block = THREADS, tile = ITEMS, min_blocks = if size_of::<K>() == 4 { 4 } else { 2 }, for K in [u32, u64])]
#[allow(clippy::too_many_arguments)]
pub unsafe fn distribute<K: Bits>(
    mut block: Block1d,
    #[shared] counters: Shared<u32, { WARPS as usize * DIGITS }>,
    #[shared] shifts: Shared<u32, DIGITS>,
    #[shared] staged_keys: Shared<K, SPAN>,
    #[shared] staged_values: Shared<u32, SPAN>,
    pairs: Pairs<K>,
    digit: Digit,
    offsets: Slice1d<u32>,
) {
    let Pairs { keys, values, sorted_keys, sorted_values, padding } = pairs;
    assert!(!keys.is_empty());
    let (origin, index, extent) = (block.origin(), block.index(), block.extent());
    // A warp has consecutive keys, and takes them 32 at a time.
    let source = |thread: Tile1d, item: usize| {
        origin + (thread.warp() * ITEMS + item as u32) * WARP_SIZE + thread.lane()
    };
    let counter = |warp: u32, digit: u32| warp * DIGITS as u32 + digit;

    let own = block.map(
        #[inline(always)]
        |thread| {
            unroll!(warp in WARPS => counters.write(counter(warp as u32, thread.number()), 0));
            let mut own = [padding; ITEMS as usize];
            // SAFETY: `keys` is not empty, as is asserted above.
            unroll!(item in ITEMS => own[item] = unsafe { read_or(keys, source(thread, item), padding) });
            own
        },
    );

    // Each key's rank among its warp's keys of the same digit. Of the lanes that share a digit, the highest updates the
    // counter for all of them.
    let mut ranks = block.per_thread([0u32; ITEMS as usize]);
    unroll!(item in ITEMS => {
        let digits = own.map(#[inline(always)] |own| digit.of(own[item]));
        let peers = block.match_any::<DIGIT_BITS>(&digits);
        let counted = block.map(#[inline(always)] |thread| {
            let (peers, index) = (peers.get(thread), counter(thread.warp(), digits.get(thread)));
            let below = (peers & ((1 << thread.lane()) - 1)).count_ones();
            let mut earlier = 0;
            if peers >> thread.lane() == 1 {
                earlier = counters.read(index);
                counters.write(index, earlier + below + 1);
            }
            (earlier, below)
        });
        let highest = peers.map(|peers| peers.leading_zeros() ^ 31);
        let mut rank = block.shuffle(&counted.map(|counted| counted.0), &highest);
        rank.update(&counted, |rank, counted| *rank += counted.1);
        ranks.update(&rank, #[inline(always)] |ranks, &rank| ranks[item] = rank);
    });

    // Each counter becomes the position in the tile where that warp's keys of that digit start.
    let totals = block.map(
        #[inline(always)]
        |thread| {
            let mut total = 0;
            unroll!(warp in WARPS => total += counters.read(counter(warp as u32, thread.number())));
            total
        },
    );
    let (starts, _) = block.exclusive_sum(&totals);
    block.each(
        #[inline(always)]
        |thread| {
            let mut start = starts.get(thread);
            shifts.write(
                thread.number(),
                offsets.read(count_index(thread.number(), index, extent)).wrapping_sub(start),
            );
            unroll!(warp in WARPS => {
                let count = counters.read(counter(warp as u32, thread.number()));
                counters.write(counter(warp as u32, thread.number()), start);
                start += count;
            });
        },
    );

    block.each_with(
        &mut ranks,
        #[inline(always)]
        |thread, ranks| {
            let own = own.get(thread);
            unroll!(item in ITEMS => {
                ranks[item] += counters.read(counter(thread.warp(), digit.of(own[item])));
                staged_keys.write(ranks[item], own[item]);
            });
            if !values.is_empty() {
                let mut own = [0; ITEMS as usize];
                // SAFETY: `values` is not empty, as was just checked.
                unroll!(item in ITEMS => own[item] = unsafe { read_or(values, source(thread, item), 0) });
                unroll!(item in ITEMS => staged_values.write(ranks[item], own[item]));
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            // The padding keys were sorted to the end of the tile, so this test skips them.
            unroll!(item in ITEMS => if thread.position(item as u32) < extent {
                let rank = item as u32 * THREADS + thread.number();
                let key = staged_keys.read(rank);
                let target = shifts.read(digit.of(key)).wrapping_add(rank);
                // SAFETY: with the right offsets, every key has a target of its own.
                unsafe {
                    sorted_keys.write(target, key);
                    if !values.is_empty() {
                        sorted_values.write(target, staged_values.read(rank));
                    }
                }
            });
        },
    );
}

//! Prefix sums in a single pass, which reads and writes each element once. It is bandwidth-bound.
//!
//! A block takes a tile of [`SPAN`] elements, publishes its sum, and waits for the sums before it. Tiles form groups of
//! 256. A tile's offset is the sum over the earlier tiles of its group, plus the group's offset, which the last tile of
//! the group before publishes. That order of additions is fixed, so floats get the same bits in every run.
//!
//! Blocks take their tile indices from an atomic counter, so on any device a block waits only for blocks that have
//! already started.

use cutex_device::{Atomics, Block1d, D1, Numeric, Scatter, Shared, Slice1d, kernel};

use super::{THREADS, read_or};
use crate::tools::unroll;

/// The number of consecutive elements that a thread sums. It is odd, so that a warp reads them from shared memory
/// without bank conflicts.
const ITEMS: u32 = 31;
pub const SPAN: usize = (THREADS * ITEMS) as usize;
/// The number of tiles in a group. It equals the block size, because each thread waits for at most one sum.
const GROUP: u32 = THREADS;

/// The number of status words for `tiles` tiles: the counter, then each tile's sum and each group's offset.
pub const fn status_words<T>(tiles: usize) -> usize {
    1 + (tiles + tiles / GROUP as usize + 1) * size_of::<T>() / size_of::<u32>()
}

/// The sums that blocks pass to each other. Each word holds 32 bits of a sum together with a flag that marks it as
/// written, so no memory ordering between words is needed.
#[derive(Clone, Copy)]
struct Status<'a>(Atomics<'a, D1, u64>);

const WRITTEN: u64 = 1 << 32;

impl Status<'_> {
    #[inline(always)]
    fn publish<T: Numeric>(self, slot: u32, sum: T) {
        let halves: &[u32] = bytemuck::cast_slice(core::slice::from_ref(&sum));
        unroll!(half in 2 => if half < halves.len() {
            self.0.swap(1 + slot * halves.len() as u32 + half as u32, WRITTEN | u64::from(halves[half]))
        } else {
            0
        });
    }

    #[inline(always)]
    fn wait_for<T: Numeric>(self, slot: u32) -> T {
        let mut sum = T::zeroed();
        let halves: &mut [u32] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut sum));
        unroll!(half in 2 => if half < halves.len() {
            let mut word = 0;
            while word < WRITTEN {
                word = self.0.load(1 + slot * halves.len() as u32 + half as u32);
            }
            halves[half] = word as u32;
        });
        sum
    }
}

/// Computes the inclusive or exclusive prefix sum. The launch has a block for each tile.
///
/// # Safety
///
/// `status` holds [`status_words`] words, all of them zero.
#[kernel(block = THREADS, min_blocks = if size_of::<T>() == 4 { 4 } else { 2 }, for T in [u32, u64, f32, f64])]
pub unsafe fn scan<T: Numeric>(
    mut block: Block1d,
    #[shared] staged: Shared<T, SPAN>,
    input: Slice1d<T>,
    is_inclusive: bool,
    status: Atomics<D1, u64>,
    out: Scatter<D1, T>,
) {
    assert!(!input.is_empty());
    let tiles = block.extent() / THREADS;
    let tickets = block.map(|thread| if thread.number() == 0 { status.fetch_add(0u32, 1) as u32 } else { 0 });
    let tile = block.broadcast(&tickets, 0);
    let (status, first) = (Status(status), tile * SPAN as u32);

    block.each(
        #[inline(always)]
        |thread| {
            let mut items = [T::zeroed(); ITEMS as usize];
            let place = |item: usize| item as u32 * THREADS + thread.number();
            // SAFETY: the input is not empty.
            unroll!(item in ITEMS => items[item] = unsafe { read_or(input, first + place(item), T::zeroed()) });
            unroll!(item in ITEMS => staged.write(place(item), items[item]));
        },
    );
    let sums = block.map(
        #[inline(always)]
        |thread| {
            let mut sum = T::zeroed();
            unroll!(item in ITEMS => sum = sum.plus(staged.read(thread.number() * ITEMS + item as u32)));
            sum
        },
    );
    let (within_tile, total) = block.exclusive_sum(&sums);

    let (group, place) = (tile / GROUP, tile % GROUP);
    let earlier = block.map(
        #[inline(always)]
        |thread| {
            let is_last = thread.number() == GROUP - 1;
            if is_last {
                status.publish(tile, total);
            }
            if thread.number() < place || (is_last && group > 0) {
                status.wait_for(if is_last { tiles + group } else { group * GROUP + thread.number() })
            } else {
                T::zeroed()
            }
        },
    );
    let offset = block.sum(&earlier);

    block.each(
        #[inline(always)]
        |thread| {
            if thread.number() == 0 && place == GROUP - 1 {
                status.publish(tiles + group + 1, offset.plus(total));
            }
            let mut before = offset.plus(within_tile.get(thread));
            unroll!(item in ITEMS => {
                let index = thread.number() * ITEMS + item as u32;
                let after = before.plus(staged.read(index));
                staged.write(index, if is_inclusive { after } else { before });
                before = after;
            });
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            unroll!(item in ITEMS => {
                let index = item as u32 * THREADS + thread.number();
                let value = staged.read(index);
                if first + index < out.size() {
                    // SAFETY: the counter started at zero, so no other block has this tile.
                    unsafe { out.write(first + index, value) };
                }
            });
        },
    );
}

//! Votes, reductions and scans over a whole block.

use super::{LARGEST_VALUE, Numeric, Shuffle, WARP_SIZE, lanes};
use crate::arch::collective::{count, exchange, zip_with_index};
use crate::arch::thread::Slots;
use crate::{Block, Element, PerThread, Rank};

/// Collectives over the whole block. Each includes a barrier. A result that is not a [`PerThread`] is the same in every
/// thread, so the block can branch and loop on it.
///
/// Every thread takes part, including those outside the launch's extent, so give those the operator's identity. A value
/// can have at most 16 bytes. Values are exchanged through 512 bytes of shared memory, which count toward the device's
/// limit. If a thread of the block has panicked on a GPU, the other threads stop at the collective.
///
/// ```
/// # use cutex_device::*;
/// # static MODULE: Module = unsafe { Module::new("example", "") };
/// #[kernel(block = 256)]
/// pub fn partial_sums(mut block: Block1d, input: Slice1d<f32>, sums: BlockOut<D1, f32>) {
///     let values = block.map(|tile| input.get(tile.position(0)).unwrap_or(0.0));
///     let sum = block.sum(&values);
///     block.once(|leader| sums.set(leader, sum));
/// }
/// # fn main() {}
/// ```
impl<D: Rank> Block<'_, D> {
    /// The number of threads that vote `true`.
    #[doc(alias = "__syncthreads_count")]
    #[inline(always)]
    pub fn count(&mut self, votes: &PerThread<bool>) -> u32 {
        count(&self.cursor, &votes.0)
    }

    /// Whether any thread votes `true`.
    #[doc(alias = "__syncthreads_or")]
    #[inline(always)]
    pub fn any(&mut self, votes: &PerThread<bool>) -> bool {
        self.count(votes) != 0
    }

    /// Whether all threads vote `true`.
    #[doc(alias = "__syncthreads_and")]
    #[inline(always)]
    pub fn all(&mut self, votes: &PerThread<bool>) -> bool {
        self.count(votes) == self.threads()
    }

    /// Returns, to every thread, the value of the thread whose [`number`](crate::Tile::number) is `number`.
    ///
    /// # Panics
    ///
    /// If the block has no such thread.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Element>(&mut self, values: &PerThread<T>, number: u32) -> T {
        assert!(number < self.threads(), "the block has no thread with this number");
        let chosen = exchange(&self.cursor, &values.0, |own| own == number);
        let value = chosen.of_warp(number / WARP_SIZE);
        chosen.finish();
        value
    }

    /// Reduces the values of all threads with an associative operator.
    ///
    /// Each warp first reduces its own values as in [`warp_reduce`](Self::warp_reduce). The warps' results are then
    /// combined in warp order.
    #[doc(alias = "BlockReduce")]
    #[inline(always)]
    pub fn reduce<T: Element>(&mut self, values: &PerThread<T>, operator: impl Fn(T, T) -> T) -> T {
        const { assert!(size_of::<T>() <= LARGEST_VALUE, "a block combines values of at most 16 bytes") };
        let totals = exchange(&self.cursor, &self.reduce_into_first_lane(&values.0, &operator), |number| {
            number.is_multiple_of(WARP_SIZE)
        });
        let mut total = totals.of_warp(0);
        for warp in 1..self.threads().div_ceil(WARP_SIZE) {
            total = operator(total, totals.of_warp(warp));
        }
        totals.finish();
        total
    }

    /// The sum over the block, in the order of [`reduce`](Self::reduce).
    #[inline(always)]
    pub fn sum<T: Numeric>(&mut self, values: &PerThread<T>) -> T {
        self.reduce(values, T::plus)
    }

    /// The minimum over the block.
    #[inline(always)]
    pub fn min<T: Numeric>(&mut self, values: &PerThread<T>) -> T {
        self.reduce(values, T::lesser)
    }

    /// The maximum over the block.
    #[inline(always)]
    pub fn max<T: Numeric>(&mut self, values: &PerThread<T>) -> T {
        self.reduce(values, T::greater)
    }

    /// An inclusive scan with an associative operator. Returns each thread's prefix, which includes its own value, and
    /// the reduction over the whole block.
    ///
    /// Each warp first scans its own values as in [`warp_inclusive_scan`](Self::warp_inclusive_scan). The totals of the
    /// preceding warps are then combined in warp order, and applied as the left operand.
    #[doc(alias = "BlockScan")]
    #[inline(always)]
    pub fn inclusive_scan<T: Element>(
        &mut self,
        values: &PerThread<T>,
        operator: impl Fn(T, T) -> T,
    ) -> (PerThread<T>, T) {
        let within = self.warp_inclusive_scan(values, &operator).0;
        let (before, total) = self.earlier_warps(&within, &operator);
        let results = zip_with_index(&self.cursor, &before, &within, |number, &before, &within| {
            if number < WARP_SIZE { within } else { operator(before, within) }
        });
        (PerThread(results), total)
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), but each thread's prefix excludes its own value.
    /// Thread 0 gets `identity`.
    #[inline(always)]
    pub fn exclusive_scan<T: Element>(
        &mut self,
        values: &PerThread<T>,
        identity: T,
        operator: impl Fn(T, T) -> T,
    ) -> (PerThread<T>, T) {
        let within = self.warp_inclusive_scan(values, &operator).0;
        let (before, total) = self.earlier_warps(&within, &operator);
        let below = self.shuffle_by(&within, Shuffle::Up, 1);
        let results = zip_with_index(&self.cursor, &before, &below, |number, &before, &below| {
            match (number < WARP_SIZE, number.is_multiple_of(WARP_SIZE)) {
                (true, true) => identity,
                (true, false) => below,
                (false, true) => before,
                (false, false) => operator(before, below),
            }
        });
        (PerThread(results), total)
    }

    /// Returns each thread's inclusive prefix sum, and the sum over the whole block.
    #[inline(always)]
    pub fn inclusive_sum<T: Numeric>(&mut self, values: &PerThread<T>) -> (PerThread<T>, T) {
        self.inclusive_scan(values, T::plus)
    }

    /// Returns each thread's exclusive prefix sum, and the sum over the whole block.
    #[inline(always)]
    pub fn exclusive_sum<T: Numeric>(&mut self, values: &PerThread<T>) -> (PerThread<T>, T) {
        self.exclusive_scan(values, T::zeroed(), T::plus)
    }

    /// Takes each warp's inclusive scan. Returns, for each thread, the reduction over the preceding warps, and also the
    /// reduction over the whole block. The first warp has no predecessor, so its per-thread value is meaningless.
    #[inline(always)]
    fn earlier_warps<T: Element>(&self, within: &Slots<T>, operator: &impl Fn(T, T) -> T) -> (Slots<T>, T) {
        const { assert!(size_of::<T>() <= LARGEST_VALUE, "a block combines values of at most 16 bytes") };
        let threads = self.threads();
        let totals =
            exchange(&self.cursor, within, |number| number % WARP_SIZE == lanes(number, threads) - 1);
        let mut total = totals.of_warp(0);
        let mut before = Slots::new(total, threads);
        for warp in 1..threads.div_ceil(WARP_SIZE) {
            before.set_warp(&self.cursor, warp, total);
            total = operator(total, totals.of_warp(warp));
        }
        totals.finish();
        (before, total)
    }
}

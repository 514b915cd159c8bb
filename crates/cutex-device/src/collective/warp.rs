//! Shuffles, votes, reductions and scans within each warp.

use super::{Numeric, Shuffle, WARP_SIZE, lanes};
use crate::arch::collective::{ballot, shuffle, zip_with_index};
use crate::arch::thread::Slots;
use crate::repeat::repeat;
use crate::{Block, Element, PerThread, Rank};

/// The number of steps in a warp's reduction or scan: log2 of the warp size.
const STEPS: usize = WARP_SIZE.ilog2() as usize;

/// Collectives within each warp of 32 threads. They have no barrier.
///
/// Every thread of the block takes part, including those outside the launch's extent, so give those the operator's
/// identity. If the block size is not a multiple of 32, the last warp has fewer lanes.
impl<D: Rank> Block<'_, D> {
    /// Each thread gets the value of lane `lane % 32` of its warp, or its own value if the warp has no such lane.
    #[doc(alias = "__shfl_sync")]
    #[inline(always)]
    pub fn shuffle<T: Element>(&mut self, values: &PerThread<T>, lane: &PerThread<u32>) -> PerThread<T> {
        PerThread(shuffle(&self.cursor, &values.0, Shuffle::Index, |number| *lane.0.get(number) % WARP_SIZE))
    }

    /// Each thread gets the value of the lane `distance` below it, or its own if there is none.
    #[doc(alias = "__shfl_up_sync")]
    #[inline(always)]
    pub fn shuffle_up<T: Element>(&mut self, values: &PerThread<T>, distance: u32) -> PerThread<T> {
        PerThread(self.shuffle_by(&values.0, Shuffle::Up, distance))
    }

    /// Each thread gets the value of the lane `distance` above it, or its own if there is none.
    #[doc(alias = "__shfl_down_sync")]
    #[inline(always)]
    pub fn shuffle_down<T: Element>(&mut self, values: &PerThread<T>, distance: u32) -> PerThread<T> {
        PerThread(self.shuffle_by(&values.0, Shuffle::Down, distance))
    }

    /// Each thread gets the value of the lane whose index is its own XOR `mask`, or its own value if
    /// there is no such lane.
    #[doc(alias = "__shfl_xor_sync")]
    #[inline(always)]
    pub fn shuffle_xor<T: Element>(&mut self, values: &PerThread<T>, mask: u32) -> PerThread<T> {
        PerThread(self.shuffle_by(&values.0, Shuffle::Xor, mask))
    }

    /// Each thread gets a mask of the lanes in its warp that vote `true`.
    #[doc(alias = "__ballot_sync")]
    #[inline(always)]
    pub fn ballot(&mut self, votes: &PerThread<bool>) -> PerThread<u32> {
        PerThread(ballot(&self.cursor, &votes.0, |vote| *vote))
    }

    /// Whether any lane of the thread's warp votes `true`.
    #[doc(alias = "__any_sync")]
    #[inline(always)]
    pub fn warp_any(&mut self, votes: &PerThread<bool>) -> PerThread<bool> {
        self.ballot(votes).map(|&ayes| ayes != 0)
    }

    /// Whether all lanes of the thread's warp vote `true`.
    #[doc(alias = "__all_sync")]
    #[inline(always)]
    pub fn warp_all(&mut self, votes: &PerThread<bool>) -> PerThread<bool> {
        PerThread(ballot(&self.cursor, &votes.0, |vote| !*vote)).map(|&noes| noes == 0)
    }

    /// Each thread gets a mask of the lanes in its warp whose value equals its own in the lowest `BITS` bits. The cost
    /// is one ballot per bit.
    #[doc(alias = "__match_any_sync")]
    #[inline(always)]
    pub fn match_any<const BITS: usize>(&mut self, values: &PerThread<u32>) -> PerThread<u32> {
        const { assert!(BITS <= 32, "a value has 32 bits") };
        let threads = self.threads();
        let mut peers = zip_with_index(&self.cursor, &values.0, &values.0, |number, &value, _| {
            (value, u32::MAX >> (WARP_SIZE - lanes(number, threads)))
        });
        repeat!(bit in BITS => {
            let ones = ballot(&self.cursor, &values.0, |value| value & 1 << bit != 0);
            peers.update(&ones, |(value, peers), &ones| *peers &= if *value & 1 << bit != 0 { ones } else { !ones });
        });
        PerThread(peers.map(|&(_, peers)| peers))
    }

    /// Reduces each warp's values with an associative operator. Every lane gets its warp's result.
    ///
    /// Neighbouring lanes are combined first, then neighbouring pairs, and so on. The lower lane is the first operand.
    #[inline(always)]
    pub fn warp_reduce<T: Element>(
        &mut self,
        values: &PerThread<T>,
        operator: impl Fn(T, T) -> T,
    ) -> PerThread<T> {
        let totals = self.reduce_into_first_lane(&values.0, &operator);
        PerThread(self.shuffle_by(&totals, Shuffle::Index, 0))
    }

    /// The sum over the thread's warp, in the order of [`warp_reduce`](Self::warp_reduce).
    #[doc(alias = "__reduce_add_sync")]
    #[inline(always)]
    pub fn warp_sum<T: Numeric>(&mut self, values: &PerThread<T>) -> PerThread<T> {
        self.warp_reduce(values, T::plus)
    }

    /// The minimum over the thread's warp.
    #[doc(alias = "__reduce_min_sync")]
    #[inline(always)]
    pub fn warp_min<T: Numeric>(&mut self, values: &PerThread<T>) -> PerThread<T> {
        self.warp_reduce(values, T::lesser)
    }

    /// The maximum over the thread's warp.
    #[doc(alias = "__reduce_max_sync")]
    #[inline(always)]
    pub fn warp_max<T: Numeric>(&mut self, values: &PerThread<T>) -> PerThread<T> {
        self.warp_reduce(values, T::greater)
    }

    /// An inclusive scan within each warp, with an associative operator.
    ///
    /// The scan takes five steps, with distances of 1, 2, 4, 8 and 16 lanes. In each step, a lane combines the partial
    /// result from that distance below it, as the left operand, with its own.
    #[inline(always)]
    pub fn warp_inclusive_scan<T: Element>(
        &mut self,
        values: &PerThread<T>,
        operator: impl Fn(T, T) -> T,
    ) -> PerThread<T> {
        let mut results = values.0.map(|&value| value);
        repeat!(step in STEPS => {
            let below = self.shuffle_by(&results, Shuffle::Up, 1 << step);
            results = zip_with_index(&self.cursor, &below, &results, #[inline(always)] |number, &below, &own| {
                if number % WARP_SIZE >= 1 << step { operator(below, own) } else { own }
            });
        });
        PerThread(results)
    }

    /// The inclusive prefix sum within the thread's warp.
    #[inline(always)]
    pub fn warp_inclusive_sum<T: Numeric>(&mut self, values: &PerThread<T>) -> PerThread<T> {
        self.warp_inclusive_scan(values, T::plus)
    }

    /// The exclusive prefix sum within the thread's warp.
    #[inline(always)]
    pub fn warp_exclusive_sum<T: Numeric>(&mut self, values: &PerThread<T>) -> PerThread<T> {
        let inclusive = self.warp_inclusive_sum(values);
        let below = self.shuffle_by(&inclusive.0, Shuffle::Up, 1);
        PerThread(zip_with_index(&self.cursor, &below, &below, |number, &below, _| {
            if number % WARP_SIZE == 0 { T::zeroed() } else { below }
        }))
    }

    #[inline(always)]
    pub(super) fn shuffle_by<T: Element>(&self, values: &Slots<T>, mode: Shuffle, amount: u32) -> Slots<T> {
        // An amount of 32 or more selects no lane, but the instruction would use only its low five bits.
        shuffle(&self.cursor, values, mode, |_| if amount < WARP_SIZE { amount } else { 0 })
    }

    /// Reduces each warp's values into lane 0. The other lanes are left with partial results.
    #[inline(always)]
    pub(super) fn reduce_into_first_lane<T: Element>(
        &self,
        values: &Slots<T>,
        operator: &impl Fn(T, T) -> T,
    ) -> Slots<T> {
        let (mut results, threads) = (values.map(|&value| value), self.threads());
        repeat!(step in STEPS => {
            let above = self.shuffle_by(&results, Shuffle::Down, 1 << step);
            results = zip_with_index(&self.cursor, &results, &above, #[inline(always)] |number, &own, &above| {
                let is_needed = number.is_multiple_of(2 << step);
                let has_partner = threads.is_multiple_of(WARP_SIZE) || number + (1 << step) < threads;
                if is_needed && has_partner { operator(own, above) } else { own }
            });
        });
        results
    }
}

//! The primitives of collectives, as loops over a block's values.

use std::vec::Vec;

use super::running;
use super::thread::Slots;
use crate::collective::Shuffle;
use crate::plan::Cursor;
use crate::{Half2, WARP_SIZE};

const WARP: usize = WARP_SIZE as usize;

/// Computes a new value for each thread, from its index in the block and its values in `a` and `b`.
#[inline(always)]
pub fn zip_with_index<A, B, T>(
    _: &Cursor<'_>,
    a: &Slots<A>,
    b: &Slots<B>,
    make: impl Fn(u32, &A, &B) -> T,
) -> Slots<T> {
    Slots(a.0.iter().zip(&b.0).enumerate().map(|(number, (a, b))| make(number as u32, a, b)).collect())
}

/// `amount` maps a thread's index to its shuffle operand, which must be below 32.
#[inline]
pub(crate) fn shuffle<T: Copy>(
    _: &Cursor<'_>,
    values: &Slots<T>,
    mode: Shuffle,
    amount: impl Fn(u32) -> u32,
) -> Slots<T> {
    let mut results = Vec::with_capacity(values.0.len());
    for (first, warp) in (0..).step_by(WARP).zip(values.0.chunks(WARP)) {
        results.extend(warp.iter().enumerate().map(|(lane, own)| {
            let amount = amount(first + lane as u32) as usize;
            let source = match mode {
                Shuffle::Index => amount,
                Shuffle::Up => lane.wrapping_sub(amount),
                Shuffle::Down => lane + amount,
                Shuffle::Xor => lane ^ amount,
            };
            *warp.get(source).unwrap_or(own)
        }));
    }
    Slots(results)
}

#[inline(always)]
pub fn ballot<T>(_: &Cursor<'_>, values: &Slots<T>, vote: impl Fn(&T) -> bool) -> Slots<u32> {
    let mut results = Vec::with_capacity(values.0.len());
    for warp in values.0.chunks(WARP) {
        let votes =
            warp.iter().enumerate().fold(0, |votes, (lane, value)| votes | u32::from(vote(value)) << lane);
        results.resize(results.len() + warp.len(), votes);
    }
    Slots(results)
}

/// The block size must be a multiple of the warp size.
pub fn multiply_matrices<const N: usize>(
    _: &Cursor<'_>,
    a: &Slots<[Half2; 2]>,
    b: &Slots<[Half2; N]>,
    sums: &mut Slots<[[[f32; 2]; 2]; N]>,
) {
    // Four lanes hold the eight values of a row of `a`, or of a column of `b`.
    let vectors = |pair: &dyn Fn(usize) -> Half2| -> [[f32; 8]; 8] {
        bytemuck::cast(core::array::from_fn::<_, WARP, _>(|lane| pair(lane).to_f32()))
    };
    for ((a, b), sums) in a.0.chunks(WARP).zip(b.0.chunks(WARP)).zip(sums.0.chunks_mut(WARP)) {
        let rows = [0, 1].map(|half| vectors(&|lane| a[lane][half]));
        for n in 0..N {
            let columns = vectors(&|lane| b[lane][n]);
            for (lane, sums) in sums.iter_mut().enumerate() {
                for (index, sum) in sums[n].as_flattened_mut().iter_mut().enumerate() {
                    let (row, column) = (&rows[index / 2][lane / 4], &columns[lane % 4 * 2 + index % 2]);
                    *sum += (0..8).fold(0.0, |total, k| total + row[k] * column[k]);
                }
            }
        }
    }
}

pub fn count(_: &Cursor<'_>, votes: &Slots<bool>) -> u32 {
    running::end_phase();
    votes.0.iter().filter(|&&vote| vote).count() as u32
}

/// At most one value from each warp, which the whole block can read.
pub struct Exchange<T>([T; WARP]);

/// Publishes the chosen threads' values to the block. At most one thread per warp may be chosen.
#[inline]
pub fn exchange<T: Copy>(_: &Cursor<'_>, values: &Slots<T>, is_chosen: impl Fn(u32) -> bool) -> Exchange<T> {
    let mut offered = [values.0[0]; WARP];
    for (number, &value) in values.0.iter().enumerate().filter(|&(number, _)| is_chosen(number as u32)) {
        offered[number / WARP] = value;
    }
    Exchange(offered)
}

impl<T: Copy> Exchange<T> {
    #[inline(always)]
    pub fn of_warp(&self, warp: u32) -> T {
        self.0[warp as usize]
    }

    pub fn finish(self) {
        running::end_phase();
    }
}

impl<T: Copy> Slots<T> {
    /// Sets the value of every thread in one warp.
    #[inline(always)]
    pub fn set_warp(&mut self, _: &Cursor<'_>, warp: u32, value: T) {
        self.0.iter_mut().skip(warp as usize * WARP).take(WARP).for_each(|slot| *slot = value);
    }
}

/// A uniform read, in which all threads read the same element, counts as a separate phase.
pub fn begin_uniform_read() {
    running::begin_phase();
}

pub fn end_uniform_read(_: &Cursor<'_>) {
    running::end_phase();
}

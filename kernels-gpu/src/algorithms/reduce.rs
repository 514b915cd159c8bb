//! One level of a reduction: each block combines [`SPAN`] elements into one. It is bandwidth-bound.

use cutex_device::{Block1d, BlockOut, D1, Numeric, Slice1d, kernel};

use super::{THREADS, read_or};
use crate::Reduction;
use crate::tools::unroll;

/// The number of elements per thread. Their loads are all in flight at once.
const ITEMS: u32 = 32;
pub const SPAN: usize = (THREADS * ITEMS) as usize;

#[inline(always)]
fn combine<T: Numeric>(reduction: Reduction, a: T, b: T) -> T {
    match reduction {
        Reduction::Sum => a.plus(b),
        Reduction::Min => a.lesser(b),
        Reduction::Max => a.greater(b),
    }
}

#[inline(always)]
fn fold<T: Numeric>(reduction: Reduction, items: &[T; ITEMS as usize]) -> T {
    let mut total = items[0];
    unroll!(item in ITEMS - 1 => total = combine(reduction, total, items[item + 1]));
    total
}

#[kernel(block = THREADS, tile = ITEMS, for T in [u32, i32, u64, i64, f32, f64])]
pub fn reduce<T: Numeric>(mut block: Block1d, input: Slice1d<T>, reduction: Reduction, out: BlockOut<D1, T>) {
    assert!(!input.is_empty());
    // Padding with a copy of an element changes neither the minimum nor the maximum.
    let padding = if reduction == Reduction::Sum { T::zeroed() } else { input.read(0u32) };
    let totals = block.map(
        #[inline(always)]
        |tile| {
            let mut items = [padding; ITEMS as usize];
            // SAFETY: the input is not empty.
            unroll!(item in ITEMS => items[item] = unsafe { read_or(input, tile.position(item as u32), padding) });
            // Branching here selects the operation once per thread, and not once per element.
            match reduction {
                Reduction::Sum => fold(Reduction::Sum, &items),
                Reduction::Min => fold(Reduction::Min, &items),
                Reduction::Max => fold(Reduction::Max, &items),
            }
        },
    );
    let total = block.reduce(&totals, |a, b| combine(reduction, a, b));
    block.once(|leader| out.set(leader, total));
}

//! Kernels with small blocks, for Miri.

use cutex_device::{Atomics, Block1d, D1, DynamicShared, Out1d, Scatter, Shared, Slice1d, Thread1d, kernel};

/// Reverses each block's values through both kinds of shared memory, and adds up all of them.
#[kernel(block = 40)]
pub fn reverse(
    mut block: Block1d,
    #[shared] fixed: Shared<u8, 40>,
    dynamic: DynamicShared<u64>,
    input: Slice1d<u32>,
    total: Atomics<D1, u64>,
    out: Out1d<u32>,
) {
    let values = block.map(|tile| input.get(tile.position(0)).unwrap_or(0));
    block.each(|tile| fixed.write(39 - tile.number(), values.get(tile) as u8));
    block.each(|tile| dynamic.write(tile.number(), fixed.read(tile.number()).into()));
    let sum = block.sum(&values);
    block.once(|_| {
        total.fetch_add(0u32, sum.into());
    });
    block.each(|tile| {
        if let Some(at) = tile.first() {
            out.set(at, dynamic.read(tile.number()) as u32);
        }
    });
}

#[kernel]
pub fn look_up(at: Thread1d, #[constant] table: &[u32; 3], out: Scatter<D1, u32>) {
    // SAFETY: each thread writes another element.
    unsafe { out.write(2 - at.position(), table[at.position() as usize]) };
}

//! Shuffles, votes, reductions and scans.

use cutex_device::*;

/// A block size that leaves the last warp partly filled.
pub const RAGGED: u32 = 75;

/// Composes the maps `x -> a * x + b`. It is associative, and does not commute.
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[inline(always)]
fn store<T: Element, const N: usize>(block: &mut Block1d, results: [&PerThread<T>; N], out: Out1d<[T; N]>)
where
    [T; N]: Element,
{
    block.each(|tile| {
        if let Some(at) = tile.first() {
            out.set(at, results.map(|result| result.get(tile)));
        }
    });
}

macro_rules! for_each_block_size {
    ($($threads:expr => $warps:ident, $blocks:ident;)*) => {$(
        #[kernel(block = $threads)]
        pub fn $warps(mut block: Block1d, input: Slice1d<u32>, amount: u32, out: Out1d<[u32; 14]>) {
            let values = block.map(|tile| input.read(tile.position(0)));
            let votes = values.map(|value| value % 64 != 0);
            let (any, all) = (block.warp_any(&votes.map(|vote| !vote)), block.warp_all(&votes));
            let places = block.map(|tile| tile.warp() << 8 | tile.lane());
            let results = [
                &block.shuffle(&values, &values),
                &block.shuffle_up(&values, amount),
                &block.shuffle_down(&values, amount),
                &block.shuffle_xor(&values, amount),
                &block.ballot(&votes),
                &any.map(|&any| any.into()),
                &all.map(|&all| all.into()),
                &block.match_any::<3>(&values),
                &block.warp_sum(&values),
                &block.warp_min(&values),
                &block.warp_max(&values),
                &block.warp_inclusive_sum(&values),
                &block.warp_exclusive_sum(&values),
                &places,
            ];
            store(&mut block, results, out);
        }

        #[kernel(block = $threads)]
        pub fn $blocks(mut block: Block1d, input: Slice1d<[u32; 2]>, out: Out1d<[[u32; 2]; 2]>, totals: BlockOut<D1, [[u32; 2]; 7]>) {
            let maps = block.map(|tile| input.read(tile.position(0)));
            let (inclusive, first) = block.inclusive_scan(&maps, compose);
            let (exclusive, second) = block.exclusive_scan(&maps, [1, 0], compose);
            let (values, votes) = (maps.map(|map| map[1] as i32), maps.map(|map| map[1] % 128 != 0));
            let results = [
                first,
                second,
                block.reduce(&maps, compose),
                block.broadcast(&maps, $threads - 2),
                [block.min(&values) as u32, block.max(&values) as u32],
                [block.sum(&values) as u32, block.count(&votes)],
                [block.any(&votes.map(|vote| !vote)).into(), block.all(&votes).into()],
            ];
            block.once(|leader| totals.set(leader, results));
            store(&mut block, [&inclusive, &exclusive], out);
        }
    )*};
}
for_each_block_size! {
    RAGGED => ragged_warps, ragged_blocks;
    1024 => full_warps, full_blocks;
}

#[kernel(block = [16, 6], for T in [f32, f64])]
pub fn float_sums<T: Numeric>(mut block: Block2d, input: Slice2d<T>, out: BlockOut<D2, [T; 3]>) {
    let values = block.map(|tile| input.read(tile.position([0, 0])));
    let results = [block.sum(&values), block.min(&values), block.max(&values)];
    block.once(|leader| out.set(leader, results));
}

/// Halves every value until the block's largest is at most 1, and counts the rounds. A value of 0 panics in its own thread.
#[kernel(block = 96)]
pub fn halve_until_small(mut block: Block1d, input: Slice1d<u32>, rounds: BlockOut<D1, u32>) {
    let mut values = block.map(|tile| input.read(tile.position(0)));
    let mut count = 0;
    while block.max(&values) > 1 {
        block.each_with(&mut values, |_, value| {
            assert!(*value != 0, "a value is 0");
            *value = value.div_ceil(2);
        });
        count += 1;
    }
    block.once(|leader| rounds.set(leader, count));
}

/// One thread follows the Collatz sequence from the block's number plus 1, and the whole block loops until it ends.
#[kernel(block = 64)]
pub fn collatz(mut block: Block1d, #[shared] number: Shared<u32, 1>, steps: Out1d<u32>) {
    let start = block.index() + 1;
    block.once(|_| number.write(0, start));
    let mut count = 0;
    while let now @ 2.. = block.read(number, 0) {
        block.once(|_| number.write(0, if now % 2 == 0 { now / 2 } else { 3 * now + 1 }));
        count += 1;
    }
    block.each(|tile| tile.first().into_iter().for_each(|at| steps.set(at, count)));
}

#[kernel(block = 64)]
pub fn checked_sum(mut block: Block1d, input: Slice1d<u32>, sum: BlockOut<D1, u32>) {
    let values = block.map(|tile| input.read(tile.position(0)));
    let total = block.reduce(&values, |a, b| a.checked_add(b).unwrap());
    block.once(|leader| sum.set(leader, total));
}

/// Each warp adds the product of a 16 x 8 and an 8 x 16 matrix to its sums. One thread may panic first.
#[kernel(block = 64)]
pub fn multiply(
    mut block: Block1d,
    (a, b): (Slice1d<[Half2; 2]>, Slice1d<[Half2; 2]>),
    failing_thread: u32,
    sums: Out1d<[[[f32; 2]; 2]; 2]>,
) {
    let (a, b) = (block.map(|tile| a.read(tile.position(0))), block.map(|tile| b.read(tile.position(0))));
    let mut own = block.map(|tile| {
        assert!(tile.number() != failing_thread);
        tile.first().map_or_else(Default::default, |at| sums.get(at))
    });
    block.multiply_matrices(&a, &b, &mut own);
    block.each(|tile| {
        if let Some(at) = tile.first() {
            sums.set(at, own.get(tile));
        }
    });
}

//! Shuffles, votes, reductions and scans, against plain loops.

use cutex::*;
use cutex_test_kernels::collectives::{self, RAGGED, compose};

use crate::support::{assert_fails, assert_same_bits, random, random_bits, tests, upload};

fn wrapping_sum(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum, value| sum.wrapping_add(*value))
}

fn expected_in_warp(warp: &[u32], number: usize, lane: usize, amount: usize) -> [u32; 14] {
    let own = warp[lane];
    let from = |other: Option<usize>| *other.and_then(|other| warp.get(other)).unwrap_or(&own);
    let bits = |vote: &dyn Fn(u32) -> bool| {
        warp.iter().rev().fold(0, |bits, &value| bits << 1 | u32::from(vote(value)))
    };
    [
        from(Some(own as usize % 32)),
        from(lane.checked_sub(amount)),
        from(Some(lane + amount)),
        from(Some(lane ^ amount)),
        bits(&|value| value % 64 != 0),
        warp.iter().any(|value| value % 64 == 0).into(),
        warp.iter().all(|value| value % 64 != 0).into(),
        bits(&|value| value % 8 == own % 8),
        wrapping_sum(warp),
        *warp.iter().min().unwrap(),
        *warp.iter().max().unwrap(),
        wrapping_sum(&warp[..=lane]),
        wrapping_sum(&warp[..lane]),
        (number << 8 | lane) as u32,
    ]
}

/// Sums in the documented order: pairwise within each warp, and then the warps in sequence.
fn ordered_sum<T: Copy + std::ops::Add<Output = T>>(values: &[T]) -> T {
    match values.len() {
        1 => values[0],
        33.. => values.chunks(32).map(ordered_sum).reduce(|a, b| a + b).unwrap(),
        length => ordered_sum(&values[..length / 2]) + ordered_sum(&values[length / 2..]),
    }
}

macro_rules! check_floats {
    ($device:ident, $ty:ty) => {{
        let mut values: Vec<$ty> =
            random(48 * 12, 3).iter().map(|&x| (x as $ty - 0.5).powi(5) * 1e6).collect();
        values[5] = <$ty>::NAN;
        let mut out = Buffer2d::zeroed($device, [3, 2])?;
        collectives::float_sums(
            $device,
            [48, 12],
            Buffer2d::from_slice($device, [48, 12], &values)?.slice(),
            out.block_out(),
        )?;
        for (block, [sum, min, max]) in out.to_vec()?.into_iter().enumerate() {
            let own: Vec<_> =
                (0..96).map(|i| values[(block / 3 * 6 + i / 16) * 48 + block % 3 * 16 + i % 16]).collect();
            assert!(if block == 0 { sum.is_nan() } else { sum == ordered_sum(&own) }, "block {block}");
            assert_same_bits(
                &[min, max],
                &[<$ty>::min, <$ty>::max].map(|pick| own.iter().copied().reduce(pick).unwrap()),
            );
        }
    }};
}

tests! {
    fn within_warps(device) {
        for (threads, amount) in [RAGGED as usize, 1024].into_iter().flat_map(|threads| [0, 1, 7, 31, 33].map(|amount| (threads, amount))) {
            let values = random_bits::<u32>(threads * 3, amount.into());
            let (input, mut out) = (upload(device, &values)?, Buffer1d::zeroed(device, values.len())?);
            let kernel = if threads == 1024 { collectives::full_warps } else { collectives::ragged_warps };
            kernel(device, values.len(), input.slice(), amount, out.out())?;
            let warps = values.chunks(threads).flat_map(|block| block.chunks(32).enumerate());
            let expected = warps.flat_map(|(number, warp)| (0..warp.len()).map(move |lane| expected_in_warp(warp, number, lane, amount as usize)));
            for (thread, (actual, expected)) in out.to_vec()?.into_iter().zip(expected).enumerate() {
                assert_eq!(actual, expected, "thread {thread} of blocks of {threads}, by {amount}");
            }
        }
    }

    fn over_blocks(device) {
        for threads in [RAGGED as usize, 1024] {
            let maps: Vec<_> = random_bits::<[u32; 2]>(threads * 9, 2).into_iter().map(|[a, b]| [a | 1, b]).collect();
            let (input, mut out, mut totals) = (upload(device, &maps)?, Buffer1d::zeroed(device, maps.len())?, Buffer1d::zeroed(device, 9)?);
            let kernel = if threads == 1024 { collectives::full_blocks } else { collectives::ragged_blocks };
            kernel(device, maps.len(), input.slice(), out.out(), totals.block_out())?;
            for ((maps, scans), totals) in maps.chunks(threads).zip(out.to_vec()?.chunks(threads)).zip(totals.to_vec()?) {
                let mut total = [1, 0];
                for (&map, &scans) in maps.iter().zip(scans) {
                    assert_eq!(scans, [compose(total, map), total]);
                    total = compose(total, map);
                }
                let values: Vec<_> = maps.iter().map(|map| map[1]).collect();
                let extremes = [i32::min, i32::max].map(|pick| values.iter().map(|&value| value as i32).reduce(pick).unwrap() as u32);
                let ayes = values.iter().filter(|&value| value % 128 != 0).count();
                let votes = [ayes < threads, ayes == threads].map(u32::from);
                assert_eq!(totals, [total, total, total, maps[threads - 2], extremes, [wrapping_sum(&values), ayes as u32], votes]);
            }
        }
    }

    fn floats_are_summed_in_the_documented_order(device) {
        check_floats!(device, f32);
        check_floats!(device, f64);
    }

    /// The operator would panic if it got the large value twice.
    fn an_operator_gets_each_value_once(device) {
        let (values, mut sum) = ((0..64).map(|i| if i == 31 { 1 << 31 } else { 1 }).collect::<Vec<u32>>(), Buffer1d::zeroed(device, 1)?);
        collectives::checked_sum(device, 64, upload(device, &values)?.slice(), sum.block_out())?;
        assert_eq!(sum.to_vec()?, [(1 << 31) + 63]);
    }

    fn a_block_loops_on_a_reduction(device) {
        let values: Vec<u32> = random_bits::<u32>(96 * 20, 4).iter().enumerate().map(|(i, bits)| 1 + (bits >> (31 - i / 96))).collect();
        let mut rounds = Buffer1d::zeroed(device, 20)?;
        collectives::halve_until_small(device, values.len(), upload(device, &values)?.slice(), rounds.block_out())?;
        let expected = values.chunks(96).map(|block| block.iter().max().unwrap().next_power_of_two().ilog2());
        assert_eq!(rounds.to_vec()?, expected.collect::<Vec<_>>());
    }

    fn a_block_loops_on_shared_memory(device) {
        let mut steps = Buffer1d::zeroed(device, 64 * 9)?;
        collectives::collatz(device, steps.size(), steps.out())?;
        assert_eq!(steps.to_vec()?, [0, 1, 7, 2, 5, 8, 16, 3, 19].map(|count| [count; 64]).concat());
    }

    /// Otherwise the remaining threads would loop forever on the value of the thread that panicked.
    [own] fn a_panic_ends_a_block_that_loops(device) {
        for failing in [0, 37, 95] {
            let values: Vec<u32> = (0..96).map(|i| if i == failing { 0 } else { 1 << 20 }).collect();
            let mut rounds = Buffer1d::zeroed(device, 1)?;
            let launch = collectives::halve_until_small(device, 96, upload(device, &values)?.slice(), rounds.block_out());
            assert_fails(launch.and_then(|()| device.synchronize()), &["`halve_until_small` panicked"]);
            device.recover()?;
        }
    }

    fn an_output_for_blocks_has_one_element_for_each(device) {
        let (input, mut rounds) = (upload(device, &[1u32; 200])?, Buffer1d::zeroed(device, 2)?);
        assert_fails(collectives::halve_until_small(device, 200, input.slice(), rounds.block_out()), &["halve_until_small", "block", "2", "3"]);
    }
}

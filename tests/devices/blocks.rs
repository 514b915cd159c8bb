//! Tiles, barriers, shared memory and atomics.

use cutex::*;
use cutex_device::AtomicInteger;
use cutex_test_kernels::blocks;

use crate::support::{Result, assert_fails, random, random_bits, tests, upload};

fn check_atomics<T>(device: &Device, wrap: fn(i128) -> T) -> Result<()>
where
    T: AtomicInteger + blocks::AtomicIntegersKernelType + Ord + Into<i128> + std::fmt::Debug,
{
    let values: Vec<T> =
        random_bits::<i64>(1000, 4).into_iter().map(|bits| wrap((bits & !0x30 | 0x03).into())).collect();
    let (mut cells, mut before) =
        (upload(device, &[0, 0, 0, -1, 0, 0, 0, 0].map(wrap))?, Buffer1d::zeroed(device, 1000)?);
    blocks::atomic_integers(device, 1000, upload(device, &values)?.slice(), cells.atomics(), before.out())?;
    let (cells, before) = (cells.to_vec()?, before.to_vec()?);
    let fold = |start, step: fn(i128, i128) -> i128| {
        wrap(values.iter().map(|&value| value.into()).fold(start, step))
    };
    assert_eq!(
        cells[..6],
        [
            fold(0, |a, b| a + b),
            fold(0, i128::min),
            fold(0, i128::max),
            fold(-1, |a, b| a & b),
            fold(0, |a, b| a | b),
            fold(0, |a, b| a ^ b)
        ]
    );
    // Every value is returned by a swap or is left in the cell, and exactly one thread wins the compare-exchange.
    let (mut seen, mut given) = (
        before.iter().map(|pair| pair[0]).chain([cells[6]]).collect::<Vec<_>>(),
        [&values[..], &[wrap(0)]].concat(),
    );
    seen.sort();
    given.sort();
    assert_eq!(seen, given);
    assert_eq!(
        before.iter().map(|pair| pair[1]).filter(|&won| won != wrap(0)).collect::<Vec<_>>(),
        [cells[7]]
    );
    Ok(())
}

tests! {
    fn tiles_cover_every_element_once(device) {
        for [width, height, depth] in [[1, 1, 1], [16, 12, 2], [37, 25, 5u32]] {
            let mut out = Buffer3d::zeroed(device, [width, height, depth].map(|length| length as usize))?;
            blocks::cover(device, out.size(), out.out())?;
            assert_eq!(out.to_vec()?, (0..width * height * depth).map(|i| [i % width, i / width % height, i / width / height, 1]).collect::<Vec<_>>());
        }
    }

    fn the_same_branch_before_and_after_a_barrier(device) {
        let flags: Vec<u32> = random_bits::<u32>(128 * 50, 1).iter().map(|bits| bits % 500).collect();
        let mut out = Buffer1d::zeroed(device, flags.len())?;
        blocks::branch_around_barrier(device, flags.len(), upload(device, &flags)?.slice(), out.out())?;
        let stored = |i: usize| (0..flags[i] * (flags[i] % 2)).fold(i as u32 % 128, |sum, k| sum.wrapping_mul(3) ^ k);
        let expected = |i: usize| if flags[i] % 2 == 1 { !stored(i ^ 127) } else { stored(i / 128 * 128 + (i + 1) % 128) };
        assert_eq!(out.to_vec()?, (0..flags.len()).map(expected).collect::<Vec<_>>());
    }

    fn a_reduction_in_shared_memory(device) {
        let (values, mut total) = (random_bits::<u32>(10_007, 2), Buffer1d::zeroed(device, 1)?);
        blocks::sum(device, values.len(), upload(device, &values)?.slice(), total.atomics())?;
        assert_eq!(total.to_vec()?, [values.iter().map(|&value| u64::from(value)).sum::<u64>()]);
    }

    fn a_histogram_with_shared_atomics(device) {
        let (pixels, mut counts) = (random_bits::<u8>(131 * 77, 3), Buffer1d::zeroed(device, 256)?);
        blocks::histogram(device, [131, 77], Buffer2d::from_slice(device, [131, 77], &pixels)?.slice(), counts.atomics())?;
        assert_eq!(counts.to_vec()?, (0..=255).map(|bin| pixels.iter().filter(|&&pixel| pixel == bin).count() as u32).collect::<Vec<_>>());
    }

    fn large_shared_memory_and_the_largest_block(device) {
        let (values, mut out) = (random(4 * 6144, 5), Buffer1d::<f32>::zeroed(device, 4 * 6144)?);
        blocks::reverse(device, 6144, upload(device, &values)?.slice_as()?, out.out_as()?)?;
        let expected: Vec<_> = values.chunks(4 * 3072).flat_map(|block| block.chunks(4).rev().flatten()).map(|value| value * 2.0).collect();
        assert_eq!(out.to_vec()?, expected);
        assert_fails(blocks::too_much_shared(device, 1), &["too_much_shared", "240000 bytes", "limit"]);
    }

    [cpu] fn shared_memory_outside_a_phase_is_named(device) {
        assert_fails(blocks::shared_outside_a_phase(device, 1), &["outside a phase", "block.each"]);
    }

    fn atomics_of_every_type(device) {
        check_atomics(device, |value| value as u32)?;
        check_atomics(device, |value| value as i32)?;
        check_atomics(device, |value| value as u64)?;
        check_atomics(device, |value| value as i64)?;
        let mut grid = Buffer2d::zeroed(device, [3, 2])?;
        blocks::splat(device, 6000, grid.atomics())?;
        assert_eq!(grid.to_vec()?, [250.0; 6]);
    }
}

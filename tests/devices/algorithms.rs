//! Reduction, prefix sums and sorting over whole buffers, against the standard library.

use cutex::{Buffer1d, Device};
use cutex_ops::algorithms::{
    Number, Reduction, exclusive_sum, inclusive_sum, reduce, reduce_into, sort, sort_pairs,
};

use crate::support::{Result, assert_fails, assert_same_bits, quick, random, random_bits, tests, upload};

/// Lengths around the size of a vector, a warp and a block's tile. The last spans several groups of a scan's tiles.
fn lengths(device: &Device) -> Vec<usize> {
    let longest = if quick() || !device.is_gpu() { 2_100_001 } else { 9_000_001 };
    vec![1, 2, 3, 5, 31, 1025, 4095, 4096, 4097, 8192, 8193, 16_385, 70_000, longest]
}

fn check_sums<T: Number + PartialOrd + std::fmt::Debug>(
    device: &Device,
    draw: fn(usize) -> Vec<T>,
    add: fn(T, T) -> T,
) -> Result<()> {
    for length in lengths(device) {
        let values = draw(length);
        let (input, mut out) = (upload(device, &values)?, Buffer1d::for_overwrite(device, length)?);
        let mut sums = vec![T::zeroed()];
        values.iter().for_each(|&value| sums.push(add(sums[sums.len() - 1], value)));
        let order = |a: &&T, b: &&T| a.partial_cmp(b).unwrap();
        assert_eq!(reduce(&input, Reduction::Sum)?, sums[length], "{length}");
        assert_eq!(Some(&reduce(&input, Reduction::Min)?), values.iter().min_by(order), "{length}");
        assert_eq!(Some(&reduce(&input, Reduction::Max)?), values.iter().max_by(order), "{length}");
        inclusive_sum(&input, &mut out)?;
        assert_same_bits(&out.to_vec()?, &sums[1..]);
        exclusive_sum(&input, &mut out)?;
        assert_same_bits(&out.to_vec()?, &sums[..length]);
    }
    Ok(())
}

fn check_sort<K: Number>(device: &Device, order: fn(&K, &K) -> std::cmp::Ordering) -> Result<()> {
    for length in lengths(device)
        .into_iter()
        .map(|length| length.min(if quick() || !device.is_gpu() { 150_001 } else { 1_000_001 }))
    {
        // A third of the keys are duplicated, which shows whether the sort is stable.
        let mut keys = random_bits::<K>(length, 5);
        keys.copy_within(..length / 3, length / 2);
        let mut expected: Vec<u32> = (0..length as u32).collect();
        let (mut alone, mut paired, mut values) =
            (upload(device, &keys)?, upload(device, &keys)?, upload(device, &expected)?);
        sort(&mut alone)?;
        sort_pairs(&mut paired, &mut values)?;
        expected.sort_by(|&a, &b| order(&keys[a as usize], &keys[b as usize]));
        keys.sort_by(order);
        assert_same_bits(&values.to_vec()?, &expected);
        assert_same_bits(&paired.to_vec()?, &keys);
        assert_same_bits(&alone.to_vec()?, &keys);
    }
    Ok(())
}

tests! {
    fn sums_of_integers(device) {
        check_sums::<u32>(device, |length| random_bits(length, 1), u32::wrapping_add)?;
        check_sums::<i32>(device, |length| random_bits(length, 2), i32::wrapping_add)?;
        check_sums::<u64>(device, |length| random_bits(length, 3), u64::wrapping_add)?;
        check_sums::<i64>(device, |length| random_bits(length, 4), i64::wrapping_add)?;
    }

    /// These values are small integers or half-integers, so their sums are exact in any order.
    fn exact_sums_of_floats(device) {
        check_sums::<f32>(device, |length| random_bits::<u8>(length, 1).iter().map(|bits| f32::from(bits % 4) - 1.5).collect(), |a, b| a + b)?;
        check_sums::<f64>(device, |length| random_bits::<i16>(length, 2).into_iter().map(f64::from).collect(), |a, b| a + b)?;
    }

    fn sums_of_floats_are_accurate_and_the_same_everywhere(device) {
        let values = random(*lengths(device).last().unwrap(), 3);
        let run = |device: &Device| -> Result<_> {
            let (input, mut out) = (upload(device, &values)?, Buffer1d::for_overwrite(device, values.len())?);
            inclusive_sum(&input, &mut out)?;
            Ok([out.to_vec()?, vec![reduce(&input, Reduction::Sum)?]].concat())
        };
        let (on_cpu, exact) = (run(&Device::cpu())?, values.iter().map(|&value| f64::from(value)).sum::<f64>());
        for _ in 0..3 {
            assert_same_bits(&run(device)?, &on_cpu);
        }
        assert!(on_cpu[values.len() - 1..].iter().all(|&sum| (f64::from(sum) / exact - 1.0).abs() < 2e-6));
    }

    fn extremes_pass_over_nan(device) {
        let input = upload(device, &[f32::NAN, 2.0, -1.0, f32::NAN, 0.0])?;
        assert_eq!([reduce(&input, Reduction::Min)?, reduce(&input, Reduction::Max)?], [-1.0, 2.0]);
        assert!(reduce(&upload(device, &[f64::NAN; 9])?, Reduction::Max)?.is_nan());
    }

    fn sorting_keys_of_four_bytes(device) {
        check_sort(device, u32::cmp)?;
        check_sort(device, i32::cmp)?;
        check_sort(device, f32::total_cmp)?;
    }

    fn sorting_keys_of_eight_bytes(device) {
        check_sort(device, u64::cmp)?;
        check_sort(device, i64::cmp)?;
        check_sort(device, f64::total_cmp)?;
    }

    fn the_largest_key_sorts_like_any_other(device) {
        let (mut keys, mut values) = (upload(device, &[u32::MAX, 0, u32::MAX])?, upload(device, &[1.0f32, 2.0, 3.0])?);
        sort_pairs(&mut keys, &mut values)?;
        assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![0, u32::MAX, u32::MAX], vec![2.0, 1.0, 3.0]));
    }

    fn wrong_sizes_are_named(device) {
        let (mut three, mut two) = (upload(device, &[3u32, 2, 1])?, upload(device, &[5u32, 4])?);
        assert_fails(inclusive_sum(&three, &mut two), &["3 elements", "2"]);
        assert_fails(reduce_into(&three, Reduction::Sum, &mut two), &["1 element", "2"]);
        assert_fails(sort_pairs(&mut three, &mut two), &["3", "2"]);
        assert_eq!((three.to_vec()?, two.to_vec()?), (vec![3, 2, 1], vec![5, 4]));
    }
}

//! Times reduction, scan and sort against CUB.

use anyhow::{Result, ensure};
use cutex::Buffer1d;
use cutex_ops::algorithms::{Reduction, exclusive_sum, reduce_into, sort_pairs};
use rand::{Rng, SeedableRng};

use crate::harness::{Harness, check, median, random};

const COUNT: usize = 1 << 26;

/// `Arrays` of cub.cu.
#[repr(C)]
struct Arrays([u64; 4], usize);

pub fn all(harness: &Harness) -> Result<()> {
    let integers: Vec<u32> = rand_pcg::Pcg64::seed_from_u64(1).random_iter().take(COUNT).collect();
    let integers = Buffer1d::from_slice(&harness.device, COUNT, &integers)?;
    sum(harness)?;
    scan(harness, &integers)?;
    sort(harness, &integers)
}

fn sum(harness: &Harness) -> Result<()> {
    let device = &harness.device;
    let input = Buffer1d::from_slice(device, COUNT, &random(COUNT))?;
    let (mut ours, theirs) = (Buffer1d::zeroed(device, 1)?, Buffer1d::<f32>::zeroed(device, 1)?);
    // SAFETY: the buffers have these types and sizes, and live to the end of the function.
    let peer = unsafe { harness.peer("cub_sum", Arrays([input.address(), theirs.address(), 0, 0], COUNT)) }?;
    let times = harness.race(20, || Ok(reduce_into(&input, Reduction::Sum, &mut ours)?), peer)?;
    check("sum", ours.to_vec()?.into_iter().zip(theirs.to_vec()?), 1e-6)?;
    harness.report("Sum, 2^26 f32", "CUB", times, 1.15);
    Ok(())
}

fn scan(harness: &Harness, input: &Buffer1d<u32>) -> Result<()> {
    let device = &harness.device;
    let (mut ours, theirs) = (Buffer1d::zeroed(device, COUNT)?, Buffer1d::<u32>::zeroed(device, COUNT)?);
    // SAFETY: the buffers have these types and sizes, and live to the end of the function.
    let peer = unsafe {
        harness.peer("cub_exclusive_sum", Arrays([input.address(), theirs.address(), 0, 0], COUNT))
    }?;
    let times = harness.race(20, || Ok(exclusive_sum(input, &mut ours)?), peer)?;
    ensure!(ours.to_vec()? == theirs.to_vec()?, "the scans differ");
    harness.report("Exclusive sum, 2^26 u32", "CUB", times, 1.15);
    Ok(())
}

/// Each call sorts the same random keys. The copies that put them back are not timed.
fn sort(harness: &Harness, random_keys: &Buffer1d<u32>) -> Result<()> {
    let device = &harness.device;
    let indices = Buffer1d::from_slice(device, COUNT, &(0..COUNT as u32).collect::<Vec<_>>())?;
    let buffer = || Buffer1d::<u32>::zeroed(device, COUNT);
    let (mut keys, mut values, spare_keys, spare_values) = (buffer()?, buffer()?, buffer()?, buffer()?);
    let arrays = Arrays([&keys, &spare_keys, &values, &spare_values].map(Buffer1d::address), COUNT);
    // SAFETY: the buffers have these types and sizes, and live to the end of the function.
    let mut peer = unsafe { harness.peer("cub_sort_pairs", arrays) }?;

    let (mut times, mut results) = ([Vec::new(), Vec::new()], Vec::new());
    for round in 0..10 {
        for (rival, times) in times.iter_mut().enumerate() {
            keys.copy_from(random_keys)?;
            values.copy_from(&indices)?;
            let start = device.record()?;
            if rival == 0 {
                sort_pairs(&mut keys, &mut values)?
            } else {
                peer()?
            }
            times.push(device.record()?.elapsed_since(&start)?.as_secs_f64());
            if round == 0 {
                results.push((keys.to_vec()?, values.to_vec()?));
            }
        }
    }
    ensure!(results[0] == results[1] && results[0].0.is_sorted(), "the sorts differ");
    harness.report("Sort, 2^26 pairs of u32", "CUB", times.map(|times| median(times[1..].to_vec())), 2.0);
    Ok(())
}

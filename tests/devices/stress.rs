//! Many threads, many launches and too little memory, after which a device holds what it held before.
//!
//! Free memory is counted for the whole GPU, so no other process may use it while these tests run.

use cutex::{Array2d, Buffer1d, Buffer2d, Device, Pinned, Sampler};
use cutex_ops::resample::{Affine2d, Options, Order, warp};
use cutex_test_kernels::handles::count_up;

use crate::support::{Result, assert_fails, random_bits, tests};

/// The bytes that the process has in memory.
fn resident() -> Result<u64> {
    Ok(std::fs::read_to_string("/proc/self/statm")?.split(' ').nth(1).unwrap().parse::<u64>()? * 4096)
}

fn assert_gpu_memory_is_free_again(device: &Device, before: u64) -> Result<()> {
    let after = device.free_memory()?;
    assert!(
        after + (8 << 20) > before,
        "the GPU's free memory fell from {before} to {after} bytes: cutex leaks, or another process uses the GPU"
    );
    Ok(())
}

/// Each thread makes and drops every kind of thing, and checks its own results.
fn churn(device: &Device, rounds: usize) -> Result<()> {
    let work = |seed: u64| -> Result<()> {
        let (size, pixels) = ([33, 20 + seed as usize], random_bits::<u8>(33 * (20 + seed as usize), seed));
        let (mut counted, options) = (Buffer1d::zeroed(device, 100)?, Options::default().order(Order::Cubic));
        for _ in 0..rounds {
            let (image, mut turned) =
                (Buffer2d::from_slice(device, size, &pixels)?, Buffer2d::zeroed(device, size)?);
            Array2d::from_slice(device, size, &pixels)?.texture(Sampler::point())?;
            warp(
                &image,
                &Affine2d::rotation(180.0, size, size),
                &options.weights(cutex_ops::Weights::Exact),
                &mut turned,
            )?;
            (0..1000).try_for_each(|_| count_up(device, 100, counted.out()))?;
            let mut pinned = Pinned::zeroed(device, pixels.len())?;
            turned.download(&mut pinned)?;
            assert!(pinned.as_slice()?.iter().eq(pixels.iter().rev()));
            assert!(counted.to_vec()?.into_iter().eq((0..100u8).map(f32::from)));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|seed| scope.spawn(move || work(seed))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

tests! {
    [gpu, alone] fn a_huge_number_of_launches_from_16_threads_leaks_nothing(device) {
        churn(device, 4)?;
        let (free, held) = (device.free_memory()?, resident()?);
        // Over a million launches.
        churn(device, 63)?;
        assert_eq!((device.usage().bytes, device.usage().objects), (0, 0));
        let now_held = resident()?;
        assert!(now_held < held + (16 << 20), "the host's memory grew from {held} to {now_held} bytes");
        assert_gpu_memory_is_free_again(device, free)?;
    }

    [gpu, alone] fn work_goes_on_after_a_huge_shortage_of_memory(device) {
        churn(device, 1)?;
        let (free, mut ballast) = (device.free_memory()?, Vec::new());
        for _ in 0..3 {
            for bytes in [1 << 30, 1 << 24] {
                ballast.extend(std::iter::from_fn(|| Buffer1d::<u8>::zeroed(device, bytes).ok()));
            }
            assert_fails(Buffer2d::<f32>::zeroed(device, [4096, 4096]), &["out of memory", "67108864"]);
            assert_fails(Array2d::<f32>::zeroed(device, [4096, 4096]), &["out of memory"]);
            ballast.clear();
            churn(device, 1)?;
        }
        assert_gpu_memory_is_free_again(device, free)?;
    }
}

//! Takes the CPU device through its unsafe code, with cases that are small enough for Miri. They also run as ordinary tests.

use anyhow::Result;
use cutex::*;
use cutex_device::DynamicShared;
use cutex_ops::algorithms;
use cutex_test_kernels::small::{look_up, reverse};
use cutex_test_kernels::{handles, memory};
use cutex_tests::case::{Operation, Series};
use cutex_tests::witness;

const MAX_TEXELS: usize = 64;

#[test]
fn textures_and_surfaces_give_the_recorded_results() -> Result<()> {
    let device = Device::cpu();
    let recordings: [(Series, &[u8]); 2] = [
        (Series::Plain, include_bytes!("data/witness.bin")),
        (Series::Compressed, include_bytes!("data/compressed.bin")),
    ];
    for (series, recording) in recordings {
        let mut compared = 0;
        for index in 0..witness::RECORDINGS[series as usize].2 {
            let setup = witness::setup(series, index);
            if setup.size.iter().product::<usize>() > MAX_TEXELS {
                continue;
            }
            let results = witness::case(series, index).run(&device)?;
            let results: &[u8] = bytemuck::cast_slice(&results);
            // cutex computes the level of detail of gradients in its own way.
            if setup.operation != Operation::Gradients {
                let recorded = &recording[witness::HEADER_BYTES + index as usize * results.len()..];
                assert_eq!(results, &recorded[..results.len()], "{setup:?}");
                compared += 1;
            }
        }
        assert!(compared > 20, "{compared}");
    }
    Ok(())
}

#[test]
fn blocks_share_memory_and_report_panics() -> Result<()> {
    for device in [&Device::cpu(), &Device::checking_cpu()] {
        let input = Buffer1d::from_slice(device, 80, &(0..80).collect::<Vec<u32>>())?;
        let (mut total, mut out) = (Buffer1d::zeroed(device, 1)?, Buffer1d::zeroed(device, 80)?);
        let mut launch = |length| {
            reverse(device, 80, DynamicShared::new(length), input.slice(), total.atomics(), out.out())
        };
        assert!(matches!(launch(39), Err(Error::Panic { .. })));
        launch(40)?;
        assert!(out.to_vec()?.into_iter().eq((0..40).rev().chain((40..80).rev())));
        assert_eq!(total.to_vec()?, [80 * 79 / 2]);

        let mut out = Buffer1d::zeroed(device, 3)?;
        look_up(device, 3, &[4, 5, 6], out.scatter())?;
        assert_eq!(out.to_vec()?, [6, 5, 4]);
    }
    Ok(())
}

#[test]
fn storage_is_copied_moved_and_borrowed() -> Result<()> {
    // SAFETY: the host does not use a handle.
    for device in [&Device::cpu(), &unsafe { testing::deferred_cpu() }?] {
        let values: Vec<_> = (0..24u8).map(|value| [value; 3]).collect();
        let mut pinned = Pinned::zeroed(device, 24)?;
        pinned.as_mut_slice()?.copy_from_slice(&values);
        let (input, mut out) =
            (Buffer3d::from_slice(device, [4, 3, 2], &pinned)?, Buffer3d::zeroed(device, [4, 3, 2])?);
        memory::mirror(device, [4, 3, 2], input.slice(), out.out())?;
        drop(input);
        out.download(&mut pinned)?;
        let mut sorted = pinned.as_slice()?.to_vec();
        sorted.sort_unstable();
        assert!(sorted == values && pinned.as_slice()? != values);

        let mut array = Array2d::<u16>::zeroed(device, [5, 2])?;
        array.region_mut([1, 0], [2, 2])?.fill(0x0102)?;
        let mut row = Buffer1d::for_overwrite(device, 10)?;
        row.copy_from(&array)?;
        row.move_to_async(&device.new_queue()?)?;
        assert_eq!(row.to_vec()?, [0, 258, 258, 0, 0].repeat(2));

        let mut owner = vec![0f32; 5];
        let address = owner.as_mut_ptr() as u64;
        // SAFETY: the vector owns the memory, and nothing else uses it.
        let mut borrowed = unsafe { Buffer1d::from_owner(device, address, 5, 4, owner) }?;
        handles::count_up(device, 5, borrowed.out())?;
        assert_eq!(borrowed.to_vec()?, [0.0, 1.0, 2.0, 3.0, 4.0]);

        let mipmap = Mipmap::<D2, f32>::from_slice(device, [2, 2], &[1.0, 2.0, 3.0, 6.0])?;
        assert_eq!(mipmap.level(1)?.to_vec()?, [3.0]);
    }
    Ok(())
}

#[test]
fn a_buffer_is_scanned() -> Result<()> {
    let device = &Device::cpu();
    let mut sums = Buffer1d::zeroed(device, 3)?;
    algorithms::inclusive_sum(&Buffer1d::from_slice(device, 3, &[3u32, 1, 2])?, &mut sums)?;
    assert_eq!(sums.to_vec()?, [3, 4, 6]);
    Ok(())
}

//! The reuse of memory, filling, and memory that others own.

use std::sync::Arc;

use cutex::*;
use cutex_test_kernels::{handles, memory};
use rand::{Rng, SeedableRng};

use crate::support::{Result, assert_fails, assert_same_bits, random_bits, tests, upload};

/// Fills random boxes of a buffer, and compares it with a model on the host.
fn fills_boxes<T: Element>(device: &Device) -> Result<()> {
    let (whole, mut rng) = ([13, 6, 4], rand_pcg::Pcg64::seed_from_u64(1));
    let mut model = random_bits::<T>(13 * 6 * 4, 2);
    let mut buffer = Buffer3d::from_slice(device, whole, &model)?;
    for round in 0..24 {
        let size = whole.map(|length| if round % 4 == 0 { length } else { rng.random_range(1..=length) });
        let origin = [0, 1, 2].map(|axis| rng.random_range(0..=whole[axis] - size[axis]));
        // The value's bytes repeat with a period of 1, 2 or 4, or not at all.
        let (bytes, period) =
            (random_bits::<u8>(size_of::<T>(), round), [1, 2, 4, usize::MAX, usize::MAX][round as usize % 5]);
        let value =
            bytemuck::pod_read_unaligned(&(0..bytes.len()).map(|i| bytes[i % period]).collect::<Vec<_>>());
        buffer.region_mut(origin, size)?.fill(value)?;
        for (index, element) in model.iter_mut().enumerate() {
            let place = [index % 13, index / 13 % 6, index / 78];
            if (0..3).all(|axis| (origin[axis]..origin[axis] + size[axis]).contains(&place[axis])) {
                *element = value;
            }
        }
        assert_same_bits(&buffer.to_vec()?, &model);
    }
    Ok(())
}

fn fills_array<K: Kind>(device: &Device, size: [usize; 3]) -> Result<()> {
    let (mut array, last) =
        (Array::<K, [u16; 4]>::for_overwrite(device, K::Rank::trim(size))?, size.map(|length| length - 1));
    array.fill([1, 2, 3, 4])?;
    array.region_mut(K::Rank::trim(last), K::Rank::trim([1; 3]))?.fill([9; 4])?;
    let mut expected = vec![[1, 2, 3, 4]; size.iter().product::<usize>() - 1];
    expected.push([9; 4]);
    assert_same_bits(&array.to_vec()?, &expected);
    Ok(())
}

tests! {
    fn buffers_are_filled_with_elements_of_every_width(device) {
        macro_rules! each { ($($ty:ty),*) => { $(fills_boxes::<$ty>(device)?;)* }; }
        each!(u8, u16, [u8; 3], f32, [u16; 3], f64, [f32; 3], [f32; 4], memory::Record);
    }

    fn arrays_of_every_kind_are_filled(device) {
        fills_array::<D1>(device, [41, 1, 1])?;
        fills_array::<D2>(device, [19, 7, 1])?;
        fills_array::<D3>(device, [9, 4, 5])?;
        fills_array::<Layered1d>(device, [19, 7, 1])?;
        fills_array::<LayeredCube>(device, [3, 3, 12])?;
    }

    fn more_than_the_staging_buffer_is_filled(device) {
        fills_array::<D2>(device, [2000, 1100, 1])?;
        let mut row = Buffer1d::for_overwrite(device, 1_500_000)?;
        row.fill([1u32, 2, 3])?;
        assert!(row.to_vec()?.iter().all(|&element| element == [1, 2, 3]));
    }

    [own] fn reused_memory_is_zeroed(device) {
        for _ in 0..3 {
            let (mut buffer, mut array) = (Buffer2d::<u32>::zeroed(device, [33, 20])?, Array2d::<u32>::zeroed(device, [33, 20])?);
            let mut mipmap = Mipmap::<D2, u32>::zeroed(device, [8, 8])?;
            assert_eq!([buffer.to_vec()?, array.to_vec()?, mipmap.level(1)?.to_vec()?].concat(), [0; 2 * 660 + 16]);
            buffer.fill(7)?;
            array.fill(7)?;
            mipmap.level_mut(1)?.fill(7)?;
        }
    }

    [queued, alone] fn the_pool_is_bounded_and_can_be_trimmed(device) {
        device.trim_pool()?;
        let before = device.pooled_memory()?;
        for _ in 0..10 {
            Array2d::<u8>::zeroed(device, [512, 512])?;
        }
        // All ten arrays reused one allocation. A GPU's pool also holds the staging buffer.
        let kept = device.pooled_memory()? - before;
        assert!(kept == 512 * 512 || (device.is_gpu() && kept > 512 * 512), "{kept}");
        (1..200).try_for_each(|rows| Array2d::<u8>::for_overwrite(device, [512, rows]).map(drop))?;
        assert!(device.is_gpu() || device.pooled_memory()? <= 1 << 20);
        device.trim_pool()?;
        assert_eq!(device.pooled_memory()?, before);
    }

    [gpu, alone] fn a_huge_buffer_goes_back_to_the_driver_at_the_next_wait(device) {
        device.trim_pool()?;
        let (free, total) = (device.free_memory()?, device.total_memory());
        let rows = (free >> 21) as usize;
        let kept = Buffer2d::<u8>::for_overwrite(device, [1 << 19, rows])?;
        drop(Buffer2d::<u8>::for_overwrite(device, [1 << 20, rows])?);
        device.synchronize()?;
        assert!(device.pooled_memory()? <= total / 8);
        drop(kept);
        assert!(device.free_memory()? + (64 << 20) > free);
    }

    [own] fn borrowed_memory_is_read_and_written_and_keeps_its_owner(device) {
        let owner = Arc::new(upload(device, &[5f32; 4])?);
        // SAFETY: the owner keeps the memory, and each use of it ends before the next begins, on one queue.
        let (mut writable, readable) = unsafe {
            assert_fails(Buffer1d::<f32>::from_owner(device, owner.address() + 1, 3, 4, owner.clone()), &["alignment of 4"]);
            (
                Buffer1d::from_owner(device, owner.address(), 4, 4, owner.clone())?,
                ReadOnlyBuffer::<D1, f32>::from_owner(device, owner.address(), 4, 4, owner.clone())?,
            )
        };
        let alive = Arc::downgrade(&owner);
        drop(owner);
        handles::count_up(device, 4, writable.out())?;
        drop(writable);
        assert_eq!((readable.to_vec()?, alive.strong_count()), (vec![0.0, 1.0, 2.0, 3.0], 1));
        drop(readable);
        device.synchronize()?;
        assert_eq!((alive.strong_count(), device.usage().bytes), (0, 0));
    }
}

//! Storage, and the copies into, out of and between it.

use cutex::*;
use cutex_test_kernels::{handles, memory};
use ndarray::s;
use rand::{Rng, SeedableRng};

use crate::support::{Result, assert_fails, assert_same_bits, random_bits, tests, upload};

fn indices(origin: [usize; 3], size: [usize; 3], strides: [usize; 2]) -> impl Iterator<Item = usize> {
    let along = move |axis: usize| origin[axis]..origin[axis] + size[axis];
    along(2).flat_map(move |z| {
        along(1).flat_map(move |y| along(0).map(move |x| x + y * strides[0] + z * strides[1]))
    })
}

/// Copies random boxes from strided host data to a buffer, through two arrays and back, and compares each result with a
/// model on the host.
fn shuffle<K: Kind>(device: &Device, whole: [usize; 3]) -> Result<()> {
    let (trim, dense, mut rng) =
        (K::Rank::trim::<usize>, [whole[0], whole[0] * whole[1]], rand_pcg::Pcg64::seed_from_u64(7));
    let (mut buffer, mut array) =
        (Buffer::<K::Rank, u16>::zeroed(device, trim(whole))?, Array::<K, u16>::zeroed(device, trim(whole))?);
    let (mut other, mut model) =
        (Array::<K, u16>::zeroed(device, trim(whole))?, vec![0; whole.iter().product()]);
    for round in 0..20 {
        let size = whole.map(|length| rng.random_range(1..=length));
        let [first, second] =
            [0; 2].map(|_| [0, 1, 2].map(|axis| rng.random_range(0..=whole[axis] - size[axis])));
        let row = size[0] + rng.random_range(0..3);
        let strides = [row, row * size[1] + [0, 1, row][round % 3]];
        let data = random_bits::<u16>(strides[1] * size[2], round as u64);
        let source = Source::strided(&data, strides[0], strides[1]);
        if round % 2 == 0 {
            buffer.region_mut(trim(first), trim(size))?.upload(source)?;
            other.region_mut(trim(first), trim(size))?.copy_from(buffer.region(trim(first), trim(size))?)?;
        } else {
            other.region_mut(trim(first), trim(size))?.upload(source)?;
        }
        array.region_mut(trim(second), trim(size))?.copy_from(other.region(trim(first), trim(size))?)?;
        let mut expected = vec![9; data.len()];
        for (to, from) in indices(second, size, dense).zip(indices([0; 3], size, strides)) {
            (model[to], expected[from]) = (data[from], data[from]);
        }
        let mut back = vec![9; data.len()];
        array
            .region(trim(second), trim(size))?
            .download(Target::strided(&mut back, strides[0], strides[1]))?;
        buffer.copy_from(&array)?;
        assert_eq!((&back, &array.to_vec()?, &buffer.to_vec()?), (&expected, &model, &model));
    }
    let mut flat = Buffer1d::zeroed(device, model.len())?;
    flat.copy_from(&array)?;
    other.copy_from(&flat)?;
    assert_eq!(other.to_vec()?, model);
    Ok(())
}

fn mirrors<T: Element + memory::MirrorKernelType>(device: &Device) -> Result<()> {
    let (size, values) = ([37, 5, 3], random_bits::<T>(37 * 15, 1));
    let mut out = Buffer3d::zeroed(device, size)?;
    memory::mirror(device, size, Buffer3d::from_slice(device, size, &values)?.slice(), out.out())?;
    assert_same_bits(
        &out.to_vec()?,
        &values.chunks(37).flat_map(|row| row.iter().rev().copied()).collect::<Vec<_>>(),
    );
    Ok(())
}

tests! {
    fn regions_of_every_kind(device) {
        shuffle::<D1>(device, [41, 1, 1])?;
        shuffle::<D2>(device, [19, 7, 1])?;
        shuffle::<D3>(device, [9, 4, 5])?;
        shuffle::<Layered1d>(device, [19, 7, 1])?;
        shuffle::<Layered2d>(device, [9, 4, 5])?;
        shuffle::<Cube>(device, [5, 5, 6])?;
        shuffle::<LayeredCube>(device, [3, 3, 12])?;
    }

    fn copies_between_kinds(device) {
        let values = random_bits::<u8>(35, 2);
        let (layers, mut image) = (Array::<Layered1d, u8>::from_slice(device, [7, 5], &values)?, Array2d::zeroed(device, [7, 5])?);
        let mut volume = Array3d::zeroed(device, [7, 5, 3])?;
        image.copy_from(&layers)?;
        volume.region_mut([0, 0, 1], [7, 5, 1])?.copy_from(&image)?;
        assert_eq!(volume.to_vec()?, [&[0; 35][..], &values, &[0; 35]].concat());
    }

    fn large_arrays_start_as_zeros(device) {
        for size in [[2100, 2100, 2], [300, 300, 60]] {
            drop(Array3d::from_slice(device, size, &vec![u32::MAX; size.iter().product()])?);
            assert!(Array3d::<u32>::zeroed(device, size)?.to_vec()?.iter().all(|&texel| texel == 0));
        }
    }

    fn pinned_memory_waits_for_its_copies(device) {
        let (mut pinned, mut back) = (Pinned::zeroed(device, 1 << 20)?, Pinned::zeroed(device, 1 << 20)?);
        let mut array = Array2d::<u32>::zeroed(device, [1024, 1024])?;
        for value in 1..4 {
            pinned.as_mut_slice()?.fill(value);
            array.upload(&pinned)?;
            array.download(&mut back)?;
            pinned.as_mut_slice()?.fill(0);
            assert!(back.as_slice()?.iter().all(|&texel| texel == value));
        }
        assert_fails(array.upload(&Pinned::zeroed(&Device::cpu(), 1 << 20)?), &["pinned", "another device"]);
    }

    fn ndarray_views_of_any_strides(device) {
        let matrix = ndarray::Array2::from_shape_fn([3, 4], |(row, column)| (10 * row + column) as f32);
        let image = Buffer2d::from_slice(device, [3, 2], matrix.slice(s![..;-1, 1..;2]).reversed_axes())?;
        assert_eq!(image.to_vec()?, [21.0, 11.0, 1.0, 23.0, 13.0, 3.0]);
        let mut back = ndarray::Array2::zeros([3, 2]);
        image.download(back.view_mut().reversed_axes())?;
        assert_eq!(back, matrix.slice(s![..;-1, 1..;2]));
        assert_fails(image.download(back.view_mut()), &["shape [3, 2]", "size [3, 2] reversed"]);
    }

    fn elements_of_every_width(device) {
        macro_rules! each { ($($ty:ty),*) => { $(mirrors::<$ty>(device)?;)* }; }
        each!(u8, u16, [u8; 3], f32, [u16; 3], f64, [f32; 3], [f32; 4], memory::Record, [u32; 8]);
    }

    fn a_scatter_and_a_table_of_surfaces(device) {
        let mut out = upload(device, &[10u32, 20, 30])?;
        // SAFETY: the targets differ.
        unsafe { memory::permute(device, 3, upload(device, &[2, 0, 1])?.slice(), out.scatter()) }?;
        assert_eq!(out.to_vec()?, [11, 22, 30]);
        let mut arrays = (0..3).map(|_| Array1d::zeroed(device, 2)).collect::<cutex::Result<Vec<_>>>()?;
        let surfaces = arrays.iter_mut().map(Array::surface).collect::<cutex::Result<Vec<_>>>()?;
        handles::write_through_table(device, 12, HandleTable::new(device, &surfaces)?.table())?;
        assert_eq!(arrays.iter().map(Array::to_vec).collect::<cutex::Result<Vec<_>>>()?, [[0, 4], [1, 5], [2, 6]]);
    }

    fn a_chain_is_built_from_area_means(device) {
        let ramp: Vec<f32> = (0..10).map(|i| (i % 5 + 10 * (i / 5)) as f32).collect();
        let mipmap = Mipmap::<D2, f32>::from_slice(device, [5, 2], &ramp)?;
        assert_eq!((mipmap.levels(), mipmap.level(1)?.to_vec()?, mipmap.level(2)?.to_vec()?), (3, vec![5.8, 8.2], vec![7.0]));
        let mut layers = Mipmap::<Layered1d, [u8; 2]>::from_slice(device, [2, 2], &[[0, 0], [255, 255], [7, 7], [9, 9]])?;
        assert_eq!(layers.level(1)?.to_vec()?, [[128, 128], [8, 8]]);
        // Half of white's linear intensity is sRGB code 188. Alpha is averaged linearly.
        layers.build_chain_as::<Srgb<[u8; 2]>>()?;
        assert_eq!(layers.level(1)?.to_vec()?, [[188, 128], [8, 8]]);
    }

    fn a_kernel_builds_a_chain_and_asks_for_sizes(device) {
        let mut mipmap = Mipmap::<D2, f32>::from_slice(device, [12, 4], &(0..48).map(|i| i as f32).collect::<Vec<_>>())?;
        for pair in mipmap.surfaces()?.windows(2) {
            handles::next_level(device, pair[1].size().map(|length| length as usize), pair[0], pair[1])?;
        }
        assert_eq!(mipmap.level(2)?.to_vec()?, [39.0, 43.0, 47.0]);
        let (layers, mut row, mut out) = (Array::zeroed(device, [5, 6, 7])?, Array1d::zeroed(device, 9)?, Buffer1d::zeroed(device, 1)?);
        handles::sizes(device, 1, layers.texture(Sampler::point())?, mipmap.texture(Sampler::point().normalized())?, row.surface()?, out.out())?;
        assert_eq!(out.to_vec()?, [[5, 6, 7, 4, 3, 1, 9]]);
    }

    fn mistakes_name_their_numbers(device) {
        let mut image = Array2d::from_slice(device, [3, 2], &[1u8, 2, 3, 4, 5, 6])?;
        assert_fails(image.upload(&[0; 5]), &["5 elements", "[3, 2] needs 6"]);
        assert_fails(image.upload(Source::strided(&[0; 6], 2, 0)), &["stride", "2 elements", "has 3"]);
        assert_fails(image.upload(Source::strided(&[0; 6], usize::MAX, 0)), &["6 elements"]);
        assert_fails(image.region([2, 0], [2, 1]), &["2..4 along x", "ends at 3"]);
        assert_fails(image.region([usize::MAX, 0], [2, 1]), &["along x"]);
        assert_fails(image.copy_from(&Buffer2d::zeroed(device, [2, 3])?), &["[2, 3]", "[3, 2]"]);
        assert_fails(image.copy_from(&Buffer2d::zeroed(&Device::cpu(), [3, 2])?), &["another device"]);
        assert_fails(image.copy_from(&Array1d::zeroed(device, 6)?), &["[6]", "[3, 2]"]);
        assert_fails(image.texture(Sampler::point().border(300)), &["300", "0 to 255"]);
        assert_fails(image.texture(Sampler::point().border(0.5)), &["not an integer"]);
        assert_fails(image.texture_as::<Norm<u8>, _>(Sampler::linear().border(-1)), &["-1", "0 to 1"]);
        assert_fails(image.texture(Sampler::point().normalized().lod_bias(1.0)), &["only a mipmap"]);
        assert_eq!(image.to_vec()?, [1, 2, 3, 4, 5, 6]);
        assert_fails(ArrayCube::<u8>::zeroed(device, [4, 5, 6]), &["[side, side, 6]", "[4, 5, 6]"]);
        assert_fails(Mipmap::<D1, u8>::with_levels(device, 8, 5), &["1 to 4 levels, not 5"]);
        assert_fails(Mipmap::<D1, u8>::zeroed(device, 8)?.level(4), &["no level 4"]);
        assert_fails(Array1d::<u8>::zeroed(device, 32_769)?.surface(), &["1D surface", "32769", "32768"]);
        assert_fails(Buffer2d::<u8>::zeroed(device, [1, 65_001])?.texture(Sampler::point()), &["along y is 65001", "65000"]);
        assert_fails(Buffer3d::<u8>::zeroed(device, [usize::MAX; 3]), &["along x", "limit"]);
        assert_fails(Buffer3d::<u8>::zeroed(device, [1 << 30; 3]), &["out of memory"]);
        assert_fails(Buffer1d::<f32>::zeroed(device, 6)?.slice_as::<[f32; 4]>(), &["24 bytes", "16-byte"]);
    }

    /// For any region and strides, a copy either fails and changes nothing, or moves exactly the specified elements.
    fn random_regions_and_strides_are_refused_or_exact(device) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
        let (mut number, mut done) = (|most: usize| match rng.random_range(0..40) {
            0 => usize::MAX - rng.random_range(0..3),
            1 => 1 << rng.random_range(30..64),
            _ => rng.random_range(0..=most),
        }, 0);
        for round in 0..40 {
            let whole = [0; 3].map(|_| 4 + number(3) % 4);
            let mut model = random_bits::<u16>(whole.iter().product(), round);
            let (mut buffer, mut array) = (Buffer3d::from_slice(device, whole, &model)?, Array3d::from_slice(device, whole, &model)?);
            for _ in 0..100 {
                let (origin, size, strides) = ([0; 3].map(|_| number(3)), [0; 3].map(|_| number(4)), [number(8), number(50)]);
                let data = random_bits::<u16>(number(150) % 200, round);
                let [x, y, z] = size.map(|length| length as u128);
                let (row, plane) = (strides[0] as u128, strides[1] as u128);
                let fits = (0..3).all(|axis| size[axis] > 0 && origin[axis] as u128 + size[axis] as u128 <= whole[axis] as u128)
                    && (y == 1 || row >= x)
                    && (z == 1 || plane >= row * (y - 1) + x)
                    && plane * (z - 1) + row * (y - 1) + x <= data.len() as u128;
                for region in [buffer.region_mut(origin, size), array.region_mut(origin, size)] {
                    let outcome = region.and_then(|mut region| region.upload(Source::strided(&data, strides[0], strides[1])));
                    assert_eq!(outcome.is_ok(), fits, "{whole:?} {origin:?} {size:?} {strides:?} {}", data.len());
                }
                if fits {
                    let places = indices(origin, size, [whole[0], whole[0] * whole[1]]);
                    places.zip(indices([0; 3], size, strides)).for_each(|(to, from)| model[to] = data[from]);
                    done += 1;
                }
            }
            assert_eq!((&buffer.to_vec()?, &array.to_vec()?), (&model, &model));
        }
        assert!(done > 100, "only {done} copies fitted");
    }

    [gpu] fn a_gpu_has_the_cpu_devices_limits_and_takes_huge_texels_at_them(device) {
        if device.compute_capability() == Some((9, 0)) {
            assert_eq!(device.limits(), Device::cpu().limits());
        }
        let length = device.limits().linear_texture;
        assert_eq!(Buffer1d::<[f32; 4]>::zeroed(device, length)?.texture()?.size() as usize, length);
    }

    fn the_largest_textures_over_buffers(device) {
        let mut buffer = Buffer1d::<u8>::zeroed(device, device.limits().linear_texture)?;
        buffer.region_mut(buffer.size() - 1, 1)?.upload(&[255])?;
        let queries = [1, 0].map(|back| cutex_test_kernels::probe::Query { index: [buffer.size() as i32 - back, 0, 0], ..Default::default() });
        let mut out = Buffer1d::zeroed(device, 2)?;
        cutex_test_kernels::probe::linear_memory(device, 2, buffer.texture_as::<Norm<u8>>()?, upload(device, &queries)?.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [[1f32.to_bits(), 0, 0, 0], [0; 4]]);
        assert_eq!(Buffer2d::<f32>::zeroed(device, [131_072, 2])?.texture(Sampler::linear())?.size(), [131_072, 2]);
    }
}

//! Common mistakes with CUDA textures. Those that cutex rejects at compile time are tested in `../misuse`.

use cutex::*;
use cutex_ops::resample::{Affine2d, Options, warp};
use cutex_test_kernels::handles::{self, Particles, Simulation};
use cutex_test_kernels::probe::{self, Query};
use cutex_test_kernels::{MODULE, memory};

use crate::support::{Result, assert_fails, assert_same_bits, quick, random, tests, upload};

fn shifted<T>(device: &Device, image: Texture<D2, T>, by: [f32; 2]) -> Result<Vec<T::Value>>
where
    T: Filterable + handles::ShiftKernelType,
{
    let mut out = Buffer2d::zeroed(device, image.size().map(|length| length as usize))?;
    handles::shift(device, out.size(), image, by, out.out())?;
    Ok(out.to_vec()?)
}

/// The first word of the answer to one query.
fn ask(
    device: &Device,
    query: Query,
    launch: impl FnOnce(Slice<D1, Query>, Out<D1, [u32; 4]>) -> cutex::Result<()>,
) -> Result<u32> {
    let mut out = Buffer1d::zeroed(device, 1)?;
    launch(upload(device, &[query])?.slice(), out.out())?;
    Ok(out.to_vec()?[0][0])
}

fn at(x: f32) -> Query {
    Query { place: [x, 0.5, 0.5], ..Query::default() }
}

fn constant<T: Storable>(device: &Device, texel: T) -> Result<Array1d<T>> {
    Ok(Array1d::from_slice(device, 1, &[texel])?)
}

tests! {
    fn two_modules_share_one_float4_image_in_any_order(device) {
        let pixels: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&random(4 * 40 * 40, 1));
        let (image, mut copy) = (Buffer2d::from_slice(device, [40, 40], &pixels)?, Buffer2d::zeroed(device, [40, 40])?);
        for _ in 0..2 {
            assert_eq!(shifted(device, image.texture(Sampler::linear())?, [0.0; 2])?, pixels);
            warp(&image, &Affine2d::rotation(0.0, [40, 40], [40, 40]), &Options::default(), &mut copy)?;
            assert_eq!(copy.to_vec()?, pixels);
        }
    }

    fn pitched_projections_are_filtered(device) {
        let (size, data) = ([1024, 768], random(1024 * 768, 2));
        let values = shifted(device, Buffer2d::from_slice(device, size, &data)?.texture(Sampler::linear())?, [0.25, 0.0])?;
        // The data are multiples of 2^-24, so the texture unit's sum is exact. It rounds once, with ties away from
        // zero.
        let blend = |i: usize| {
            let right = if i % 1024 == 1023 { i } else { i + 1 };
            ((0.75 * f64::from(data[i]) + 0.25 * f64::from(data[right])) * (1.0 + f64::EPSILON)) as f32
        };
        assert_same_bits(&values, &(0..data.len()).map(blend).collect::<Vec<_>>());
    }

    fn a_volume_written_in_one_launch_is_fresh_in_the_next(device) {
        let size = [35, 6, 5];
        let (mut volume, mut out) = (Array3d::zeroed(device, size)?, Buffer3d::zeroed(device, size)?);
        for tag in [1.0, 2.0, 3.0] {
            handles::fill_volume(device, size, volume.surface()?, tag)?;
            handles::read_volume(device, size, volume.texture(Sampler::linear())?, out.out())?;
            let expected: Vec<_> = (0..35 * 6 * 5).map(|i| [(i % 35) as f32, (i / 35 % 6) as f32, (i / 210) as f32, tag]).collect();
            assert_eq!((out.to_vec()?, volume.to_vec()?), (expected.clone(), expected));
        }
    }

    fn handles_are_adjacent_and_nested_fields(device) {
        let position = upload(device, &[[0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 2.0, 0.0], [0.0, 0.0, 3.0f32, 0.0]])?;
        let (mass, order, mut out) = (upload(device, &[10f32, 20.0, 30.0])?, upload(device, &[2u32, 0, 1])?, Buffer1d::zeroed(device, 3)?);
        let particles = Particles { position: position.texture()?, mass: mass.texture()? };
        handles::sorted_moments(device, 3, Simulation { flag: 1, particles, scale: 0.5, order: order.texture()?, out: out.out() })?;
        assert_eq!(out.to_vec()?, [46.0, 6.0, 21.0]);
    }

    fn a_density_goes_to_an_array_without_the_host(device) {
        let (mut density, mut array) = (Buffer1d::zeroed(device, 16)?, Array1d::zeroed(device, 16)?);
        handles::count_up(device, 16, density.out())?;
        array.copy_from(&density)?;
        handles::double(device, 16, array.texture(Sampler::linear())?, density.out())?;
        assert_eq!(density.to_vec()?, (0..16).map(|i| 2.0 * i as f32).collect::<Vec<_>>());
    }

    fn any_width_works_and_borrowed_memory_names_its_alignment(device) {
        let data = random(129 * 3, 3);
        assert_eq!(shifted(device, Buffer2d::from_slice(device, [129, 3], &data)?.texture(Sampler::linear())?, [0.0; 2])?, data);
        let owner = upload(device, &data)?;
        // SAFETY: `owner` has these bytes, outlives the borrowers, and is not used meanwhile.
        let borrow = |offset, size, row| unsafe { Buffer2d::<f32>::from_raw(device, owner.address() + offset, size, [4, row]) };
        assert_eq!(borrow(0, [129, 3], 516)?.to_vec()?, data);
        assert_fails(borrow(0, [129, 3], 516)?.texture(Sampler::linear()), &["pitch", "516", "alignment of 32"]);
        assert_fails(borrow(4, [128, 2], 512)?.texture(Sampler::linear()), &["address", "alignment of 512"]);
        assert_fails(borrow(2, [128, 2], 512), &["address", "alignment of 4"]);
        assert_fails(borrow(0, [129, 2], 512), &["512", "516"]);
        assert_eq!(shifted(device, borrow(0, [128, 2], 512)?.texture(Sampler::linear())?, [0.0; 2])?, data[..256]);
    }

    fn a_window_of_an_image_uploads_exactly(device) {
        let image: Vec<u16> = (0..16).collect();
        assert_eq!(Array2d::from_slice(device, [2, 2], Source::strided(&image[5..], 4, 0))?.to_vec()?, [5, 6, 9, 10]);
        assert_eq!(Buffer2d::from_slice(device, [2, 2], Source::strided(&image[5..], 4, 0))?.to_vec()?, [5, 6, 9, 10]);
        assert_eq!(Array2d::from_slice(device, [4, 4], &image)?.region([1, 1], [2, 2])?.to_vec()?, [5, 6, 9, 10]);
    }

    fn a_raw_u32_comes_back_unchanged(device) {
        let array = Array2d::from_slice(device, [1, 1], &[0x7fff_ffffu32])?;
        let texture = array.texture(Sampler::point())?;
        assert_eq!(ask(device, at(0.5), |query, out| probe::in_texels(device, 1, texture, false, query, out))?, 0x7fff_ffff);
    }

    fn normalized_coordinates_wrap(device) {
        let array = Array1d::from_slice(device, 4, &[1f32, 2.0, 3.0, 4.0])?;
        let texture = array.texture(Sampler::point().normalized().address(Wrap))?;
        assert_eq!(ask(device, at(1.125), |query, out| probe::normalized(device, 1, texture, query, out))?, 1f32.to_bits());
    }

    fn threads_of_one_warp_choose_their_textures(device) {
        let arrays = (1..=37).map(|value| constant(device, value as f32)).collect::<Result<Vec<_>>>()?;
        let textures = arrays.iter().map(|array| array.texture(Sampler::point())).collect::<cutex::Result<Vec<_>>>()?;
        let (table, mut out) = (HandleTable::new(device, &textures)?, Buffer1d::zeroed(device, 100)?);
        handles::by_parity(device, 100, textures[0], textures[1], table.table(), out.out())?;
        assert_eq!(out.to_vec()?, (0..100).map(|i| [(i % 2 + 1) as f32, (i % 37 + 1) as f32]).collect::<Vec<_>>());
    }

    fn one_kernel_chooses_among_channel_counts(device) {
        let (one, two, four) = (constant(device, 1f32)?, constant(device, [0.0, 2f32])?, constant(device, [0.0, 0.0, 0.0, 4f32])?);
        let (sampler, mut out) = (Sampler::linear(), Buffer1d::zeroed(device, 6)?);
        handles::by_channels(device, 6, one.texture(sampler)?, two.texture(sampler)?, four.texture(sampler)?, out.out())?;
        assert_eq!(out.to_vec()?, [1.0, 2.0, 4.0, 1.0, 2.0, 4.0]);
    }

    fn linear_memory_is_fetched(device) {
        let buffer = upload(device, &[5f32, 6.0, 7.0])?;
        let (texture, query) = (buffer.texture()?, Query { index: [2, 0, 0], ..Query::default() });
        assert_eq!(ask(device, query, |query, out| probe::linear_memory(device, 1, texture, query, out))?, 7f32.to_bits());
    }

    fn impossible_sizes_give_four_different_errors(device) {
        assert_fails(Array3d::<u8>::zeroed(device, [2, 16_385, 2]), &["3D array", "along y is 16385", "limit is 16384"]);
        assert_fails(Array::<Layered2d, u8>::zeroed(device, [2, 2, 2049]), &["layers is 2049", "limit is 2048"]);
        assert_fails(Array3d::<u8>::zeroed(device, [2, 2, 0]), &["along z is 0"]);
        assert_fails(Array3d::<[f32; 4]>::zeroed(device, [16_384; 3]), &["out of memory", "70368744177664 bytes"]);
        assert_eq!(Array3d::<u8>::zeroed(device, [2, 16_384, 2])?.to_vec()?, vec![0; 65_536]);
    }

    [gpu, alone] fn work_goes_on_after_the_driver_refuses_memory(device) {
        let all = device.total_memory() as usize;
        assert_fails(Buffer2d::<u8>::zeroed(device, [1 << 20, all >> 20]), &["out of memory", "free"]);
        assert_fails(Array3d::<u32>::zeroed(device, [4096, 4096, all >> 26]), &["out of memory", "free"]);
        assert_eq!(upload(device, &[7u8])?.to_vec()?, [7]);
    }

    fn storage_may_be_dropped_or_overwritten_straight_after_a_launch(device) {
        let (rounds, mut out) = (if device.is_gpu() && !quick() { 100_000 } else { 100 }, Buffer1d::zeroed(device, 256)?);
        for dropped in [true, false] {
            let mut image = Array1d::from_slice(device, 256, &[1f32; 256])?;
            memory::busy_wait(device, 256, image.texture(Sampler::point())?, rounds, out.out())?;
            if dropped {
                drop(image);
                image = Array1d::zeroed(device, 256)?;
            }
            image.upload(&[9.0; 256])?;
            assert_eq!(out.to_vec()?, [rounds as f32; 256]);
        }
    }

    fn host_threads_see_their_own_textures(device) {
        std::thread::scope(|scope| {
            let work = |value: f32| move || -> Result<()> {
                let image = Array2d::from_slice(device, [8, 8], &[value; 64])?;
                for _ in 0..50 {
                    assert_eq!(shifted(device, image.texture(Sampler::linear())?, [0.5; 2])?, [value; 64]);
                }
                Ok(())
            };
            [1.0, 2.0, 3.0, 4.0].map(|value| scope.spawn(work(value))).into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }

    [alone] fn creating_and_dropping_leaks_nothing(device) {
        let round = || -> Result<()> {
            let mut array = Array2d::<f32>::zeroed(device, [64, 64])?;
            let (first, again) = (array.texture(Sampler::linear())?, array.texture(Sampler::linear())?);
            assert_eq!(first.cuda_object(), again.cuda_object());
            array.surface()?;
            assert_eq!((device.usage().bytes, device.usage().objects), (64 * 64 * 4, 3));
            Buffer2d::<u8>::zeroed(device, [100, 100])?.texture(Sampler::point())?;
            assert!(array.texture(Sampler::linear().normalized().seamless()).is_err() && array.upload(&[0.0]).is_err());
            assert!(Array2d::<f32>::zeroed(device, [1 << 20, 1]).is_err());
            Ok(())
        };
        device.load(&MODULE)?;
        round()?;
        device.trim_pool()?;
        let free = device.free_memory()?;
        (0..if quick() { 20 } else { 10_000 }).try_for_each(|_| round())?;
        assert_eq!((device.usage().bytes, device.usage().objects), (0, 0));
        device.trim_pool()?;
        // Other programs share the host's memory, and the sanitizer takes some of the GPU's.
        assert!(!device.is_gpu() || quick() || device.free_memory()? >= free);
    }

    fn a_surface_write_changes_one_texel(device) {
        let mut row = Array2d::<f32>::zeroed(device, [5, 1])?;
        handles::poke(device, 1, row.surface()?, 3, 7.0)?;
        assert_eq!(row.to_vec()?, [0.0, 0.0, 0.0, 7.0, 0.0]);
        let (mut halves, texel) = (Array2d::zeroed(device, [3, 1])?, [1.0, 2.0, 3.0, 4.0].map(f16::from_f32));
        for x in [1, -1, 3, 1 << 29] {
            handles::poke(device, 1, halves.surface()?, x, texel)?;
        }
        assert_eq!(halves.to_vec()?, [[f16::ZERO; 4], texel, [f16::ZERO; 4]]);
    }

    fn bytes_read_raw_or_normalized(device) {
        let (volume, mut out) = (Array3d::from_slice(device, [2, 2, 2], &[20u8; 8])?, Buffer1d::zeroed(device, 1)?);
        let raw = volume.texture(Sampler::point())?;
        assert_eq!(ask(device, at(1.0), |query, out| probe::in_texels(device, 1, raw, false, query, out))?, 20);
        cutex_ops::sample(volume.texture_as::<Norm<u8>, _>(Sampler::linear())?, &upload(device, &[1.0; 3])?, &mut out)?;
        assert_eq!(out.to_vec()?, [20.0 / 255.0]);
    }

    fn centres_are_at_halves_and_weights_have_eight_bits(device) {
        for (texels, x, expected) in [([0.2, 1.5f32], 1.0, 0.85), ([0.2, 1.5], 1.5, 1.5), ([0.0, 1.0], 0.8, 77.0 / 256.0)] {
            let (array, mut out) = (Array1d::from_slice(device, 2, &texels)?, Buffer1d::zeroed(device, 1)?);
            cutex_ops::sample(array.texture(Sampler::linear())?, &upload(device, &[x])?, &mut out)?;
            assert_eq!(out.to_vec()?, [expected]);
        }
    }

    fn the_default_sampler_reaches_every_level(device) {
        let mut mipmap = Mipmap::<D2, f32>::zeroed(device, [16, 16])?;
        for level in 0..5 {
            mipmap.level_mut(level)?.upload(&vec![level as f32; 256 >> (2 * level)])?;
        }
        let texture = mipmap.texture(Sampler::linear().normalized())?;
        let query = Query { lod: 2.0, dx: [0.5, 0.0, 0.0], ..at(0.5) };
        assert_eq!(ask(device, query, |query, out| probe::mipmapped(device, 1, texture, false, query, out))?, 2f32.to_bits());
        assert_eq!(ask(device, query, |query, out| probe::mipmapped(device, 1, texture, true, query, out))?, 3f32.to_bits());
    }
}

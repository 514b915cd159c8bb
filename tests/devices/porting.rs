//! Dynamic shared memory, constants, constant parameters, float atomics, `glam`, printing and inline PTX.

use cutex::*;
use cutex_device::glam::{Mat4, Vec2, Vec3, Vec3A, vec3};
use cutex_test_kernels::porting;

use crate::support::{assert_fails, assert_same_bits, random, random_bits, tests, upload};

macro_rules! check_atomics {
    ($device:ident, $ty:ty) => {{
        // The sums of these values are exact in any order.
        let mut values: Vec<$ty> =
            random_bits::<i8>(1024, 1).into_iter().map(|value| value as $ty / 4.0).collect();
        let extremes = [<$ty>::min, <$ty>::max].map(|pick| values[1..].iter().copied().reduce(pick).unwrap());
        for first in [0.0, <$ty>::NAN, -<$ty>::NAN] {
            values[0] = first;
            let mut cells = upload($device, &[0.0, <$ty>::INFINITY, <$ty>::NEG_INFINITY, 0.0, 0.0, 0.0])?;
            porting::atomic_floats($device, 1024, upload($device, &values)?.slice(), cells.atomics())?;
            for cells in cells.to_vec()?.chunks(3) {
                assert!(if first.is_nan() {
                    cells[0].is_nan()
                } else {
                    cells[0] == values.iter().sum::<$ty>()
                });
                assert_eq!(cells[1..], extremes);
            }
        }
    }};
}

tests! {
    fn shared_memory_sized_at_launch(device) {
        // The last length exceeds the default limit of 48 KB, and follows launches that used less.
        for length in [1, 777, 15_000] {
            let (values, mut out) = (random_bits::<u16>(length, 1).into_iter().map(u32::from).collect::<Vec<_>>(), Buffer1d::zeroed(device, length)?);
            porting::reverse_through(device, 128, DynamicShared::new(3), DynamicShared::new(length), upload(device, &values)?.slice(), out.atomics())?;
            assert_eq!(out.to_vec()?, values.iter().rev().map(|value| value + 139).collect::<Vec<_>>());
        }
        for length in [100_000, usize::MAX] {
            let (input, mut out) = (upload(device, &[0])?, upload(device, &[0])?);
            let launch = porting::reverse_through(device, 128, DynamicShared::new(3), DynamicShared::new(length), input.slice(), out.atomics());
            assert_fails(launch, &["reverse_through", "shared memory", "limit"]);
        }
    }

    [own] fn runs_of_shared_memory(device) {
        let values = random_bits::<u16>(41, 2);
        let (input, mut out) = (upload(device, &values)?, Buffer1d::zeroed(device, 32)?);
        porting::runs(device, 32, DynamicShared::new(41), input.slice(), out.out())?;
        assert_eq!(out.to_vec()?, values.array_windows().copied().collect::<Vec<_>>());
        // The last thread reads one element past the end.
        let launch = porting::runs(device, 32, DynamicShared::new(40), input.slice(), out.out());
        assert_fails(launch.and_then(|()| device.synchronize()), &["`runs` panicked"]);
        device.recover()?;
    }

    fn a_constant_table(device) {
        let (values, weights) = (random(1064, 2), <[f32; 65]>::try_from(random(65, 3)).unwrap());
        let mut out = Buffer1d::zeroed(device, 1000)?;
        porting::convolve(device, 1000, upload(device, &values)?.slice(), &weights, 65, out.out())?;
        let expected = values.windows(65).map(|window| window.iter().zip(weights).fold(0.0, |sum, (value, weight)| sum + weight * value));
        assert_same_bits(&out.to_vec()?, &expected.collect::<Vec<_>>());
    }

    fn an_argument_with_a_wide_alignment(device) {
        let mut out = Buffer1d::zeroed(device, 3)?;
        porting::read_widely_aligned(device, 3, 10, porting::WidelyAligned([1, 2, 3]), out.out())?;
        assert_eq!(out.to_vec()?, [11, 12, 13]);
    }

    fn kernels_with_constant_parameters(device) {
        let (input, mut out) = (upload(device, &(0..20).collect::<Vec<u32>>())?, Buffer1d::zeroed(device, 3)?);
        porting::box_sum::<1, _>(device, 3, input.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [3, 6, 9]);
        porting::box_sum::<4, _>(device, 3, input.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [36, 45, 54]);
        let (mut triples, mut pairs) = (Buffer1d::<[u8; 3]>::zeroed(device, 2)?, Buffer1d::<[f32; 2]>::zeroed(device, 1)?);
        porting::repeat(device, 2, upload(device, &[4, 5])?.slice(), triples.out())?;
        porting::repeat(device, 1, upload(device, &[0.5])?.slice(), pairs.out())?;
        assert_eq!((triples.to_vec()?, pairs.to_vec()?), (vec![[4; 3], [5; 3]], vec![[0.5; 2]]));
    }

    fn atomics_of_floats(device) {
        check_atomics!(device, f32);
        check_atomics!(device, f64);
    }

    fn glam_has_the_hosts_bits(device) {
        let points: Vec<_> = random(3000, 4).chunks(3).map(Vec3::from_slice).collect();
        let (matrix, shift) = (Mat4::from_translation(vec3(1.0, 2.0, 3.0)) * Mat4::from_rotation_y(0.3), Vec3A::new(0.1, -4.0, 9.0));
        let (mut moved, mut lengths) = (Buffer1d::zeroed(device, 1000)?, Buffer1d::zeroed(device, 1000)?);
        porting::move_points(device, 1000, shift, matrix, upload(device, &points)?.slice(), moved.out(), lengths.out())?;
        let expected: Vec<_> = points.iter().map(|&point| matrix.transform_point3(point) + Vec3::from(shift)).collect();
        assert_same_bits(&moved.to_vec()?, &expected);
        assert_same_bits(&lengths.to_vec()?, &expected.iter().map(|v| (v.x * v.x + v.y * v.y + v.z * v.z).sqrt()).collect::<Vec<_>>());

        let (image, added) = (Array2d::from_slice(device, [2, 2], &[0.0, 4.0, 8.0, 12.0])?, Buffer2d::from_slice(device, [2, 2], &[0.0, 10.0, 20.0, 30.0])?);
        let mut out = Buffer2d::zeroed(device, [2, 2])?;
        porting::sample_by_vector(device, [2, 2], image.texture(Sampler::linear())?, added.slice(), Vec2::new(0.25, 0.0), out.out())?;
        assert_eq!(out.to_vec()?, [1.0, 14.0, 29.0, 42.0]);
    }

    /// The test reruns itself in a child process, to capture what the device prints.
    fn a_kernel_prints(device) {
        if std::env::var_os("CUTEX_PRINTING").is_some() {
            porting::print_some(device, [40, 9], 0.25)?;
            return Ok(device.synchronize()?);
        }
        let name = format!("porting::a_kernel_prints::{}", if device.is_gpu() { "cuda" } else { "cpu" });
        let output = std::process::Command::new(std::env::current_exe()?).arg(name).env("CUTEX_PRINTING", "1").output()?;
        let printed = String::from_utf8(output.stdout)?;
        assert_eq!(printed.matches("100% at [3, 1]: 0.25 and -7, 18446744073709551615\n").count(), 1, "{printed}");
    }

    fn inline_ptx(device) {
        let (pairs, mut out) = (upload(device, &[[0x00ff_0a01, 0xff00_0103], [7, 7]])?, Buffer1d::zeroed(device, 2)?);
        porting::byte_differences(device, 2, pairs.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [5 + 255 + 255 + 9 + 2, 5]);
    }
}

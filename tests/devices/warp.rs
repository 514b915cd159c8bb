//! `warp`, against SciPy's recorded results.

use cutex::{Buffer, Buffer2d, Buffer3d, D2, D3, Device, f16};
use cutex_ops::Weights;
use cutex_ops::resample::{
    Affine2d, Affine3d, Mode, Options, Order, Perspective, Pixel, Prepared, Space, Transform, warp,
};
use rand::{Rng, SeedableRng};

use crate::support::{Npz, Result, assert_fails, assert_same_bits, random, random_bits, tests};

const MODES: [Mode; 6] =
    [Mode::Constant, Mode::GridConstant, Mode::Nearest, Mode::Mirror, Mode::Reflect, Mode::GridWrap];
const ORDERS: [Order; 3] = [Order::Nearest, Order::Linear, Order::Cubic];
const WEIGHTS: [Weights; 2] = [Weights::Exact, Weights::Hardware];

/// Warps in two ways: in one call, and from a prepared source.
fn warped<'t, D: Space, P: Pixel<D>>(
    device: &Device,
    (size, pixels): ([usize; 3], &[P]),
    transform: impl Into<Transform<'t, D>>,
    options: Options,
    to: [usize; 3],
) -> Result<[Vec<P>; 2]> {
    let (input, transform) = (Buffer::from_slice(device, D::trim(size), pixels)?, transform.into());
    let poisoned = || Buffer::from_slice(device, D::trim(to), &random_bits(to.iter().product(), 9));
    let (mut once, mut again) = (poisoned()?, poisoned()?);
    warp(&input, transform, &options, &mut once)?;
    Prepared::new(&input, &options)?.warp(transform, &mut again)?;
    Ok([once.to_vec()?, again.to_vec()?])
}

/// Checks a recorded result, whose name ends in its mode and order. Integers may differ by 1 from rounding.
fn check<P: cutex::Element + Into<f32>>(
    name: &str,
    expected: &[P],
    device: &Device,
    run: impl Fn(&Device, Options) -> Result<[Vec<P>; 2]>,
) -> Result<()> {
    let (range, step) = [(255.0, 1.0), (65535.0, 1.0), (0.0, 0.0), (255.0, 0.0)][size_of::<P>() - 1];
    let parts: Vec<_> = name.rsplit('.').collect();
    let mode = MODES
        .into_iter()
        .find(|mode| format!("{mode:?}").to_lowercase() == parts[1].replace('-', ""))
        .unwrap();
    let order = ORDERS[parts[0].parse::<usize>()?.min(2)];
    for weights in WEIGHTS {
        let options = Options::default().mode(mode).fill(17.0).order(order).weights(weights);
        let bound = match (order, weights) {
            (Order::Nearest, _) => 0.0,
            (_, Weights::Exact) => 5e-6 * range + step,
            (Order::Linear, _) => 0.01 * range + step,
            _ => 0.03 * range + step,
        };
        let results = run(device, options)?;
        if device.is_gpu() {
            assert_same_bits(&results.concat(), &run(&Device::cpu(), options)?.concat());
        }
        for actual in results {
            let worst = actual
                .iter()
                .zip(expected)
                .map(|(&a, &b)| (a.into() - b.into()).abs())
                .max_by(f32::total_cmp)
                .unwrap();
            assert!(worst <= bound, "{name}, {weights:?}: off by {worst}");
        }
    }
    Ok(())
}

fn check_matrices<P: Pixel<D2> + Pixel<D3> + npyz::Deserialize + Into<f32>>(
    device: &Device,
    kind: &str,
) -> Result<()> {
    let mut npz = Npz::scipy()?;
    let ((size, pixels), names) =
        (npz.get::<P>(&format!("image.{kind}"))?, npz.names(&format!("warp.{kind}.")));
    assert!(names.len() >= 54);
    for name in names {
        let (m, (to, expected)) =
            (npz.get::<f64>(&format!("matrix.{}", name.split('.').nth(2).unwrap()))?.1, npz.get::<P>(&name)?);
        // SciPy has x last.
        let flat = |row: usize| [m[3 * row + 1], m[3 * row], m[3 * row + 2]];
        let deep = |row: usize| [2, 1, 0, 3].map(|column| m[4 * row + column]);
        check(&name, &expected, device, |device, options| match m.len() {
            6 => warped(device, (size, &pixels), &Affine2d::new([1, 0].map(flat)), options, to),
            9 => warped(device, (size, &pixels), &Perspective::new([1, 0, 2].map(flat)), options, to),
            _ => warped(device, (size, &pixels), &Affine3d::new([2, 1, 0].map(deep)), options, to),
        })?;
    }
    Ok(())
}

/// What `noise` in record_scipy.py makes.
fn noise(count: usize) -> Vec<f32> {
    (0..count as u32)
        .map(|index| (index.wrapping_mul(index).wrapping_mul(2_654_435_761) >> 24) as f32)
        .collect()
}

/// Checks that each channel equals the `f32` result for that channel alone, rounded to the channel's type.
fn check_channels<C: Pixel<D2> + Pixel<D3>, const N: usize>(
    device: &Device,
    narrow: fn(f32) -> C,
    widen: fn(C) -> f32,
) -> Result<()>
where
    [C; N]: Pixel<D2> + Pixel<D3>,
{
    let values: Vec<_> = random(N * 3300, 1).into_iter().map(|value| narrow(50.0 + value * 150.0)).collect();
    let pixels = bytemuck::cast_slice::<C, [C; N]>(&values);
    for (order, weights) in ORDERS.into_iter().flat_map(|order| WEIGHTS.map(|weights| (order, weights))) {
        for size in [[66, 50, 1], [15, 11, 20]] {
            let options = Options::default().order(order).weights(weights).fill(9.0);
            macro_rules! run {
                ($pixels:expr, $options:expr) => {
                    if size[2] == 1 {
                        warped(
                            device,
                            (size, $pixels),
                            &Affine2d::rotation(17.0, [66, 50], [66, 50]),
                            $options,
                            size,
                        )?
                    } else {
                        warped(
                            device,
                            (size, $pixels),
                            &Affine3d::rotation_about([1.0, 2.0, 3.0], 17.0, size, size),
                            $options,
                            size,
                        )?
                    }
                    .concat()
                };
            }
            let together = run!(pixels, options);
            for c in 0..N {
                let alone: Vec<_> = pixels.iter().map(|pixel| widen(pixel[c])).collect();
                let bound = if weights == Weights::Exact { 0.501 } else { 0.5 + 0.03 * 150.0 };
                for (pixel, expected) in
                    together.iter().zip(run!(&alone[..], options.weights(Weights::Exact)))
                {
                    assert!(
                        (widen(pixel[c]) - expected).abs() <= bound,
                        "{N} channels, {order:?}, {weights:?}, {size:?}"
                    );
                }
            }
        }
    }
    Ok(())
}

tests! {
    fn images_agree_with_scipy(device) {
        check_matrices::<f32>(device, "f32")?;
        check_matrices::<u8>(device, "u8")?;
        check_matrices::<u16>(device, "u16")?;
    }

    fn volumes_agree_with_scipy(device) {
        check_matrices::<f32>(device, "volume")?;
        check_matrices::<i16>(device, "i16")?;
    }

    fn maps_agree_with_scipy(device) {
        let mut npz = Npz::scipy()?;
        macro_rules! each {
            ($rank:ty, $axes:literal, $size:expr, $to:expr) => {
                let (points, names) = (npz.get::<f32>(concat!("points.", $axes))?.1, npz.names(concat!("map.", $axes)));
                let (points, pixels) = (bytemuck::cast_slice::<f32, [f32; $axes]>(&points), noise($size.iter().product()));
                let precise: Vec<_> = points.iter().map(|point| point.map(f64::from)).collect();
                assert_eq!(names.len(), 18);
                for (index, name) in names.iter().enumerate() {
                    let (size, to) = (<$rank as cutex::Rank>::trim($to), $to);
                    check(name, &npz.get::<f32>(name)?.1, device, |device, options| match index % 2 {
                        0 => warped(device, ($size, &pixels), &Buffer::<$rank, _>::from_slice(device, size, points)?, options, to),
                        _ => warped(device, ($size, &pixels), &Buffer::<$rank, _>::from_slice(device, size, &precise)?, options, to),
                    })?;
                }
            };
        }
        each!(D2, 2, [300usize, 70, 1], [40, 10, 1]);
        each!(D3, 3, [130usize, 34, 45], [4, 10, 10]);
    }

    fn every_type_keeps_its_channels_apart(device) {
        macro_rules! each {
            ($($narrow:expr, $widen:expr;)*) => {$(
                check_channels::<_, 2>(device, $narrow, $widen)?;
                check_channels::<_, 3>(device, $narrow, $widen)?;
                check_channels::<_, 4>(device, $narrow, $widen)?;
            )*};
        }
        each! {
            |v| v as u8, f32::from;
            |v| v as u16, f32::from;
            |v| -v as i16, f32::from;
            f16::from_f32, f32::from;
            |v| v, |v| v;
        }
    }

    /// An interpolating spline reproduces its samples, so a shift by whole voxels returns them for any size and mode.
    fn whole_shifts_give_the_samples(device) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
        for case in 0..if crate::support::quick() { 18 } else { 144 } {
            let size: [usize; 3] = [140, 40, 45].map(|most| if rng.random() { rng.random_range(1..5) } else { rng.random_range(1..most) });
            let (mode, order, pixels) = (MODES[case % 6], ORDERS[case / 6 % 3], random(size.iter().product(), 5));
            let shift = Affine3d::new([[1.0, 0.0, 0.0, -3.0], [0.0, 1.0, 0.0, -3.0], [0.0, 0.0, 1.0, -3.0]]);
            let (options, to) = (Options::default().order(order).mode(mode).fill(0.25).weights(Weights::Exact), size.map(|n| n + 6));
            let source = |index: usize, axis: usize| {
                let (i, n) = (index as i64 - 3, size[axis] as i64);
                let bounce = |period: i64, shift: i64| i.rem_euclid(period).min(period - shift - i.rem_euclid(period));
                Some(match mode {
                    Mode::Nearest => i.clamp(0, n - 1),
                    Mode::Mirror => bounce((2 * n - 2).max(1), 0),
                    Mode::Reflect => bounce(2 * n, 1),
                    Mode::GridWrap => i.rem_euclid(n),
                    _ => (0..n).contains(&i).then_some(i)?,
                } as usize)
            };
            for (index, value) in warped(device, (size, &pixels), &shift, options, to)?[0].iter().enumerate() {
                let from = || Some((source(index / to[0] / to[1], 2)? * size[1] + source(index / to[0] % to[1], 1)?) * size[0] + source(index % to[0], 0)?);
                assert!((value - from().map_or(0.25, |from| pixels[from])).abs() < 1e-5, "{size:?}, {mode:?}, {order:?}, at {index}");
            }
        }
    }

    /// docs/resampling.md has these bounds. Random zeros and ones are the worst case, since neighbours differ by the
    /// full range.
    fn hardware_weights_keep_their_bound(device) {
        let pixels: Vec<_> = random(64_000, 1).iter().map(|value| value.round()).collect();
        let worst = |[exact, hardware]: [[Vec<f32>; 2]; 2]| exact[1].iter().zip(&hardware[1]).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
        let (wide, cube) = ([32_000, 2, 1], [40; 3]);
        let (shear, turn) = (Affine2d::new([[0.999_37, 0.3, 0.0], [0.000_013, 0.41, 0.1]]), Affine3d::rotation_about([1.0, 2.0, 3.0], 17.0, cube, cube));
        let [exact, hardware] = WEIGHTS.map(|weights| Options::default().weights(weights));
        let image = worst([warped(device, (wide, &pixels), &shear, exact, wide)?, warped(device, (wide, &pixels), &shear, hardware, wide)?]);
        let volume = worst([warped(device, (cube, &pixels), &turn, exact, cube)?, warped(device, (cube, &pixels), &turn, hardware, cube)?]);
        assert!((0.001..0.01).contains(&image) && (0.001..0.02).contains(&volume), "{image}, {volume}");
    }

    fn a_nan_stays_in_its_pixel_and_a_wild_place_is_filled(device) {
        let (size, mut pixels) = ([64, 64, 1], random(64 * 64, 1));
        pixels[30 * 64 + 30] = f32::NAN;
        let exact = Options::default().weights(Weights::Exact);
        let copy = &warped(device, (size, &pixels), &Affine2d::zoom([64, 64], [64, 64]), exact, size)?[0];
        assert!(copy.iter().zip(&pixels).all(|(a, b)| a == b || (a.is_nan() && b.is_nan())));
        let places = Buffer2d::from_slice(device, [3, 1], &[[f32::NAN, 1.0], [1.0, f32::INFINITY], [-1e30, 1.0]])?;
        for (mode, order) in MODES.into_iter().flat_map(|mode| ORDERS.map(|order| (mode, order))) {
            let values = &warped(device, ([2, 2, 1], &[5u8; 4]), &places, exact.mode(mode).order(order).fill(7.0), [3, 1, 1])?[0];
            assert_eq!(values, if mode == Mode::Nearest { &[7, 5, 5] } else { &[7, 7, 7] });
        }
    }

    [own] fn a_prepared_source_is_one_float_copy_and_allocates_once(device) {
        let (size, voxels) = ([64, 20, 30], 64 * 20 * 30);
        let (input, mut output) = (Buffer3d::from_slice(device, size, &vec![3u8; voxels])?, Buffer3d::zeroed(device, size)?);
        let other = Buffer3d::from_slice(device, size, &vec![8u8; voxels])?;
        for (order, weights) in ORDERS.into_iter().flat_map(|order| WEIGHTS.map(|weights| (order, weights))) {
            let mut source = Prepared::new(&input, &Options::default().order(order).weights(weights).mode(Mode::Nearest))?;
            let held = device.usage().bytes;
            assert!(held <= (3 + 4) * voxels as u64);
            source.update(&other)?;
            let used = source.warp(&Affine3d::rotation(40.0, size, size), &mut output)?;
            assert_eq!((device.usage().bytes, used), (held, if order == Order::Nearest { Weights::Exact } else { weights }));
            assert_eq!(output.to_vec()?, vec![8; voxels]);
            assert_fails(source.update(&Buffer3d::zeroed(device, [1, 2, 3])?), &["[1, 2, 3]", "[64, 20, 30]"]);
        }
    }

    fn an_image_too_wide_for_a_texture_takes_plain_loads(device) {
        let (size, pixels) = ([140_000, 2], random_bits::<u8>(280_000, 1));
        let (input, mut output) = (Buffer2d::from_slice(device, size, &pixels)?, Buffer2d::zeroed(device, size)?);
        assert_eq!(warp(&input, &Affine2d::rotation(180.0, size, size), &Options::default(), &mut output)?, Weights::Exact);
        assert!(output.to_vec()?.iter().eq(pixels.iter().rev()));
    }

    fn what_makes_no_sense_is_refused(device) {
        let pixel = ([1; 3], &[0u8][..]);
        for value in [f64::NAN, f64::INFINITY, 1e300] {
            let transform = Affine2d::new([[value, 0.0, 0.0], [0.0, 1.0, 0.0]]);
            assert_fails(warped(device, pixel, &transform, Options::default(), [2, 2, 1]), &["not finite"]);
        }
        let map = Buffer2d::<[f32; 2]>::zeroed(device, [3, 2])?;
        assert_fails(warped(device, pixel, &map, Options::default(), [2, 3, 1]), &["[3, 2]", "[2, 3]"]);
        let turn = Affine3d::rotation(1.0, [1; 3], [1; 3]);
        assert_fails(warped(device, pixel, &turn, Options::default(), [1, 1, 70_000]), &["70000 planes", "65535"]);
    }
}

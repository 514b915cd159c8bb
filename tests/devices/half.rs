//! 16-bit arithmetic, the tensor cores, and the projectors that use them.

use cutex::{Buffer1d, Device, Half2, f16};
use cutex_ops::Weights::{Exact, Half};
use cutex_ops::tomo::{Beam, Geometry, Grid, Orbit};
use cutex_test_kernels::{collectives, numbers};

use crate::ellipsoids::{Rig, degrees, distance, scans, tilted};
use crate::support::{Result, assert_fails, quick, random, random_bits, tests, upload};

/// The documented bound on the relative L2 error.
const BOUND: f64 = 2e-3;

fn noise(count: usize, seed: u64, scale: f32) -> Vec<f32> {
    random(count, seed).iter().map(|value| (value - 0.5) * scale).collect()
}

/// Rounds to the precision of `f16` by the definition: to the nearest value, with ties to even.
fn rounded(value: f64) -> f64 {
    let place = 2f64.powi((value.abs().log2().floor() as i32).clamp(-14, 15) - 10);
    let nearest = (value / place).round_ties_even() * place;
    if nearest.abs() > 65504.0 { nearest * f64::INFINITY } else { nearest }
}

/// Projection, back-projection and, where the views allow it, FBP of white noise.
fn results(
    device: &Device,
    (geometry, grid): (&Geometry, &Grid),
    weights: cutex_ops::Weights,
    scale: f32,
) -> Result<Vec<Vec<f32>>> {
    let (volume, scan) =
        (noise(grid.size().iter().product(), 1, scale), noise(geometry.size().iter().product(), 2, scale));
    let mut rig = Rig::new(device, geometry, grid, weights)?;
    assert_eq!(rig.projector.weights(), weights);
    Ok([Some(rig.forward(&volume)?), Some(rig.back(&scan)?), rig.fbp(&scan).ok()]
        .into_iter()
        .flatten()
        .collect())
}

#[track_caller]
fn assert_near_exact(device: &Device, name: &str, job: (&Geometry, &Grid), scale: f32) -> Vec<Vec<f32>> {
    let [half, exact] = [Half, Exact].map(|weights| results(device, job, weights, scale).unwrap());
    let errors: Vec<_> = half.iter().zip(&exact).map(|(half, exact)| distance(half, exact)).collect();
    assert!(
        half.len() == exact.len() && errors.iter().all(|&error| error < BOUND),
        "{name}, {:?}, times {scale}: {errors:?}",
        job.1.size()
    );
    half
}

tests! {
    fn pairs_round_as_ieee_754_says(device) {
        let mut input = random_bits::<[Half2; 3]>(if quick() { 500 } else { 100_000 }, 1);
        // The product lies halfway between two `f16` values, so the tiny addend decides the rounding.
        input[0] = [[1.5 * 1024.0; 2], [1.0 + 1.0 / 1024.0; 2], [6e-8, -6e-8]].map(Half2::from_f32);
        let mut out = Buffer1d::zeroed(device, input.len())?;
        numbers::half_pairs(device, input.len(), upload(device, &input)?.slice(), out.out())?;
        let wide = |pair: Half2| <[f16; 2]>::from(pair).map(f64::from);
        for (input, out) in input.iter().zip(out.to_vec()?) {
            let [a, b, c] = input.map(wide);
            for n in 0..2 {
                let expected = [a[n] + b[n], a[n] - b[n], a[n] * b[n], a[n] * b[n] + c[n], a[0], a[1], a[1 - n], f64::from(a[n] as f32 * 1.1)];
                for (actual, expected) in out.map(wide).iter().zip(expected.map(rounded)) {
                    assert!(actual[n] == expected || actual[n].is_nan() && expected.is_nan(), "{input:?}: {out:?}");
                }
            }
        }
    }

    fn tensor_cores_multiply_within_their_bound(device) {
        let warps = if quick() { 2 } else { 200 };
        // The magnitudes range from subnormal to large.
        let values = |count: usize, seed: u64| -> Vec<f32> {
            noise(count, seed, 2.0).iter().zip(random(count, seed + 9)).map(|(value, size)| f16::from_f32(value * 1e-6f32.powf(size) * 30.0).into()).collect()
        };
        let (a, b, c) = (values(warps * 128, 1), values(warps * 128, 2), values(warps * 256, 3));
        let lanes = || (0..warps * 32).map(|thread| (thread / 32, thread % 32 / 4, thread % 4));
        let a_at = |warp: usize, row: usize, k: usize| a[warp * 128 + row * 8 + k];
        let b_at = |warp: usize, k: usize, column: usize| b[warp * 128 + k * 16 + column];
        let a_parts: Vec<_> = lanes().map(|(warp, g, t)| [0, 8].map(|r| Half2::from_f32([0, 1].map(|k| a_at(warp, g + r, 2 * t + k))))).collect();
        let b_parts: Vec<_> = lanes().map(|(warp, g, t)| [0, 8].map(|n| Half2::from_f32([0, 1].map(|k| b_at(warp, 2 * t + k, n + g))))).collect();
        let (a_parts, b_parts, mut sums) = (upload(device, &a_parts)?, upload(device, &b_parts)?, upload(device, bytemuck::cast_slice(&c))?);
        collectives::multiply(device, warps * 32, (a_parts.slice(), b_parts.slice()), u32::MAX, sums.out())?;
        for (((warp, g, t), actual), old) in lanes().zip(sums.to_vec()?).zip(c.chunks(8)) {
            for (index, (&actual, &old)) in actual.as_flattened().as_flattened().iter().zip(old).enumerate() {
                let factors = (0..8).map(|k| [a_at(warp, g + 8 * (index / 2 % 2), k), b_at(warp, k, 8 * (index / 4) + 2 * t + index % 2)].map(f64::from));
                let expected = f64::from(old) + factors.clone().map(|[a, b]| a * b).sum::<f64>();
                let size = f64::from(old).abs() + factors.map(|pair| pair.iter().map(|x| x.abs().max(2f64.powi(-14))).product::<f64>()).sum::<f64>();
                assert!((f64::from(actual) - expected).abs() <= size * 2f64.powi(-19), "{actual} for {expected}");
            }
        }
    }

    [own] fn a_panic_before_the_tensor_cores_is_reported(device) {
        let (parts, mut sums) = (Buffer1d::zeroed(device, 64)?, Buffer1d::zeroed(device, 64)?);
        let launch = collectives::multiply(device, 64, (parts.slice(), parts.slice()), 37, sums.out());
        assert_fails(launch.and_then(|()| device.synchronize()), &["multiply", "panic"]);
    }

    fn half_weights_are_near_exact_ones_at_any_magnitude(device) {
        for (name, geometry) in scans(20, 40)? {
            let grid = Grid::new([21, 18, 20], 1.0)?;
            for scale in if quick() { &[1.0][..] } else { &[1.0, 1e-6, 1e6, 1e-25, 1e25] } {
                assert_near_exact(device, name, (&geometry, &grid), *scale);
            }
        }
    }

    fn turned_views_share_half_texels(device) {
        let orbit = Orbit::cone(300.0, 100.0).center(17.3);
        for (stop, views) in [(371.0, 12), (-349.0, 8), (371.0, 6), (200.0, 5)] {
            let cone = Geometry::circular(&orbit, [41, 14], &degrees(11.0, stop, views))?;
            // The detector rotates with the source. It is shifted and rolled, and in some cases tilted.
            for (tilt, height) in [(0.0, 0.0), (0.3, 0.0), (0.3, 600.0)] {
                let moved = |&(mut vector): &[f64; 12]| {
                    (vector[2], vector[5], vector[8]) = (height, 3.3 - height / 3.0, 0.02);
                    (vector[9], vector[10]) = (vector[0] * tilt / 300.0, vector[1] * tilt / 300.0);
                    vector
                };
                let geometry = Geometry::from_vectors(Beam::Cone, [41, 14], &cone.vectors().iter().map(moved).collect::<Vec<_>>())?;
                for size in [[24, 24, 9], [23, 23, 6], [20, 21, 3]].into_iter().take(if quick() { 1 } else { 3 }) {
                    let job = (&geometry, &Grid::new(size, 1.0)?);
                    assert_near_exact(device, &format!("{views} views, {tilt}, {height}"), job, 1.0);
                }
            }
        }
    }

    fn tensor_cores_take_any_stack(device) {
        let (parallel, fan) = (Orbit::parallel().center(11.6), Orbit::fan(70.0, 30.0));
        let golden: Vec<_> = (0..9).map(|view| f64::from(view) * 137.5).collect();
        for (name, orbit, size, voxel, angles) in [
            ("wide warps", parallel, [13, 19, 128], 1.0, degrees(0.0, 180.0, 33)),
            ("a wide fan", fan, [22, 17, 100], 0.7, degrees(0.0, 360.0, 50)),
            ("large voxels", parallel, [9, 9, 17], 2.5, golden),
            ("small voxels", parallel, [70, 41, 40], 0.5, degrees(40.0, 50.0, 7)),
            ("a tiny slice", parallel, [1, 2, 33], 1.0, degrees(0.0, 180.0, 6)),
        ].into_iter().take(if quick() { 2 } else { 5 }) {
            let geometry = Geometry::circular(&orbit, [27, size[2]], &angles)?;
            let job = (&geometry, &Grid::new(size, voxel)?);
            let half = assert_near_exact(device, name, job, 1.0);
            assert_ne!(half, results(device, job, Exact, 1.0)?, "{name}");
        }
        // Both fall back to exact weights: those are faster for few slices, and half weights would overflow for a
        // source that nearly touches the volume.
        let thin = Geometry::circular(&parallel, [27, 3], &[0.0])?;
        let near = tilted(&Geometry::circular(&Orbit::cone(7.0, 0.0), [27, 3], &[45.0])?, 0.0, 0.01)?;
        for geometry in [thin, near] {
            assert_eq!(Rig::new(device, &geometry, &Grid::new([8, 8, 3], 1.0)?, Half)?.projector.weights(), Exact);
        }
    }
}

//! The kernels' maths, against the host's `f64`.

use cutex::{Buffer1d, Device, f16};
use cutex_test_kernels::numbers;

use crate::support::{Result, quick, random, random_bits, tests, upload};

fn same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

fn inputs() -> Vec<f32> {
    let odd = [0.5, -0.5, 1.5, 2.5, -0.0, 1e-40, 65_520.0, 3e9, -3e9, 5e9, 1e30, f32::INFINITY, f32::NAN];
    random(2000, 1).iter().map(|x| (x - 0.5).powi(3) * 300.0).chain(odd).collect()
}

/// Arguments at which functions have special cases, change their method, or overflow.
const SPECIAL: [f32; 19] = [
    0.0,
    1e-45,
    f32::MIN_POSITIVE,
    0.5,
    1.0f32.next_down(),
    1.0,
    1.0f32.next_up(),
    std::f32::consts::FRAC_PI_2,
    2.0,
    3.0,
    88.722_84,
    103.972_08,
    128.0,
    149.5,
    8_388_609.0,
    16_777_216.0,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

/// Batches of a million arguments: random bit patterns, ordinary magnitudes, and the floats nearest to multiples of
/// pi/2.
fn sweep() -> impl Iterator<Item = Vec<f32>> {
    let batches = std::env::var("CUTEX_SWEEP").map_or(1, |millions| millions.parse().unwrap());
    let tenth = if quick() { 1000 } else { 100_000 };
    (0..batches).map(move |seed: u64| {
        let everyday =
            (0..).zip(random(5 * tenth, seed)).map(|(i, x)| (x - 0.5) * [2.0, 2.0, 8.0, 300.0, 1e6][i % 5]);
        let right_angles = (0..tenth as u64)
            .map(|i| ((seed * tenth as u64 + i) as f64 * std::f64::consts::FRAC_PI_2) as f32);
        let special = SPECIAL.into_iter().flat_map(|x| [x, -x]);
        random_bits(4 * tenth, seed).into_iter().chain(everyday).chain(right_angles).chain(special).collect()
    })
}

/// Each function's largest error, in units in the last place, and its arguments.
#[derive(Debug)]
struct Worst<const ARGUMENTS: usize, const FUNCTIONS: usize>([(f64, [f32; ARGUMENTS]); FUNCTIONS]);

impl<const A: usize, const F: usize> Default for Worst<A, F> {
    fn default() -> Self {
        Self([(0.0, [0.0; A]); F])
    }
}

impl<const A: usize, const F: usize> Worst<A, F> {
    fn add(
        &mut self,
        arguments: [f32; A],
        actual: [f32; F],
        on_cpu: [f32; F],
        exact: impl IntoIterator<Item = f64>,
    ) {
        // The host's maths library distinguishes signalling NaN from quiet NaN, which Rust does not guarantee.
        if arguments.iter().any(|x| x.is_nan() && x.to_bits() & 1 << 22 == 0) {
            return;
        }
        for (i, exact) in exact.into_iter().enumerate() {
            assert!(
                same(actual[i], on_cpu[i]),
                "function {i} of {arguments:?}: {}, on the CPU {}",
                actual[i],
                on_cpu[i]
            );
            let limit = 2f64.powi(128);
            let unit = f64::from_bits(
                exact.abs().clamp(f32::MIN_POSITIVE.into(), f32::MAX.into()).to_bits() >> 52 << 52,
            ) / 2f64.powi(23);
            let error = match (actual[i].is_nan(), exact.is_nan()) {
                (true, true) => 0.0,
                (false, false) if actual[i].is_sign_negative() == exact.is_sign_negative() => {
                    (f64::from(actual[i]).clamp(-limit, limit) - exact.clamp(-limit, limit)).abs() / unit
                }
                _ => f64::INFINITY,
            };
            if error > self.0[i].0 {
                self.0[i] = (error, arguments);
            }
        }
    }

    fn check(&self) {
        assert!(self.0.iter().all(|&(error, _)| error <= 2.0), "{self:.9?}");
        if std::env::var_os("CUTEX_SWEEP").is_some() {
            println!("{self:.3?}");
        }
    }
}

tests! {
    fn rounding_and_conversions(device) {
        let (inputs, mut out) = (inputs(), Buffer1d::zeroed(device, inputs().len())?);
        numbers::rounding(device, out.size(), upload(device, &inputs)?.slice(), out.out())?;
        for (x, actual) in inputs.into_iter().zip(out.to_vec()?) {
            let expected = [x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), f16::from_f32(x).into(), x.mul_add(x, -1.0), x as i32 as f32, x as u32 as f32];
            assert!(actual.into_iter().zip(expected).all(|(a, b)| same(a, b)), "{x}: {actual:?} is not {expected:?}");
        }
    }

    fn functions_are_within_two_ulp_and_the_same_everywhere(device) {
        let mut worst = Worst::default();
        for inputs in sweep() {
            let run = |device: &Device| -> Result<_> {
                let mut out = Buffer1d::for_overwrite(device, inputs.len())?;
                numbers::functions(device, out.size(), upload(device, &inputs)?.slice(), out.out())?;
                Ok(out.to_vec()?)
            };
            for ((&narrow, actual), on_cpu) in inputs.iter().zip(run(device)?).zip(run(&Device::cpu())?) {
                let x = f64::from(narrow);
                let angles = [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(0.5), x.tanh()];
                let others = [x.exp(), x.exp2(), x.ln(), x.log2(), x.powf(1.5), x.hypot(2.0), x.sqrt(), (narrow * narrow + narrow / 3.0).into()];
                assert!(!x.is_finite() || actual[..2].iter().all(|wave| wave.abs() <= 1.0), "{x}: {actual:?}");
                worst.add([narrow], actual, on_cpu, angles.into_iter().chain(others));
            }
        }
        worst.check();
    }

    fn functions_of_two_are_within_two_ulp_and_the_same_everywhere(device) {
        let mut worst = Worst::default();
        for (seed, firsts) in (0..).zip(sweep()) {
            // The second argument is a random float, one of similar magnitude, an integer, or an exponent that gives a
            // power near the limits of `f32`.
            let seconds = firsts.iter().zip(random_bits::<f32>(firsts.len(), seed)).zip(random(firsts.len(), seed)).enumerate();
            let drawn = seconds.map(|(i, ((&x, any), r))| [x, [any, x * (8.0 * r - 4.0), (20.0 * r - 10.0).round(), (280.0 * r - 150.0) / x.abs().log2()][i % 4]]);
            let signed = || SPECIAL.into_iter().flat_map(|x| [x, -x]);
            let inputs: Vec<_> = drawn.chain(signed().flat_map(|x| signed().map(move |y| [x, y]))).collect();
            let run = |device: &Device| -> Result<_> {
                let mut out = Buffer1d::for_overwrite(device, inputs.len())?;
                numbers::functions_of_two(device, out.size(), upload(device, &inputs)?.slice(), out.out())?;
                Ok(out.to_vec()?)
            };
            for ((&pair, actual), on_cpu) in inputs.iter().zip(run(device)?).zip(run(&Device::cpu())?) {
                let [x, y] = pair.map(f64::from);
                worst.add(pair, actual, on_cpu, [x.atan2(y), x.powf(y), x.hypot(y)]);
            }
        }
        worst.check();
    }

    fn doubles_are_accurate_and_the_same_everywhere(device) {
        let inputs: Vec<f64> = inputs().into_iter().map(|x| f64::from(x) / 3.0).chain([0.5, 2.5, -1e300, 5e-324]).collect();
        let run = |device: &Device| -> Result<_> {
            let mut out = Buffer1d::zeroed(device, inputs.len())?;
            numbers::doubles(device, out.size(), upload(device, &inputs)?.slice(), out.out())?;
            Ok(out.to_vec()?)
        };
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for ((&x, actual), on_cpu) in inputs.iter().zip(run(device)?).zip(run(&Device::cpu())?) {
            let exact = [x.mul_add(x, -1.0), x.sqrt(), x.floor(), x.ceil(), x.trunc(), x.round_ties_even(), x.round(), x as i64 as f64];
            let angles = [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.tanh()];
            let others = [x.exp(), x.exp2(), x.ln(), x.log2(), x.atan2(0.5), x.powf(1.5), x.hypot(2.0)];
            for (i, expected) in exact.into_iter().chain(angles).chain(others).enumerate() {
                let near = same(actual[i], expected) || (i >= exact.len() && (actual[i] / expected - 1.0).abs() <= 5e-16);
                assert!(near && same(actual[i], on_cpu[i]), "function {i} of {x}: {}, on the CPU {}, exactly {expected}", actual[i], on_cpu[i]);
            }
        }
    }

    fn approximations_are_near(device) {
        let (inputs, mut out) = (random(1000, 2).iter().map(|x| 0.1 + 3.0 * x).collect::<Vec<_>>(), Buffer1d::zeroed(device, 1000)?);
        numbers::approximations(device, 1000, upload(device, &inputs)?.slice(), out.out())?;
        for (x, actual) in inputs.into_iter().map(f64::from).zip(out.to_vec()?) {
            for (actual, expected) in actual.into_iter().zip([x.sin(), x.cos(), x.exp2(), x.log2(), x.sqrt(), 1.0 / x.sqrt(), 1.0 / x]) {
                assert!((f64::from(actual) - expected).abs() < 1e-6 * expected.abs().max(1.0), "{x}: {actual} is not {expected}");
            }
        }
    }
}

//! The kernels' maths, against the host's `f64`.

use cutex::{Buffer1d, Device, f16};
use cutex_test_kernels::numbers;

use crate::support::{Result, random, tests, upload};

fn same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

fn inputs() -> Vec<f32> {
    let odd = [0.5, -0.5, 1.5, 2.5, -0.0, 1e-40, 65_520.0, 3e9, -3e9, 5e9, 1e30, f32::INFINITY, f32::NAN];
    random(2000, 1).iter().map(|x| (x - 0.5).powi(3) * 300.0).chain(odd).collect()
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

    fn functions_are_accurate_and_the_same_everywhere(device) {
        let run = |device: &Device| -> Result<_> {
            let mut out = Buffer1d::zeroed(device, inputs().len())?;
            numbers::functions(device, out.size(), upload(device, &inputs())?.slice(), out.out())?;
            Ok(out.to_vec()?)
        };
        for ((narrow, actual), on_cpu) in inputs().into_iter().zip(run(device)?).zip(run(&Device::cpu())?) {
            let x = f64::from(narrow);
            let angles = [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(0.5), x.tanh()];
            let others = [x.exp(), x.exp2(), x.ln(), x.log2(), x.powf(1.5), x.hypot(2.0), x.sqrt(), (narrow * narrow + narrow / 3.0).into()];
            for (i, expected) in angles.into_iter().chain(others).enumerate() {
                let near = same(actual[i], expected as f32) || (f64::from(actual[i]) - expected).abs() <= 3e-7 * expected.abs() + 1e-44;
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

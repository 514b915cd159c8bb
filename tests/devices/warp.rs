//! `warp`, against SciPy's recorded results.

use cutex::{Buffer2d, Device};
use cutex_ops::resample::{Affine2d, Mode, Options, Order, Pixel, Weights, warp};

use crate::support::{Npz, Result, assert_fails, assert_same_bits, random_bits, tests};

fn warped<P: Pixel>(
    device: &Device,
    (size, pixels): ([usize; 2], &[P]),
    transform: &Affine2d,
    options: Options,
    to: [usize; 2],
) -> Result<Vec<P>> {
    let mut out = Buffer2d::from_slice(device, to, &random_bits(to[0] * to[1], 9))?;
    warp(&Buffer2d::from_slice(device, size, pixels)?, transform, &options, &mut out)?;
    Ok(out.to_vec()?)
}

/// `step` is what rounding to the type may add.
fn check_affine<P: Pixel + npyz::Deserialize + Into<f32>>(
    device: &Device,
    kind: &str,
    range: f32,
    step: f32,
) -> Result<()> {
    let mut npz = Npz::scipy()?;
    let (([width, height, _], pixels), names) =
        (npz.get::<P>(&format!("image.{kind}"))?, npz.names(&format!("affine.{kind}.")));
    assert_eq!(names.len(), 36);
    for name in names {
        let parts: Vec<_> = name.split('.').collect();
        let (m, ([columns, rows, _], expected)) =
            (npz.get::<f64>(&format!("matrix.{}", parts[2]))?.1, npz.get::<P>(&name)?);
        let modes =
            [Mode::Constant, Mode::GridConstant, Mode::Nearest, Mode::Mirror, Mode::Reflect, Mode::GridWrap];
        let mode = modes
            .into_iter()
            .find(|mode| format!("{mode:?}").to_lowercase() == parts[3].replace('-', ""))
            .unwrap();
        let options = Options::default().mode(mode).fill(17.0).order(if parts[4] == "1" {
            Order::Linear
        } else {
            Order::Nearest
        });
        for (weights, bound) in [(Weights::Exact, 1e-6), (Weights::Hardware, 0.01)] {
            let transform = Affine2d::new([[m[4], m[3], m[5]], [m[1], m[0], m[2]]]);
            let run = |device| {
                warped(
                    device,
                    ([width, height], &pixels),
                    &transform,
                    options.weights(weights),
                    [columns, rows],
                )
            };
            let (actual, cpu) = (run(device)?, Device::cpu());
            assert_same_bits(&actual, &run(&cpu)?);
            let worst = actual
                .iter()
                .zip(&expected)
                .map(|(&a, &b)| (a.into() - b.into()).abs())
                .max_by(f32::total_cmp)
                .unwrap();
            assert!(
                worst <= if parts[4] == "1" { bound * range + step } else { 0.0 },
                "{name}, {weights:?}: off by {worst}"
            );
        }
    }
    Ok(())
}

/// Each channel of a picture comes out as it does alone.
fn check_channels<C: Pixel, const N: usize>(device: &Device, values: Vec<C>) -> Result<()>
where
    [C; N]: Pixel,
{
    let (size, pixels) = ([67, 50], &bytemuck::cast_slice::<C, [C; N]>(&values)[..67 * 50]);
    for weights in [Weights::Hardware, Weights::Exact] {
        let (turn, options) = (Affine2d::rotation(17.0, size, size), Options::default().weights(weights));
        let together = warped(device, (size, pixels), &turn, options, size)?;
        for c in 0..N {
            let channel = |pixels: &[[C; N]]| pixels.iter().map(|pixel| pixel[c]).collect::<Vec<_>>();
            assert_same_bits(
                &channel(&together),
                &warped(device, (size, &channel(pixels)), &turn, options, size)?,
            );
        }
    }
    Ok(())
}

tests! {
    fn every_mode_and_order_agrees_with_scipy(device) {
        check_affine::<f32>(device, "f32", 255.0, 0.0)?;
        check_affine::<u8>(device, "u8", 255.0, 1.0)?;
        check_affine::<u16>(device, "u16", 65535.0, 1.0)?;
    }

    fn channels_do_not_mix(device) {
        macro_rules! each { ($($values:expr),*) => { $(check_channels::<_, 2>(device, $values)?; check_channels::<_, 4>(device, $values)?;)* }; }
        each!(random_bits::<u8>(13_400, 1), random_bits::<u16>(13_400, 1), crate::support::random(13_400, 1));
    }

    fn a_wild_transform_is_refused(device) {
        for value in [f64::NAN, f64::INFINITY, 1e300] {
            let transform = Affine2d::new([[value, 0.0, 0.0], [0.0, 1.0, 0.0]]);
            assert_fails(warped(device, ([1, 1], &[0u8]), &transform, Options::default(), [2, 2]), &["not finite"]);
        }
    }
}

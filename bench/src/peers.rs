//! cutex beside NPP and the bare driver.

use anyhow::{Context, Result};
use cutex::{Array2d, Buffer1d, Buffer2d, Handle, Sampler};
use cutex_ops::resample::{Affine2d, Options, warp};

use crate::harness::{Harness, Target, check, random};

pub fn rotation(harness: &Harness) -> Result<()> {
    const SIDE: usize = 8192;
    #[repr(C)]
    struct Job([u64; 3], [[f64; 3]; 2]);

    let (device, size) = (&harness.device, [SIDE; 2]);
    let input = Buffer2d::from_slice(device, size, &random(SIDE * SIDE))?;
    let (mut ours, theirs) = (Buffer2d::zeroed(device, size)?, Buffer2d::<f32>::zeroed(device, size)?);
    // NPP's matrix goes from the input to the output.
    let job =
        Job([input.address(), theirs.address(), SIDE as u64], Affine2d::rotation(-30.0, size, size).matrix());
    // SAFETY: this is `Rotation` of peers.cu, with dense images that live to the end of the function.
    let npp = unsafe { harness.peer("npp_warp", job) }?;
    let turn = Affine2d::rotation(30.0, size, size);
    let times = harness.race(10, || Ok(warp(&input, &turn, &Options::default(), &mut ours)?), npp)?;

    // The two treat the outermost half pixel differently, so this compares the disc within it.
    let inside = |i: usize| ((i % SIDE) as f64 - 4095.5).hypot((i / SIDE) as f64 - 4095.5) < 4094.0;
    let pairs = ours.to_vec()?.into_iter().zip(theirs.to_vec()?).enumerate();
    check("rotation", pairs.filter(|(i, _)| inside(*i)).map(|(_, pair)| pair), 0.01)?;
    harness.report("30-degree linear rotation, 8192^2 f32", "nppiWarpAffine", times, Target::Faster(1.3));
    Ok(())
}

pub fn launch(harness: &Harness) -> Result<()> {
    let device = &harness.device;
    let image = Array2d::from_slice(device, [1, 1], &[7f32])?;
    let (mut ours, theirs) = (Buffer1d::zeroed(device, 1)?, Buffer1d::<f32>::zeroed(device, 1)?);
    let object = image.texture(Sampler::linear())?.cuda_object().context("the peers need a GPU")?;
    // SAFETY: this is `Touch` of peers.cu, with storage that lives to the end of the function.
    let raw = unsafe { harness.peer("raw_launch", [object, theirs.address()]) }?;
    // Ours makes its handles anew each time, as a program would.
    let times = harness.race(
        5000,
        || Ok(cutex_bench_kernels::touch(device, 1, image.texture(Sampler::linear())?, ours.out())?),
        raw,
    )?;
    check("launch", ours.to_vec()?.into_iter().zip(theirs.to_vec()?), 0.0)?;
    harness.report("A launch", "cuLaunchKernel", times, Target::Within(1.2));
    Ok(())
}

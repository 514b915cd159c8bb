//! Times cutex's launch overhead against a direct driver call.

use anyhow::{Context, Result};
use cutex::{Array2d, Buffer1d, Handle, Sampler};

use crate::harness::{Harness, check};

pub fn run(harness: &Harness) -> Result<()> {
    let device = &harness.device;
    let image = Array2d::from_slice(device, [1, 1], &[7f32])?;
    let (mut ours, theirs) = (Buffer1d::zeroed(device, 1)?, Buffer1d::<f32>::zeroed(device, 1)?);
    let object = image.texture(Sampler::linear())?.cuda_object().context("the peers need a GPU")?;
    // SAFETY: this is `Touch` of peers.cu, with storage that lives to the end of the function.
    let raw = unsafe { harness.peer("raw_launch", [object, theirs.address()]) }?;
    // The cutex side creates its handles for each launch, as a real program would.
    let times = harness.race(
        5000,
        || Ok(cutex_bench_kernels::touch(device, 1, image.texture(Sampler::linear())?, ours.out())?),
        raw,
    )?;
    check("launch", ours.to_vec()?.into_iter().zip(theirs.to_vec()?), 0.0)?;
    harness.report("A launch", "cuLaunchKernel", times, 1.1);
    Ok(())
}

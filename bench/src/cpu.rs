//! The CPU device's rate of bit-exact samples.

use std::time::Instant;

use anyhow::Result;
use cutex::{Array2d, Buffer2d, Device, Sampler};

use crate::harness::{check, median, random};

const SIZE: [usize; 2] = [2048; 2];
/// A turn of 30 degrees that stays within the image, so that every sample blends four different texels.
const MATRIX: [[f32; 3]; 2] = [[0.62, -0.358, 755.0], [0.358, 0.62, 22.0]];

/// The image's samples, and the median seconds that they take.
fn sample(device: &Device) -> Result<(Vec<f32>, f64)> {
    let (image, mut out) =
        (Array2d::from_slice(device, SIZE, &random(SIZE[0] * SIZE[1]))?, Buffer2d::zeroed(device, SIZE)?);
    let mut times = Vec::new();
    for _ in 0..9 {
        let start = Instant::now();
        cutex_bench_kernels::bilinear(device, SIZE, image.texture(Sampler::linear())?, MATRIX, out.out())?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok((out.to_vec()?, median(times)))
}

pub fn bilinear(gpu: Option<&Device>) -> Result<()> {
    let (values, seconds) =
        rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| sample(&Device::cpu()))?;
    if let Some(gpu) = gpu {
        check("the CPU's samples", values.iter().copied().zip(sample(gpu)?.0), 0.0)?;
    }
    let rate = values.len() as f64 / seconds / 1e6;
    let checked = if gpu.is_some() { "equal to the GPU's" } else { "with no GPU to check them" };
    println!(
        "\nCPU, one core: {rate:.0} million bilinear f32 samples a second, {checked} (at least 50: {})",
        if rate >= 50.0 { "met" } else { "MISSED" }
    );
    Ok(())
}

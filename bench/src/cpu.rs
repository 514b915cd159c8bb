//! The CPU device's rates of bit-exact samples, on one core.

use std::time::Instant;

use anyhow::{Result, ensure};
use cutex::{
    Array, Array2d, Buffer2d, Buffer3d, CoordinatesFor, D2, D3, Device, Element, Filterable, Filtered,
    Layered2d, Mipmap, Norm, Rank, Sampler, f16,
};
use cutex_bench_kernels::samples::{self, Matrix, SampleKernelType, Sampled};

use crate::harness::{median, random};

const IMAGE: [usize; 3] = [2048, 2048, 1];
/// A volume with nearly as many texels as the image.
const VOLUME: [usize; 3] = [160; 3];
/// A 30-degree rotation that stays within the image, so that every sample blends four different texels.
const TURN: Matrix = [[0.62, -0.358, 0.0, 755.0], [0.358, 0.62, 0.0, 22.0], [0.0; 4]];
/// A rotation about an oblique axis that stays within the volume.
const OBLIQUE: Matrix =
    [[0.565, -0.151, 0.207, 30.3], [0.207, 0.565, -0.151, 30.3], [-0.151, 0.207, 0.565, 30.3]];
const ROUNDS: usize = 9;

/// Launches a kernel, and returns the bytes of the samples if its argument is true.
type Run = Box<dyn FnMut(bool) -> Result<Vec<u8>> + Send>;

fn texels<T: Element>(size: [usize; 3], texel: impl Fn(f32) -> T) -> Vec<T> {
    random(size.iter().product()).into_iter().map(texel).collect()
}

fn rgba(value: f32) -> [u8; 4] {
    value.to_bits().wrapping_mul(0x9e37_79b9).to_le_bytes()
}

fn normalized(matrix: Matrix, size: [usize; 3]) -> Matrix {
    [0, 1, 2].map(|axis| matrix[axis].map(|value| value / size[axis] as f32))
}

fn bilinear(device: &Device) -> Result<Run> {
    let (device, size) = (device.clone(), D2::trim(IMAGE));
    let (image, mut out) = (
        Array2d::from_slice(&device, size, &texels(IMAGE, |value| value))?,
        Buffer2d::zeroed(&device, size)?,
    );
    let matrix = [0, 1].map(|axis| [TURN[axis][0], TURN[axis][1], TURN[axis][3]]);
    Ok(Box::new(move |wanted| {
        cutex_bench_kernels::bilinear(&device, size, image.texture(Sampler::linear())?, matrix, out.out())?;
        Ok(if wanted { bytemuck::cast_slice(&out.to_vec()?).to_vec() } else { Vec::new() })
    }))
}

fn plain<K: Sampled, T: Filterable, C: CoordinatesFor<K>>(
    device: &Device,
    sampler: Sampler<Filtered, C>,
    texel: impl Fn(f32) -> T::Stored,
) -> Result<Run>
where
    (K, T, C): SampleKernelType,
{
    let (size, matrix) = if K::Vector::AXES == 3 { (VOLUME, OBLIQUE) } else { (IMAGE, TURN) };
    let matrix = if C::NORMALIZED { normalized(matrix, size) } else { matrix };
    let array = Array::<K, T::Stored>::from_slice(device, K::Rank::trim(size), &texels(size, texel))?;
    let (device, mut out) = (device.clone(), Buffer3d::zeroed(device, size)?);
    Ok(Box::new(move |wanted| {
        samples::sample(&device, size, array.texture_as::<T, C>(sampler)?, matrix, out.out())?;
        Ok(if wanted { bytemuck::cast_slice(&out.to_vec()?).to_vec() } else { Vec::new() })
    }))
}

fn mipmapped(device: &Device) -> Result<Run> {
    let mipmap = Mipmap::from_slice(device, D2::trim(IMAGE), &texels(IMAGE, rgba))?;
    let (device, mut out) = (device.clone(), Buffer3d::zeroed(device, IMAGE)?);
    Ok(Box::new(move |wanted| {
        let texture = mipmap.texture_as(Sampler::linear().normalized())?;
        samples::sample_mipmap(&device, IMAGE, texture, normalized(TURN, IMAGE), out.out())?;
        Ok(if wanted { bytemuck::cast_slice(&out.to_vec()?).to_vec() } else { Vec::new() })
    }))
}

/// One benchmark: its name, its output size, the highest allowed cost relative to the first benchmark, and its
/// launcher.
type Read = (&'static str, [usize; 3], Option<f64>, Run);

fn reads(device: &Device) -> Result<Vec<Read>> {
    let (linear, normalized) = (Sampler::linear(), Sampler::linear().normalized());
    Ok(vec![
        ("2D `f32`", IMAGE, None, bilinear(device)?),
        ("3D `f32`", VOLUME, Some(2.5), plain::<D3, f32, _>(device, linear, |value| value)?),
        ("2D `Norm<[u8; 4]>`", IMAGE, Some(2.0), plain::<D2, Norm<[u8; 4]>, _>(device, linear, rgba)?),
        ("2D `f32`, normalized", IMAGE, None, plain::<D2, f32, _>(device, normalized, |value| value)?),
        ("Layered 2D `f32`", IMAGE, None, plain::<Layered2d, f32, _>(device, linear, |value| value)?),
        ("2D `f16`", IMAGE, None, plain::<D2, f16, _>(device, linear, f16::from_f32)?),
        (
            "2D `Norm<u16>`",
            IMAGE,
            None,
            plain::<D2, Norm<u16>, _>(device, linear, |value| (value * 65535.0) as u16)?,
        ),
        (
            "2D `[f32; 2]`",
            IMAGE,
            None,
            plain::<D2, [f32; 2], _>(device, linear, |value| [value, 1.0 - value])?,
        ),
        (
            "2D `[f32; 4]`",
            IMAGE,
            None,
            plain::<D2, [f32; 4], _>(device, linear, |value| rgba(value).map(f32::from))?,
        ),
        (
            "3D `Norm<u8>`, normalized",
            VOLUME,
            None,
            plain::<D3, Norm<u8>, _>(device, normalized, |value| rgba(value)[3])?,
        ),
        ("Two levels of `Norm<[u8; 4]>`", IMAGE, None, mipmapped(device)?),
    ])
}

pub fn samples(gpu: Option<&Device>) -> Result<()> {
    let mut on_cpu = reads(&Device::cpu())?;
    let mut times = vec![Vec::new(); on_cpu.len()];
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| -> Result<()> {
        for _ in 0..ROUNDS {
            for ((_, size, _, run), times) in on_cpu.iter_mut().zip(&mut times) {
                let start = Instant::now();
                run(false)?;
                times.push(start.elapsed().as_secs_f64() / size.iter().product::<usize>() as f64);
            }
        }
        Ok(())
    })?;
    for ((name, .., run), (.., on_gpu)) in
        on_cpu.iter_mut().zip(&mut gpu.map(reads).transpose()?.unwrap_or_default())
    {
        ensure!(run(true)? == on_gpu(true)?, "{name}: the CPU's samples differ from the GPU's");
    }

    let checked = if gpu.is_some() { "equal to the GPU's" } else { "with no GPU to check them" };
    println!(
        "\n| Linear samples on one CPU core, {checked} | Millions a second | Cost over the first | Target |\n|---|---|---|---|"
    );
    let times: Vec<_> = times.into_iter().map(median).collect();
    for ((name, _, target, _), seconds) in on_cpu.iter().zip(&times) {
        let cost = seconds / times[0];
        let verdict = |most| format!("at most {most}: {}", if cost <= most { "met" } else { "MISSED" });
        println!(
            "| {name} | {:.0} | {cost:.2} | {} |",
            1e-6 / seconds,
            target.map(verdict).unwrap_or_default()
        );
    }
    Ok(())
}

//! Horn-Schunck optical flow between two frames, from coarse to fine on their mipmaps. The frames differ by a known swirl
//! of up to 11 pixels, which the result is checked against. It writes the flow as colours to `optical-flow.png`.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use cutex::{Array2d, Buffer2d, D2, Device, Mipmap, Sampler};
use optical_flow_kernels::{linearize, refine, relax};

const SIDE: usize = 256;
const LEVELS: usize = 5;
/// The weight of the smoothness term, relative to the brightness constancy term.
const SMOOTHNESS: f32 = 0.004;
/// The number of warping iterations at each level.
const WARPS: usize = 3;
/// The Jacobi iteration stops when the root-mean-square change of the flow is below this many pixels.
const TOLERANCE: f32 = 2e-3;

/// Waves in many directions, with wavelengths from 8 to 150 pixels.
fn pattern(x: f32, y: f32) -> f32 {
    let wave = |number: u8| {
        let (angle, wavelength) = (2.4 * f32::from(number), 8.0 * 1.136f32.powi(number.into()));
        ((x * angle.cos() + y * angle.sin()) * TAU / wavelength + angle * angle).sin()
    };
    0.5 + 0.05 * (0..24).map(wave).sum::<f32>()
}

fn true_flow(x: f32, y: f32) -> [f32; 2] {
    let [x, y] = [x, y].map(|place| place - SIDE as f32 / 2.0);
    let turn = 0.2 * (-(x * x + y * y) / 9000.0).exp();
    [2.0 - turn * y, turn * x - 1.0]
}

fn each_pixel<T>(value: impl Fn(f32, f32) -> T) -> Vec<T> {
    (0..SIDE * SIDE).map(|i| value((i % SIDE) as f32, (i / SIDE) as f32)).collect()
}

/// Improves the flow of one level.
fn solve_level(frames: &[Mipmap<D2, f32>; 2], level: usize, flow: &mut Array2d<[f32; 2]>) -> Result<()> {
    let (device, size) = (frames[0].device(), flow.size());
    let (mut next, mut lines) =
        (Array2d::for_overwrite(device, size)?, Buffer2d::for_overwrite(device, size)?);
    let mut changes = Buffer2d::for_overwrite(device, [size[0].div_ceil(32), size[1].div_ceil(8)])?;
    let sampler = Sampler::linear().normalized();
    let frames = [frames[0].texture(sampler)?, frames[1].texture(sampler)?];
    for _ in 0..WARPS {
        linearize(device, size, frames, level as f32, flow.texture(Sampler::point())?, lines.out())?;
        loop {
            let current = flow.texture(Sampler::point())?;
            relax(device, size, current, lines.slice(), SMOOTHNESS, next.surface()?, changes.block_out())?;
            std::mem::swap(flow, &mut next);
            let change = (changes.to_vec()?.iter().sum::<f32>() / (size[0] * size[1]) as f32).sqrt();
            ensure!(change.is_finite(), "the flow of level {level} diverged");
            if change < TOLERANCE {
                break;
            }
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::best();
    let first = each_pixel(|x, y| {
        let [u, v] = true_flow(x, y);
        pattern(x + u, y + v)
    });
    let frames = [
        Mipmap::from_slice(&device, [SIDE; 2], &first)?,
        Mipmap::from_slice(&device, [SIDE; 2], &each_pixel(pattern))?,
    ];

    let mut flow = Array2d::zeroed(&device, [SIDE >> LEVELS; 2])?;
    for level in (0..LEVELS).rev() {
        let mut fine = Array2d::for_overwrite(&device, [SIDE >> level; 2])?;
        refine(&device, fine.size(), flow.texture(Sampler::linear().normalized())?, fine.surface()?)?;
        flow = fine;
        solve_level(&frames, level, &mut flow)?;
    }
    let flow = flow.to_vec()?;

    let errors =
        flow.iter().zip(each_pixel(true_flow)).map(|([u, v], truth)| (u - truth[0]).hypot(v - truth[1]));
    let error = errors.sum::<f32>() / flow.len() as f32;
    ensure!(error < 0.15, "the flow is wrong by {error} pixels on average");

    // The hue shows the direction, and the saturation shows the speed.
    let colour = |[u, v]: [f32; 2]| {
        [0.0, TAU / 3.0, -TAU / 3.0].map(|hue| (128.0 + 12.0 * (u * hue.cos() + v * hue.sin())) as u8)
    };
    let mut encoder = png::Encoder::new(std::fs::File::create("optical-flow.png")?, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&flow.into_iter().flat_map(colour).collect::<Vec<_>>())?;
    println!("optical-flow.png: the mean error is {error:.4} pixels, on {device}");
    Ok(())
}

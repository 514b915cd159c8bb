//! The host: makes a texture, launches the kernel, and saves what it wrote.

use std::error::Error;
use std::fs::File;

use cutex::{Array2d, Buffer2d, Device, Sampler};

const SIDE: usize = 512;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::best();
    if let Some(reason) = device.fallback_reason() {
        println!("Using the CPU. {reason}");
    }

    let square = |i: usize| if (i % SIDE / 32 + i / SIDE / 32).is_multiple_of(2) { 230 } else { 40 };
    let board: Vec<u8> = (0..SIDE * SIDE).map(square).collect();
    let image = Array2d::from_slice(&device, [SIDE, SIDE], &board)?;
    let mut result = Buffer2d::zeroed(&device, [SIDE, SIDE])?;

    let texture = image.texture_as(Sampler::linear())?;
    kernels::swirl(&device, [SIDE, SIDE], texture, 3.0, result.out())?;
    let pixels = result.to_vec()?;

    let encoder = png::Encoder::new(File::create("swirl.png")?, SIDE as u32, SIDE as u32);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("Wrote swirl.png on {device}");
    Ok(())
}

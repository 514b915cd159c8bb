//! Magnifies a chessboard, and counts the pixels that the filter made grey.

use cutex::{Array2d, Buffer1d, Buffer2d, Device, Sampler};
use kernels::{Lens, histogram, magnify};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best();
    if let Some(reason) = device.fallback_reason() {
        println!("Using the CPU. {reason}");
    }
    let size = [400, 300];

    // Storage owns memory on the device.
    let board: Vec<f32> = (0..400 * 300).map(|i| ((i % 400 / 10 + i / 400 / 10) % 2) as f32).collect();
    let image = Array2d::from_slice(&device, size, &board)?;
    let mut view = Buffer2d::zeroed(&device, size)?;
    let mut counts = Buffer1d::zeroed(&device, 256)?;

    // Handles borrow it. A launch takes the device, its extent, and the kernel's arguments.
    let lens = Lens { image: image.texture(Sampler::linear())?, center: [200.0, 150.0], radius: 120.0 };
    magnify(&device, size, lens, view.out())?;
    histogram(&device, size, view.slice(), counts.atomics())?;

    // A download waits for the launches before it.
    let grey: u32 = counts.to_vec()?[1..255].iter().sum();
    let encoder = png::Encoder::new(std::fs::File::create("tutorial.png")?, 400, 300);
    encoder.write_header()?.write_image_data(&view.to_vec()?)?;
    println!("Wrote tutorial.png on {device}: {grey} pixels are grey");
    Ok(())
}

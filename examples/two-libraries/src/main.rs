//! This crate owns a float4 image. Two libraries sample it from their own PTX modules, in any order, with nothing to
//! bind or unbind. It writes `two-libraries.png`.

use anyhow::{Result, ensure};
use cutex::{Array2d, Buffer2d, Device, Mirror, Sampler};
use two_libraries_blur::blur;
use two_libraries_mirror::kaleidoscope;

const SIDE: usize = 256;

fn pixel(x: usize, y: usize) -> [f32; 4] {
    let ring = (x as f32 - 90.0).hypot(y as f32 - 110.0) as usize / 14 % 2;
    [x as f32 / SIDE as f32, y as f32 / SIDE as f32, ring as f32, 1.0]
}

fn mean(pixels: &[[f32; 4]], channel: usize) -> f32 {
    pixels.iter().map(|pixel| pixel[channel]).sum::<f32>() / pixels.len() as f32
}

fn main() -> Result<()> {
    let (device, size) = (Device::best(), [SIDE, SIDE]);
    let pixels: Vec<_> = (0..SIDE * SIDE).map(|i| pixel(i % SIDE, i / SIDE)).collect();
    let image = Array2d::from_slice(&device, size, &pixels)?;
    let (mut blurred, mut tiled) = (Buffer2d::zeroed(&device, size)?, Buffer2d::zeroed(&device, size)?);

    for _ in 0..2 {
        blur(&device, size, image.texture(Sampler::point())?, blurred.out())?;
        kaleidoscope(
            &device,
            size,
            image.texture(Sampler::linear().normalized().address(Mirror))?,
            tiled.out(),
        )?;
    }
    let (blurred, tiled) = (blurred.to_vec()?, tiled.to_vec()?);

    // Compute the expected results on the host, directly from `pixel`.
    let fold = |i: usize| 2 * i.min(SIDE - 1 - i);
    for i in 0..SIDE * SIDE {
        let (x, y) = (i % SIDE, i / SIDE);
        let row = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|dx| pixel((x + dx).saturating_sub(4).min(SIDE - 1), y));
        let square = [0, 1, 2, 3].map(|corner| pixel(fold(x) + corner % 2, fold(y) + corner / 2));
        let right =
            |c: usize| (blurred[i][c] - mean(&row, c)).abs() + (tiled[i][c] - mean(&square, c)).abs() < 1e-5;
        ensure!((0..4).all(right), "pixel {x}, {y} is wrong");
    }

    let rows = (0..SIDE).flat_map(|y| [&pixels, &blurred, &tiled].map(|panel| &panel[y * SIDE..][..SIDE]));
    let bytes: Vec<u8> = rows.flatten().flatten().map(|value| (value * 255.0).round() as u8).collect();
    let mut encoder =
        png::Encoder::new(std::fs::File::create("two-libraries.png")?, 3 * SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&bytes)?;
    println!("two-libraries.png: both modules agree with the formula, on {device}");
    Ok(())
}

//! The SPH density of a million particles. The kernel gathers them by sorted index, through textures that are fields
//! of its parameter struct. It writes `particles.png`, a slab through the fluid.

use anyhow::{Result, ensure};
use cutex::{Buffer1d, Device};
use particles_kernels::{CELLS, Fluid, density};
use rand::{Rng, SeedableRng};

const COUNT: usize = 1_000_000;
const PICTURE: usize = 256;
const SMOOTHING_RADIUS: f32 = 1.0 / CELLS as f32;

fn cell(&[x, y, z, _]: &[f32; 4]) -> i32 {
    [z, y, x].into_iter().fold(0, |cell, place| cell * CELLS + (place * CELLS as f32) as i32)
}

fn main() -> Result<()> {
    let device = Device::best();
    let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
    // The particles' masses vary as a concentric wave.
    let particle =
        |[x, y, z]: [f32; 3]| [x, y, z, (1.0 + 0.8 * (40.0 * (x - 0.5).hypot(y - 0.5)).cos()) / COUNT as f32];
    let particles: Vec<_> =
        (0..COUNT).map(|_| particle([0; 3].map(|_| rng.random_range(0.0..0.9999)))).collect();
    let mut sorted: Vec<u32> = (0..COUNT as u32).collect();
    sorted.sort_by_cached_key(|&i| cell(&particles[i as usize]));
    let starts: Vec<u32> = (0..=CELLS.pow(3))
        .map(|c| sorted.partition_point(|&i| cell(&particles[i as usize]) < c) as u32)
        .collect();

    let particle_buffer = Buffer1d::from_slice(&device, COUNT, &particles)?;
    let sorted_buffer = Buffer1d::from_slice(&device, COUNT, &sorted)?;
    let start_buffer = Buffer1d::from_slice(&device, starts.len(), &starts)?;
    let fluid = Fluid {
        particles: particle_buffer.texture()?,
        sorted: sorted_buffer.texture()?,
        starts: start_buffer.texture()?,
        reach_squared: SMOOTHING_RADIUS * SMOOTHING_RADIUS,
        normalization: 315.0 / (64.0 * std::f32::consts::PI * SMOOTHING_RADIUS.powi(9)),
    };
    let mut out = Buffer1d::zeroed(&device, COUNT)?;
    density(&device, COUNT, fluid, out.out())?;
    let densities = out.to_vec()?;

    // Check a subset of the densities against a brute-force sum over all particles.
    for slot in (0..COUNT).step_by(COUNT / 50 - 1) {
        let own = particles[sorted[slot] as usize];
        let gap = |other: &[f32; 4]| {
            f64::from(SMOOTHING_RADIUS).powi(2)
                - (0..3).map(|axis| f64::from(other[axis] - own[axis]).powi(2)).sum::<f64>()
        };
        let expected =
            particles.iter().map(|other| f64::from(other[3]) * gap(other).max(0.0).powi(3)).sum::<f64>()
                * f64::from(fluid.normalization);
        ensure!(
            (f64::from(densities[slot]) / expected - 1.0).abs() < 1e-4,
            "density {slot} is {}, not {expected}",
            densities[slot]
        );
    }

    let mut bytes = vec![0; PICTURE * PICTURE];
    for (&i, density) in sorted.iter().zip(densities).take(COUNT / 2) {
        let [x, y, ..] = particles[i as usize].map(|place| (place * PICTURE as f32) as usize);
        bytes[y * PICTURE + x] = (density * 100.0) as u8;
    }
    let encoder = png::Encoder::new(std::fs::File::create("particles.png")?, PICTURE as u32, PICTURE as u32);
    encoder.write_header()?.write_image_data(&bytes)?;
    println!("particles.png: {COUNT} densities, of which 51 were checked against all pairs, on {device}");
    Ok(())
}

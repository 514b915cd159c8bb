//! Phase-field grain growth. Each step samples one 3D array as a texture and writes the other as a surface, and the
//! borrow checker ensures that they are never the same array. The example writes `microstructure.png`.

use anyhow::{Result, ensure};
use cutex::{Array3d, Buffer2d, Device, Sampler, Wrap};
use microstructure_kernels::{DT, KAPPA, grow, view};
use rand::{Rng, SeedableRng};

const SIDE: usize = 64;
const STEPS: usize = 150;
const PICTURE: usize = 384;
const COLORS: [[f32; 3]; 4] =
    [[240.0, 90.0, 70.0], [250.0, 200.0, 70.0], [70.0, 190.0, 130.0], [80.0, 140.0, 240.0]];

/// A reference for the `grow` kernel in plain `f64` loops, from the textbook form of the equations.
fn step_on_host(field: &[[f64; 4]]) -> Vec<[f64; 4]> {
    let cell = |i: usize| {
        let moved = |stride: usize, by: usize| {
            field[i - i / stride % SIDE * stride + (i / stride + by) % SIDE * stride]
        };
        let around = [1, SIDE, SIDE * SIDE].map(|stride| [moved(stride, 1), moved(stride, SIDE - 1)]);
        std::array::from_fn(|c| {
            let (eta, others) =
                (field[i][c], (0..4).filter(|&k| k != c).map(|k| field[i][k].powi(2)).sum::<f64>());
            let laplacian: f64 = around.iter().flatten().map(|neighbour| neighbour[c] - eta).sum();
            eta + f64::from(DT) * (eta - eta.powi(3) - 3.0 * eta * others + f64::from(KAPPA) * laplacian)
        })
    };
    (0..field.len()).map(cell).collect()
}

fn main() -> Result<()> {
    let (device, size) = (Device::best(), [SIDE; 3]);
    let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
    let noise: Vec<[f32; 4]> =
        (0..SIDE.pow(3)).map(|_| [0; 4].map(|_| rng.random_range(-0.1..0.1))).collect();
    let (mut field, mut next) =
        (Array3d::from_slice(&device, size, &noise)?, Array3d::zeroed(&device, size)?);

    let mut reference: Vec<_> = noise.iter().map(|cell| cell.map(f64::from)).collect();
    for _ in 0..STEPS {
        let periodic = field.texture(Sampler::point().normalized().address(Wrap))?;
        grow(&device, size, periodic, 1.0 / SIDE as f32, next.surface()?)?;
        std::mem::swap(&mut field, &mut next);
        reference = step_on_host(&reference);
    }
    let values = field.to_vec()?;
    let errors =
        values.iter().flatten().zip(reference.iter().flatten()).map(|(&a, b)| (f64::from(a) - b).abs());
    let worst = errors.max_by(f64::total_cmp).unwrap_or(f64::NAN);
    ensure!(worst < 1e-3, "the field is {worst} from the host's");

    let mut picture = Buffer2d::zeroed(&device, [PICTURE; 2])?;
    view(&device, [PICTURE; 2], field.texture(Sampler::linear().normalized())?, picture.out())?;
    let shade = |light: [f32; 4]| {
        [0, 1, 2].map(|c| (0..4).map(|grain| light[grain] * COLORS[grain][c]).sum::<f32>() as u8)
    };
    let bytes: Vec<u8> = picture.to_vec()?.into_iter().flat_map(shade).collect();
    let mut encoder =
        png::Encoder::new(std::fs::File::create("microstructure.png")?, PICTURE as u32, PICTURE as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&bytes)?;
    println!("microstructure.png: {STEPS} steps, within {worst:.1e} of f64 loops, on {device}");
    Ok(())
}

//! Stable fluids: two shear layers roll up into vortices. Each step advects the velocity through a texture, and then
//! removes its divergence by conjugate gradients, whose dot products are reductions. It writes the dye to `fluid.png`.

use std::f32::consts::TAU;

use anyhow::{Result, bail, ensure};
use cutex::{Array2d, Buffer1d, Device, Sampler, Wrap};
use cutex_ops::algorithms::{Reduction, reduce};
use fluid_kernels::{self as kernels, Velocity};

const SIDE: usize = kernels::SIDE as usize;
const CELLS: usize = SIDE * SIDE;
const PICTURE: usize = 256;
const STEPS: usize = 40;
/// The largest root-mean-square divergence that may remain after a step.
const TOLERANCE: f32 = 3e-4;

fn periodic(field: &Array2d<[f32; 2]>) -> Result<Velocity<'_>> {
    Ok(field.texture(Sampler::linear().normalized().address(Wrap))?)
}

/// Solves for the pressure, until the root mean square of the divergence is below `tolerance`, and applies it.
fn project(device: &Device, field: &mut Array2d<[f32; 2]>, tolerance: f32) -> Result<()> {
    let vector = || Buffer1d::<f32>::zeroed(device, CELLS);
    let (mut pressure, mut residual, mut direction, mut product) =
        (vector()?, vector()?, vector()?, vector()?);
    let mut sums = Buffer1d::for_overwrite(device, CELLS.div_ceil(kernels::BLOCK as usize))?;
    kernels::measure_inflow(device, CELLS, periodic(field)?, residual.out(), product.out())?;
    let (mut squares, mut kept) = (reduce(&product, Reduction::Sum)?, 0.0);
    for _ in 0..CELLS {
        if squares <= tolerance * tolerance * CELLS as f32 {
            return Ok(kernels::subtract_gradient(device, [SIDE; 2], pressure.slice(), field.surface()?)?);
        }
        kernels::turn(device, CELLS, residual.slice(), kept, direction.out())?;
        kernels::apply_laplacian(device, CELLS, direction.slice(), product.out(), sums.block_out())?;
        let step = squares / reduce(&sums, Reduction::Sum)?;
        let (direction, product) = (direction.slice(), product.slice());
        kernels::descend(
            device,
            CELLS,
            step,
            direction,
            product,
            pressure.out(),
            residual.out(),
            sums.block_out(),
        )?;
        let new = reduce(&sums, Reduction::Sum)?;
        (squares, kept) = (new, new / squares);
    }
    bail!("the pressure did not converge")
}

/// Evaluates `value` at the centre of each cell of a square grid, with coordinates in 0..1.
fn each_cell<T>(side: usize, value: impl Fn(f32, f32) -> T) -> Vec<T> {
    let place = |index: usize| (index as f32 + 0.5) / side as f32;
    (0..side * side).map(|i| value(place(i % side), place(i / side))).collect()
}

/// A band that moves right, between two that move left, with a ripple across them. It has no divergence.
fn shear(x: f32, y: f32) -> [f32; 2] {
    [1.25 * (40.0 * (0.25 - (y - 0.5).abs())).tanh(), 0.15 * (2.0 * TAU * x).sin()]
}

/// The root mean square of the divergence, and the mean kinetic energy.
fn divergence_and_energy(field: &[[f32; 2]]) -> (f32, f32) {
    let outflow = |i: usize| {
        field[i / SIDE * SIDE + (i + 1) % SIDE][0] - field[i][0] + field[(i + SIDE) % CELLS][1] - field[i][1]
    };
    let squares: f32 = (0..CELLS).map(|i| outflow(i).powi(2)).sum();
    let energy: f32 = field.iter().map(|[u, v]| 0.5 * (u * u + v * v)).sum();
    ((squares / CELLS as f32).sqrt(), energy / CELLS as f32)
}

fn main() -> Result<()> {
    let device = &Device::best();
    // By Helmholtz's theorem, the projection removes any gradient field that is added to the shear.
    let bump = |x: f32, y: f32| (2.0 * (TAU * x).sin() * (TAU * y).cos()).exp();
    let disturbed = each_cell(SIDE, |x, y| {
        let ([u, v], width) = (shear(x, y), 1.0 / SIDE as f32);
        [u + bump(x, y) - bump(x - width, y), v + bump(x, y) - bump(x, y - width)]
    });
    let mut field = Array2d::from_slice(device, [SIDE; 2], &disturbed)?;
    project(device, &mut field, 1e-6)?;
    let (projected, expected) = (field.to_vec()?, each_cell(SIDE, shear));
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() < 1e-4;
    ensure!(
        projected.iter().flatten().zip(expected.iter().flatten()).all(is_near),
        "the projection left a gradient"
    );

    let stripes = each_cell(PICTURE, |x, y| 0.5 + 0.3 * shear(x, y)[0] + 0.1 * (8.0 * TAU * y).sin());
    let mut dye = Array2d::from_slice(device, [PICTURE; 2], &stripes)?;
    let (mut next_field, mut next_dye) =
        (Array2d::zeroed(device, [SIDE; 2])?, Array2d::zeroed(device, [PICTURE; 2])?);
    for _ in 0..STEPS {
        let colours = dye.texture(Sampler::linear().normalized().address(Wrap))?;
        kernels::advect_dye(device, [PICTURE; 2], periodic(&field)?, colours, next_dye.surface()?)?;
        kernels::advect_velocity(device, [SIDE; 2], periodic(&field)?, next_field.surface()?)?;
        std::mem::swap(&mut dye, &mut next_dye);
        std::mem::swap(&mut field, &mut next_field);
        project(device, &mut field, TOLERANCE)?;
    }

    // The method is stable: it can only lose energy, and it creates no new extrema in the dye.
    let (divergence, energy) = divergence_and_energy(&field.to_vec()?);
    let (kept, dye) = (energy / divergence_and_energy(&expected).1, dye.to_vec()?);
    ensure!(divergence < 1.1 * TOLERANCE, "a divergence of {divergence} is left");
    ensure!((0.6..=1.0).contains(&kept), "the energy changed by a factor of {kept}");
    ensure!(dye.iter().all(|value| (0.0..=1.0).contains(value)), "the dye left its range");

    let encoder = png::Encoder::new(std::fs::File::create("fluid.png")?, PICTURE as u32, PICTURE as u32);
    encoder
        .write_header()?
        .write_image_data(&dye.iter().map(|value| (value * 255.0) as u8).collect::<Vec<_>>())?;
    println!(
        "fluid.png: {STEPS} steps kept {kept:.6} of the energy, with a divergence of {divergence:.1e}, on {device}"
    );
    Ok(())
}

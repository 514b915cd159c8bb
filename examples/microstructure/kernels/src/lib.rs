//! Grain growth in a field of four order parameters, one for each orientation, and a view of it.

#![no_std]

use cutex_device::math::fma;
use cutex_device::{Floats, Normalized, Out2d, Surface3d, Texture3d, Thread2d, Thread3d, kernel};

cutex_device::module!();

/// The time step.
pub const DT: f32 = 0.1;
/// The gradient energy coefficient, which sets the width of the grain boundaries.
pub const KAPPA: f32 = 1.0;
/// The number of samples along each ray.
const STEPS: u32 = 256;

/// One Euler step of the Allen-Cahn equations. `step` is the width of a texel in normalized coordinates, and the
/// sampler's wrap mode makes the domain periodic.
#[kernel]
pub fn grow(at: Thread3d, field: Texture3d<[f32; 4], Normalized>, step: f32, next: Surface3d<[f32; 4]>) {
    let [x, y, z] = at.center().map(|texels| texels * step);
    let here = field.sample([x, y, z]);
    let mut laplacian = here.scale(-6.0);
    for offset in [-step, step] {
        laplacian = laplacian.add_scaled(field.sample([x + offset, y, z]), 1.0);
        laplacian = laplacian.add_scaled(field.sample([x, y + offset, z]), 1.0);
        laplacian = laplacian.add_scaled(field.sample([x, y, z + offset]), 1.0);
    }
    let squares = here.iter().fold(0.0, |sum, &eta| fma(eta, eta, sum));
    let rate =
        |c: usize| fma(KAPPA, laplacian[c], here[c] * fma(2.0 * here[c], here[c], fma(-3.0, squares, 1.0)));
    next.write(at, Floats::from_fn(|c| fma(DT, rate(c), here[c])));
}

/// Marches a ray through the unit cube for each pixel. Grains glow in their own colours, and boundaries are dark.
#[kernel]
pub fn view(at: Thread2d, field: Texture3d<[f32; 4], Normalized>, out: Out2d<[f32; 4]>) {
    const RIGHT: [f32; 3] = [1.44, 0.0, -1.08];
    const DOWN: [f32; 3] = [-0.48, 1.61, -0.64];
    const AHEAD: [f32; 3] = [0.97, 0.80, 1.29];
    let [u, v] = at.normalized();
    let start = [0.5; 3].add_scaled(RIGHT, u - 0.5).add_scaled(DOWN, v - 0.5).add_scaled(AHEAD, -0.5);
    let (mut light, mut clear) = ([0.0; 4], 1.0);
    for i in 0..STEPS {
        let place = start.add_scaled(AHEAD, i as f32 * (1.0 / STEPS as f32));
        if place.iter().all(|x| (x - 0.5).abs() < 0.5) {
            let eta = field.sample(place);
            light = light.add_scaled(Floats::from_fn(|c| eta[c] * eta[c]), 0.2 * clear);
            clear *= 0.8;
        }
    }
    out.set(at, light);
}

//! The density computation of smoothed-particle hydrodynamics (SPH).

#![no_std]

use cutex_device::math::{fma, to_i32};
use cutex_device::{KernelArg, LinearTexture, Out1d, Thread1d, kernel};

cutex_device::module!();

/// The number of cells along each axis of the unit cube. The smoothing radius equals the width of a cell.
pub const CELLS: i32 = 50;

/// The kernel's inputs. Textures are ordinary fields.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Fluid<'a> {
    /// Each particle's x, y, z and mass.
    pub particles: LinearTexture<'a, [f32; 4]>,
    /// The particle indices, sorted by cell.
    pub sorted: LinearTexture<'a, u32>,
    /// Where each cell starts in `sorted`, and where the last one ends.
    pub starts: LinearTexture<'a, u32>,
    /// The square of the smoothing radius.
    pub reach_squared: f32,
    /// The factor that normalizes the smoothing function's integral to 1.
    pub normalization: f32,
}

/// The density at each particle, in sorted order.
#[kernel]
pub fn density(at: Thread1d, fluid: Fluid, out: Out1d<f32>) {
    let [x, y, z, _] = fluid.particles.fetch(fluid.sorted.fetch(at));
    let [cx, cy, cz] = [x, y, z].map(|place| to_i32(place * CELLS as f32));
    let mut sum = 0.0;
    for k in (cz - 1).max(0)..(cz + 2).min(CELLS) {
        for j in (cy - 1).max(0)..(cy + 2).min(CELLS) {
            let row = (k * CELLS + j) * CELLS;
            for slot in
                fluid.starts.fetch(row + (cx - 1).max(0))..fluid.starts.fetch(row + (cx + 2).min(CELLS))
            {
                let [ox, oy, oz, mass] = fluid.particles.fetch(fluid.sorted.fetch(slot));
                let (dx, dy, dz) = (ox - x, oy - y, oz - z);
                let gap = fma(-dx, dx, fma(-dy, dy, fma(-dz, dz, fluid.reach_squared))).max(0.0);
                sum = fma(mass * gap, gap * gap, sum);
            }
        }
    }
    out.set(at, sum * fluid.normalization);
}

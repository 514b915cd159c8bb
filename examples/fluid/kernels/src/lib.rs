//! Stam's stable fluids in a periodic square.
//!
//! The grid is staggered: a cell holds the velocity across its left edge and across its top edge, in cells per time
//! step. The pressure solver's vectors hold the cells in row-major order.

#![no_std]

use cutex_device::glam::{Vec2, vec2};
use cutex_device::{
    Block1d, BlockOut, D1, Normalized, Out1d, Slice1d, Surface2d, Texture2d, Thread1d, Thread2d, kernel,
};

cutex_device::module!();

/// The number of cells along each side.
pub const SIDE: u32 = 64;
/// The block size of the kernels that compute sums.
pub const BLOCK: u32 = 256;

/// The velocity field, with a sampler that wraps.
pub type Velocity<'a> = Texture2d<'a, [f32; 2], Normalized>;

/// The velocity at a position, which is measured in cells.
#[inline(always)]
fn velocity_at(field: Velocity<'_>, place: Vec2) -> Vec2 {
    let sample = |offset: Vec2| field.sample_vec((place + offset) / SIDE as f32);
    vec2(sample(vec2(0.5, 0.0))[0], sample(vec2(0.0, 0.5))[1])
}

/// Traces a position back by one time step, with the midpoint rule.
#[inline(always)]
fn origin(field: Velocity<'_>, place: Vec2) -> Vec2 {
    place - velocity_at(field, place - 0.5 * velocity_at(field, place))
}

#[inline(always)]
fn cell(x: u32, y: u32) -> u32 {
    y % SIDE * SIDE + x % SIDE
}

/// Advects the velocity field by itself.
#[kernel]
pub fn advect_velocity(at: Thread2d, field: Velocity, next: Surface2d<[f32; 2]>) {
    let arriving = |offset: Vec2| velocity_at(field, origin(field, Vec2::from(at.center()) - offset));
    next.write(at, [arriving(vec2(0.5, 0.0)).x, arriving(vec2(0.0, 0.5)).y]);
}

/// Advects the dye, whose resolution may be finer than the grid's.
#[kernel]
pub fn advect_dye(at: Thread2d, field: Velocity, dye: Texture2d<f32, Normalized>, next: Surface2d<f32>) {
    next.write(at, dye.sample_vec(origin(field, Vec2::from(at.normalized()) * SIDE as f32) / SIDE as f32));
}

/// Computes the net flow into each cell, which is the right-hand side of the pressure equation, and its square.
#[kernel]
pub fn measure_inflow(at: Thread1d, field: Velocity, inflow: Out1d<f32>, squares: Out1d<f32>) {
    let center = vec2((at.position() % SIDE) as f32, (at.position() / SIDE) as f32) + 0.5;
    let edge = |x, y| velocity_at(field, center + vec2(x, y));
    let value = edge(-0.5, 0.0).x - edge(0.5, 0.0).x + edge(0.0, -0.5).y - edge(0.0, 0.5).y;
    inflow.set(at, value);
    squares.set(at, value * value);
}

/// Multiplies the search direction by the negative Laplacian. Each block also writes its partial sum of the dot product
/// of `direction` and `product`.
#[kernel(block = BLOCK)]
pub fn apply_laplacian(
    mut block: Block1d,
    direction: Slice1d<f32>,
    product: Out1d<f32>,
    sums: BlockOut<D1, f32>,
) {
    let terms = block.map(|tile| {
        let Some(at) = tile.first() else { return 0.0 };
        let (x, y, own) = (at.position() % SIDE, at.position() / SIDE, direction.read(at));
        let neighbours = [cell(x + 1, y), cell(x + SIDE - 1, y), cell(x, y + 1), cell(x, y + SIDE - 1)];
        let value: f32 = neighbours.into_iter().map(|neighbour| own - direction.read(neighbour)).sum();
        product.set(at, value);
        own * value
    });
    let sum = block.sum(&terms);
    block.once(|leader| sums.set(leader, sum));
}

/// Steps the pressure along the search direction, and updates the residual. Each block also writes its partial sum of
/// the squared residual.
#[kernel(block = BLOCK)]
pub fn descend(
    mut block: Block1d,
    step: f32,
    direction: Slice1d<f32>,
    product: Slice1d<f32>,
    pressure: Out1d<f32>,
    residual: Out1d<f32>,
    sums: BlockOut<D1, f32>,
) {
    let squares = block.map(|tile| {
        let Some(at) = tile.first() else { return 0.0 };
        pressure.set(at, pressure.get(at) + step * direction.read(at));
        let value = residual.get(at) - step * product.read(at);
        residual.set(at, value);
        value * value
    });
    let sum = block.sum(&squares);
    block.once(|leader| sums.set(leader, sum));
}

/// Computes the next search direction: the residual plus `kept` (beta in conjugate gradients) times the last direction.
#[kernel]
pub fn turn(at: Thread1d, residual: Slice1d<f32>, kept: f32, direction: Out1d<f32>) {
    direction.set(at, residual.read(at) + kept * direction.get(at));
}

/// Subtracts the pressure gradient from the velocity, which makes the velocity divergence-free.
#[kernel]
pub fn subtract_gradient(at: Thread2d, pressure: Slice1d<f32>, field: Surface2d<[f32; 2]>) {
    let [x, y] = at.position();
    let before = vec2(pressure.read(cell(x + SIDE - 1, y)), pressure.read(cell(x, y + SIDE - 1)));
    field.write(at, (Vec2::from(field.read(at)) - (pressure.read(cell(x, y)) - before)).into());
}

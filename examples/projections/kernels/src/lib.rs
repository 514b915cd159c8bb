//! Filters detector data directly from pitched memory.

#![no_std]

use cutex_device::math::fma;
use cutex_device::{Out2d, Texture2d, Thread2d, kernel};

cutex_device::module!();

/// Undoes a detector's tilt about `centre`, and smooths with `[1, 2, 1]` along both axes in four fetches.
#[kernel]
pub fn straighten(
    at: Thread2d,
    raw: Texture2d<f32>,
    centre: [f32; 2],
    [cos, sin]: [f32; 2],
    out: Out2d<f32>,
) {
    let [x, y] = at.center();
    let (dx, dy) = (x - centre[0], y - centre[1]);
    let u = fma(cos, dx, fma(-sin, dy, centre[0]));
    let v = fma(sin, dx, fma(cos, dy, centre[1]));
    let upper = raw.sample([u - 0.5, v - 0.5]) + raw.sample([u + 0.5, v - 0.5]);
    let lower = raw.sample([u - 0.5, v + 0.5]) + raw.sample([u + 0.5, v + 0.5]);
    out.set(at, 0.25 * (upper + lower));
}

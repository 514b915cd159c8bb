//! The vector operations of the iterative solvers, for volumes and projections.

use cutex_device::math::fma;
use cutex_device::{Out2d, Out3d, Slice3d, Thread2d, Thread3d, kernel};

const BLOCK: [u32; 3] = [64, 1, 4];

/// `y = a * x + b * y`.
#[kernel(block = BLOCK)]
pub fn combine(at: Thread3d, a: f32, x: Slice3d<f32>, b: f32, y: Out3d<f32>) {
    y.set(at, fma(a, x.read(at), b * y.get(at)));
}

/// `y = (x - y) / sums`, or 0 where the sum is not above `threshold`.
#[kernel(block = BLOCK)]
pub fn relative_residual(
    at: Thread3d,
    x: Slice3d<f32>,
    (sums, threshold): (Slice3d<f32>, f32),
    y: Out3d<f32>,
) {
    y.set(at, if sums.read(at) > threshold { (x.read(at) - y.get(at)) / sums.read(at) } else { 0.0 });
}

/// `y += x / sums` where the sum is above `threshold`, and then `y` is clamped to at least `floor`.
#[kernel(block = BLOCK)]
pub fn relative_step(
    at: Thread3d,
    x: Slice3d<f32>,
    (sums, threshold): (Slice3d<f32>, f32),
    floor: f32,
    y: Out3d<f32>,
) {
    let value = y.get(at) + if sums.read(at) > threshold { x.read(at) / sums.read(at) } else { 0.0 };
    y.set(at, if value < floor { floor } else { value });
}

/// Partial sums of the dot product. A thread sums one column of every n-th row, where n is the launch's height.
#[kernel(block = [64, 4])]
pub fn products(at: Thread2d, a: Slice3d<f32>, b: Slice3d<f32>, out: Out2d<f64>) {
    let ([x, first], [_, height, depth], mut sum) = (at.position(), a.size(), 0.0);
    let (step, mut y, mut z) = (at.extent()[1], first % height, first / height);
    while z < depth {
        sum += f64::from(a.read([x, y, z])) * f64::from(b.read([x, y, z]));
        (y, z) = (y + step % height, z + step / height);
        if y >= height {
            (y, z) = (y - height, z + 1);
        }
    }
    out.set(at, sum);
}

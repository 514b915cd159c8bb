//! The steps of Horn and Schunck's optical flow. A flow field is measured in pixels of its own pyramid level.

#![no_std]

use cutex_device::glam::{Vec2, Vec3, vec2};
use cutex_device::{
    Block2d, BlockOut, D2, MipmapTexture, Normalized, Out2d, Slice2d, Surface2d, Texture2d, Thread2d, kernel,
};

cutex_device::module!();

/// Upsamples a flow field to the next finer level, whose pixels are half as wide.
#[kernel]
pub fn refine(at: Thread2d, coarse: Texture2d<[f32; 2], Normalized>, fine: Surface2d<[f32; 2]>) {
    fine.write(at, (2.0 * Vec2::from(coarse.sample(at.normalized()))).into());
}

/// Warps the second frame by the current flow, and writes each pixel's linearized brightness constancy constraint: the
/// line `a * u + b * v + c = 0` for a flow `(u, v)`.
#[kernel]
pub fn linearize(
    at: Thread2d,
    frames: [MipmapTexture<D2, f32>; 2],
    level: f32,
    flow: Texture2d<[f32; 2]>,
    lines: Out2d<Vec3>,
) {
    let size = Vec2::from(at.extent().map(|length| length as f32));
    let brightness = |frame: usize, place: Vec2| frames[frame].sample_lod((place / size).into(), level);
    let (here, flow) = (Vec2::from(at.center()), Vec2::from(flow.sample(at.center())));
    let there = here + flow;
    let slope = |along: Vec2| {
        let difference = |frame, place| brightness(frame, place + along) - brightness(frame, place - along);
        0.25 * (difference(0, here) + difference(1, there))
    };
    let gradient = vec2(slope(Vec2::X), slope(Vec2::Y));
    let line = gradient.extend(brightness(1, there) - brightness(0, here) - gradient.dot(flow));
    // A pixel that is warped out of the frame does not constrain the flow, so only smoothness determines its flow.
    let is_inside = there.cmpgt(Vec2::ONE).all() && there.cmplt(size - 1.0).all();
    lines.set(at, if is_inside { line } else { Vec3::ZERO });
}

/// One Jacobi step: the neighbours' mean flow, moved toward the pixel's constraint line. Each block also
/// sums its squared changes.
#[kernel]
pub fn relax(
    mut block: Block2d,
    flow: Texture2d<[f32; 2]>,
    lines: Slice2d<Vec3>,
    smoothness: f32,
    next: Surface2d<[f32; 2]>,
    changes: BlockOut<D2, f32>,
) {
    let squares = block.map(|tile| {
        let Some(at) = tile.first() else { return 0.0 };
        let around = |offset: Vec2| Vec2::from(flow.sample_vec(Vec2::from(at.center()) + offset));
        let mean = 0.25 * (around(Vec2::X) + around(-Vec2::X) + around(Vec2::Y) + around(-Vec2::Y));
        let line = lines.read(at);
        let gradient = line.truncate();
        let new = mean - gradient * line.dot(mean.extend(1.0)) / (smoothness + gradient.length_squared());
        next.write(at, new.into());
        new.distance_squared(around(Vec2::ZERO))
    });
    let sum = block.sum(&squares);
    block.once(|leader| changes.set(leader, sum));
}

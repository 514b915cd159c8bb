//! Forward projection by Joseph's method from [`images`](super::images), for any geometry.
//!
//! Each channel holds the volume rotated about z, so one ray gives a pixel of each rotated view. With four channels,
//! the planes perpendicular to y also serve the rays whose main axis is x. A block has 16 rows of 8 columns of 8 views,
//! and the images have z fastest, so that a warp loads two short contiguous ranges. The kernel is bound by the L1
//! cache.

use cutex_device::math::fma;
use cutex_device::{D1, D3, KernelArg, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::images::{Gain, Halves, ImageLayout, Quarters, Sampler, ShortSum, Turns, Whole, turned};
use super::peak::Peak;
use crate::tomo::forward::{Line, Origin, Planes, RayLines, main_axis};
use crate::tomo::layers::or_zero;
use crate::tomo::view::{Rays, Slab};
use crate::tools::unroll;

/// The number of planes whose samples are accumulated in `f16`. The number of layers is a multiple of it.
pub const STEPS: u32 = 4;
/// The number of detector rows in a block.
pub const ROWS: u32 = 16;

/// Packs some planes, with their second axis fastest.
///
/// # Safety
///
/// The extent is the layout's pitch, its padded height and its layers, which together have fewer than 2^32 texels.
#[kernel(block = [4, 8, 8], for T in [Whole, Halves, Quarters])]
pub unsafe fn pack_half_planes<T: Turns>(
    at: Thread3d,
    volume: Slice3d<f32>,
    planes: Planes,
    (layout, peak): (ImageLayout, Peak),
    to: Scatter<D1, T::Texel>,
) {
    let ([.., layer], [nx, ny, _], scale) = (at.position(), volume.size(), peak.scale());
    // SAFETY: as the caller promises.
    unsafe {
        layout.pack::<T>(
            to,
            at.position(),
            #[inline(always)]
            |channel, [down, across]| {
                let [i, j, z] = planes.voxel([across, down, layer]);
                let [x, y] = turned::<T>(channel, [i, j], [nx, ny]);
                if layer < planes.count { or_zero(volume, [x, y, z]) * scale } else { 0.0 }
            },
        );
    }
}

/// The pixels that a launch adds to: `rows` rows of the buffer from `first_row` on, in each of its `views` views.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Band {
    pub first_row: u32,
    pub rows: u32,
    pub views: u32,
}

/// Adds the line integrals through these planes to the projections. The launch is over
/// `[row + ROWS * column, view, block of rows]`, with at most the views of one channel.
#[kernel(block = [8 * ROWS, 8, 1], min_blocks = 1, for T in [Whole, Halves, Quarters])]
pub fn half_forward<T: Turns>(
    at: Thread3d,
    (texels, layout, peak): (Slice1d<T::Texel>, ImageLayout, Peak),
    planes: (Slab, Planes),
    (rays, origin, is_clockwise): (Slice1d<Rays>, Origin, bool),
    voxel: f32,
    (projections, band): (Scatter<D3, f32>, Band),
) {
    let ([thread, index, rows], period) = (at.position(), rays.size() / T::COUNT as u32);
    assert!(index < period);
    let (column, row, view) = (thread / ROWS, rows * ROWS + thread % ROWS, (origin.view + index) % period);
    let rays = rays.read(view);
    let (mut point, mut direction) =
        (rays.point(column, origin.row + row), rays.direction(column, origin.row + row));
    let is_turned = T::COUNT == 4 && main_axis(direction) == 0;
    if is_turned {
        (point, direction) = ([-point[1], point[0], point[2]], [-direction[1], direction[0], direction[2]]);
    }
    if (row >= band.rows) | (main_axis(direction) != planes.1.axis) {
        return;
    }
    let lines = RayLines::new(point, direction, planes.1.axis, &planes.0, voxel);
    let Some((first, layers)) = lines.crossed(planes) else { return };
    let (sampler, gain, mut sums) = (Sampler::<T>::new(texels, layout), Gain::new(1.0), [0.0; 4]);
    let normalized = |line: Line, axis: usize| {
        let [factor, term] = layout.normalization[axis];
        // The line is in texture coordinates, where a pixel's centre is its index plus a half.
        Line { slope: line.slope * factor, offset: fma(line.offset - 0.5, factor, term) }
    };
    let lines = RayLines { down: normalized(lines.down, 0), across: normalized(lines.across, 1), ..lines };
    let mut layer = layers.start / STEPS * STEPS;
    while layer < layers.end {
        let (plane, mut short_sum) = ((first + layer) as f32, ShortSum::default());
        unroll!(k in STEPS => {
            let [across, down] = lines.at(plane + k as f32);
            sampler.add(&mut short_sum, ([down, across], layer + k as u32), gain);
        });
        unroll!(channel in 4 => sums[channel] += short_sum.channel::<T>(channel));
        layer += STEPS;
    }
    unroll!(channel in 4 => if channel < T::COUNT {
        let turn = channel as u32 + u32::from(is_turned);
        let turn = if is_clockwise { T::COUNT as u32 - turn } else { turn } % T::COUNT as u32;
        let pixel = [column, band.first_row + row, (view + turn * period).wrapping_sub(origin.view)];
        if pixel[2] < band.views {
            // SAFETY: the threads' views differ by less than the period, so no other thread has this pixel.
            unsafe { projections.write(pixel, fma(sums[channel] * peak.unit(), lines.step, projections.read(pixel))) };
        }
    });
}

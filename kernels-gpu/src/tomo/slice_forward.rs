//! Forward projection of one slice at a time, with results that are bit-identical to
//! [`stack_forward`](super::stack_forward).
//!
//! The slice is packed once for each main axis, with the other axis fastest. Each element holds a pixel and its next
//! neighbour along that faster axis. A step of a ray is then one load, and neighbouring rays load neighbouring pairs.

use cutex_device::math::fma;
use cutex_device::{D1, Out3d, Scatter, Slice1d, Slice3d, Thread1d, Thread3d, kernel};

use super::layers::or_zero;
use super::stack_forward::{BORDER, Packing, StackRay};
use super::view::{AxialMap, Rays, Slab};

/// Packs the slice at a row's height, with its borders: first for the rays along y, and then for those along x.
#[kernel]
pub fn pack_slice(
    at: Thread1d,
    volume: Slice3d<f32>,
    (slab, axial_map): (Slab, AxialMap),
    row: u32,
    to: Scatter<D1, [f32; 2]>,
) {
    let (width, height) = (Packing::padded(slab.size[0]), Packing::padded(slab.size[1]));
    let (index, is_along_y) = (at.position() % (width * height), at.position() < width * height);
    let pitch = if is_along_y { width } else { height };
    let (across, along) = ((index % pitch).wrapping_sub(BORDER[0]), (index / pitch).wrapping_sub(BORDER[0]));
    macro_rules! value {
        ($across:expr) => {{
            let [x, y] = if is_along_y { [$across, along] } else { [along, $across] };
            axial_map.interpolate(
                row,
                #[inline(always)]
                |z| or_zero(volume, [x, y, (z as u32).wrapping_sub(slab.first)]),
            )
        }};
    }
    let pair = [value!(across), value!(across.wrapping_add(1))];
    // SAFETY: no other thread has this position.
    unsafe { to.write(at, pair) };
}

/// Projects a packed slice, and adds the result to one row of some views.
#[kernel(block = [32, 1, 8], min_blocks = 4)]
pub fn slice_forward(
    at: Thread3d,
    packed: Slice1d<[f32; 2]>,
    slab: Slab,
    (rays, first_view): (Slice1d<Rays>, u32),
    voxel: f32,
    projections: Out3d<f32>,
) {
    let ([column, _, view], [nx, ny, _]) = (at.position(), slab.size);
    assert!((nx < 1 << 20) & (ny < 1 << 20));
    let area = u64::from(Packing::padded(nx)) * u64::from(Packing::padded(ny));
    assert!(2 * area <= packed.size().into());

    let ray = StackRay::new(&rays.read(first_view + view), column, &slab);
    let (across, along, start) = if ray.is_along_y { (nx, ny, 0) } else { (ny, nx, area as u32) };
    let (pitch, mut sum) = (Packing::padded(across), 0.0);
    let first = start + BORDER[0] * pitch;
    ray.follow::<8>(
        [across, along],
        #[inline(always)]
        |plane, cell, t| {
            // SAFETY: the plane and the cell lie within the borders, which the assertions above have covered.
            let [a, b] = unsafe { packed.read_unchecked(first + plane * pitch + cell) };
            sum = fma(b, t, fma(a, 1.0 - t, sum));
        },
    );
    projections.set(at, fma(sum, ray.step(voxel), projections.get(at)));
}

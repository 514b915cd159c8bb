//! One filtered sample for each output element, to time the CPU's model of the texture unit.

use cutex_device::math::fma;
use cutex_device::{
    Coordinates, D2, D3, Kind, Layered2d, MipmapTexture, Norm, Normalized, Out3d, Texel, Texels, Texture,
    Thread3d, f16, kernel,
};

/// Maps an output element's centre to its texture coordinate.
pub type Matrix = [[f32; 4]; 3];

/// A texture kind that can be sampled at a 3D point, of which it uses the axes that it has.
pub trait Sampled: Kind {
    /// The coordinate of a point.
    fn coordinate(point: [f32; 3]) -> Self::Coordinate;
}

impl Sampled for D2 {
    #[inline(always)]
    fn coordinate([x, y, _]: [f32; 3]) -> [f32; 2] {
        [x, y]
    }
}

impl Sampled for D3 {
    #[inline(always)]
    fn coordinate(point: [f32; 3]) -> [f32; 3] {
        point
    }
}

impl Sampled for Layered2d {
    #[inline(always)]
    fn coordinate([x, y, _]: [f32; 3]) -> ([f32; 2], u32) {
        ([x, y], 0)
    }
}

#[inline(always)]
fn transformed(at: Thread3d, matrix: &Matrix) -> [f32; 3] {
    let [x, y, z] = at.center();
    let along = |row: [f32; 4]| fma(row[0], x, fma(row[1], y, fma(row[2], z, row[3])));
    [along(matrix[0]), along(matrix[1]), along(matrix[2])]
}

/// Samples a texture of one level.
#[kernel(block = [32, 8, 1], for (K, T, C) in [
    (D3, f32, Texels), (D2, Norm<[u8; 4]>, Texels), (D2, f32, Normalized), (Layered2d, f32, Texels),
    (D2, f16, Texels), (D2, Norm<u16>, Texels), (D2, [f32; 2], Texels), (D2, [f32; 4], Texels), (D3, Norm<u8>, Normalized)
])]
pub fn sample<K: Sampled, T: Texel, C: Coordinates>(
    at: Thread3d,
    texture: Texture<K, T, C>,
    matrix: Matrix,
    out: Out3d<T::Value>,
) {
    out.set(at, texture.sample(K::coordinate(transformed(at, &matrix))));
}

/// Samples between two levels.
#[kernel(block = [32, 8, 1])]
pub fn sample_mipmap(
    at: Thread3d,
    texture: MipmapTexture<D2, Norm<[u8; 4]>>,
    matrix: Matrix,
    out: Out3d<[f32; 4]>,
) {
    out.set(at, texture.sample_lod(D2::coordinate(transformed(at, &matrix)), 0.4));
}

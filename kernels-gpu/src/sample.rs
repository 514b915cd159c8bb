//! Samples a texture at listed coordinates.

use cutex_device::{
    Coordinates, D1, D2, D3, Kind, Norm, Normalized, Out1d, Rank, Slice1d, Texel, Texels, Texture, Thread1d,
    f16, kernel,
};

macro_rules! for_texels {
    ($($texel:ty),*) => {
        /// `coordinates` holds the position of each sample in turn, with one value per axis and x first.
        #[kernel(for (K, T, C) in [$(
            (D1, $texel, Texels), (D2, $texel, Texels), (D3, $texel, Texels),
            (D1, $texel, Normalized), (D2, $texel, Normalized), (D3, $texel, Normalized)
        ),*])]
        pub fn sample<K, T, C>(at: Thread1d, texture: Texture<K, T, C>, coordinates: Slice1d<f32>, out: Out1d<f32>)
        where
            K: Rank + Kind<Coordinate = <K as Rank>::Of<f32>>,
            T: Texel<Value = f32>,
            C: Coordinates,
        {
            let first = at.position() as usize * K::AXES;
            let along = |axis: usize| if axis < K::AXES { coordinates.read(first + axis) } else { 0.0 };
            out.set(at, texture.sample(K::trim([along(0), along(1), along(2)])));
        }
    };
}
for_texels!(f32, f16, Norm<u8>, Norm<i8>, Norm<u16>, Norm<i16>);

//! `glam`'s types as arguments, elements, indices and coordinates.

use glam::*;

use crate::sealed::Sealed;
use crate::signature::{digest, label};
use crate::{Coordinates, D2, D3, Index, KernelArg, Kind, Rank, Texel, Texture};

macro_rules! arguments {
    ($($ty:ident),*) => {$(
        // SAFETY: the type holds only numbers. Its size and alignment, which depend on glam's features,
        // are in the signature.
        #[diagnostic::do_not_recommend]
        unsafe impl KernelArg for $ty {
            const SIGNATURE: u64 = digest(&[label(stringify!($ty)), size_of::<$ty>() as u64, align_of::<$ty>() as u64]);
        }
    )*};
}
arguments!(Vec2, Vec3, Vec3A, Vec4, Quat, Mat2, Mat3, Mat3A, Mat4, Affine2, Affine3, Affine3A);
arguments!(DVec2, DVec3, DVec4, DQuat, DMat2, DMat3, DMat4, DAffine2, DAffine3);
arguments!(IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);

macro_rules! indices {
    ($($rank:ty: $ty:ty),*) => {$(
        impl Sealed for $ty {}

        #[diagnostic::do_not_recommend]
        impl Index<$rank> for $ty {
            #[inline(always)]
            fn xyz(self) -> [u32; 3] {
                Index::<$rank>::xyz(self.to_array())
            }
        }
    )*};
}
indices!(D2: UVec2, D2: IVec2, D3: UVec3, D3: IVec3);

impl<K: Kind<Coordinate = <<K as Kind>::Vector as Rank>::Of<f32>>, T: Texel, C: Coordinates>
    Texture<'_, K, T, C>
{
    /// [`sample`](Self::sample) at a `Vec2`, a `Vec3` or a `Vec3A`. For the other sampling methods, pass
    /// `vector.into()`.
    #[inline(always)]
    pub fn sample_vec(self, coordinate: impl Into<K::Coordinate>) -> T::Value {
        self.sample(coordinate.into())
    }
}

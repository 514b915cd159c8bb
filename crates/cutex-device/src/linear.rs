//! Textures over linear memory.

use core::marker::PhantomData;

use crate::handle::{RawHandle, handle};
use crate::{D1, Index, Texel, arch, texel};

/// A buffer, read through the texture unit by integer index.
///
/// This texture has no sampler and no `sample` method, because the hardware neither filters linear memory nor applies
/// address modes to it. If you need either, use an `Array1d`.
#[repr(C)]
pub struct LinearTexture<'a, T: Texel> {
    raw: RawHandle,
    marker: PhantomData<&'a T>,
}

#[diagnostic::on_unimplemented(
    message = "a texture over a 1D buffer cannot be sampled: the hardware does not filter linear memory",
    label = "it takes integer indices only",
    note = "call `fetch`, or copy the data into a `cutex::Array1d`, whose textures take a sampler"
)]
pub trait LinearCoordinate {}

handle!(LinearTexture<T: Texel>, texel::signature::<T>());

impl<T: Texel> LinearTexture<'_, T> {
    /// The texel at an index, or zeros out of range.
    #[doc(alias = "tex1Dfetch")]
    #[inline(always)]
    pub fn fetch(self, index: impl Index<D1>) -> T::Value {
        // SAFETY: the handle is a live texture of this format over linear memory.
        T::value(unsafe { arch::texture::fetch::<D1, T>(&self.raw, index.xyz()) })
    }

    /// This method cannot be called. It exists so that the compiler's error explains why.
    #[doc(hidden)]
    pub fn sample(self, _: impl LinearCoordinate) -> T::Value {
        unreachable!("no type is a `LinearCoordinate`")
    }

    /// The number of texels.
    #[inline(always)]
    pub fn size(self) -> u32 {
        self.raw.size[0]
    }
}

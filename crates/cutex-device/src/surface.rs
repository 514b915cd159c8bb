//! Surfaces: arrays that a kernel writes.

use core::marker::PhantomData;

use crate::handle::{RawHandle, handle};
use crate::{D1, D2, D3, Index, Kind, Rank, Storable, arch, texel};

/// An array that a kernel writes and reads by integer texel index. The storage's `surface` method returns one. That
/// method borrows the storage mutably, so no launch can sample it at the same time.
///
/// An out-of-range write is dropped, and an out-of-range read returns zeros. If several threads write the
/// same texel, it is unspecified which thread each channel comes from. It is also unspecified whether a
/// read sees a write made in the same launch.
#[repr(C)]
pub struct Surface<'a, K: Kind, T: Storable> {
    raw: RawHandle,
    marker: PhantomData<&'a (K, T)>,
}

/// A surface with one axis.
pub type Surface1d<'a, T> = Surface<'a, D1, T>;
/// A surface with two axes.
pub type Surface2d<'a, T> = Surface<'a, D2, T>;
/// A surface with three axes.
pub type Surface3d<'a, T> = Surface<'a, D3, T>;

handle!(Surface<K: Kind, T: Storable>, K::SHAPE, texel::signature::<T>());

impl<K: Kind, T: Storable> Surface<'_, K, T> {
    /// Stores a texel.
    #[doc(alias("surf1Dwrite", "surf2Dwrite", "surf3Dwrite", "surf1DLayeredwrite", "surf2DLayeredwrite"))]
    #[doc(alias("surfCubemapwrite", "surfCubemapLayeredwrite"))]
    #[inline(always)]
    #[track_caller]
    pub fn write(self, index: impl Index<K::Rank>, texel: T) {
        // SAFETY: the handle is a live surface of this type.
        unsafe { arch::surface::write::<K, T>(&self.raw, index.xyz(), texel) }
    }

    /// Loads a texel.
    #[doc(alias("surf1Dread", "surf2Dread", "surf3Dread", "surf1DLayeredread", "surf2DLayeredread"))]
    #[doc(alias("surfCubemapread", "surfCubemapLayeredread"))]
    #[inline(always)]
    #[track_caller]
    pub fn read(self, index: impl Index<K::Rank>) -> T {
        // SAFETY: the handle is a live surface of this type.
        unsafe { arch::surface::read::<K, T>(&self.raw, index.xyz()) }
    }

    /// The size in texels.
    #[inline(always)]
    pub fn size(self) -> <K::Rank as Rank>::Of<u32> {
        K::Rank::trim(self.raw.size)
    }
}

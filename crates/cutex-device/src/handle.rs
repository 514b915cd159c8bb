//! What all texture and surface handles have in common.

use cutex_model::{Filter, SamplerState};

use crate::KernelArg;
use crate::math::to_i32;
use crate::sealed::Sealed;

/// The fields of a texture or surface handle. On a GPU, each object is a CUDA texture or surface object. On the CPU, it
/// is the address of a descriptor.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawHandle {
    /// The object that uses the sampler as the user specified it.
    pub object: u64,
    /// A variant of `object` with a point filter, for `sample_exact`. For a mipmap, it is instead a variant without the
    /// level-of-detail bias and clamp.
    pub point: u64,
    /// A variant of `object` with a linear filter, for `sample_cubic`.
    pub linear: u64,
    /// The size of level 0.
    pub size: [u32; 3],
    /// The ID of the device that owns the storage. GPUs have odd IDs.
    pub owner: u32,
    /// The levels of a mipmap.
    pub levels: RawLevels,
}

/// The mipmap and sampler state that a kernel needs for anisotropic filtering.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct RawLevels {
    /// The number of levels; 1 for other storage.
    pub count: u8,
    /// The maximum anisotropy. The highest bit is set if the filter between levels is linear.
    filters: u8,
    /// The level-of-detail bias and, in `range`, the level-of-detail clamp, in units of 1/256.
    bias: i16,
    range: [u16; 2],
}

impl RawLevels {
    const BLENDS: u8 = 0x80;

    /// A mipmap has at most 17 levels, so the values fit in the narrow fields.
    pub fn new(count: usize, sampler: &SamplerState) -> Self {
        let blends = if sampler.mip_filter == Filter::Linear { Self::BLENDS } else { 0 };
        Self {
            count: count as u8,
            filters: sampler.max_anisotropy | blends,
            bias: sampler.lod_bias as i16,
            range: sampler.lod_range.map(|lod| lod as u16),
        }
    }

    #[inline(always)]
    pub(crate) fn max_anisotropy(self) -> u8 {
        self.filters & !Self::BLENDS
    }

    /// Applies the sampler's bias and clamp to `lod`, and returns it in units of 1/256. With a point filter between
    /// levels, the result is rounded to a whole level.
    #[inline(always)]
    pub(crate) fn apply(self, lod: f32) -> u32 {
        let lod = to_i32(lod * 256.0).saturating_add(self.bias.into());
        let lod = lod.min(self.range[1].into()).max(self.range[0].into()) as u32;
        if self.filters & Self::BLENDS == 0 { (lod + 128) & !255 } else { lod }
    }
}

/// Lets the host library construct a handle from its raw fields.
pub trait FromRaw {
    /// The handle's fields.
    type Raw;

    /// # Safety
    ///
    /// `raw` describes live storage of this type on the device `raw.owner`, and the storage stays valid
    /// for the handle's lifetime. Nothing else writes the storage during that time, and if the handle can
    /// write, nothing else reads it.
    unsafe fn from_raw(raw: Self::Raw) -> Self;
}

/// A [`Handle`] as plain integers, which any CUDA driver binding can pass to a kernel. A later release may lengthen the
/// array, so refer to the type by this alias.
pub type HandleWords = [u64; 6];

/// A texture or a surface, which a [`Table`](crate::Table) can hold.
pub trait Handle: KernelArg + Sealed {
    /// The driver's `CUtexObject` or `CUsurfObject`, for kernels written in CUDA C++. It is valid as long as the
    /// storage is. `None` on the CPU device.
    #[doc(alias("cudaTextureObject_t", "cudaSurfaceObject_t"))]
    #[inline]
    fn cuda_object(self) -> Option<u64> {
        let raw = self.raw();
        crate::owner::is_gpu(raw.owner).then_some(raw.object)
    }

    /// Converts the handle to a raw kernel argument. Pass it for a parameter of this handle's type when you launch a
    /// Rust kernel yourself, through any version of cust, cudarc or `cuLaunchKernel`.
    ///
    /// The result does not borrow the storage. Keep the storage alive until the launch is queued on the stream of the
    /// storage's device. If you launch on another stream, keep it alive until that launch has finished, or until the
    /// storage's device has waited for an event recorded after the launch.
    #[inline]
    fn to_words(self) -> HandleWords {
        // SAFETY: the fields are integers, with no padding between them.
        unsafe { core::mem::transmute::<RawHandle, HandleWords>(self.raw()) }
    }

    #[doc(hidden)]
    fn raw(self) -> RawHandle;
}

/// Implements `Clone`, `Copy`, `Debug` and `FromRaw` for a struct with the fields `raw` and `marker`.
macro_rules! wrapper {
    ($name:ident<$($parameter:ident: $bound:path),*>, $raw:ty) => {
        impl<$($parameter: $bound),*> Clone for $name<'_, $($parameter),*> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($parameter: $bound),*> Copy for $name<'_, $($parameter),*> {}

        impl<$($parameter: $bound),*> core::fmt::Debug for $name<'_, $($parameter),*> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name)).field("size", &self.raw.size).finish_non_exhaustive()
            }
        }

        #[doc(hidden)]
        impl<$($parameter: $bound),*> $crate::handle::FromRaw for $name<'_, $($parameter),*> {
            type Raw = $raw;

            #[inline]
            unsafe fn from_raw(raw: $raw) -> Self {
                Self { raw, marker: core::marker::PhantomData }
            }
        }
    };
}

/// Extends [`wrapper`] with `KernelArg`. The signature is a hash of the type's name and each `$part`.
macro_rules! argument {
    ($name:ident<$($parameter:ident: $bound:path),*>, $raw:ty, $($part:expr),*) => {
        $crate::handle::wrapper!($name<$($parameter: $bound),*>, $raw);

        // SAFETY: `visit` checks that the handle belongs to the launch's device.
        unsafe impl<$($parameter: $bound),*> $crate::KernelArg for $name<'_, $($parameter),*> {
            const SIGNATURE: u64 = $crate::signature::digest(&[$crate::signature::label(stringify!($name)), $($part as u64),*]);

            #[inline]
            fn visit(&mut self, check: &mut $crate::arg::ArgValidator) {
                check.owned_by(self.raw.owner);
            }
        }
    };
}

/// Extends [`argument`] with [`Handle`].
macro_rules! handle {
    ($name:ident<$($parameter:ident: $bound:path),*>, $($part:expr),*) => {
        $crate::handle::argument!($name<$($parameter: $bound),*>, $crate::handle::RawHandle, $($part),*);

        impl<$($parameter: $bound),*> $crate::sealed::Sealed for $name<'_, $($parameter),*> {}

        impl<$($parameter: $bound),*> $crate::Handle for $name<'_, $($parameter),*> {
            #[inline]
            fn raw(self) -> $crate::handle::RawHandle {
                self.raw
            }
        }

        // SAFETY: a handle consists of plain integers, and a launch through cust is itself `unsafe`.
        #[cfg(all(feature = "cust", not(target_arch = "nvptx64")))]
        unsafe impl<$($parameter: $bound),*> cust_core::DeviceCopy for $name<'_, $($parameter),*> {}
    };
}

pub(crate) use {argument, handle, wrapper};

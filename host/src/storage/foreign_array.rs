//! Wraps other libraries' CUDA arrays and mipmaps, and exposes the driver handles of cutex's own.

use std::ffi::c_void;
use std::sync::Mutex;

use super::memory::{ForeignArray, Memory, Origin};
use super::mipmap::check_levels;
use crate::backend::Location;
use crate::backend::cuda::CudaQueue;
use crate::error::ensure_shape;
use crate::{Array, Device, Error, Kind, Mipmap, Result, Storable};

impl<K: Kind, T: Storable> Array<K, T> {
    /// Wraps another library's `CUarray` or `cudaArray_t`, which `owner` keeps allocated. The size is queried from the
    /// driver. It is an error if the array's kind or format differs from `K` or `T`. Surfaces are available only if the
    /// array was created with `cudaArraySurfaceLoadStore`.
    ///
    /// Dropping the result does not wait: `owner` is kept alive as in
    /// [`Buffer::from_owner`](crate::Buffer::from_owner).
    ///
    /// # Safety
    ///
    /// The array belongs to this device's context, is fully backed by memory, and stays allocated until `owner` is
    /// dropped.
    ///
    /// Every other access to its texels happens only before or after the work that uses this value, even once the value
    /// is dropped, and not while a handle or a region borrows it. Other code may read the texels at any time if cutex
    /// does not write them.
    pub unsafe fn from_owner(
        device: &Device,
        array: *mut c_void,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { borrow::<K, T>(device, &[array as u64], None, keep(owner)) }.map(Self::over)
    }

    /// Like [`from_owner`](Self::from_owner), but with no owner to keep the array alive. Dropping the result waits for
    /// the device.
    ///
    /// # Safety
    ///
    /// The conditions of [`from_owner`](Self::from_owner) hold, and the array stays allocated until this value is
    /// dropped.
    pub unsafe fn from_raw(device: &Device, array: *mut c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { borrow::<K, T>(device, &[array as u64], None, Origin::Raw) }.map(Self::over)
    }

    /// The driver's `CUarray`, for another library. `None` on the CPU device.
    pub fn cuda_array(&self) -> Option<*mut c_void> {
        match self.memory.levels[0].place {
            Location::Array { handle, .. } => Some(handle as _),
            Location::Linear { .. } => None,
        }
    }
}

impl<K: Kind, T: Storable> Mipmap<K, T> {
    /// [`Array::from_owner`], for the first `levels` of a `CUmipmappedArray` or `cudaMipmappedArray_t`.
    ///
    /// # Safety
    ///
    /// The conditions of [`Array::from_owner`] hold for each of those levels.
    pub unsafe fn from_owner(
        device: &Device,
        mipmap: *mut c_void,
        levels: usize,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::borrow(device, mipmap as u64, levels, keep(owner)) }
    }

    /// [`Array::from_raw`], for the first `levels` of a `CUmipmappedArray` or `cudaMipmappedArray_t`.
    ///
    /// # Safety
    ///
    /// The conditions of [`Array::from_raw`] hold for each of those levels.
    pub unsafe fn from_raw(device: &Device, mipmap: *mut c_void, levels: usize) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::borrow(device, mipmap as u64, levels, Origin::Raw) }
    }

    /// The driver's `CUmipmappedArray`, for another library. `None` on the CPU device.
    pub fn cuda_mipmap(&self) -> Option<*mut c_void> {
        self.memory.mipmap().map(|handle| handle as _)
    }

    /// # Safety
    ///
    /// The conditions of [`from_owner`](Self::from_owner) or [`from_raw`](Self::from_raw) hold, depending on `origin`.
    unsafe fn borrow(device: &Device, mipmap: u64, levels: usize, origin: Origin) -> Result<Self> {
        let queue = cuda_queue(device)?;
        ensure_shape!(mipmap != 0, "the handle of the mipmap is null");
        // SAFETY: as the caller promises.
        unsafe {
            let first = queue.describe_array(queue.mipmap_level(mipmap, 0)?, K::SHAPE, T::FORMAT)?.0;
            check_levels::<K>(first.size, levels)?;
            let missing =
                |level, error| Error::Shape { reason: format!("the mipmap has no level {level}: {error}") };
            let arrays = (0..levels)
                .map(|level| queue.mipmap_level(mipmap, level).map_err(|error| missing(level, error)));
            borrow::<K, T>(device, &arrays.collect::<Result<Vec<_>>>()?, Some(mipmap), origin).map(Self::over)
        }
    }
}

fn keep(owner: impl Send + 'static) -> Origin {
    Origin::Owner(Some(Mutex::new(Box::new(owner))))
}

pub(super) fn cuda_queue(device: &Device) -> Result<&CudaQueue> {
    let reason =
        "the CPU device cannot use a CUDA array or an OpenGL texture: copy its texels into an `Array`";
    CudaQueue::of(&*device.0.queue).ok_or_else(|| Error::Unsupported { reason: reason.into() })
}

/// # Safety
///
/// `arrays` has the levels of `mipmap`, or else a single array. Each meets the conditions of [`Array::from_owner`].
unsafe fn borrow<K: Kind, T: Storable>(
    device: &Device,
    arrays: &[u64],
    mipmap: Option<u64>,
    origin: Origin,
) -> Result<Memory> {
    let queue = cuda_queue(device)?;
    ensure_shape!(arrays[0] != 0, "the handle of the array is null");
    // SAFETY: as the caller promises.
    let described = arrays.iter().map(|&array| unsafe { queue.describe_array(array, K::SHAPE, T::FORMAT) });
    let (levels, surfaces): (Vec<_>, Vec<_>) = described.collect::<Result<_>>()?;
    device.limits().check_array(K::SHAPE, mipmap.is_some(), levels[0].size)?;
    let mut memory = Memory::new(device, origin, levels, false);
    memory.foreign = Some(ForeignArray { mipmap, has_surfaces: surfaces[0] });
    Ok(memory)
}

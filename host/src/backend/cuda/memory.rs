//! Device memory and pinned memory. Every function here requires the context to be current.

use std::ptr::null_mut;

use cust::memory::{DevicePointer, cuda_free, cuda_malloc};

use super::call::{call, fallible, through_cust};
use crate::backend::{AllocResult, Allocation};

/// Allocates with `cuMemAlloc`, for a device without memory pools.
pub fn allocate(bytes: usize) -> AllocResult<(Allocation, u64)> {
    // SAFETY: on the device every bit pattern is a valid value, so the memory may be read before it is written.
    let pointer = fallible(through_cust("cuMemAlloc", unsafe { cuda_malloc::<u8>(bytes) }))?;
    Ok(pointer.map(|pointer| (Allocation::Linear { base: pointer.as_raw(), bytes }, pointer.as_raw())))
}

/// Allocates zeroed pinned memory. With unified addressing, kernels can access it at its host address.
pub fn allocate_pinned(bytes: usize) -> AllocResult<(Allocation, u64)> {
    let mut base = null_mut();
    // SAFETY: on success, the driver has allocated `bytes` writable bytes at `base`.
    unsafe {
        Ok(fallible(call!(cuMemAllocHost_v2(&mut base, bytes)))?.map(|()| {
            base.cast::<u8>().write_bytes(0, bytes);
            (Allocation::Pinned(base as u64), base as u64)
        }))
    }
}

/// # Safety
///
/// The allocation is live, and no pending or future work uses it.
pub unsafe fn free(allocation: Allocation) {
    // SAFETY: as the caller promises. These calls fail only if the context is lost, and then the memory is gone too.
    let _ = unsafe {
        match allocation {
            Allocation::Linear { base, .. } | Allocation::Pooled { base, .. } => {
                through_cust("cuMemFree", cuda_free(DevicePointer::<u8>::from_raw(base)))
            }
            Allocation::Pinned(base) => call!(cuMemFreeHost(base as _)),
            Allocation::Array(array) => call!(cuArrayDestroy(array as _)),
            Allocation::Mipmap(mipmap) => call!(cuMipmappedArrayDestroy(mipmap as _)),
        }
    };
}

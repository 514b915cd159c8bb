//! The driver's stream-ordered allocator. Every function here requires the context to be current.

use std::ptr::null_mut;
use std::sync::Mutex;

use cust::device::Device;
use cust::sys::CUmemPool_attribute::{self, *};
use cust::sys::{self, CUmemoryPool, CUstream};

use super::call::{call, fallible, through_cust};
use super::limits::attribute;
use crate::Result;
use crate::backend::{AllocResult, Allocation};
use crate::sync::lock;

/// CUDA 11.3, which added the usage attributes of memory pools. Pools themselves need 11.2.
const OLDEST_DRIVER: i32 = 11_030;

/// A private memory pool, so that cutex does not change the default pool's settings for other libraries.
pub struct Pool {
    raw: CUmemoryPool,
    /// The number of bytes that are allocated to live storage.
    used: Mutex<u64>,
    /// The number of unused bytes that the pool may keep in addition to `used`.
    reuse_limit: u64,
}

impl Pool {
    /// Creates a pool. Returns `None` if the driver or the device has no pools, or if the user has turned them off.
    pub fn new(device: Device, driver: i32, reuse_limit: u64) -> Result<Option<Self>> {
        let is_off = std::env::var_os("CUTEX_MEMORY_POOL").is_some_and(|value| value == "0");
        let supported = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
        if is_off || driver < OLDEST_DRIVER || attribute(device, supported)? == 0 {
            return Ok(None);
        }
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: device.as_raw(),
            },
            win32SecurityAttributes: null_mut(),
            reserved: [0; 64],
        };
        let mut raw = null_mut();
        // SAFETY: the pointers are to live values. The call may run out of memory, because a pool reserves virtual
        // address space, which an rlimit may restrict.
        let made = fallible(unsafe { call!(cuMemPoolCreate(&mut raw, &properties)) })?;
        Ok(made.map(|()| Self { raw, used: Mutex::new(0), reuse_limit }))
    }

    /// # Safety
    ///
    /// The stream is live.
    pub unsafe fn allocate(&self, bytes: usize, stream: CUstream) -> AllocResult<(Allocation, u64)> {
        // Reject an oversized request here. The driver would take all free GPU memory before failing, which starves
        // other users of the GPU.
        if bytes as u64 > self.reuse_limit {
            let (free, _) = through_cust("cuMemGetInfo", cust::memory::mem_get_info())?;
            if bytes as u64 > free as u64 + self.unused()? {
                return Ok(None);
            }
        }
        let mut base = 0;
        // SAFETY: as the caller promises.
        let made = fallible(unsafe { call!(cuMemAllocFromPoolAsync(&mut base, bytes, self.raw, stream)) })?;
        Ok(made.map(|()| {
            self.count(bytes as i64);
            (Allocation::Pooled { base, bytes }, base)
        }))
    }

    /// # Safety
    ///
    /// The memory came from this pool, the stream is live, and all work that uses the memory is ordered before the
    /// stream's next operation.
    pub unsafe fn free(&self, base: u64, bytes: usize, stream: CUstream) {
        // SAFETY: as the caller promises. The call fails only if the context is lost, and then the memory is gone too.
        let _ = unsafe { call!(cuMemFreeAsync(base, stream)) };
        self.count(-(bytes as i64));
    }

    /// Updates `used` and the release threshold. The driver shrinks a pool to its threshold at each synchronization.
    /// The threshold includes the memory in use, so it must track `used`.
    fn count(&self, change: i64) {
        let mut used = lock(&self.used);
        *used = used.wrapping_add_signed(change);
        let mut threshold = *used + self.reuse_limit;
        // SAFETY: the attribute is a 64-bit number. If the call fails, the pool only keeps more or less memory.
        let _ = unsafe {
            call!(cuMemPoolSetAttribute(
                self.raw,
                CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut threshold).cast()
            ))
        };
    }

    /// The number of bytes that the pool has reserved and that no storage uses.
    pub fn unused(&self) -> Result<u64> {
        let read = |attribute: CUmemPool_attribute| {
            let mut bytes = 0u64;
            // SAFETY: both attributes are 64-bit numbers.
            unsafe { call!(cuMemPoolGetAttribute(self.raw, attribute, (&raw mut bytes).cast())) }
                .map(|()| bytes)
        };
        Ok(read(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?
            .saturating_sub(read(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?))
    }

    pub fn trim(&self) -> Result<()> {
        // SAFETY: the pool is live. The synchronization comes first, because the driver releases only memory whose
        // asynchronous free the host has waited for.
        unsafe {
            call!(cuCtxSynchronize())?;
            call!(cuMemPoolTrimTo(self.raw, 0))
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool is not used again. The driver defers its destruction until the queued frees complete.
        let _ = unsafe { call!(cuMemPoolDestroy(self.raw)) };
    }
}

//! The state that all streams of one `CUcontext` share.

use std::sync::OnceLock;

use cust::sys::CUcontext;
use cutex_model::SamplerState;

use super::call::{Current, call, through_cust};
use super::module::Modules;
use super::pool::Pool;
use super::{array, memory, object};
use crate::backend::{AllocResult, Allocation, ArraySpec, Context, Description, Location, Resource};
use crate::{Error, Module, Result};

/// The memory pool and the array cache each keep up to `1 / REUSE_DIVISOR` of the GPU's memory for reuse. On a 12 GB
/// card, that is still enough for the coefficients of a 512^3 volume.
pub const REUSE_DIVISOR: u64 = 16;

pub struct CudaContext {
    pub(super) raw: CUcontext,
    pub(super) description: Description,
    pub(super) modules: Modules,
    pub(super) pool: Option<Pool>,
    /// cutex's reference to the primary context. It is unset as long as all devices were made by `Device::from_raw`.
    pub(super) retained: OnceLock<cust::context::Context>,
}

// SAFETY: the driver API is thread-safe, and every call makes the context current first.
unsafe impl Send for CudaContext {}
// SAFETY: as above.
unsafe impl Sync for CudaContext {}

impl CudaContext {
    #[inline]
    pub(super) fn enter(&self) -> Result<Current> {
        // SAFETY: the context is retained, or the caller of `Device::from_raw` keeps it alive.
        unsafe { Current::enter(self.raw) }
    }
}

impl Context for CudaContext {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn allocate_pinned(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        let _current = self.enter()?;
        memory::allocate_pinned(bytes)
    }

    fn allocate_array(&self, spec: &ArraySpec) -> AllocResult<(Allocation, Vec<Location>)> {
        let _current = self.enter()?;
        array::allocate(spec)
    }

    unsafe fn free(&self, allocation: Allocation) {
        let _current = self.enter();
        // SAFETY: as the caller promises.
        unsafe { memory::free(allocation) }
    }

    fn free_memory(&self) -> Result<u64> {
        let _current = self.enter()?;
        Ok(through_cust("cuMemGetInfo", cust::memory::mem_get_info())?.0 as u64)
    }

    fn reuse_limit(&self) -> u64 {
        self.description.total_memory / REUSE_DIVISOR
    }

    fn pooled_memory(&self) -> Result<u64> {
        let _current = self.enter()?;
        self.pool.as_ref().map_or(Ok(0), Pool::unused)
    }

    fn trim_pool(&self) -> Result<()> {
        let _current = self.enter()?;
        self.pool.as_ref().map_or(Ok(()), Pool::trim)
    }

    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64> {
        let _current = self.enter()?;
        // SAFETY: as the caller promises.
        unsafe { object::create(resource, sampler) }
    }

    unsafe fn destroy_object(&self, object: u64, is_texture: bool) {
        let _current = self.enter();
        // SAFETY: as the caller promises. The call fails only if the context is lost, and then the object is gone too.
        let _ = unsafe {
            if is_texture { call!(cuTexObjectDestroy(object)) } else { call!(cuSurfObjectDestroy(object)) }
        };
    }

    fn load(&self, module: &'static Module) -> Result<()> {
        self.load_module(module, None)
    }

    fn panic(&self, number: u32) -> Option<Error> {
        Some(Error::Panic { kernel: self.modules.culprit(number), thread: None, message: None })
    }
}

impl Drop for CudaContext {
    fn drop(&mut self) {
        let _current = self.enter();
        // SAFETY: every queue has been dropped, and its work has completed unless the context is lost.
        unsafe { self.modules.unload() };
        self.pool = None;
    }
}

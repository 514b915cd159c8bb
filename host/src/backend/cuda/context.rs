//! The operations of a context that belong to no stream.

use cutex_model::SamplerState;

use super::call::{call, through_cust};
use super::pool::Pool;
use super::state::{CudaContext, REUSE_DIVISOR};
use super::{array, memory, object};
use crate::backend::{AllocResult, Allocation, ArraySpec, Context, Description, Location, Resource};
use crate::{Error, Module, Result};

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

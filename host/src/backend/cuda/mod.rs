//! The CUDA backend: the only code that touches cust.
//!
//! Arrays, textures and surfaces go through `cust::sys`, because cust's own wrappers for them are private or pick
//! the wrong format. So does all that runs on a stream, which may be one that cust does not own.

mod context;
mod copy;
mod forward;
mod limits;
mod memory;
mod module;
mod object;
mod open;

use std::ptr::null_mut;
use std::sync::RwLock;
use std::time::Duration;

use cutex_device::__private::Submission;
use cutex_model::SamplerState;

use self::context::{Queue, call};
pub use self::module::RawModule;
pub use self::open::{adopt, count, open};
use super::{Allocation, ArraySpec, Backend, Description, Fallible, Place, Resource};
use crate::{Module, Result};

pub struct Cuda {
    modules: RwLock<module::Loaded>,
    shared_limit: usize,
    queue: Queue,
}

impl Backend for Cuda {
    fn another_queue(&self) -> Result<(Box<dyn Backend>, Description)> {
        open::beside(&self.queue)
    }

    fn allocate(&self, bytes: usize, pinned: bool) -> Fallible<(Allocation, u64)> {
        let _current = self.queue.enter()?;
        if pinned { memory::allocate_pinned(bytes) } else { memory::allocate(&self.queue, bytes) }
    }

    fn allocate_array(&self, spec: &ArraySpec<'_>) -> Fallible<(Allocation, Vec<Place>)> {
        let _current = self.queue.enter()?;
        memory::allocate_array(spec)
    }

    unsafe fn free(&self, allocation: Allocation) {
        let _current = self.queue.enter();
        // SAFETY: as the caller promises.
        unsafe { memory::free(allocation) }
    }

    fn free_memory(&self) -> Result<u64> {
        let _current = self.queue.enter()?;
        Ok(context::through_cust("cuMemGetInfo", cust::memory::mem_get_info())?.0 as u64)
    }

    unsafe fn copy(&self, from: Place, to: Place, size: [usize; 3]) -> Result<()> {
        let _current = self.queue.enter()?;
        // SAFETY: as the caller promises.
        unsafe { copy::copy(self.queue.stream, from, to, size) }
    }

    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64> {
        let _current = self.queue.enter()?;
        // SAFETY: as the caller promises.
        unsafe { object::create(resource, sampler) }
    }

    unsafe fn destroy_object(&self, object: u64, is_texture: bool) {
        let _current = self.queue.enter();
        // SAFETY: as the caller promises. It fails only in a context that is lost, and its objects with it.
        let _ = unsafe {
            if is_texture { call!(cuTexObjectDestroy(object)) } else { call!(cuSurfObjectDestroy(object)) }
        };
    }

    fn load(&self, module: &'static Module) -> Result<()> {
        self.load_module(module, None)
    }

    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3]) -> Result<()> {
        let (function, plan) = (self.function(submission.kernel)?, &submission.kernel.plan);
        let mut parameters = [submission.parameters.cast_mut().cast()];
        // SAFETY: loading checked that the entry takes these parameters and has this plan.
        unsafe {
            self.launch_function(function, grid, [plan.threads(), 1, 1], plan.shared_bytes, &mut parameters)
        }
    }

    fn wait(&self) -> Result<()> {
        let _current = self.queue.enter()?;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(self.queue.stream)) }
    }

    fn check_panics(&self) -> Result<()> {
        self.loaded().check_panics()
    }

    fn forget_panics(&self) {
        self.loaded().forget_panics();
    }

    fn record(&self) -> Result<u64> {
        let _current = self.queue.enter()?;
        let mut event = null_mut();
        // SAFETY: the stream is live, and so is the event until it is destroyed.
        unsafe {
            call!(cuEventCreate(&mut event, 0))?;
            call!(cuEventRecord(event, self.queue.stream))
                .inspect_err(|_| self.destroy_event(event as u64))?;
        }
        Ok(event as u64)
    }

    unsafe fn wait_for(&self, event: u64) -> Result<()> {
        let _current = self.queue.enter()?;
        // SAFETY: as the caller promises.
        unsafe { call!(cuEventSynchronize(event as _)) }
    }

    unsafe fn elapsed(&self, start: u64, end: u64) -> Result<Duration> {
        let _current = self.queue.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: as the caller promises.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, start as _, end as _)) }?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1000.0))
    }

    unsafe fn destroy_event(&self, event: u64) {
        let _current = self.queue.enter();
        // SAFETY: as the caller promises. The driver keeps an event that is still queued.
        let _ = unsafe { call!(cuEventDestroy_v2(event as _)) };
    }

    fn as_cuda(&self) -> Option<&Cuda> {
        Some(self)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let (is_idle, _current, modules) =
            (self.wait().is_ok(), self.queue.enter(), std::mem::take(&mut self.modules));
        if !is_idle {
            // Their kernels may still be running.
            std::mem::forget(modules);
        }
    }
}

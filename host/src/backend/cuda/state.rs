//! The state that all streams of one `CUcontext` share.

use std::sync::OnceLock;

use cust::sys::CUcontext;

use super::call::Current;
use super::module::Modules;
use super::pool::Pool;
use crate::Result;
use crate::backend::Description;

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

impl Drop for CudaContext {
    fn drop(&mut self) {
        let _current = self.enter();
        // SAFETY: every queue has been dropped, and its work has completed unless the context is lost.
        unsafe { self.modules.unload() };
        self.pool = None;
    }
}

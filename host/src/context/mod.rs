//! The state that all queues of one GPU or CPU share: modules, memory, and dropped resources that await release.

pub mod cache;
pub mod panics;
pub mod retired;

use std::sync::Arc;

use self::cache::Cache;
use self::panics::ReportWords;
use self::retired::Retired;
use crate::Result;
use crate::backend::{self, AllocResult};
use crate::sync::Registry;

pub struct Context {
    pub backend: Arc<dyn backend::Context>,
    pub cache: Cache,
    pub retired: Retired,
    pub report_words: ReportWords,
}

impl Context {
    /// Returns the single `Context` of a backend. Devices share it regardless of how they were opened.
    pub fn of(backend: Arc<dyn backend::Context>) -> Result<Arc<Self>> {
        static CONTEXTS: Registry<Context> = Registry::new();
        CONTEXTS.get_or_make(Arc::as_ptr(&backend).addr(), || {
            Ok(Self {
                cache: Cache::new(backend.clone()),
                retired: Retired::new(backend.clone()),
                report_words: ReportWords::new(backend.clone()),
                backend,
            })
        })
    }

    /// Calls `make` to allocate. If memory runs out, frees everything that is kept for reuse and tries once more.
    pub fn allocate<T>(&self, make: impl Fn() -> AllocResult<T>) -> AllocResult<T> {
        self.retired.collect();
        for _ in 0..2 {
            if let Some(made) = make()? {
                return Ok(Some(made));
            }
            // Trim after the second failure too, because a pool keeps the memory that it reserved for a failed request.
            self.trim()?;
        }
        Ok(None)
    }

    /// The number of bytes that the pool and the cache keep for reuse.
    pub fn pooled_memory(&self) -> Result<u64> {
        Ok(self.backend.pooled_memory()? + self.cache.bytes())
    }

    /// Waits for the work that uses dropped storage, and returns that memory to the driver.
    pub fn trim(&self) -> Result<()> {
        self.retired.finish()?;
        self.cache.shrink_to(0)?;
        self.backend.trim_pool()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Each queue retires its panic report after all its other work, so `finish` waits for everything. If that
        // fails, kernels may still be running, so the memory that they could use is leaked.
        if self.retired.finish().and_then(|()| self.cache.shrink_to(0)).is_ok() {
            // SAFETY: no queue is left, and all their work has completed.
            unsafe { self.report_words.free() };
        }
    }
}

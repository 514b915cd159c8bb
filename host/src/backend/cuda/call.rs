//! Helpers for driver calls, which make a context current and convert error codes.

use std::ptr::null_mut;

use cust::sys::{self, CUcontext, CUresult};

use super::forward;
use crate::backend::AllocResult;
use crate::{Error, Result};

/// Calls a driver function, and includes its name in any error.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::call::check(stringify!($name), cust::sys::$name($($argument),*))
    };
}
pub(super) use call;

#[inline]
pub fn check(call: &'static str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(call, result as u32)) }
}

/// Converts the result of a cust wrapper, naming the underlying driver function in any error.
pub fn through_cust<T>(call: &'static str, result: cust::error::CudaResult<T>) -> Result<T> {
    result.map_err(|error| failure(call, error as u32))
}

/// Builds the error for a failed call. cust sees `CUDA_ERROR_UNKNOWN` for every code that is newer than its bindings,
/// so the real code is recovered from `forward`.
#[cold]
fn failure(call: &'static str, code: u32) -> Error {
    let code = if code == forward::UNKNOWN { forward::last_failure() } else { code };
    let description = forward::describe(code).unwrap_or_else(|| "the driver has no words for it".into());
    Error::Driver { call: call.trim_end_matches("_v2"), code, description }
}

/// Maps `CUDA_ERROR_OUT_OF_MEMORY` to `Ok(None)`.
pub fn fallible<T>(result: Result<T>) -> AllocResult<T> {
    match result {
        Err(Error::Driver { code, .. }) if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32 => Ok(None),
        other => other.map(Some),
    }
}

/// The newest CUDA version that the driver supports, as `1000 * major + 10 * minor`.
pub fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the query only writes to `version`.
    unsafe { call!(cuDriverGetVersion(&mut version)) }?;
    Ok(version)
}

/// A guard that makes a context current on this thread, and restores the previous context when dropped.
pub struct Current {
    pushed: bool,
}

impl Current {
    /// # Safety
    ///
    /// The context outlives the guard.
    #[inline]
    pub unsafe fn enter(context: CUcontext) -> Result<Self> {
        let mut current = null_mut();
        // SAFETY: as the caller promises.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current == context {
                return Ok(Self { pushed: false });
            }
            call!(cuCtxPushCurrent_v2(context))?;
        }
        Ok(Self { pushed: true })
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this pops the context that `enter` pushed.
            unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
        }
    }
}

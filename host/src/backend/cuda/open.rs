//! Enumerates GPUs, and opens contexts and streams on them.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cust::context::{Context, CurrentContext};
use cust::sys::CUcontext;
use cust::sys::CUdevice_attribute::*;

use super::call::{Current, call, driver_version, through_cust};
use super::limits::{attribute, limits};
use super::pool::Pool;
use super::state::{CudaContext, REUSE_DIVISOR};
use super::{CudaQueue, forward};
use crate::backend::{Description, Opened};
use crate::sync::Registry;
use crate::{DeviceChoice, Error, Result};

/// CUDA 11.1, which added `cuDeviceGetTexture1DLinearMaxWidth`.
const OLDEST_DRIVER: i32 = 11_010;

fn unavailable<T>(reason: String) -> Result<T> {
    Err(Error::Unavailable { reason })
}

pub fn count() -> Result<usize> {
    if let Err(error) = forward::library() {
        return unavailable(format!("no NVIDIA driver was found ({error})"));
    }
    // If the version query fails, carry on, because `cuInit` reports a more useful error.
    if let Ok(version @ 1..OLDEST_DRIVER) = driver_version() {
        return unavailable(format!(
            "the NVIDIA driver supports CUDA {}.{}, and cutex needs CUDA 11.1 (driver 455) or later: update the driver",
            version / 1000,
            version % 1000 / 10
        ));
    }
    // SAFETY: `cuInit` has no preconditions.
    if let Err(error) = unsafe { call!(cuInit(0)) } {
        return unavailable(error.to_string());
    }
    Ok(through_cust("cuDeviceGetCount", cust::device::Device::num_devices())? as usize)
}

pub fn open(number: usize) -> Result<Opened> {
    let count = count()?;
    if number >= count {
        return unavailable(format!(
            "there is no cuda:{number}; the driver sees {count} GPU(s), numbered from 0"
        ));
    }
    let device = through_cust("cuDeviceGet", cust::device::Device::get_device(number as u32))?;
    let mut previous = null_mut();
    // SAFETY: the query only writes to `previous`.
    unsafe { call!(cuCtxGetCurrent(&mut previous)) }?;
    // Retain the primary context, which the CUDA runtime and its libraries also use. cust makes it current as a side
    // effect, which the next call undoes.
    let primary = through_cust("cuDevicePrimaryCtxRetain", Context::new(device))?;
    // SAFETY: `previous` was current a moment ago, or is null if no context was.
    unsafe { call!(cuCtxSetCurrent(previous)) }?;
    // SAFETY: the context is retained, and the result stores either this reference or an earlier one.
    let context = unsafe { shared(primary.as_raw()) }?;
    let _ = context.retained.set(primary);
    Ok((context.clone(), Box::new(CudaQueue::new(context)?)))
}

/// # Safety
///
/// The stream belongs to this context, and both outlive the returned backend.
pub unsafe fn adopt(context: *mut c_void, stream: *mut c_void) -> Result<Opened> {
    const PER_THREAD: usize = 2;
    if stream as usize == PER_THREAD {
        return unavailable(
            "the per-thread stream is another one in each thread, and a device is one queue".into(),
        );
    }
    count()?;
    // SAFETY: as the caller promises.
    unsafe {
        let context = shared(context.cast())?;
        Ok((context.clone(), Box::new(CudaQueue::borrowing(context, stream.cast()))))
    }
}

/// Returns the state that all queues of this context share, creating it on first use.
///
/// # Safety
///
/// The context outlives the result.
unsafe fn shared(raw: CUcontext) -> Result<Arc<CudaContext>> {
    static CONTEXTS: Registry<CudaContext> = Registry::new();
    // SAFETY: as the caller promises.
    let _current = unsafe { Current::enter(raw) }?;
    CONTEXTS.get_or_make(raw as usize, || create_context_state(raw))
}

/// Queries the context's device, and creates the shared state. The context must be current.
fn create_context_state(raw: CUcontext) -> Result<CudaContext> {
    let device = through_cust("cuCtxGetDevice", CurrentContext::get_device())?;
    let name = through_cust("cuDeviceGetName", device.name())?;
    let major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32;
    let minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32;
    if (major, minor) < (7, 5) {
        return unavailable(format!(
            "{name} has compute capability {major}.{minor}, and cutex needs 7.5 or later"
        ));
    }
    let description = Description {
        choice: DeviceChoice::Cuda(device.as_raw() as usize),
        name,
        compute_capability: Some((major, minor)),
        total_memory: through_cust("cuDeviceTotalMem", device.total_memory())? as u64,
        limits: limits(device)?,
        cuda_context: Some(raw as usize),
    };
    let pool = Pool::new(device, driver_version()?, description.total_memory / REUSE_DIVISOR)?;
    Ok(CudaContext { raw, description, modules: Default::default(), pool, retained: OnceLock::new() })
}

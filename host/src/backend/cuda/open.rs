//! Finds GPUs, and opens queues on them.

use std::ffi::c_void;
use std::ptr::null_mut;

use cust::context::{Context, CurrentContext};
use cust::stream::{Stream, StreamFlags};
use cust::sys::CUdevice_attribute::*;

use super::context::{Queue, call, through_cust};
use super::limits::{attribute, limits};
use super::{Cuda, forward};
use crate::backend::{Backend, Description};
use crate::{DeviceChoice, Error, Result};

fn unavailable<T>(reason: String) -> Result<T> {
    Err(Error::Unavailable { reason })
}

pub fn count() -> Result<usize> {
    if let Err(error) = forward::library() {
        return unavailable(format!("no NVIDIA driver was found ({error})"));
    }
    // SAFETY: it has no conditions.
    if let Err(error) = unsafe { call!(cuInit(0)) } {
        return unavailable(error.to_string());
    }
    Ok(through_cust("cuDeviceGetCount", cust::device::Device::num_devices())? as usize)
}

pub fn open(number: usize) -> Result<(Box<dyn Backend>, Description)> {
    let count = count()?;
    if number >= count {
        return unavailable(format!(
            "there is no cuda:{number}; the driver sees {count} GPU(s), numbered from 0"
        ));
    }
    let device = through_cust("cuDeviceGet", cust::device::Device::get_device(number as u32))?;
    let mut previous = null_mut();
    // SAFETY: it only reads.
    unsafe { call!(cuCtxGetCurrent(&mut previous)) }?;
    // This is the primary context, which the CUDA runtime and the libraries on it use too. cust makes it current.
    let context = through_cust("cuDevicePrimaryCtxRetain", Context::new(device))?;
    let stream = through_cust("cuStreamCreate", Stream::new(StreamFlags::NON_BLOCKING, None));
    // SAFETY: it was current a moment ago, or is null for none.
    unsafe { call!(cuCtxSetCurrent(previous)) }?;
    let stream = stream?;
    describe(Queue {
        context: context.as_raw(),
        stream: stream.as_inner(),
        own_stream: Some(stream),
        own_context: Some(context.into()),
    })
}

/// A new stream in a queue's context.
pub fn beside(queue: &Queue) -> Result<(Box<dyn Backend>, Description)> {
    let _current = queue.enter()?;
    let stream = through_cust("cuStreamCreate", Stream::new(StreamFlags::NON_BLOCKING, None))?;
    let (context, own_context) = (queue.context, queue.own_context.clone());
    describe(Queue { context, stream: stream.as_inner(), own_stream: Some(stream), own_context })
}

/// # Safety
///
/// The stream is of this context, and both outlive the backend.
pub unsafe fn adopt(context: *mut c_void, stream: *mut c_void) -> Result<(Box<dyn Backend>, Description)> {
    const PER_THREAD: usize = 2;
    if stream as usize == PER_THREAD {
        return unavailable(
            "the per-thread stream is another one in each thread, and a device is one queue".into(),
        );
    }
    count()?;
    describe(Queue { context: context.cast(), stream: stream.cast(), own_stream: None, own_context: None })
}

fn describe(queue: Queue) -> Result<(Box<dyn Backend>, Description)> {
    let current = queue.enter()?;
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
        context_and_stream: Some([queue.context as usize, queue.stream as usize]),
    };
    drop(current);
    let shared_limit = description.limits.shared_memory;
    Ok((Box::new(Cuda { modules: Default::default(), shared_limit, queue }), description))
}

//! CUDA events.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use cust::sys::{self, CUevent, CUevent_flags, CUresult};

use super::call::{call, check};
use super::state::CudaContext;
use crate::Result;
use crate::backend::{Event, own_event};

pub struct CudaEvent {
    context: Arc<CudaContext>,
    raw: usize,
}

impl CudaEvent {
    /// Creates an event. The context must be current.
    pub fn new(context: Arc<CudaContext>, timed: bool) -> Result<Self> {
        let flags =
            if timed { CUevent_flags::CU_EVENT_DEFAULT } else { CUevent_flags::CU_EVENT_DISABLE_TIMING };
        let mut event = null_mut();
        // SAFETY: the call only writes to `event`.
        unsafe { call!(cuEventCreate(&mut event, flags as u32)) }?;
        Ok(Self { context, raw: event as usize })
    }

    pub fn raw(&self) -> CUevent {
        self.raw as _
    }
}

impl Event for CudaEvent {
    fn is_done(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: the event is live.
        match unsafe { sys::cuEventQuery(self.raw()) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check("cuEventQuery", result).map(|()| true),
        }
    }

    fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the event is live.
        unsafe { call!(cuEventSynchronize(self.raw())) }
    }

    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration> {
        let _current = self.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are live.
        unsafe { call!(cuEventElapsedTime(&mut milliseconds, own_event::<Self>(start)?.raw(), self.raw())) }?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1000.0))
    }

    fn cuda_event(&self) -> Option<usize> {
        Some(self.raw)
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        let _current = self.context.enter();
        // SAFETY: the event is not used again. If it is still pending, the driver defers its destruction.
        let _ = unsafe { call!(cuEventDestroy_v2(self.raw())) };
    }
}

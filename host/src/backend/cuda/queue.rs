//! The GPU's queue, which is a CUDA stream.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cust::stream::{Stream, StreamFlags};
use cust::sys::CUstream;
use cutex_device::__private::Submission;

use super::call::{call, through_cust};
use super::event::CudaEvent;
use super::state::CudaContext;
use super::{copy, memory};
use crate::Result;
use crate::backend::{AllocResult, Allocation, Event, Location, Queue, own_event};

/// The dynamic shared memory that any kernel can use without opting in. It leaves room for the static shared memory
/// that cutex may add.
const DEFAULT_SHARED_BYTES: usize = 47 << 10;

pub struct CudaQueue {
    pub context: Arc<CudaContext>,
    pub(super) stream: CUstream,
    /// `None` if the stream is borrowed from another library.
    own_stream: Option<Stream>,
}

// SAFETY: the driver API is thread-safe, and every call makes the context current first.
unsafe impl Send for CudaQueue {}
// SAFETY: as above.
unsafe impl Sync for CudaQueue {}

impl CudaQueue {
    /// Downcasts a queue, or returns `None` if it is not a CUDA queue.
    pub fn of(queue: &dyn Queue) -> Option<&Self> {
        (queue as &dyn Any).downcast_ref()
    }

    /// Creates a stream. It is non-blocking, so that another library's work on the default stream does not stall it.
    pub(super) fn new(context: Arc<CudaContext>) -> Result<Self> {
        let current = context.enter()?;
        let stream = through_cust("cuStreamCreate", Stream::new(StreamFlags::NON_BLOCKING, None));
        drop(current);
        stream.map(|stream| Self { context, stream: stream.as_inner(), own_stream: Some(stream) })
    }

    /// # Safety
    ///
    /// The stream belongs to this context, and outlives the queue.
    pub(super) unsafe fn borrowing(context: Arc<CudaContext>, stream: CUstream) -> Self {
        Self { context, stream, own_stream: None }
    }

    /// # Safety
    ///
    /// The function is loaded in this context, and it is sound to run it with these parameters.
    #[inline]
    pub unsafe fn launch_function(
        &self,
        function: usize,
        [gx, gy, gz]: [u32; 3],
        [bx, by, bz]: [u32; 3],
        shared_bytes: usize,
        parameters: &mut [*mut c_void],
    ) -> Result<()> {
        let _current = self.context.enter()?;
        let (function, shared, parameters) = (function as _, shared_bytes as u32, parameters.as_mut_ptr());
        // SAFETY: as the caller promises. The driver copies the parameters before it returns.
        unsafe {
            call!(cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared,
                self.stream,
                parameters,
                null_mut()
            ))
        }
    }
}

impl Queue for CudaQueue {
    fn another(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self::new(self.context.clone())?))
    }

    fn cuda_stream(&self) -> Option<usize> {
        Some(self.stream as usize)
    }

    fn is_capturing(&self) -> Result<bool> {
        // The legacy default stream cannot be captured.
        if self.stream.is_null() {
            return Ok(false);
        }
        let _current = self.context.enter()?;
        let mut status = 0u32;
        // SAFETY: the stream is live, and the status is a 32-bit enum whose zero means that there is no capture.
        unsafe { call!(cuStreamIsCapturing(self.stream, (&raw mut status).cast())) }?;
        Ok(status != 0)
    }

    fn allocate(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        let _current = self.context.enter()?;
        match &self.context.pool {
            // SAFETY: the stream is live.
            Some(pool) => unsafe { pool.allocate(bytes, self.stream) },
            None => memory::allocate(bytes),
        }
    }

    unsafe fn free_pooled(&self, base: u64, bytes: usize) {
        let _current = self.context.enter();
        if let Some(pool) = &self.context.pool {
            // SAFETY: as the caller promises.
            unsafe { pool.free(base, bytes, self.stream) };
        }
    }

    unsafe fn copy(&self, from: Location, to: Location, size: [usize; 3]) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { copy::copy(self.stream, from, to, size) }
    }

    unsafe fn memset(&self, place: Location, size: [usize; 3], pattern: &[u8]) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: as the caller promises.
        unsafe { copy::memset(self.stream, place, size, pattern) }
    }

    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3], mut report: u64) -> Result<()> {
        let (function, plan) = (self.context.function(submission.kernel)?, &submission.kernel.plan);
        if submission.shared_bytes > DEFAULT_SHARED_BYTES {
            self.context.check_shared_memory(submission, function)?;
        }
        // An entry that cannot panic has only one parameter, and the driver then ignores the second pointer.
        let mut parameters = [submission.parameters.cast_mut().cast(), (&raw mut report).cast()];
        // SAFETY: loading the module checked that the entry takes these parameters and was compiled for this `plan`.
        unsafe {
            self.launch_function(
                function,
                grid,
                [plan.threads(), 1, 1],
                submission.shared_bytes,
                &mut parameters,
            )
        }
    }

    fn wait(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the stream is live.
        unsafe { call!(cuStreamSynchronize(self.stream)) }
    }

    fn record(&self, timed: bool) -> Result<Box<dyn Event>> {
        let _current = self.context.enter()?;
        let event = CudaEvent::new(self.context.clone(), timed)?;
        // SAFETY: the stream and the event are live.
        unsafe { call!(cuEventRecord(event.raw(), self.stream)) }?;
        Ok(Box::new(event))
    }

    fn wait_event(&self, event: &dyn Event) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: the stream and the event are live. The wait stays in effect even if the event is then destroyed.
        unsafe { call!(cuStreamWaitEvent(self.stream, own_event::<CudaEvent>(event)?.raw(), 0)) }
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        // There is no need to synchronize, because the driver defers a stream's destruction until its work completes.
        let _current = self.context.enter();
        self.own_stream = None;
    }
}

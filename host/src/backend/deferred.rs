//! A CPU device for cutex's tests, which runs queued work only when something waits for it.
//!
//! That is as late as a GPU could run the work, so a missing synchronization produces a wrong result every time. New
//! memory and freed memory are filled with [`POISON`], and nothing is really freed until the context is dropped.

use std::cell::Cell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use cutex_device::__private::{Descriptor, Submission};
use cutex_model::SamplerState;

use super::cpu::{Cpu, CpuQueue, launch, memory};
use super::{
    AllocResult, Allocation, ArraySpec, Context, Description, Event, Location, Opened, Queue, Resource,
    own_event,
};
use crate::sync::lock;
use crate::{Error, Result};

/// A float that consists of this byte is a NaN.
const POISON: u8 = 0xff;
/// The limit is small enough that tests can fill the array cache.
const REUSE_LIMIT: u64 = 1 << 20;

thread_local! {
    /// Whether this thread's waits do nothing, as if they had been removed from the code.
    pub static IGNORES_WAITS: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Deferred {
    /// This lock is held while work runs, so that one thread's wait cannot return while another runs earlier work.
    running: Mutex<()>,
    panics: Mutex<Vec<Error>>,
    freed: Mutex<Vec<Allocation>>,
    destroyed: Mutex<Vec<u64>>,
}

type Work = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
struct DeferredQueue {
    context: Arc<Deferred>,
    pending: Arc<Mutex<VecDeque<Work>>>,
}

#[derive(Clone)]
struct DeferredEvent {
    queue: DeferredQueue,
    reached: Arc<OnceLock<Instant>>,
}

pub fn open() -> Opened {
    let context = Arc::new(Deferred::default());
    (context.clone(), Box::new(DeferredQueue { context, pending: Arc::default() }))
}

/// # Safety
///
/// The allocation is live, and no Rust reference points into it.
unsafe fn poison(allocation: Allocation) {
    if let Allocation::Linear { base, bytes } = allocation {
        // SAFETY: as the caller promises.
        unsafe { (base as *mut u8).write_bytes(POISON, bytes) };
    }
}

impl Context for Deferred {
    fn describe(&self) -> Description {
        Cpu.describe()
    }

    fn allocate_pinned(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        Cpu.allocate_pinned(bytes)
    }

    fn allocate_array(&self, spec: &ArraySpec) -> AllocResult<(Allocation, Vec<Location>)> {
        // SAFETY: the allocation is new.
        Ok(Cpu.allocate_array(spec)?.inspect(|(allocation, _)| unsafe { poison(*allocation) }))
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: as the caller promises.
        unsafe { poison(allocation) };
        lock(&self.freed).push(allocation);
    }

    fn free_memory(&self) -> Result<u64> {
        Cpu.free_memory()
    }

    fn reuse_limit(&self) -> u64 {
        REUSE_LIMIT
    }

    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64> {
        // SAFETY: as the caller promises.
        unsafe { Cpu.create_object(resource, sampler) }
    }

    unsafe fn destroy_object(&self, object: u64, _is_texture: bool) {
        // SAFETY: an object is the address of a `Descriptor`, which nothing is using at the moment.
        unsafe { &mut *(object as *mut Descriptor) }.forget_texels();
        lock(&self.destroyed).push(object);
    }

    fn panic(&self, number: u32) -> Option<Error> {
        lock(&self.panics).get(number as usize - 1).cloned()
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        // SAFETY: each allocation and object was recorded once, and no queue is left to use it.
        unsafe {
            lock(&self.freed).drain(..).for_each(|allocation| Cpu.free(allocation));
            lock(&self.destroyed).drain(..).for_each(|object| Cpu.destroy_object(object, true));
        }
    }
}

impl DeferredQueue {
    fn push(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        lock(&self.pending).push_back(Box::new(work));
        Ok(())
    }

    fn mark(&self) -> Result<DeferredEvent> {
        let reached = Arc::new(OnceLock::new());
        let event = DeferredEvent { queue: self.clone(), reached: reached.clone() };
        self.push(move || _ = reached.set(Instant::now()))?;
        Ok(event)
    }
}

impl Queue for DeferredQueue {
    fn another(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self { context: self.context.clone(), pending: Arc::default() }))
    }

    fn allocate(&self, bytes: usize) -> AllocResult<(Allocation, u64)> {
        let Some((allocation @ Allocation::Linear { base, bytes }, address)) = memory::allocate(bytes) else {
            return Ok(None);
        };
        // SAFETY: the allocation is new.
        unsafe { poison(allocation) };
        Ok(Some((Allocation::Pooled { base, bytes }, address)))
    }

    unsafe fn free_pooled(&self, base: u64, bytes: usize) {
        let context = self.context.clone();
        // SAFETY: the caller promises that all work that uses the memory is ordered before this free.
        let _ = self.push(move || unsafe { context.free(Allocation::Linear { base, bytes }) });
    }

    unsafe fn copy(&self, from: Location, to: Location, size: [usize; 3]) -> Result<()> {
        // SAFETY: the caller's promise holds until the copy is done.
        self.push(move || _ = unsafe { CpuQueue::default().copy(from, to, size) })
    }

    unsafe fn memset(&self, place: Location, size: [usize; 3], pattern: &[u8]) -> Result<()> {
        let pattern = pattern.to_vec();
        // SAFETY: the caller's promise holds until the work is done.
        self.push(move || _ = unsafe { CpuQueue::default().memset(place, size, &pattern) })
    }

    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3], report: u64) -> Result<()> {
        let Submission { kernel, extent, launch, shared_bytes, .. } = *submission;
        let start = submission.parameters.cast::<MaybeUninit<u8>>();
        // SAFETY: the kernel's parameters have this many bytes.
        let copy = unsafe { std::slice::from_raw_parts(start, kernel.parameter_bytes) }.to_vec();
        let context = self.context.clone();
        self.push(move || {
            let submission = Submission {
                kernel,
                extent,
                launch,
                shared_bytes,
                refused: None,
                parameters: copy.as_ptr().cast(),
            };
            // SAFETY: the caller's promise holds until the launch is done.
            if let Err(panic) = unsafe { launch::run(&submission, grid, false, &false.into()) } {
                let mut panics = lock(&context.panics);
                panics.push(panic);
                // SAFETY: the report word is aligned, and is only accessed atomically.
                unsafe { AtomicU32::from_ptr(report as _) }.store(panics.len() as u32, Relaxed);
            }
        })
    }

    fn wait(&self) -> Result<()> {
        self.mark()?.wait()
    }

    fn record(&self, _timed: bool) -> Result<Box<dyn Event>> {
        Ok(Box::new(self.mark()?))
    }

    fn wait_event(&self, event: &dyn Event) -> Result<()> {
        let event = own_event::<DeferredEvent>(event)?.clone();
        if IGNORES_WAITS.get() { Ok(()) } else { self.push(move || event.reach()) }
    }
}

impl DeferredEvent {
    /// Runs the queue's pending work up to this event, and no further.
    fn reach(&self) {
        while self.reached.get().is_none() {
            let Some(work) = lock(&self.queue.pending).pop_front() else { return };
            work();
        }
    }
}

impl Event for DeferredEvent {
    fn is_done(&self) -> Result<bool> {
        Ok(self.reached.get().is_some() || IGNORES_WAITS.get())
    }

    fn wait(&self) -> Result<()> {
        if !IGNORES_WAITS.get() {
            let _running = lock(&self.queue.context.running);
            self.reach();
        }
        Ok(())
    }

    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration> {
        let times = self.reached.get().zip(own_event::<Self>(start)?.reached.get());
        Ok(times.map_or(Duration::ZERO, |(end, start)| end.saturating_duration_since(*start)))
    }
}

//! A device with one stream, on which calls are ordered.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use cutex::{Device, DeviceChoice};
use pyo3::prelude::*;

use crate::error::{Result, ensure};

/// What keeps the memory of an array allocated.
pub type Owner = Arc<dyn Any + Send + Sync>;

/// The ID of the process that first used a GPU, or 0.
static GPU_PROCESS: AtomicU32 = AtomicU32::new(0);

fn is_forked() -> bool {
    ![0, std::process::id()].contains(&GPU_PROCESS.load(Relaxed))
}

fn check_not_forked() -> Result<()> {
    ensure!(
        !is_forked(),
        PyRuntimeError: "the GPU cannot be used after a fork, because the parent process has used it: start \
        processes with the method 'spawn', or pass device='cpu'"
    );
    Ok(())
}

/// A value that holds GPU resources. The child of a `fork` cannot free them, so it leaks the value instead of dropping
/// it.
pub struct LeakOnFork<T>(ManuallyDrop<T>);

impl<T> LeakOnFork<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> std::ops::Deref for LeakOnFork<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for LeakOnFork<T> {
    fn drop(&mut self) {
        if !is_forked() {
            // SAFETY: the value is not used after this drop.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

/// Every object that is created on the queue's device holds a clone of the queue, which keeps the stream alive.
#[pyclass(frozen)]
#[derive(Clone)]
pub struct Queue(Arc<LeakOnFork<Inner>>);

/// The owners of arrays that queued work may still use. Recording an event for each call would take a fifth of a small
/// call's time, so calls share one event until `MAX_KEPT_OWNERS` or `MAX_KEPT_BYTES` is reached.
#[derive(Default)]
struct Kept {
    owners: Vec<Owner>,
    bytes: u64,
}

const MAX_KEPT_OWNERS: usize = 64;
const MAX_KEPT_BYTES: u64 = 8 << 20;

struct Inner {
    device: Device,
    kept: Mutex<Kept>,
    /// The owners of a borrowed stream and of its context. They are declared last, so that they outlive the device.
    owners: Option<(Py<PyAny>, Queue)>,
}

impl Inner {
    /// Calls `is_due`, which may add owners. If it returns true, all kept owners are dropped once the work that has
    /// been queued so far is done.
    fn release(&self, is_due: impl FnOnce(&mut Kept) -> bool) {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if is_due(&mut kept) && !kept.owners.is_empty() {
            let owners = std::mem::take(&mut *kept);
            // An owner's deleter may take the GIL, so the lock is not held then.
            drop(kept);
            self.device.drop_when_done(Box::new(owners));
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.release(|_| true);
    }
}

#[pyfunction]
pub fn gpu_count() -> usize {
    Device::cuda_count()
}

impl Queue {
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Fails for a GPU queue in the child of a `fork`.
    pub fn check_usable(&self) -> Result<()> {
        if self.device().is_gpu() { check_not_forked() } else { Ok(()) }
    }

    /// Whether the stream belongs to another library.
    pub fn is_adopted(&self) -> bool {
        self.0.owners.is_some()
    }

    /// Keeps owners alive until the work that is queued is done. Each comes with the size of its memory.
    pub fn keep(&self, owners: impl Iterator<Item = (Owner, u64)>) {
        self.0.release(|kept| {
            for (owner, bytes) in owners {
                kept.owners.push(owner);
                kept.bytes += bytes;
            }
            kept.owners.len() >= MAX_KEPT_OWNERS || kept.bytes >= MAX_KEPT_BYTES
        });
    }

    /// A device on another stream of the same context.
    ///
    /// # Safety
    ///
    /// The stream outlives the result.
    pub unsafe fn on_stream(&self, stream: usize) -> Result<Device> {
        self.check_usable()?;
        #[cfg(feature = "cuda")]
        if let Some(context) = self.device().cuda_context() {
            // The legacy default stream synchronizes with every per-thread default stream, so it can replace them.
            const PER_THREAD: usize = 2;
            let stream = if stream == PER_THREAD { 0 } else { stream };
            // SAFETY: the caller keeps the stream alive, and also keeps this queue, which retains the context.
            return Ok(unsafe { Device::from_raw(context, stream as _) }?);
        }
        Err(pyo3::exceptions::PyValueError::new_err(format!("the CPU has no stream {stream}")).into())
    }
}

#[pymethods]
impl Queue {
    /// Opens `auto`, `cpu`, `cuda` or `cuda:N`, with a stream of its own.
    #[new]
    fn new(py: Python<'_>, choice: &str) -> Result<Self> {
        let choice = choice.parse()?;
        if choice != DeviceChoice::Cpu {
            check_not_forked()?;
        }
        let device = py.detach(|| Device::open(choice))?;
        if device.is_gpu() {
            GPU_PROCESS.store(std::process::id(), Relaxed);
        }
        Ok(Self(Arc::new(LeakOnFork::new(Inner { device, kept: Mutex::default(), owners: None }))))
    }

    /// Creates a queue on another library's stream of the same GPU. `owner` keeps the stream alive. If `owner` is
    /// `None`, the stream is used only while it is that library's current stream.
    fn adopt(&self, stream: usize, owner: Bound<'_, PyAny>) -> Result<Self> {
        // SAFETY: the Python layer passes the object that owns the stream, or uses the stream only while it is current.
        let (device, is_borrowed) = (unsafe { self.on_stream(stream) }?, owner.is_none());
        let queue = Self(Arc::new(LeakOnFork::new(Inner {
            device,
            kept: Mutex::default(),
            owners: Some((owner.unbind(), self.clone())),
        })));
        if is_borrowed {
            // Dropping a device uses its stream, which may be gone by then.
            std::mem::forget(queue.clone());
        }
        Ok(queue)
    }

    #[getter]
    pub fn gpu(&self) -> Option<usize> {
        if let DeviceChoice::Cuda(number) = self.device().choice() { Some(number) } else { None }
    }

    /// The stream, as DLPack numbers it.
    #[getter]
    fn stream(&self) -> Option<usize> {
        self.device().cuda_stream().map(|stream| (stream as usize).max(1))
    }

    #[getter]
    fn fallback_reason(&self) -> Option<String> {
        self.device().fallback_reason().map(ToString::to_string)
    }

    /// The number of bytes allocated on the queue's device.
    #[getter]
    fn bytes_held(&self) -> u64 {
        self.device().usage().bytes
    }

    /// Waits for the GPU, releases the arrays that its work used, and empties the memory pool.
    fn release_memory(&self, py: Python<'_>) -> Result<()> {
        self.check_usable()?;
        py.detach(|| {
            self.0.release(|_| true);
            Ok(self.device().trim_pool()?)
        })
    }
}

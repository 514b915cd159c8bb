//! Devices.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::backend::{self, Description, Opened, Queue};
use crate::context::Context;
use crate::context::panics::Panics;
use crate::context::retired::PendingRelease;
use crate::{DeviceChoice, Error, Limits, Module, Result};

/// A GPU or the CPU, with one queue of work. On a GPU, the queue is a CUDA stream.
///
/// Work runs in the order in which it is queued. On a GPU, device-to-device copies and launches return immediately,
/// except for a kernel's first launch, and downloads block. Clones share the queue and may be sent to other threads.
/// Opening a device again creates a separate queue, and each queue rejects the other's storage.
///
/// All queues in one CUDA context share their loaded kernels and a memory pool, for as long as any of them lives.
/// Dropping the last one waits for all their work.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub queue: Box<dyn Queue>,
    pub panics: Panics,
    /// This field is declared after `queue` and `panics`, because it must be dropped after them.
    pub context: Arc<Context>,
    /// The queue's unique ID, which is stored in every handle to its storage. GPUs have odd IDs.
    pub owner: u32,
    description: Description,
    fallback: Option<Error>,
    pub bytes: AtomicUsize,
    pub objects: AtomicUsize,
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Kernels that are still running may write to the panic report, so its release is deferred.
        let owner = ManuallyDrop::new(self.panics.close().map(|report| Box::new(report) as _));
        // SAFETY: the list of objects is empty.
        unsafe {
            self.context.retired.push(self.owner, &*self.queue, PendingRelease { objects: Vec::new(), owner })
        };
    }
}

/// The resources that the live storage of one [`Device`] uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The bytes allocated for buffers and arrays, excluding the driver's padding.
    pub bytes: u64,
    /// The number of texture and surface objects.
    pub objects: usize,
}

fn is_check_requested() -> bool {
    std::env::var_os("CUTEX_CHECK").is_some_and(|value| !value.is_empty() && value != "0")
}

impl Device {
    pub(crate) fn new((backend, queue): Opened, fallback: Option<Error>) -> Result<Self> {
        static NEXT: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(1)];
        let mut description = backend.describe();
        if queue.checks_races() {
            description.name = "checking for races".into();
        }
        let next = &NEXT[usize::from(description.compute_capability.is_some())];
        // IDs must not wrap around, or one queue could accept another's handles.
        let owner = next
            .try_update(Relaxed, Relaxed, |owner| owner.checked_add(2))
            .expect("2^31 devices were opened");
        let context = Context::of(backend)?;
        let panics = Panics::new(&context.report_words)?;
        let inner = Inner {
            queue,
            panics,
            context,
            owner,
            description,
            fallback,
            bytes: 0.into(),
            objects: 0.into(),
        };
        Ok(Self(Arc::new(inner)))
    }

    fn open_cpu(checks_races: bool, fallback: Option<Error>) -> Self {
        Self::new(backend::cpu::open(checks_races), fallback)
            .expect("the host cannot allocate one page of memory")
    }

    /// Opens the first usable GPU, or else the CPU, in which case [`fallback_reason`](Self::fallback_reason) says why.
    ///
    /// With `CUTEX_CHECK=1` in the environment, this always returns a [`checking_cpu`](Self::checking_cpu).
    pub fn best() -> Self {
        if is_check_requested() {
            let reason = "CUTEX_CHECK is set, which asks for the CPU device that checks for races".into();
            return Self::open_cpu(true, Some(Error::Unavailable { reason }));
        }
        let first = Self::cuda(0);
        let others = |error| (1..Self::cuda_count()).find_map(|number| Self::cuda(number).ok()).ok_or(error);
        first.or_else(others).unwrap_or_else(|reason| Self::open_cpu(false, Some(reason)))
    }

    /// Opens the CPU device, which uses all cores unless `RAYON_NUM_THREADS` sets a limit.
    ///
    /// With `CUTEX_CHECK=1` in the environment, this returns a [`checking_cpu`](Self::checking_cpu).
    pub fn cpu() -> Self {
        Self::open_cpu(is_check_requested(), None)
    }

    /// Opens a CPU device that detects bugs which would produce different results on a GPU: data races on shared
    /// memory, on surfaces and through a `Scatter`, and reads of uninitialized shared memory.
    ///
    /// The first such bug fails the launch with an [`Error::Panic`] that names the kernel, both threads and the
    /// element. The device runs on one core, and uses about 200 bytes for each element that a launch accesses through a
    /// surface or a `Scatter`.
    #[doc(alias("racecheck", "initcheck", "compute-sanitizer"))]
    pub fn checking_cpu() -> Self {
        Self::open_cpu(true, None)
    }

    /// Opens the GPU with this device number, counting from 0. This never falls back to the CPU.
    pub fn cuda(number: usize) -> Result<Self> {
        Self::new(backend::cuda::open(number)?, None)
    }

    /// The number of GPUs, which is 0 if there is no driver or the `cuda` feature is off.
    pub fn cuda_count() -> usize {
        backend::cuda::count().unwrap_or(0)
    }

    /// Opens the device that `choice` selects.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        match choice {
            DeviceChoice::Auto => Ok(Self::best()),
            DeviceChoice::Cpu => Ok(Self::cpu()),
            DeviceChoice::Cuda(number) => Self::cuda(number),
        }
    }

    /// Creates a device that uses an existing `CUcontext` and `CUstream`, such as those of cust.
    ///
    /// This is cheap while another device of the same context is alive, because the two share their loaded kernels.
    ///
    /// # Safety
    ///
    /// The stream belongs to this context, or is null for its default stream. Both outlive the device, its clones, and
    /// everything that is created with it.
    #[cfg(feature = "cuda")]
    pub unsafe fn from_raw(context: *mut std::ffi::c_void, stream: *mut std::ffi::c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        Self::new(unsafe { backend::cuda::adopt(context, stream) }?, None)
    }

    /// Creates another queue (a CUDA stream) on the same hardware. Its work can overlap with this queue's, for example
    /// to copy while a kernel runs. [`wait_event`](Self::wait_event) orders the two queues, and
    /// [`Buffer::move_to_async`](crate::Buffer::move_to_async) transfers storage from one to the other.
    #[doc(alias = "cudaStreamCreate")]
    pub fn new_queue(&self) -> Result<Self> {
        Self::new((self.0.context.backend.clone(), self.0.queue.another()?), self.0.fallback.clone())
    }

    /// The `CUcontext`, for other libraries. `None` on the CPU.
    pub fn cuda_context(&self) -> Option<*mut std::ffi::c_void> {
        self.0.description.cuda_context.map(|context| context as _)
    }

    /// The `CUstream`, on which other libraries can order their work with this device's. `None` on the CPU.
    ///
    /// A stream that cutex created is non-blocking: it does not synchronize with the default stream in either
    /// direction.
    pub fn cuda_stream(&self) -> Option<*mut std::ffi::c_void> {
        self.0.queue.cuda_stream().map(|stream| stream as _)
    }

    /// Whether the stream is being captured into a CUDA graph.
    #[doc(hidden)]
    pub fn is_capturing(&self) -> Result<bool> {
        self.0.queue.is_capturing()
    }

    /// The reason why [`best`](Self::best) fell back to the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.0.fallback.as_ref()
    }

    /// The choice that opens this device.
    pub fn choice(&self) -> DeviceChoice {
        self.0.description.choice
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.compute_capability().is_some()
    }

    /// The name of the card, or the number of CPU threads.
    pub fn name(&self) -> &str {
        &self.0.description.name
    }

    /// A GPU's compute capability, as major and minor.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.0.description.compute_capability
    }

    /// The device's size limits and alignment requirements.
    pub fn limits(&self) -> &Limits {
        &self.0.description.limits
    }

    /// The device's total memory in bytes. On the CPU it is `u64::MAX` if the operating system does not report it.
    pub fn total_memory(&self) -> u64 {
        self.0.description.total_memory
    }

    /// The device's free memory in bytes, including the [`pooled_memory`](Self::pooled_memory).
    pub fn free_memory(&self) -> Result<u64> {
        Ok(self.0.context.backend.free_memory()? + self.pooled_memory()?)
    }

    /// The bytes of dropped storage that this GPU's queues keep for reuse. After the device is synchronized, they are
    /// at most an eighth of its memory. The CPU keeps none.
    pub fn pooled_memory(&self) -> Result<u64> {
        self.0.context.pooled_memory()
    }

    /// Returns the [`pooled_memory`](Self::pooled_memory) to the driver, so that other libraries and programs can use
    /// it. This may wait for all work on the GPU. cutex does it automatically before it reports an out-of-memory error.
    #[doc(alias("cudaMemPoolTrimTo", "empty_cache", "free_all_blocks"))]
    pub fn trim_pool(&self) -> Result<()> {
        self.0.context.trim()
    }

    /// The memory and the objects that this device's storage currently uses.
    pub fn usage(&self) -> Usage {
        Usage { bytes: self.0.bytes.load(Relaxed) as u64, objects: self.0.objects.load(Relaxed) }
    }

    /// Loads all of a crate's kernels now, instead of loading each at its first launch. Every kernel's signature is
    /// checked against the PTX, and a mismatch in arguments or options is an [`Error::Module`].
    pub fn load(&self, module: &'static Module) -> Result<()> {
        self.0.context.backend.load(module)
    }

    /// Blocks until all work queued so far has completed.
    ///
    /// If a kernel has panicked on the GPU, this call and every call that reads results back fail with [`Error::Panic`]
    /// until [`recover`](Self::recover) is called. On the CPU the launch itself fails.
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.check_panics()
    }

    /// Waits for all queued work, and clears any kernel panic. The output of the kernel that panicked stays incomplete.
    pub fn recover(&self) -> Result<()> {
        self.wait()?;
        self.0.panics.forget(&self.0.context.report_words)
    }

    /// Drops a value once the work queued so far has completed, as [`Buffer::from_owner`](crate::Buffer::from_owner)
    /// drops its owner. This does not wait.
    #[doc(hidden)]
    pub fn drop_when_done(&self, owner: Box<dyn Send>) {
        let remains = PendingRelease { objects: Vec::new(), owner: ManuallyDrop::new(Some(owner)) };
        // SAFETY: the list of objects is empty.
        unsafe { self.0.context.retired.push(self.0.owner, &*self.0.queue, remains) };
    }

    /// While this flag is set, the CPU device skips the blocks that it has not started, and its launches fail.
    #[doc(hidden)]
    pub fn set_interrupted(&self, is_interrupted: bool) {
        self.0.queue.set_interrupted(is_interrupted);
    }

    /// Waits for the queue without checking for kernel panics.
    pub(crate) fn wait(&self) -> Result<()> {
        self.0.queue.wait()?;
        self.0.context.retired.collect();
        Ok(())
    }

    pub(crate) fn check_panics(&self) -> Result<()> {
        self.0.panics.check(&*self.0.context.backend)
    }

    /// Fails unless both devices are queues of one context, and can therefore access the same memory.
    pub(crate) fn check_same_context(&self, other: &Self, what: impl FnOnce() -> String) -> Result<()> {
        if Arc::ptr_eq(&self.0.context, &other.0.context) {
            Ok(())
        } else {
            Err(Error::OtherDevice { what: what() })
        }
    }

    pub(crate) fn check_same(&self, other: &Self, what: &str) -> Result<()> {
        if self == other { Ok(()) } else { Err(Error::OtherDevice { what: what.to_owned() }) }
    }
}

/// Devices are equal if one is a clone of the other.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.choice(), self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

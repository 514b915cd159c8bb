//! Devices.

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::backend::{self, Description, Opened, Queue};
use crate::context::Context;
use crate::context::panics::Panics;
use crate::context::retired::Remains;
use crate::{DeviceChoice, Error, Limits, Module, Result};

/// A GPU or the CPU, with one queue of work.
///
/// Work runs in the order that it is given. On a GPU, copies within the device and all but a kernel's first
/// launch return at once, and downloads wait. Clones share the queue and may go to other threads. Opening a device
/// again gives a separate queue, and the storage of one is refused by the other.
///
/// All queues in one CUDA context share their loaded kernels and a pool of memory, for as long as any of them lives.
/// Dropping the last one waits for their work.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub queue: Box<dyn Queue>,
    pub panics: Panics,
    /// It is declared after the queue and the panics, because it must be dropped after them.
    pub context: Arc<Context>,
    /// The number of the queue, which its handles carry. Odd numbers are GPUs.
    pub owner: u32,
    description: Description,
    fallback: Option<Error>,
    pub bytes: AtomicUsize,
    pub objects: AtomicUsize,
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Kernels that are still running may write to the report.
        let owner = ManuallyDrop::new(self.panics.close().map(|report| Box::new(report) as _));
        // SAFETY: there are no objects.
        unsafe {
            self.context.retired.push(self.owner, &*self.queue, Remains { objects: Vec::new(), owner })
        };
    }
}

/// What the storage of one [`Device`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Bytes of buffers and arrays, without the driver's padding.
    pub bytes: u64,
    /// Texture and surface objects.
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
        // A number that came round again would let one queue take another's handles.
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

    /// The first GPU that works, and otherwise the CPU. [`fallback_reason`](Self::fallback_reason) then says why.
    ///
    /// With `CUTEX_CHECK=1` in the environment, it is always the [`checking_cpu`](Self::checking_cpu).
    pub fn best() -> Self {
        if is_check_requested() {
            let reason = "CUTEX_CHECK is set, which asks for the CPU device that checks for races".into();
            return Self::open_cpu(true, Some(Error::Unavailable { reason }));
        }
        let first = Self::cuda(0);
        let others = |error| (1..Self::cuda_count()).find_map(|number| Self::cuda(number).ok()).ok_or(error);
        first.or_else(others).unwrap_or_else(|reason| Self::open_cpu(false, Some(reason)))
    }

    /// The CPU, with all its cores. `RAYON_NUM_THREADS` limits them.
    ///
    /// With `CUTEX_CHECK=1` in the environment, it is the [`checking_cpu`](Self::checking_cpu).
    pub fn cpu() -> Self {
        Self::open_cpu(is_check_requested(), None)
    }

    /// The CPU, looking for the bugs that would give other results on a GPU: races on shared memory, on surfaces and
    /// through a `Scatter`, and reads of shared memory that nothing has written.
    ///
    /// The first one fails the launch with an [`Error::Panic`] that names the kernel, both threads and the element. It runs
    /// on one core, and keeps about 200 bytes for each element that a launch reaches through a surface or a `Scatter`.
    #[doc(alias("racecheck", "initcheck", "compute-sanitizer"))]
    pub fn checking_cpu() -> Self {
        Self::open_cpu(true, None)
    }

    /// Whether this is a [`checking_cpu`](Self::checking_cpu).
    pub fn is_checking(&self) -> bool {
        self.0.queue.checks_races()
    }

    /// The GPU with this number, counting from 0. It never falls back to the CPU.
    pub fn cuda(number: usize) -> Result<Self> {
        Self::new(backend::cuda::open(number)?, None)
    }

    /// The number of GPUs: 0 without a driver, and without the `cuda` feature.
    pub fn cuda_count() -> usize {
        backend::cuda::count().unwrap_or(0)
    }

    /// The device that a user chose.
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        match choice {
            DeviceChoice::Auto => Ok(Self::best()),
            DeviceChoice::Cpu => Ok(Self::cpu()),
            DeviceChoice::Cuda(number) => Self::cuda(number),
        }
    }

    /// A device that works in a `CUcontext` and on a `CUstream` that exist already, such as cust's.
    ///
    /// It is cheap while another device of that context lives, because the two share their loaded kernels.
    ///
    /// # Safety
    ///
    /// The stream is of this context, or null for its default stream. Both outlive the device, its clones, and
    /// all that is made with it.
    #[cfg(feature = "cuda")]
    pub unsafe fn from_raw(context: *mut std::ffi::c_void, stream: *mut std::ffi::c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        Self::new(unsafe { backend::cuda::adopt(context, stream) }?, None)
    }

    /// Another queue on the same hardware, whose work overlaps with this one's: copies beside kernels, say.
    /// [`wait_event`](Self::wait_event) orders the two, and [`Buffer::move_to_async`](crate::Buffer::move_to_async)
    /// hands storage from one to the other.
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
    /// A stream that cutex made is non-blocking: work on the default stream does not wait for it, nor it for that work.
    pub fn cuda_stream(&self) -> Option<*mut std::ffi::c_void> {
        self.0.queue.cuda_stream().map(|stream| stream as _)
    }

    /// Why [`best`](Self::best) gave the CPU.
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

    /// The largest sizes that it takes.
    pub fn limits(&self) -> &Limits {
        &self.0.description.limits
    }

    /// Its memory in bytes. On a CPU whose system does not tell, `u64::MAX`.
    pub fn total_memory(&self) -> u64 {
        self.0.description.total_memory
    }

    /// The bytes that no program uses at the moment. They include the [`pooled_memory`](Self::pooled_memory).
    pub fn free_memory(&self) -> Result<u64> {
        Ok(self.0.context.backend.free_memory()? + self.pooled_memory()?)
    }

    /// The bytes of dropped storage that this GPU's queues keep for reuse. After a wait for the device, they are at most
    /// an eighth of its memory. The CPU keeps none.
    pub fn pooled_memory(&self) -> Result<u64> {
        self.0.context.pooled_memory()
    }

    /// Gives the [`pooled_memory`](Self::pooled_memory) back to the driver, for other libraries and programs. It may wait
    /// for all work on the GPU. cutex does this by itself before it reports that memory is short.
    #[doc(alias("cudaMemPoolTrimTo", "empty_cache", "free_all_blocks"))]
    pub fn trim_pool(&self) -> Result<()> {
        self.0.context.trim()
    }

    /// What its storage holds at the moment.
    pub fn usage(&self) -> Usage {
        Usage { bytes: self.0.bytes.load(Relaxed) as u64, objects: self.0.objects.load(Relaxed) }
    }

    /// Loads a crate's kernels now, and not each at its first launch. It checks every kernel's signature against
    /// the PTX, so a module whose kernels have other arguments or options is an [`Error::Module`].
    pub fn load(&self, module: &'static Module) -> Result<()> {
        self.0.context.backend.load(module)
    }

    /// Waits for all work given so far.
    ///
    /// If a kernel has panicked on the GPU, this and every way to its results fail with [`Error::Panic`] until
    /// [`recover`](Self::recover) is called. On the CPU the launch itself fails.
    pub fn synchronize(&self) -> Result<()> {
        self.wait()?;
        self.check_panics()
    }

    /// Waits for all work, and forgets any kernel's panic. What that kernel wrote stays incomplete.
    pub fn recover(&self) -> Result<()> {
        self.wait()?;
        self.0.panics.forget(&self.0.context.report_words)
    }

    /// Drops a value once the work given so far is done, as [`Buffer::from_owner`](crate::Buffer::from_owner) drops its
    /// owner. It does not wait.
    #[doc(hidden)]
    pub fn drop_when_done(&self, owner: Box<dyn Send>) {
        let remains = Remains { objects: Vec::new(), owner: ManuallyDrop::new(Some(owner)) };
        // SAFETY: there are no objects.
        unsafe { self.0.context.retired.push(self.0.owner, &*self.0.queue, remains) };
    }

    /// While this is set, the CPU device skips the blocks that it has not begun, and its launches fail.
    #[doc(hidden)]
    pub fn set_interrupted(&self, is_interrupted: bool) {
        self.0.queue.set_interrupted(is_interrupted);
    }

    /// Waits for the queue, whether or not a kernel has panicked.
    pub(crate) fn wait(&self) -> Result<()> {
        self.0.queue.wait()?;
        self.0.context.retired.collect();
        Ok(())
    }

    pub(crate) fn check_panics(&self) -> Result<()> {
        self.0.panics.check(&*self.0.context.backend)
    }

    /// Fails unless the two are queues of one context, and so reach the same memory.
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

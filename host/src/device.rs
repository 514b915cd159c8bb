//! Devices.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::backend::{self, Backend, Description};
use crate::{DeviceChoice, Error, Limits, Module, Result};

/// A GPU or the CPU, with one queue of work.
///
/// Work runs in the order that it is given. On a GPU, copies within the device and all but a kernel's first
/// launch return at once, and downloads wait. Clones share the queue and may go to other threads. Opening a device
/// again gives a separate queue, and the storage of one is refused by the other.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub backend: Box<dyn Backend>,
    /// What this device's handles carry. Odd numbers are GPUs.
    pub owner: u32,
    description: Description,
    fallback: Option<Error>,
    pub bytes: AtomicUsize,
    pub objects: AtomicUsize,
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

impl Device {
    fn new((backend, description): (Box<dyn Backend>, Description), fallback: Option<Error>) -> Self {
        static NEXT: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(1)];
        let next = &NEXT[usize::from(description.compute_capability.is_some())];
        // A number that came round again would let one queue take another's handles.
        let owner = next
            .fetch_update(Relaxed, Relaxed, |owner| owner.checked_add(2))
            .expect("2^31 devices were opened");
        Self(Arc::new(Inner { backend, owner, description, fallback, bytes: 0.into(), objects: 0.into() }))
    }

    /// The first GPU that works, and otherwise the CPU. [`fallback_reason`](Self::fallback_reason) then says why.
    pub fn best() -> Self {
        let first = Self::cuda(0);
        let others = |error| (1..Self::cuda_count()).find_map(|number| Self::cuda(number).ok()).ok_or(error);
        first.or_else(others).unwrap_or_else(|reason| Self::new(backend::cpu::open(), Some(reason)))
    }

    /// The CPU, with all its cores. `RAYON_NUM_THREADS` limits them.
    pub fn cpu() -> Self {
        Self::new(backend::cpu::open(), None)
    }

    /// The GPU with this number, counting from 0. It never falls back to the CPU.
    pub fn cuda(number: usize) -> Result<Self> {
        Ok(Self::new(backend::cuda::open(number)?, None))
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
    /// # Safety
    ///
    /// The stream is of this context, or null for its default stream. Both outlive the device, its clones, and
    /// all that is made with it.
    #[cfg(feature = "cuda")]
    pub unsafe fn from_raw(context: *mut std::ffi::c_void, stream: *mut std::ffi::c_void) -> Result<Self> {
        // SAFETY: as the caller promises.
        Ok(Self::new(unsafe { backend::cuda::adopt(context, stream) }?, None))
    }

    /// Another queue on the same hardware, whose work overlaps with this one's: copies beside kernels, say.
    /// [`Buffer::move_to`](crate::Buffer::move_to) hands storage from one to the other.
    #[doc(alias = "cudaStreamCreate")]
    pub fn new_queue(&self) -> Result<Self> {
        Ok(Self::new(self.0.backend.another_queue()?, self.0.fallback.clone()))
    }

    /// The `CUcontext`, for other libraries. `None` on the CPU.
    pub fn cuda_context(&self) -> Option<*mut std::ffi::c_void> {
        self.0.description.context_and_stream.map(|[context, _]| context as _)
    }

    /// The `CUstream`, on which other libraries can order their work with this device's. `None` on the CPU.
    pub fn cuda_stream(&self) -> Option<*mut std::ffi::c_void> {
        self.0.description.context_and_stream.map(|[_, stream]| stream as _)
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

    /// The bytes that no program uses at the moment.
    pub fn free_memory(&self) -> Result<u64> {
        self.0.backend.free_memory()
    }

    /// What its storage holds at the moment.
    pub fn usage(&self) -> Usage {
        Usage { bytes: self.0.bytes.load(Relaxed) as u64, objects: self.0.objects.load(Relaxed) }
    }

    /// Loads a crate's kernels now, and not each at its first launch. It checks every kernel's signature against
    /// the PTX, so a module whose kernels have other arguments or options is an [`Error::Module`].
    pub fn load(&self, module: &'static Module) -> Result<()> {
        self.0.backend.load(module)
    }

    /// Waits for all work given so far.
    ///
    /// If a kernel has panicked on the GPU, this and every way to its results fail with [`Error::Panic`] until
    /// [`recover`](Self::recover) is called. On the CPU the launch itself fails.
    pub fn synchronize(&self) -> Result<()> {
        self.0.backend.wait()?;
        self.0.backend.check_panics()
    }

    /// Waits for all work, and forgets any kernel's panic. What that kernel wrote stays incomplete.
    pub fn recover(&self) -> Result<()> {
        self.0.backend.wait()?;
        self.0.backend.forget_panics();
        Ok(())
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

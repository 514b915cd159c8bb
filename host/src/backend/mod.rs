//! What a device must be able to do. Everything is validated before it gets here.

pub mod cpu;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
pub mod cuda;

use std::time::Duration;

use cutex_device::__private::Submission;
use cutex_model::{Format, SamplerState, Shape};

use crate::{DeviceChoice, Limits, Module, Result};

pub struct Description {
    pub choice: DeviceChoice,
    pub name: String,
    pub compute_capability: Option<(u32, u32)>,
    pub total_memory: u64,
    pub limits: Limits,
    pub context_and_stream: Option<[usize; 2]>,
}

/// Where a box of texels starts.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub enum Place {
    /// Addressable memory, with the bytes from row to row and from plane to plane.
    Linear { address: u64, pitch: [usize; 2], on_host: bool },
    /// A CUDA array. The origin counts x in bytes.
    Array { handle: u64, shape: Shape, origin: [usize; 3] },
}

impl Place {
    /// The address and the pitches of a buffer, or of anything on the CPU device.
    #[inline]
    pub fn linear(self) -> (u64, [usize; 2]) {
        match self {
            Self::Linear { address, pitch, .. } => (address, pitch),
            Self::Array { .. } => unreachable!("a CUDA array has no address"),
        }
    }

    /// Moves by some bytes, rows and planes.
    pub fn offset(self, [x, y, z]: [usize; 3]) -> Self {
        match self {
            Self::Linear { address, pitch, on_host } => {
                Self::Linear { address: address + (x + y * pitch[0] + z * pitch[1]) as u64, pitch, on_host }
            }
            Self::Array { handle, shape, origin } => {
                Self::Array { handle, shape, origin: [origin[0] + x, origin[1] + y, origin[2] + z] }
            }
        }
    }
}

/// A buffer, an array, or one level of a mipmap.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub place: Place,
    pub size: [usize; 3],
}

/// What a backend must be told to free.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub enum Allocation {
    Linear { base: u64, bytes: usize },
    Pinned(u64),
    Array(u64),
    Mipmap(u64),
}

/// An array or a mipmap to be made.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct ArraySpec<'a> {
    pub shape: Shape,
    pub format: Format,
    pub mipmapped: bool,
    pub surface: bool,
    /// The size of each level.
    pub sizes: &'a [[usize; 3]],
}

/// Storage that an object is made for.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct Resource<'a> {
    pub allocation: Option<Allocation>,
    pub levels: &'a [Level],
    pub shape: Shape,
    pub format: Format,
}

/// An operation's result, or `None` if the device is out of memory.
pub type Fallible<T> = Result<Option<T>>;

pub trait Backend: Send + Sync {
    /// A backend that reaches the same memory and objects, and orders its work by itself.
    fn another_queue(&self) -> Result<(Box<dyn Backend>, Description)>;

    /// Zeroed memory at an address that suits a texture. `pinned` asks for host memory.
    fn allocate(&self, bytes: usize, pinned: bool) -> Fallible<(Allocation, u64)>;

    /// An array or a mipmap, with the place of each level. Its texels are initialized, but unspecified.
    fn allocate_array(&self, spec: &ArraySpec<'_>) -> Fallible<(Allocation, Vec<Place>)>;

    /// # Safety
    ///
    /// This backend made the allocation, no work uses it, and nothing will.
    unsafe fn free(&self, allocation: Allocation);

    fn free_memory(&self) -> Result<u64>;

    /// Queues a copy of a box whose size counts x in bytes.
    ///
    /// # Safety
    ///
    /// Both boxes exist and do not overlap. Host memory is left alone until the copy is done.
    unsafe fn copy(&self, from: Place, to: Place, size: [usize; 3]) -> Result<()>;

    /// A texture with a sampler, or a surface without one.
    ///
    /// # Safety
    ///
    /// The resource is live on this backend, has texels of this size, and outlives the object.
    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64>;

    /// # Safety
    ///
    /// This backend made the object as this kind, no work uses it, and nothing will.
    unsafe fn destroy_object(&self, object: u64, is_texture: bool);

    fn load(&self, module: &'static Module) -> Result<()>;

    /// # Safety
    ///
    /// The parameters are those of the kernel, with checked handles, and the grid covers the extent.
    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3]) -> Result<()>;

    /// Waits for the queue.
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    /// Fails if a kernel has panicked after its launch returned.
    fn check_panics(&self) -> Result<()> {
        Ok(())
    }

    fn forget_panics(&self) {}

    fn record(&self) -> Result<u64>;

    /// # Safety
    ///
    /// The event is a live one of this backend.
    unsafe fn wait_for(&self, _event: u64) -> Result<()> {
        Ok(())
    }

    /// # Safety
    ///
    /// The events are live ones of this backend.
    unsafe fn elapsed(&self, start: u64, end: u64) -> Result<Duration>;

    /// # Safety
    ///
    /// The event is a live one of this backend, and is not used again.
    unsafe fn destroy_event(&self, _event: u64) {}

    #[cfg(feature = "cuda")]
    fn as_cuda(&self) -> Option<&cuda::Cuda> {
        None
    }
}

//! The interface that every backend implements. All arguments are validated before they get here.
//!
//! A [`Context`] owns what the queues of one GPU or CPU share: memory, texture and surface objects, and modules. A
//! [`Queue`] runs work in order, as a CUDA stream does.

pub mod cpu;
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
pub mod cuda;
pub mod deferred;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use cutex_device::__private::Submission;
use cutex_model::{Compression, Format, SamplerState, Shape};

use crate::{DeviceChoice, Error, Limits, Module, Result};

#[derive(Clone)]
pub struct Description {
    pub choice: DeviceChoice,
    pub name: String,
    pub compute_capability: Option<(u32, u32)>,
    pub total_memory: u64,
    pub limits: Limits,
    pub cuda_context: Option<usize>,
}

/// The location at which a rectangular region of texels starts.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub enum Location {
    /// Linear memory. `pitch` is the row pitch and the plane pitch, in bytes.
    Linear { address: u64, pitch: [usize; 2], on_host: bool },
    /// A CUDA array. The x component of `origin` is in bytes.
    Array { handle: u64, shape: Shape, origin: [usize; 3] },
}

impl Location {
    /// Returns the address and the pitches of a buffer, or of any storage on the CPU device. Panics for a CUDA array.
    #[inline]
    pub fn linear(self) -> (u64, [usize; 2]) {
        match self {
            Self::Linear { address, pitch, .. } => (address, pitch),
            Self::Array { .. } => unreachable!("a CUDA array has no address"),
        }
    }

    /// Returns the location that is `x` bytes, `y` rows and `z` planes further on.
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
    pub place: Location,
    pub size: [usize; 3],
}

/// An allocation, with what its backend needs in order to free it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub enum Allocation {
    Linear {
        base: u64,
        bytes: usize,
    },
    /// Linear memory from a memory pool, which is freed in stream order.
    Pooled {
        base: u64,
        bytes: usize,
    },
    Pinned(u64),
    Array(u64),
    Mipmap(u64),
}

/// The description of an array or a mipmap to allocate.
#[derive(Clone, PartialEq)]
pub struct ArraySpec {
    pub shape: Shape,
    pub format: Format,
    /// If this is set, `format` is the format of the decoded texels.
    pub compression: Option<Compression>,
    pub mipmapped: bool,
    pub surface: bool,
    /// The size of each level.
    pub sizes: Vec<[usize; 3]>,
}

/// The storage behind a texture or surface object.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct Resource<'a> {
    /// The `CUmipmappedArray`, if the storage is a mipmap on a GPU.
    pub mipmap: Option<u64>,
    pub levels: &'a [Level],
    pub shape: Shape,
    pub format: Format,
}

/// An operation's result, or `None` if the device is out of memory.
pub type AllocResult<T> = Result<Option<T>>;

pub trait Context: Any + Send + Sync {
    fn describe(&self) -> Description;

    /// Allocates zeroed pinned memory, which kernels and copies can access at its host address.
    fn allocate_pinned(&self, bytes: usize) -> AllocResult<(Allocation, u64)>;

    /// Allocates an array or a mipmap, and returns each level's location. The texels are initialized, but unspecified.
    fn allocate_array(&self, spec: &ArraySpec) -> AllocResult<(Allocation, Vec<Location>)>;

    /// Frees an allocation. This may synchronize the whole context.
    ///
    /// # Safety
    ///
    /// This context made the allocation, and no pending or future work uses it.
    unsafe fn free(&self, allocation: Allocation);

    /// The number of bytes that are neither in use nor reserved by the pool.
    fn free_memory(&self) -> Result<u64>;

    /// The maximum number of bytes of dropped storage to keep for reuse.
    fn reuse_limit(&self) -> u64 {
        0
    }

    /// The number of bytes that the pool has reserved and that no storage uses.
    fn pooled_memory(&self) -> Result<u64> {
        Ok(0)
    }

    /// Waits for the queued frees, and returns the pool's unused memory to the driver.
    fn trim_pool(&self) -> Result<()> {
        Ok(())
    }

    /// Creates a texture object if there is a sampler, and otherwise a surface object.
    ///
    /// # Safety
    ///
    /// The resource is live in this context, its texels have the size of `resource.format`, and it outlives every use
    /// of the object.
    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64>;

    /// # Safety
    ///
    /// This context created the object, `is_texture` matches its kind, and no pending or future work uses it.
    unsafe fn destroy_object(&self, object: u64, is_texture: bool);

    /// Loads all of a module's kernels. The CPU has nothing to load, because they are linked into the program.
    fn load(&self, _module: &'static Module) -> Result<()> {
        Ok(())
    }

    /// Returns the error for a panic number that a kernel has reported.
    fn panic(&self, _number: u32) -> Option<Error> {
        None
    }
}

pub trait Queue: Any + Send + Sync {
    /// Creates a new queue of the same kind, in the same context.
    fn another(&self) -> Result<Box<dyn Queue>>;

    fn checks_races(&self) -> bool {
        false
    }

    /// Sets whether launches stop early. Only the CPU supports this.
    fn set_interrupted(&self, _is_interrupted: bool) {}

    fn cuda_stream(&self) -> Option<usize> {
        None
    }

    fn is_capturing(&self) -> Result<bool> {
        Ok(false)
    }

    /// Allocates memory for this queue's later work, aligned for a texture. Its bytes are initialized, but unspecified.
    fn allocate(&self, bytes: usize) -> AllocResult<(Allocation, u64)>;

    /// Whether newly allocated buffers and arrays are already zeroed.
    fn allocates_zeros(&self) -> bool {
        false
    }

    /// Returns an [`Allocation::Pooled`] to its pool, in stream order.
    ///
    /// # Safety
    ///
    /// This queue's context made the allocation, and all work that uses it is ordered before the queue's next
    /// operation.
    unsafe fn free_pooled(&self, _base: u64, _bytes: usize) {}

    /// Queues a copy of a rectangular region. `size[0]` is in bytes.
    ///
    /// # Safety
    ///
    /// Both regions are allocated and do not overlap. Host memory is not accessed or freed until the copy completes.
    unsafe fn copy(&self, from: Location, to: Location, size: [usize; 3]) -> Result<()>;

    /// Queues a memset of a rectangular region of linear memory, with a pattern of 1, 2 or 4 bytes.
    ///
    /// # Safety
    ///
    /// The region is allocated. Its address, its pitches and its width in bytes are multiples of the pattern's length.
    unsafe fn memset(&self, place: Location, size: [usize; 3], pattern: &[u8]) -> Result<()>;

    /// Queues a launch. If the kernel panics after this call returns, it writes its panic number to the `u32` at
    /// `report`.
    ///
    /// # Safety
    ///
    /// The parameters match the kernel, their handles have been validated, and the grid covers the extent. `report`
    /// points to pinned memory that outlives the launch.
    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3], report: u64) -> Result<()>;

    /// Blocks until all work queued so far has completed.
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    /// Records an event after the work queued so far. An event without timing is cheaper.
    fn record(&self, timed: bool) -> Result<Box<dyn Event>>;

    /// Makes this queue's later work wait for an event of the same context.
    fn wait_event(&self, _event: &dyn Event) -> Result<()> {
        Ok(())
    }
}

/// A point in a queue, like a CUDA event. An event may outlive its queue.
pub trait Event: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// Returns the time since `start`. Both events must be timed, be complete, and belong to one context.
    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration>;

    fn cuda_event(&self) -> Option<usize> {
        None
    }
}

/// Downcasts an event to the backend's own event type.
fn own_event<E: Event>(event: &dyn Event) -> Result<&E> {
    (event as &dyn Any).downcast_ref().ok_or_else(|| Error::OtherDevice { what: "the event".into() })
}

/// A context and one of its queues.
pub type Opened = (Arc<dyn Context>, Box<dyn Queue>);

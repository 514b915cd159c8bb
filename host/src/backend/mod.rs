//! What a device must be able to do. Everything is validated before it gets here.
//!
//! A [`Context`] has what the queues of one processor share: memory, objects and modules. A [`Queue`] runs work in order.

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
    Linear {
        base: u64,
        bytes: usize,
    },
    /// Linear memory from a pool, which a queue frees in the order of its work.
    Pooled {
        base: u64,
        bytes: usize,
    },
    Pinned(u64),
    Array(u64),
    Mipmap(u64),
}

/// An array or a mipmap to be made.
#[derive(Clone, PartialEq)]
pub struct ArraySpec {
    pub shape: Shape,
    pub format: Format,
    /// With a compression, `format` is that of the decoded texels.
    pub compression: Option<Compression>,
    pub mipmapped: bool,
    pub surface: bool,
    /// The size of each level.
    pub sizes: Vec<[usize; 3]>,
}

/// Storage that an object is made for.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub struct Resource<'a> {
    /// The driver's handle, if it is a mipmap on a GPU.
    pub mipmap: Option<u64>,
    pub levels: &'a [Level],
    pub shape: Shape,
    pub format: Format,
}

/// An operation's result, or `None` if the device is out of memory.
pub type Fallible<T> = Result<Option<T>>;

pub trait Context: Any + Send + Sync {
    fn describe(&self) -> Description;

    /// Zeroed host memory, which kernels and copies reach by the same address.
    fn allocate_pinned(&self, bytes: usize) -> Fallible<(Allocation, u64)>;

    /// An array or a mipmap, with the place of each level. Its texels are initialized, but unspecified.
    fn allocate_array(&self, spec: &ArraySpec) -> Fallible<(Allocation, Vec<Place>)>;

    /// It may wait for all work of the context.
    ///
    /// # Safety
    ///
    /// This context made the allocation, no work uses it, and nothing will.
    unsafe fn free(&self, allocation: Allocation);

    /// The bytes that are neither in use nor in the pool.
    fn free_memory(&self) -> Result<u64>;

    /// The most bytes of dropped storage that are worth keeping for reuse.
    fn reuse_limit(&self) -> u64 {
        0
    }

    /// The bytes that the pool keeps, and that no storage uses.
    fn pooled_memory(&self) -> Result<u64> {
        Ok(0)
    }

    /// Waits for the frees that are queued, and gives the pool's unused memory back.
    fn trim_pool(&self) -> Result<()> {
        Ok(())
    }

    /// A texture with a sampler, or a surface without one.
    ///
    /// # Safety
    ///
    /// The resource is live in this context, has texels of this size, and outlives the object's use.
    unsafe fn create_object(&self, resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64>;

    /// # Safety
    ///
    /// This context made the object as this kind, no work uses it, and nothing will.
    unsafe fn destroy_object(&self, object: u64, is_texture: bool);

    /// Readies all of a module's kernels. On the CPU they are linked into the program.
    fn load(&self, _module: &'static Module) -> Result<()> {
        Ok(())
    }

    /// The panic that a kernel has reported by this number.
    fn panic(&self, _number: u32) -> Option<Error> {
        None
    }
}

pub trait Queue: Any + Send + Sync {
    /// A new queue of the same kind, in the same context.
    fn another(&self) -> Result<Box<dyn Queue>>;

    fn checks_races(&self) -> bool {
        false
    }

    /// Sets whether launches stop early. Only the CPU can do that.
    fn set_interrupted(&self, _is_interrupted: bool) {}

    fn cuda_stream(&self) -> Option<usize> {
        None
    }

    /// Memory for this queue's later work, at an address that suits a texture. Its bytes are initialized, but unspecified.
    fn allocate(&self, bytes: usize) -> Fallible<(Allocation, u64)>;

    /// Whether new buffers and arrays are zero already.
    fn allocates_zeros(&self) -> bool {
        false
    }

    /// Queues the return of an [`Allocation::Pooled`] to its pool.
    ///
    /// # Safety
    ///
    /// This queue's context made the allocation, and all work that uses it comes before the end of this queue.
    unsafe fn free_pooled(&self, _base: u64, _bytes: usize) {}

    /// Queues a copy of a box whose size counts x in bytes.
    ///
    /// # Safety
    ///
    /// Both boxes exist and do not overlap. Host memory is left alone until the copy is done.
    unsafe fn copy(&self, from: Place, to: Place, size: [usize; 3]) -> Result<()>;

    /// Queues the filling of a box of linear memory with a pattern of 1, 2 or 4 bytes.
    ///
    /// # Safety
    ///
    /// The box exists. Its address, its pitches and its bytes along x are multiples of the pattern's length.
    unsafe fn memset(&self, place: Place, size: [usize; 3], pattern: &[u8]) -> Result<()>;

    /// A kernel that panics after this has returned writes its number to the word at `report`.
    ///
    /// # Safety
    ///
    /// The parameters are those of the kernel, with checked handles, and the grid covers the extent. `report` is
    /// pinned, and outlives the launch.
    unsafe fn launch(&self, submission: &Submission, grid: [u32; 3], report: u64) -> Result<()>;

    /// Waits for the work given so far.
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    /// Marks the end of the work given so far. An event without a time is cheaper.
    fn record(&self, timed: bool) -> Result<Box<dyn Event>>;

    /// Has later work wait for an event of the same context.
    fn wait_event(&self, _event: &dyn Event) -> Result<()> {
        Ok(())
    }
}

/// A point in a queue. It may outlive the queue.
pub trait Event: Any + Send + Sync {
    fn is_done(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// Both events are timed, done, and of one context.
    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration>;

    fn cuda_event(&self) -> Option<usize> {
        None
    }
}

/// An event, as the type that its backend makes.
fn own_event<E: Event>(event: &dyn Event) -> Result<&E> {
    (event as &dyn Any).downcast_ref().ok_or_else(|| Error::OtherDevice { what: "the event".into() })
}

/// A context and one of its queues.
pub type Opened = (Arc<dyn Context>, Box<dyn Queue>);

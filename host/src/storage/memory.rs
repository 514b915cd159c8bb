//! The untyped core of all storage: an allocation, its levels, and its texture and surface objects.

use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use cutex_device::__private::RawView;

use super::object_cache::Objects;
use crate::backend::{AllocResult, Allocation, Level, Location};
use crate::context::cache::{Block, Layout};
use crate::context::retired::PendingRelease;
use crate::limits::{MAX_AXIS_LENGTH, XYZ, check_size};
use crate::sync::lock;
use crate::{Device, Error, Result};

/// Who owns the memory, which decides how it is released on drop.
pub enum Origin {
    /// cutex's own memory on the device.
    Allocated(Block),
    /// cutex's own pinned memory on the host.
    Pinned(Allocation),
    /// Another library's memory, which lives as long as this owner. The mutex is only there to make the owner `Sync`.
    /// An owner without a destructor is not stored.
    Owner(Option<Mutex<Box<dyn Send>>>),
    /// Another library's memory, which may be freed as soon as the storage is dropped.
    Raw,
}

/// The initial contents of new storage.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Zeros,
    Unspecified,
}

/// The properties of an array or a mipmap that another library created.
#[derive(Clone, Copy)]
pub struct ForeignArray {
    pub mipmap: Option<u64>,
    pub has_surfaces: bool,
}

pub struct Memory {
    pub device: Device,
    pub levels: Vec<Level>,
    /// Whether this is a buffer, not an array. `Location` cannot tell, because arrays are linear memory too on the CPU.
    pub is_buffer: bool,
    pub(super) objects: Mutex<Objects>,
    pub(super) foreign: Option<ForeignArray>,
    origin: Origin,
}

/// Calls `make` to allocate `bytes`, unless that exceeds the device's total memory. Running out of memory becomes an
/// [`Error::OutOfMemory`] with the requested and the free bytes.
pub fn allocate<T>(
    device: &Device,
    what: &'static str,
    bytes: u128,
    make: impl FnOnce() -> AllocResult<T>,
) -> Result<T> {
    let possible = bytes <= u128::from(device.total_memory()).min(isize::MAX as u128);
    let made = if possible { make()? } else { None };
    made.ok_or_else(|| Error::OutOfMemory {
        what,
        bytes,
        device: device.to_string(),
        free: device.free_memory().unwrap_or(0),
    })
}

pub fn product(size: [usize; 3]) -> u128 {
    size.iter().map(|&length| length as u128).product()
}

/// Takes a block from the cache, or else allocates one. Also returns whether it is known to be zeroed.
pub fn block(device: &Device, what: &'static str, bytes: u128, layout: Layout) -> Result<(Block, bool)> {
    let (context, queue) = (&device.0.context, &device.0.queue);
    let make = || match &layout {
        Layout::Array(spec) => context.backend.allocate_array(spec),
        Layout::Linear(bytes) => Ok(queue.allocate(*bytes)?.map(|(allocation, address)| {
            (allocation, vec![Location::Linear { address, pitch: [0; 2], on_host: false }])
        })),
    };
    if let Some(block) = context.cache.take(device.0.owner, &layout) {
        return Ok((block, false));
    }
    let (allocation, places) = allocate(device, what, bytes, || context.allocate(make))?;
    Ok((Block { layout, bytes: bytes as usize, allocation, places }, queue.allocates_zeros()))
}

impl Memory {
    pub fn new(device: &Device, origin: Origin, levels: Vec<Level>, is_buffer: bool) -> Self {
        let memory = Self {
            device: device.clone(),
            levels,
            is_buffer,
            origin,
            objects: Mutex::default(),
            foreign: None,
        };
        device.0.bytes.fetch_add(memory.bytes(), Relaxed);
        memory
    }

    /// Allocates a buffer. With more than one axis, the rows are padded to the texture pitch alignment.
    pub fn buffer(
        device: &Device,
        axes: usize,
        element: usize,
        size: [usize; 3],
        contents: Contents,
    ) -> Result<Self> {
        let what = "a buffer";
        check_size(
            what,
            XYZ,
            size,
            [
                if axes == 1 { MAX_AXIS_LENGTH } else { MAX_AXIS_LENGTH / element },
                MAX_AXIS_LENGTH,
                MAX_AXIS_LENGTH,
            ],
        )?;
        let alignment = if axes == 1 { 1 } else { device.limits().pitch_alignment };
        let row = size[0].saturating_mul(element).next_multiple_of(alignment);
        let bytes = product([row, size[1], size[2]]);
        // A size that overflows `usize` exceeds any device's memory, so the allocation fails.
        let (block, is_zero) =
            block(device, what, bytes, Layout::Linear(bytes.try_into().unwrap_or(usize::MAX)))?;
        let place = Location::Linear {
            address: block.places[0].linear().0,
            pitch: [row, row * size[1]],
            on_host: false,
        };
        let memory = Self::new(device, Origin::Allocated(block), vec![Level { place, size }], true);
        if contents == Contents::Zeros && !is_zero {
            // SAFETY: the padded rows are the whole of the new allocation.
            unsafe { device.0.queue.memset(place, [row, size[1], size[2]], &[0]) }?;
        }
        Ok(memory)
    }

    /// Transfers the storage to another queue of the same context. `order` must make that queue's later work run after
    /// the current queue's work.
    pub fn move_to(&mut self, device: &Device, order: impl FnOnce(&Device) -> Result<()>) -> Result<()> {
        self.device.check_same_context(device, || format!("the storage that is to move to {device}"))?;
        order(&self.device)?;
        let mut objects = lock(&self.objects);
        objects.forget_handle();
        self.device.0.bytes.fetch_sub(self.bytes(), Relaxed);
        self.device.0.objects.fetch_sub(objects.count(), Relaxed);
        device.0.bytes.fetch_add(self.bytes(), Relaxed);
        device.0.objects.fetch_add(objects.count(), Relaxed);
        self.device = device.clone();
        Ok(())
    }

    /// The number of bytes that cutex allocated on the device for this storage.
    fn bytes(&self) -> usize {
        if let Origin::Allocated(block) = &self.origin { block.bytes } else { 0 }
    }

    /// The `CUmipmappedArray`, if the storage is a mipmap on a GPU.
    pub fn mipmap(&self) -> Option<u64> {
        match &self.origin {
            Origin::Allocated(Block { allocation: Allocation::Mipmap(handle), .. }) => Some(*handle),
            _ => self.foreign?.mipmap,
        }
    }

    pub fn size(&self) -> [usize; 3] {
        self.levels[0].size
    }

    /// A buffer's address and pitches.
    pub fn linear(&self) -> (u64, [usize; 2]) {
        self.levels[0].place.linear()
    }

    pub fn address(&self) -> u64 {
        self.linear().0
    }

    /// The fields of a handle to a buffer.
    #[inline]
    pub fn view(&self) -> RawView {
        let (address, [row, plane]) = self.linear();
        let size = self.size().map(|length| length as u32);
        RawView { address, plane: plane as u64, launch: 0, size, row: row as u32, owner: self.device.0.owner }
    }

    /// Destroys the objects and frees the memory, after the queued work completes. On an error they are leaked, because
    /// that work may still be running.
    ///
    /// # Safety
    ///
    /// The storage is not used again, and all work that uses it is ordered before its queue's next operation.
    unsafe fn release(&mut self, mut remains: PendingRelease) -> Result<()> {
        let (context, queue, number) = (&self.device.0.context, &*self.device.0.queue, self.device.0.owner);
        // SAFETY: as the caller promises. Each release either follows a wait for that work, or is queued after it.
        unsafe {
            let allocation = match mem::replace(&mut self.origin, Origin::Raw) {
                Origin::Owner(owner) => {
                    remains.owner = ManuallyDrop::new(owner.map(|owner| Box::new(owner) as _));
                    context.retired.push(number, queue, remains);
                    return Ok(());
                }
                Origin::Allocated(Block { allocation: Allocation::Pooled { base, bytes }, .. }) => {
                    queue.free_pooled(base, bytes);
                    context.retired.push(number, queue, remains);
                    return Ok(());
                }
                Origin::Allocated(block) if context.cache.has_room_for(block.bytes) => {
                    context.retired.push(number, queue, remains);
                    return context.cache.put(number, queue, block);
                }
                Origin::Allocated(Block { allocation, .. }) | Origin::Pinned(allocation) => Some(allocation),
                Origin::Raw => None,
            };
            self.device.wait()?;
            context.retired.release(remains);
            allocation.into_iter().for_each(|allocation| context.backend.free(allocation));
        }
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let objects = lock(&self.objects).take();
        self.device.0.objects.fetch_sub(objects.len(), Relaxed);
        self.device.0.bytes.fetch_sub(self.bytes(), Relaxed);
        // SAFETY: every handle borrowed this storage, so none is left. `move_to` orders each new queue after the
        // previous one.
        let _ = unsafe { self.release(PendingRelease { objects, ..PendingRelease::default() }) };
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("device", &self.device)
            .field("levels", &self.levels)
            .finish_non_exhaustive()
    }
}

//! Pinned host memory, for asynchronous copies.

use std::marker::PhantomData;
use std::sync::Mutex;

use super::memory::{Memory, Origin, allocate};
use crate::backend::{Level, Location};
use crate::error::ensure_shape;
use crate::limits::{XYZ, check_size};
use crate::sync::lock;
use crate::{Device, Element, Event, Result};

/// Page-locked (pinned) host memory. Copies to and from it are faster, and asynchronous. Its slice accessors wait for
/// those copies, and fail as [`Device::synchronize`] does. Dropping it may wait for the device.
#[doc(alias("cudaMallocHost", "cudaHostAlloc"))]
#[derive(Debug)]
pub struct Pinned<T: Element> {
    memory: Memory,
    pub(super) fence: Fence,
    marker: PhantomData<T>,
}

/// An event that is recorded after the last copy to or from a pinned allocation.
#[derive(Debug)]
pub(super) struct Fence {
    pub device: Device,
    last: Mutex<LastCopy>,
}

#[derive(Debug, Default)]
enum LastCopy {
    #[default]
    None,
    Before(Event),
    /// No event could be recorded after it, so only a wait for the whole queue shows that it is done.
    Unrecorded,
}

impl Fence {
    /// Records the event again, after the work queued so far. If recording fails, synchronizes the device instead.
    pub fn advance(&self) -> Result<()> {
        let mut last = lock(&self.last);
        *last = self.device.record_as(false).map_or(LastCopy::Unrecorded, LastCopy::Before);
        if matches!(*last, LastCopy::Unrecorded) { self.device.synchronize() } else { Ok(()) }
    }

    fn wait(&self) -> Result<()> {
        match &*lock(&self.last) {
            LastCopy::None => Ok(()),
            LastCopy::Before(event) => event.synchronize(),
            LastCopy::Unrecorded => self.device.synchronize(),
        }
    }
}

impl<T: Element> Pinned<T> {
    /// Allocates `length` zeros, for copies to and from storage on `device`.
    pub fn zeroed(device: &Device, length: usize) -> Result<Self> {
        let (what, size) = ("pinned memory", [length, 1, 1]);
        check_size(what, XYZ, size, [usize::MAX; 3])?;
        ensure_shape!(
            size_of::<T>() > 0 && align_of::<T>() <= 256,
            "an element has at least 1 byte, and an alignment of at most 256"
        );
        let bytes = length as u128 * size_of::<T>() as u128;
        // The allocation uses host memory, so its size is checked against the CPU device.
        let (allocation, address) = allocate(&Device::cpu(), what, bytes, || {
            device.0.context.backend.allocate_pinned(bytes as usize)
        })?;
        let level = Level { place: Location::Linear { address, pitch: [0; 2], on_host: true }, size };
        let fence = Fence { device: device.clone(), last: Mutex::default() };
        Ok(Self {
            memory: Memory::new(device, Origin::Pinned(allocation), vec![level], true),
            fence,
            marker: PhantomData,
        })
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.memory.size()[0]
    }

    /// Waits for the copies that use this memory, and returns its elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.fence.wait()?;
        // SAFETY: no copy is writing the elements, and a new download would need `&mut self`.
        Ok(unsafe { &*self.elements() })
    }

    /// Waits for the copies that use this memory, and returns its elements mutably.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.fence.wait()?;
        // SAFETY: no copy is using the elements, and a new one would need to borrow `self`.
        Ok(unsafe { &mut *self.elements() })
    }

    pub(super) fn elements(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.memory.address() as *mut T, self.size())
    }
}

//! The checks and the copies behind [`Region`](crate::Region). They are not generic, so they are compiled only once.

use super::fill::fill;
use super::host_data::HostSlice;
use super::memory::Memory;
use super::pinned::Fence;
use crate::backend::Location;
use crate::error::ensure_shape;
use crate::limits::{XYZ, check_size};
use crate::{Device, Error, Result};

/// An untyped rectangular region of storage.
#[derive(Clone, Copy, Debug)]
pub struct RawRegion<'a> {
    device: &'a Device,
    pub place: Location,
    pub size: [usize; 3],
    axes: usize,
    /// The size of one element, in bytes.
    element: usize,
    is_buffer: bool,
}

impl<'a> RawRegion<'a> {
    /// A whole level of storage.
    pub fn whole(memory: &'a Memory, level: usize, axes: usize, element: usize) -> Self {
        let (place, size) = (memory.levels[level].place, memory.levels[level].size);
        Self { device: &memory.device, place, size, axes, element, is_buffer: memory.is_buffer }
    }

    /// Views the memory of a 1D buffer as a contiguous 3D region.
    pub fn dense(memory: &'a Memory, size: [usize; 3], element: usize) -> Self {
        let row = size[0] * element;
        let place =
            Location::Linear { address: memory.address(), pitch: [row, row * size[1]], on_host: false };
        Self { device: &memory.device, place, size, axes: 3, element, is_buffer: true }
    }

    /// Returns a subregion, after checking its bounds.
    pub fn region(self, origin: [usize; 3], size: [usize; 3]) -> Result<Self> {
        check_size("a region", XYZ, size, [usize::MAX; 3])?;
        for (axis, name) in XYZ.iter().enumerate() {
            let (start, end, length) =
                (origin[axis], origin[axis].saturating_add(size[axis]), self.size[axis]);
            ensure_shape!(
                end <= length,
                "the region spans {start}..{end} along {name}, but the storage ends at {length}"
            );
        }
        Ok(Self { place: self.place.offset(self.in_bytes(origin)), size, ..self })
    }

    /// # Safety
    ///
    /// The target's elements have the same size as this region's, and the caller has them borrowed mutably.
    pub unsafe fn download(&self, target: &HostSlice<'_>) -> Result<()> {
        let to = self.place_on_host(target)?;
        if target.fence.is_none() {
            // Check for a panic first, so that the output of a failed kernel is never copied to the host.
            self.device.synchronize()?;
        }
        // SAFETY: `to` is large enough for the region. The synchronization below, or else the fence, prevents host
        // access until the copy completes.
        let queued = unsafe { self.copy(self.place, to) };
        target.fence.map_or_else(|| self.device.synchronize(), Fence::advance).and(queued)
    }

    /// # Safety
    ///
    /// The source's elements have the same size as this region's. The caller has them borrowed, and has the storage
    /// borrowed mutably.
    pub unsafe fn upload(&self, source: &HostSlice<'_>) -> Result<()> {
        // SAFETY: the source is large enough for the region. The wait below, or else the fence, prevents host access
        // until the copy completes.
        let queued = unsafe { self.copy(self.place_on_host(source)?, self.place) };
        source.fence.map_or_else(|| self.device.wait(), Fence::advance).and(queued)
    }

    /// # Safety
    ///
    /// `element` has the bytes of one element of this region, and the caller has the storage borrowed mutably.
    pub unsafe fn fill(&self, element: &[u8]) -> Result<()> {
        // SAFETY: as the caller promises. The region lies within the storage.
        unsafe { fill(self.device, self.place, self.size, element) }
    }

    /// # Safety
    ///
    /// Both regions have the same element size, and the caller has this region's storage borrowed mutably.
    pub unsafe fn copy_from(&self, source: &RawRegion<'_>) -> Result<()> {
        self.device.check_same(source.device, "the source of the copy")?;
        // SAFETY: both sides are large enough for the copy, and the mutable borrow rules out an overlap.
        unsafe {
            if source.size == self.size {
                self.copy(source.place, self.place)
            } else if let Some(from) = source.folded(self.size) {
                self.copy(from, self.place)
            } else if let Some(to) = self.folded(source.size) {
                source.copy(source.place, to)
            } else {
                let (from, to) = (&source.size[..source.axes], &self.size[..self.axes]);
                Err(Error::Shape { reason: format!("cannot copy the size {from:?} into the size {to:?}") })
            }
        }
    }

    /// Checks that the host memory is valid for a copy of this region, and returns its address and pitches.
    fn place_on_host(&self, host: &HostSlice<'_>) -> Result<Location> {
        if let Some(fence) = host.fence {
            self.device.check_same(&fence.device, "the pinned memory")?;
        }
        let strides = host.layout.strides(host.length, &self.size[..self.axes])?;
        Ok(Location::Linear {
            address: host.address,
            pitch: strides.map(|stride| stride * self.element),
            on_host: true,
        })
    }

    /// # Safety
    ///
    /// Both sides are large enough for this region, and do not overlap. Host memory is not accessed or freed until the
    /// copy completes.
    unsafe fn copy(&self, from: Location, to: Location) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.device.0.queue.copy(from, to, self.in_bytes(self.size)) }
    }

    /// Reshapes this region into a contiguous region of `size`, if it is part of a 1D buffer and has that many
    /// elements.
    fn folded(&self, size: [usize; 3]) -> Option<Location> {
        let Location::Linear { address, on_host, .. } = self.place else { return None };
        let row = size[0] * self.element;
        (self.axes == 1 && self.is_buffer && self.size[0] == size.iter().product::<usize>())
            .then_some(Location::Linear { address, pitch: [row, row * size[1]], on_host })
    }

    fn in_bytes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        [x * self.element, y, z]
    }
}

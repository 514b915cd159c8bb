//! Buffers over memory that another library owns.

use std::ops::Deref;
use std::sync::Mutex;

use super::memory::{Memory, Origin};
use crate::backend::{Level, Location};
use crate::error::ensure_shape;
use crate::limits::{MAX_AXIS_LENGTH, XYZ, check_size};
use crate::{Buffer, Device, Element, Rank, Result};

fn needs_drop<T>(_: &T) -> bool {
    std::mem::needs_drop::<T>()
}

impl<D: Rank, T: Element> Buffer<D, T> {
    /// Wraps another library's memory, which `owner` keeps allocated. `pitch` has the same meaning as in
    /// [`from_raw`](Self::from_raw).
    ///
    /// Dropping the buffer does not wait. `owner` is dropped once the work queued up to that point has completed:
    /// immediately if it already has, and otherwise on the next thread that allocates, drops storage or synchronizes on
    /// the same hardware. It has always been dropped after [`Device::synchronize`]. An owner that contains a `Device`
    /// keeps that hardware's context open until then.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, it is a host pointer). Every byte from there to the last element is
    /// initialized, is writable if the buffer is written to, and stays allocated until `owner` is dropped.
    ///
    /// Every other access to those bytes follows the rules of [`from_raw`](Self::from_raw). The rules apply to queued
    /// work even after the buffer is dropped.
    pub unsafe fn from_owner(
        device: &Device,
        address: u64,
        size: D::Of<usize>,
        pitch: D::Of<usize>,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        let owner = needs_drop(&owner).then(|| Mutex::new(Box::new(owner) as _));
        Self::borrow(device, address, size, pitch, Origin::Owner(owner))
    }

    /// Wraps memory that another library owns and will free. `pitch` has the strides in bytes between elements, rows
    /// and planes, like NumPy's strides but with x first. The first stride must be the size of `T`.
    ///
    /// Dropping this buffer waits for the device. [`from_owner`](Self::from_owner) avoids that wait.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, it is a host pointer). Every byte from there to the last element is
    /// initialized, is writable, and stays allocated until the buffer is dropped, which waits for the buffer's work.
    ///
    /// Every other access to those bytes, whether by their owner, a host reference or another buffer, happens only
    /// before or after the work that uses this buffer, and not while a handle or a region borrows the buffer. No single
    /// copy or launch writes the bytes through one buffer and accesses them through another. After
    /// [`move_to`](Self::move_to), the work that uses this buffer is on the other queue.
    pub unsafe fn from_raw(
        device: &Device,
        address: u64,
        size: D::Of<usize>,
        pitch: D::Of<usize>,
    ) -> Result<Self> {
        Self::borrow(device, address, size, pitch, Origin::Raw)
    }

    fn borrow(
        device: &Device,
        address: u64,
        size: D::Of<usize>,
        pitch: D::Of<usize>,
        origin: Origin,
    ) -> Result<Self> {
        let (size, [element, row, plane]) = (D::pad(size, 1), D::pad(pitch, 0));
        check_size("a buffer", XYZ, size, [MAX_AXIS_LENGTH; 3])?;
        ensure_shape!(
            element == size_of::<T>(),
            "the pitch along x is {element} bytes, but an element has {}",
            size_of::<T>()
        );
        let (least_row, least_plane) = (size[0] * element, row.saturating_mul(size[1]));
        ensure_shape!(
            D::AXES < 2 || (least_row..=MAX_AXIS_LENGTH).contains(&row),
            "the pitch of the rows is {row} bytes, and must be {least_row} to {MAX_AXIS_LENGTH}"
        );
        ensure_shape!(
            D::AXES < 3 || plane >= least_plane,
            "the pitch of the planes is {plane} bytes, but a plane has {least_plane}"
        );
        let level = Level { place: Location::Linear { address, pitch: [row, plane], on_host: false }, size };
        Self::over(Memory::new(device, origin, vec![level], true))
    }
}

/// A [`Buffer`] over another library's memory that must not be written. It dereferences to `&Buffer`, and never to
/// `&mut Buffer`.
#[derive(Debug)]
pub struct ReadOnlyBuffer<D: Rank, T: Element>(Buffer<D, T>);

impl<D: Rank, T: Element> ReadOnlyBuffer<D, T> {
    /// [`Buffer::from_owner`], for memory that cutex only reads.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, it is a host pointer). Every byte from there to the last element is
    /// initialized, and stays allocated until `owner` is dropped.
    ///
    /// Other code may read those bytes at any time. It may write them only before or after the work that uses this
    /// buffer, and not while a handle or a region borrows the buffer.
    pub unsafe fn from_owner(
        device: &Device,
        address: u64,
        size: D::Of<usize>,
        pitch: D::Of<usize>,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: as the caller promises. Every method that writes a buffer takes `&mut`, which this type never
        // exposes.
        unsafe { Buffer::from_owner(device, address, size, pitch, owner) }.map(Self)
    }
}

impl<D: Rank, T: Element> Deref for ReadOnlyBuffer<D, T> {
    type Target = Buffer<D, T>;

    fn deref(&self) -> &Buffer<D, T> {
        &self.0
    }
}

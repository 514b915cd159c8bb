//! Buffers over memory that another library owns.

use std::ops::Deref;
use std::sync::Mutex;

use super::memory::{Memory, Origin};
use crate::backend::{Level, Place};
use crate::error::ensure_shape;
use crate::limits::{AXIS, XYZ, check_size};
use crate::{Buffer, Device, Element, Rank, Result};

fn needs_drop<T>(_: &T) -> bool {
    std::mem::needs_drop::<T>()
}

impl<D: Rank, T: Element> Buffer<D, T> {
    /// A buffer over another library's memory, which `owner` keeps allocated. `pitch` is that of
    /// [`from_raw`](Self::from_raw).
    ///
    /// Dropping the buffer does not wait. `owner` is dropped once the work that was queued by then is done: at once if
    /// it is, and otherwise on the thread that next allocates, drops storage or waits on the same hardware. After
    /// [`Device::synchronize`] it is gone. An owner that holds a `Device` keeps that hardware open until then.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, a pointer), and every byte from there to the last element is
    /// initialized, may be written if the buffer is, and stays allocated until `owner` is dropped.
    ///
    /// All else that reaches those bytes does so as [`from_raw`](Self::from_raw) requires. That holds for queued work
    /// even after the buffer is dropped.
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

    /// A buffer over memory that another library owns, and will free. `pitch` has the bytes from one element, row
    /// and plane to the next, as NumPy's strides do but with x first; the first is the size of `T`.
    ///
    /// [`from_owner`](Self::from_owner) gives a buffer that is dropped without a wait.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, a pointer), and every byte from there to the last element is
    /// initialized, may be written, and stays allocated until the buffer is dropped, which waits for its work.
    ///
    /// All else that reaches those bytes, be it their owner, a host reference or another buffer, does so only before or
    /// after the work that uses this buffer, and not while a handle or a region borrows it. No one copy or launch
    /// writes them through one buffer and reaches them through another. After [`move_to`](Self::move_to), that work
    /// is on the other queue.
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
        check_size("a buffer", XYZ, size, [AXIS; 3])?;
        ensure_shape!(
            element == size_of::<T>(),
            "the pitch along x is {element} bytes, but an element has {}",
            size_of::<T>()
        );
        let (least_row, least_plane) = (size[0] * element, row.saturating_mul(size[1]));
        ensure_shape!(
            D::AXES < 2 || (least_row..=AXIS).contains(&row),
            "the pitch of the rows is {row} bytes, and must be {least_row} to {AXIS}"
        );
        ensure_shape!(
            D::AXES < 3 || plane >= least_plane,
            "the pitch of the planes is {plane} bytes, but a plane has {least_plane}"
        );
        let level = Level { place: Place::Linear { address, pitch: [row, plane], on_host: false }, size };
        Self::over(Memory::new(device, origin, vec![level], true))
    }
}

/// A [`Buffer`] over another library's memory that must not be written. It gives `&Buffer`, and never `&mut Buffer`.
#[derive(Debug)]
pub struct ReadOnlyBuffer<D: Rank, T: Element>(Buffer<D, T>);

impl<D: Rank, T: Element> ReadOnlyBuffer<D, T> {
    /// [`Buffer::from_owner`], for memory that cutex only reads.
    ///
    /// # Safety
    ///
    /// `address` is on this device (on the CPU, a pointer), and every byte from there to the last element is
    /// initialized, and stays allocated until `owner` is dropped.
    ///
    /// Anything may read those bytes at any time. Whatever writes them does so only before or after the work that uses
    /// this buffer, and not while a handle or a region borrows it.
    pub unsafe fn from_owner(
        device: &Device,
        address: u64,
        size: D::Of<usize>,
        pitch: D::Of<usize>,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: as the caller promises. Every way to write a buffer takes `&mut`, which this type never gives.
        unsafe { Buffer::from_owner(device, address, size, pitch, owner) }.map(Self)
    }
}

impl<D: Rank, T: Element> Deref for ReadOnlyBuffer<D, T> {
    type Target = Buffer<D, T>;

    fn deref(&self) -> &Buffer<D, T> {
        &self.0
    }
}

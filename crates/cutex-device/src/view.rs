//! Addresses within buffers.

use crate::rank::within;
use crate::{Rank, arch};

/// The widest access, in bytes and at most 16, that divides the size of `T`. Buffers and shared memory
/// are aligned to it.
pub const fn access_width<T>() -> usize {
    // This is a `const` block because rust-cuda miscompiles this `trailing_zeros` when it is evaluated at run time.
    const { 1 << (size_of::<T>() | 16).trailing_zeros() }
}

/// The fields of a handle to a buffer. The address and the pitches are multiples of the [`access_width`].
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawView {
    /// The address of element 0.
    pub address: u64,
    /// Bytes from one plane to the next.
    pub plane: u64,
    /// For an output, the ID of the launch that it was passed to, or 0.
    pub launch: u64,
    /// Elements along each axis.
    pub size: [u32; 3],
    /// Bytes from one row to the next.
    pub row: u32,
    /// The ID of the device that owns the buffer. GPUs have odd IDs.
    pub owner: u32,
}

/// The memory space that an address points into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    /// Device memory that nothing writes during the launch.
    ReadOnly,
    Global,
    Shared,
}

/// Memory in which threads can race, and whose accesses the CPU device therefore checks. The field is the
/// number of axes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(target_arch = "nvptx64", allow(dead_code))]
pub(crate) enum Checked {
    Shared,
    Scatter(usize),
    Surface(usize),
}

impl RawView {
    /// The address of an element, without a bounds check.
    #[inline(always)]
    pub(crate) fn address_of<D: Rank, T>(&self, [x, y, z]: [u32; 3]) -> u64 {
        arch::assert_accessible(self.owner);
        let row = if D::AXES > 1 { u64::from(y) * u64::from(self.row) } else { 0 };
        let plane = if D::AXES > 2 { u64::from(z).wrapping_mul(self.plane) } else { 0 };
        self.address.wrapping_add(plane).wrapping_add(row).wrapping_add(u64::from(x) * size_of::<T>() as u64)
    }

    /// The address of an element. Panics if the index is out of range.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn checked_address<D: Rank, T>(&self, index: [u32; 3]) -> u64 {
        if !within::<D>(index, self.size) {
            arch::out_of_range(D::AXES, index, self.size);
        }
        self.address_of::<D, T>(index)
    }
}

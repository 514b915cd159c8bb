//! Loads and stores.

use crate::view::Space;

/// # Safety
///
/// `address` points to a `T` that no other thread writes concurrently.
#[inline(always)]
pub(crate) unsafe fn load<T: Copy>(_: Space, address: u64) -> T {
    // SAFETY: as the caller promises.
    unsafe { (address as *const T).read_unaligned() }
}

/// # Safety
///
/// `address` points to `N` consecutive elements that no other thread writes concurrently.
#[inline(always)]
pub(crate) unsafe fn load_run<T: Copy, const N: usize>(space: Space, address: u64) -> [T; N] {
    // SAFETY: as the caller promises.
    unsafe { load(space, address) }
}

/// # Safety
///
/// `address` points to a `T` that no other thread accesses concurrently.
#[inline(always)]
pub(crate) unsafe fn store<T: Copy>(_: Space, address: u64, value: T) {
    // SAFETY: as the caller promises.
    unsafe { (address as *mut T).write_unaligned(value) }
}

#[inline(always)]
pub(crate) fn prefetch(_address: u64) {}

//! Loads and stores.

use crate::view::Space;

/// # Safety
///
/// A `T` lies at the address, and no other thread writes it meanwhile.
#[inline(always)]
pub(crate) unsafe fn load<T: Copy>(_: Space, address: u64) -> T {
    // SAFETY: as the caller promises.
    unsafe { (address as *const T).read_unaligned() }
}

/// # Safety
///
/// `N` elements lie at the address, and no other thread writes them meanwhile.
#[inline(always)]
pub(crate) unsafe fn load_run<T: Copy, const N: usize>(space: Space, address: u64) -> [T; N] {
    // SAFETY: as the caller promises.
    unsafe { load(space, address) }
}

/// # Safety
///
/// A `T` lies at the address, and no other thread reaches it meanwhile.
#[inline(always)]
pub(crate) unsafe fn store<T: Copy>(_: Space, address: u64, value: T) {
    // SAFETY: as the caller promises.
    unsafe { (address as *mut T).write_unaligned(value) }
}

#[inline(always)]
pub(crate) fn prefetch(_address: u64) {}

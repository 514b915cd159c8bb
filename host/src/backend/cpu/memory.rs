//! The CPU device's allocator, which uses host memory.

use std::alloc::{self, Layout};

use crate::Limits;
use crate::backend::Allocation;

const ALIGNMENT: usize = Limits::CPU.address_alignment;
/// Huge pages reduce the page faults of a large image, and the TLB misses of a walk down its columns.
#[cfg(all(target_os = "linux", not(miri)))]
const HUGE_PAGE: usize = 2 << 20;

/// Returns a zeroed allocation and its first aligned address. Aligning here, not in the `Layout`, lets the allocator
/// return fresh zero pages without writing to them.
pub fn allocate(bytes: usize) -> Option<(Allocation, u64)> {
    let layout = Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, 1).ok()?;
    // SAFETY: the size is not zero.
    let base = unsafe { alloc::alloc_zeroed(layout) } as u64;
    #[cfg(all(target_os = "linux", not(miri)))]
    if base != 0 && bytes >= 2 * HUGE_PAGE {
        let start = base.next_multiple_of(HUGE_PAGE as u64);
        // SAFETY: `madvise` is only a hint here, and the range lies within the allocation.
        unsafe {
            libc::madvise(
                start as _,
                (bytes - (start - base) as usize) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    (base != 0)
        .then(|| (Allocation::Linear { base, bytes: layout.size() }, base.next_multiple_of(ALIGNMENT as u64)))
}

/// # Safety
///
/// The allocation came from [`allocate`], and is not used again.
pub unsafe fn free(allocation: Allocation) {
    if let Allocation::Linear { base, bytes } = allocation {
        // SAFETY: `allocate` allocated `base` with this layout.
        unsafe { alloc::dealloc(base as *mut u8, Layout::from_size_align_unchecked(bytes, 1)) }
    }
}

//! Host memory, as the CPU device's own.

use std::alloc::{self, Layout};

use crate::Limits;
use crate::backend::Allocation;

const ALIGNMENT: usize = Limits::CPU.address_alignment;
/// With pages of this size, a large image costs fewer faults, and a walk down its columns fewer misses.
#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

/// Aligning by hand lets the allocator hand out pages that are zero already, without touching them.
pub fn allocate(bytes: usize) -> Option<(Allocation, u64)> {
    let layout = Layout::from_size_align(bytes.checked_add(ALIGNMENT)?, 1).ok()?;
    // SAFETY: the size is not zero.
    let base = unsafe { alloc::alloc_zeroed(layout) } as u64;
    #[cfg(target_os = "linux")]
    if base != 0 && bytes >= 2 * HUGE_PAGE {
        let start = base.next_multiple_of(HUGE_PAGE as u64);
        // SAFETY: it is only advice, about pages within the allocation.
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
/// [`allocate`] made the allocation, and nothing uses it again.
pub unsafe fn free(allocation: Allocation) {
    if let Allocation::Linear { base, bytes } = allocation {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(base as *mut u8, Layout::from_size_align_unchecked(bytes, 1)) }
    }
}

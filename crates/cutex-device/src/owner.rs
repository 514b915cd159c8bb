//! The IDs of the queues that own storage.

/// Whether the ID of a queue, which every handle has as its `owner`, is that of a GPU.
#[inline(always)]
pub(crate) const fn is_gpu(owner: u32) -> bool {
    owner & 1 == 1
}

//! A cache of dropped allocations that cannot go to a memory pool: arrays, and buffers on a device without pools.
//!
//! Freeing such an allocation synchronizes the whole GPU, so it is cached and reused for storage of the same layout.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::Result;
use crate::backend::{self, Allocation, ArraySpec, Event, Location, Queue};
use crate::sync::lock;

/// The cache is kept small enough that a linear search costs less than any driver call.
const MOST_ENTRIES: usize = 64;

/// The cache key: an allocation is reused only for an identical layout.
#[derive(Clone, PartialEq)]
pub enum Layout {
    /// Linear memory of this size in bytes.
    Linear(usize),
    Array(ArraySpec),
}

/// An allocation, with the location of each level.
pub struct Block {
    pub layout: Layout,
    pub bytes: usize,
    pub allocation: Allocation,
    pub places: Vec<Location>,
}

struct Entry {
    block: Block,
    /// The ID of the queue that last used the block. `event` was recorded after that use.
    queue: u32,
    event: Box<dyn Event>,
}

pub struct Cache {
    backend: Arc<dyn backend::Context>,
    /// The entries, oldest first.
    entries: Mutex<VecDeque<Entry>>,
}

fn total(entries: &VecDeque<Entry>) -> u64 {
    entries.iter().map(|entry| entry.block.bytes as u64).sum()
}

impl Cache {
    pub fn new(backend: Arc<dyn backend::Context>) -> Self {
        Self { backend, entries: Mutex::default() }
    }

    pub fn bytes(&self) -> u64 {
        total(&lock(&self.entries))
    }

    /// Whether a block of this size is small enough to be cached.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes as u64 <= self.backend.reuse_limit()
    }

    /// Removes and returns a block that this queue can reuse: its last use has completed, or was on the same queue.
    pub fn take(&self, queue: u32, layout: &Layout) -> Option<Block> {
        let suits = |entry: &Entry| {
            entry.block.layout == *layout && (entry.queue == queue || entry.event.is_done().unwrap_or(false))
        };
        let mut entries = lock(&self.entries);
        let index = entries.iter().rposition(suits)?;
        entries.remove(index).map(|entry| entry.block)
    }

    /// Adds a block to the cache. This waits only if older blocks must be freed to make room.
    ///
    /// # Safety
    ///
    /// The block is live in this context, and all work that uses it is ordered before the queue's next operation.
    pub unsafe fn put(&self, number: u32, queue: &dyn Queue, block: Block) -> Result<()> {
        let event = queue.record(false)?;
        lock(&self.entries).push_back(Entry { block, queue: number, event });
        self.shrink_to(self.backend.reuse_limit())
    }

    /// Frees the oldest blocks, waiting for the last use of each, until at most `bytes` remain.
    pub fn shrink_to(&self, bytes: u64) -> Result<()> {
        loop {
            let mut entries = lock(&self.entries);
            let is_over = total(&entries) > bytes || entries.len() > MOST_ENTRIES;
            let Some(entry) = entries.pop_front_if(|_| is_over) else { return Ok(()) };
            drop(entries);
            entry.event.wait()?;
            // SAFETY: the block's last use has completed, and it has been removed from the cache.
            unsafe { self.backend.free(entry.block.allocation) };
        }
    }
}

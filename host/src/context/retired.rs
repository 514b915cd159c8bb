//! Deferred destruction: keeps dropped resources alive until the work that was queued before the drop completes.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use crate::Result;
use crate::backend::{self, Event, Queue};
use crate::sync::lock;

/// Resources that queued work may still use. They are leaked if waiting for that work fails.
#[derive(Default)]
pub struct PendingRelease {
    /// Each texture or surface object, and whether it is a texture.
    pub objects: Vec<(u64, bool)>,
    /// Any other value to keep alive, such as the owner of borrowed memory.
    pub owner: ManuallyDrop<Option<Box<dyn Send>>>,
}

struct Entry {
    /// The ID of the queue on which `event` was recorded.
    queue: u32,
    event: Box<dyn Event>,
    remains: PendingRelease,
}

pub struct Retired {
    backend: Arc<dyn backend::Context>,
    entries: Mutex<Vec<Entry>>,
}

impl Retired {
    pub fn new(backend: Arc<dyn backend::Context>) -> Self {
        Self { backend, entries: Mutex::default() }
    }

    /// Keeps `remains` alive until the work that is now in `queue` completes. This does not wait.
    ///
    /// # Safety
    ///
    /// The objects are live in this context, and only that work uses them.
    pub unsafe fn push(&self, number: u32, queue: &dyn Queue, remains: PendingRelease) {
        if (remains.owner.is_some() || !remains.objects.is_empty())
            && let Ok(event) = queue.record(false)
        {
            lock(&self.entries).push(Entry { queue: number, event, remains });
        }
        self.collect();
    }

    /// Releases every entry whose work has completed. This does not wait.
    pub fn collect(&self) {
        // If an event is still pending, so are the later events of its queue, and they need not be queried.
        let mut busy = Vec::new();
        let is_done = |entry: &mut Entry| {
            if !busy.contains(&entry.queue) && !entry.event.is_done().unwrap_or(false) {
                busy.push(entry.queue);
            }
            !busy.contains(&entry.queue)
        };
        let done: Vec<_> = lock(&self.entries).extract_if(.., is_done).collect();
        // The lock is not held here, because an owner may drop more storage.
        for entry in done {
            // SAFETY: the entry's event has completed, and so has all work that used its resources.
            unsafe { self.release(entry.remains) };
        }
    }

    /// Waits for the work of every entry, and releases them all.
    pub fn finish(&self) -> Result<()> {
        loop {
            let entries = std::mem::take(&mut *lock(&self.entries));
            if entries.is_empty() {
                return Ok(());
            }
            for entry in entries {
                entry.event.wait()?;
                // SAFETY: the entry's event has completed, and so has all work that used its resources.
                unsafe { self.release(entry.remains) };
            }
        }
    }

    /// # Safety
    ///
    /// The objects are live in this context, and no pending or future work uses anything in `remains`.
    pub unsafe fn release(&self, remains: PendingRelease) {
        for (object, is_texture) in remains.objects {
            // SAFETY: as the caller promises.
            unsafe { self.backend.destroy_object(object, is_texture) };
        }
        drop(ManuallyDrop::into_inner(remains.owner));
    }
}

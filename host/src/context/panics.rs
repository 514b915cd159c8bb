//! Reports the panics of kernels that run asynchronously, after their launch has returned.
//!
//! Each queue has a *report word*: a `u32` in pinned memory, whose address is passed to every launch. A thread that
//! panics writes a nonzero panic number there. A queue that waits for another queue also checks that queue's word,
//! because it may go on to use incomplete results.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::backend::{self, Allocation};
use crate::sync::lock;
use crate::{Error, Result};

/// Allocating pinned memory takes milliseconds, so one page supplies the words of many queues.
const PAGE_BYTES: usize = 4096;

/// The allocator of one context's report words.
pub struct ReportWords {
    backend: Arc<dyn backend::Context>,
    pages: Mutex<Vec<Allocation>>,
    /// The addresses of the words that are zero and unused.
    spare: Arc<Mutex<Vec<u64>>>,
}

/// One report word. Only devices, their events and the context own references to it, so its page outlives it.
pub struct Report {
    address: u64,
    /// Whether the word's queue has been dropped and all its work has completed.
    is_final: AtomicBool,
    spare: Arc<Mutex<Vec<u64>>>,
}

/// A queue's reference to its own report. Dropping it, after the queue's last work, marks the report as final.
pub struct OwnReport(Arc<Report>);

/// The reports that determine whether one queue's results are complete.
pub struct Panics {
    /// The address of the queue's own report word, duplicated here so that launches need no lock.
    address: AtomicU64,
    reports: Mutex<Reports>,
}

struct Reports {
    own: Option<OwnReport>,
    watched: Vec<Arc<Report>>,
}

impl ReportWords {
    pub fn new(backend: Arc<dyn backend::Context>) -> Self {
        Self { backend, pages: Mutex::default(), spare: Arc::default() }
    }

    fn take(&self) -> Result<OwnReport> {
        let mut spare = lock(&self.spare);
        if spare.is_empty()
            && let Some((page, start)) = self.backend.allocate_pinned(PAGE_BYTES)?
        {
            lock(&self.pages).push(page);
            spare.extend((start..start + PAGE_BYTES as u64).step_by(size_of::<u32>()));
        }
        let address = spare
            .pop()
            .ok_or_else(|| Error::Unavailable { reason: "the host is out of pinned memory".into() })?;
        Ok(OwnReport(Arc::new(Report { address, is_final: false.into(), spare: self.spare.clone() })))
    }

    /// # Safety
    ///
    /// No `Report` is left, and no running kernel has the address of a report word.
    pub unsafe fn free(&mut self) {
        // SAFETY: as the caller promises.
        lock(&self.pages).drain(..).for_each(|page| unsafe { self.backend.free(page) });
    }
}

impl Report {
    /// The panic number, or 0 if no kernel has panicked.
    fn number(&self) -> u32 {
        // SAFETY: the word is aligned, outlives `self`, and is only written by single 32-bit stores.
        unsafe { AtomicU32::from_ptr(self.address as _) }.load(Ordering::Relaxed)
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        // A word that recorded a panic is never reused, because a launch that raced with `recover` may still write to
        // it.
        if self.number() == 0 {
            lock(&self.spare).push(self.address);
        }
    }
}

impl Drop for OwnReport {
    fn drop(&mut self) {
        self.0.is_final.store(true, Ordering::Release);
    }
}

impl Reports {
    fn all(&self) -> impl Iterator<Item = &Arc<Report>> {
        self.own.iter().map(|own| &own.0).chain(&self.watched)
    }
}

impl Panics {
    pub fn new(words: &ReportWords) -> Result<Self> {
        let own = words.take()?;
        Ok(Self {
            address: own.0.address.into(),
            reports: Mutex::new(Reports { own: Some(own), watched: Vec::new() }),
        })
    }

    /// The address to which a launch writes its panic number.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address.load(Ordering::Relaxed)
    }

    /// Returns an error if any of the reports has recorded a panic.
    pub fn check(&self, backend: &dyn backend::Context) -> Result<()> {
        let number = lock(&self.reports).all().map(|report| report.number()).find(|&number| number != 0);
        number.and_then(|number| backend.panic(number)).map_or(Ok(()), Err)
    }

    /// The reports of this queue and of the queues that it has waited for.
    pub fn reports(&self) -> Vec<Arc<Report>> {
        lock(&self.reports).all().cloned().collect()
    }

    /// Watches another queue's reports, so that its panics are errors on this queue too.
    pub fn watch(&self, others: &[Arc<Report>]) {
        let mut reports = lock(&self.reports);
        reports.watched.retain(|report| !report.is_final.load(Ordering::Acquire) || report.number() != 0);
        for other in others {
            if !reports.all().any(|report| Arc::ptr_eq(report, other)) {
                reports.watched.push(other.clone());
            }
        }
    }

    /// Clears all panics so far, for this queue only. The queue must be idle.
    pub fn forget(&self, words: &ReportWords) -> Result<()> {
        let mut reports = lock(&self.reports);
        reports.watched.retain(|report| report.number() == 0);
        // Other queues may still need to read the old word, so it is replaced and not zeroed.
        if reports.all().any(|report| report.number() != 0) {
            let own = words.take()?;
            self.address.store(own.0.address, Ordering::Relaxed);
            reports.own = Some(own);
        }
        Ok(())
    }

    /// Takes the queue's own report, when the queue is dropped.
    pub fn close(&mut self) -> Option<OwnReport> {
        lock(&self.reports).own.take()
    }
}

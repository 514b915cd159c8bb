//! A locking helper, and a registry of shared values.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::Result;

/// Locks a mutex and ignores poisoning, because no code in this crate leaves data inconsistent when it panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A map from keys to shared values. Each value lives until its last user drops it.
pub struct Registry<T>(Mutex<Vec<(usize, Weak<T>)>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get_or_make(&self, key: usize, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut entries = lock(&self.0);
        entries.retain(|(_, value)| value.strong_count() > 0);
        let mut with_key = entries.iter().filter(|entry| entry.0 == key);
        if let Some(value) = with_key.find_map(|(_, value)| value.upgrade()) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        entries.push((key, Arc::downgrade(&value)));
        Ok(value)
    }
}

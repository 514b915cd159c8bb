//! Runs long work on cutex's own threads, while the calling thread watches for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cutex::Device;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// This process's thread pool. The child of a `fork` inherits no threads, so rayon's global pool cannot be used.
fn pool(_: Python<'_>) -> Result<&'static ThreadPool> {
    // The mutex is locked only under the GIL, so it is never held during a `fork`.
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.filter(|(process, _)| *process == std::process::id()) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
    Ok(known.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

/// Runs `work` without the GIL. If a signal handler raises an exception, the cancellation flag is set and the device is
/// interrupted, and the exception is returned once the work has ended.
pub fn run<T: Send>(
    py: Python<'_>,
    device: Option<&Device>,
    work: impl FnOnce(&AtomicBool) -> Result<T> + Send,
) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    watch(py, device, &mut |is_cancelled| result = work.take().map(|work| work(is_cancelled)))?;
    result.unwrap_or_else(|| unreachable!("the scope has waited for the work"))
}

fn watch(py: Python<'_>, device: Option<&Device>, work: &mut (dyn FnMut(&AtomicBool) + Send)) -> Result<()> {
    let (pool, is_cancelled) = (pool(py)?, &AtomicBool::new(false));
    let mut outcome = Ok(());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (running, ended) = channel::<()>();
            scope.spawn(move |_| {
                work(is_cancelled);
                drop(running);
            });
            while outcome.is_ok() && ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                outcome = Python::attach(|py| py.check_signals());
            }
            is_cancelled.store(outcome.is_err(), Relaxed);
            device.inspect(|device| device.set_interrupted(outcome.is_err()));
        });
    });
    device.inspect(|device| device.set_interrupted(false));
    Ok(outcome?)
}

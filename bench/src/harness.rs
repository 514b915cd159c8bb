//! Times cutex against a peer, checks that their outputs agree, and reports the result.

use std::ffi::c_void;

use anyhow::{Context, Result, ensure};
use cutex::Device;
use libloading::Library;
use rand::{Rng, SeedableRng};

/// The number of rounds, in each of which cutex and the peer run once. The first is a warm-up, and the median of the
/// others is reported.
const ROUNDS: usize = 16;

pub struct Harness {
    pub device: Device,
    library: Library,
    compiler: String,
}

impl Harness {
    pub fn new(device: Device, library: &str, compiler: String) -> Result<Self> {
        // SAFETY: it is the library that run.sh has just built.
        Ok(Self { device, library: unsafe { Library::new(library) }?, compiler })
    }

    /// Returns a closure that calls a peer's function on our stream.
    ///
    /// # Safety
    ///
    /// `job` must be the struct that the function takes, and the memory that it refers to must outlive the calls.
    pub unsafe fn peer<J>(&self, name: &'static str, job: J) -> Result<impl FnMut() -> Result<()>> {
        // SAFETY: every peer has this type.
        let function = unsafe {
            self.library.get::<unsafe extern "C" fn(*mut c_void, *const c_void) -> i32>(name.as_bytes())
        }?;
        let stream = self.device.cuda_stream().context("the peers need a GPU")?;
        Ok(move || {
            // SAFETY: the caller guarantees that `job` is the function's struct, and that its memory is still
            // allocated.
            let status = unsafe { function(stream, (&raw const job).cast()) };
            ensure!(status == 0, "{name} failed with the status {status}");
            Ok(())
        })
    }

    /// Returns the seconds per call of `ours` and of `peer`, timed by device events around `calls` consecutive calls.
    pub fn race(
        &self,
        calls: usize,
        mut ours: impl FnMut() -> Result<()>,
        mut peer: impl FnMut() -> Result<()>,
    ) -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (times, work) in
                times.iter_mut().zip([&mut ours as &mut dyn FnMut() -> Result<()>, &mut peer])
            {
                let start = self.device.record()?;
                (0..calls).try_for_each(|_| work())?;
                times.push(self.device.record()?.elapsed_since(&start)?.as_secs_f64() / calls as f64);
            }
        }
        Ok(times.map(|times| median(times[1..].to_vec())))
    }

    /// Prints a table row. The target is met if our time divided by the peer's is at most `most`.
    pub fn report(&self, name: &str, peer: &str, [ours, theirs]: [f64; 2], most: f64) {
        let (ratio, bound, met) =
            (format!("{:.3}", ours / theirs), format!("at most {most}"), ours / theirs <= most);
        let [ours, theirs] = [ours, theirs].map(|seconds| format!("{:.2} us", seconds * 1e6));
        println!(
            "| {name} | {} | {ours} | {peer} | {theirs} | {ratio} | {bound}: {} |",
            self.compiler,
            if met { "met" } else { "MISSED" }
        );
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Values in `0..1`.
pub fn random(count: usize) -> Vec<f32> {
    rand_pcg::Pcg64::seed_from_u64(1).random_iter().take(count).collect()
}

/// Fails unless the values agree, and are not mostly zeros.
pub fn check(name: &str, pairs: impl Iterator<Item = (f32, f32)>, tolerance: f32) -> Result<()> {
    let (mut count, mut filled) = (0usize, 0);
    for (ours, theirs) in pairs {
        ensure!(
            (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0),
            "{name}: value {count} is {ours}, and the peer's is {theirs}"
        );
        (count, filled) = (count + 1, filled + usize::from(ours != 0.0));
    }
    ensure!(filled > count / 4, "{name}: the output is mostly zeros");
    Ok(())
}

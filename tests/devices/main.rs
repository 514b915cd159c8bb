//! Runs every test body on every device, as `FILE::TEST::cpu` and `FILE::TEST::cuda`.
//!
//! The files that are about storage and ordering also run as `FILE::TEST::deferred`: on a CPU device that does queued
//! work only when something waits for it, and that fills new and freed memory with NaN.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CUTEX_REQUIRE_GPU` | Without a GPU, its tests fail; otherwise they are skipped |
//! | `CUTEX_QUICK` | Fewer and smaller cases, for the sanitizer and the checking device |
//! | `CUTEX_SEED` | The first seed of the random cases |
//! | `CUTEX_SWEEP` | How many millions of arguments the maths functions are checked on; the default is 1 |
//! | `CUTEX_RECORDING` | Another file to check in place of `data/h200.npz` |
//! | `CUTEX_PROGRAMS` | The folder of `cutex` and the examples, if it is not Cargo's |

mod algorithms;
mod antialias;
mod blocks;
mod checking;
mod cleaning;
mod cli;
mod collectives;
mod copies;
mod ellipsoids;
mod filters;
mod fourier;
mod fuzz;
mod half;
mod interop;
mod jobs;
mod launches;
mod mipmaps;
mod numbers;
mod ordering;
mod pitfalls;
mod pool;
mod porting;
mod recorded;
mod rgb;
mod shared_arrays;
mod slabs;
mod stress;
mod support;
mod tomo;
mod warp;

use std::sync::OnceLock;

use cutex::Device;
use libtest_mimic::{Arguments, Trial};

// `#[kernel]` looks for it at the root.
use crate::launches::MODULE;

/// Each kind of device, and the marks of the tests that it leaves out.
const DEVICES: [(&str, &[&str]); 3] =
    [("cpu", &["gpu", "queued", "deferred"]), ("deferred", &["gpu", "cpu"]), ("cuda", &["cpu", "deferred"])];
const DEFERRED_FILES: [&str; 8] =
    ["copies", "jobs", "mipmaps", "ordering", "pitfalls", "pool", "slabs", "warp"];

/// The device of each kind that tests share.
static SHARED: [OnceLock<cutex::Result<Device>>; 3] = [const { OnceLock::new() }; 3];

fn open(label: &str) -> cutex::Result<Device> {
    match label {
        "cpu" => Ok(Device::cpu()),
        // SAFETY: no test of those files reads or writes through a handle on the host.
        "deferred" => unsafe { cutex::testing::deferred_cpu() },
        _ => Device::cuda(0),
    }
}

fn main() {
    let files = [
        algorithms::TESTS,
        antialias::TESTS,
        blocks::TESTS,
        checking::TESTS,
        cleaning::TESTS,
        cli::TESTS,
        collectives::TESTS,
        copies::TESTS,
        filters::TESTS,
        fourier::TESTS,
        fuzz::TESTS,
        half::TESTS,
        interop::TESTS,
        jobs::TESTS,
        launches::TESTS,
        mipmaps::TESTS,
        numbers::TESTS,
        ordering::TESTS,
        pitfalls::TESTS,
        pool::TESTS,
        porting::TESTS,
        recorded::TESTS,
        rgb::TESTS,
        shared_arrays::TESTS,
        slabs::TESTS,
        stress::TESTS,
        tomo::TESTS,
        warp::TESTS,
    ];
    let absent = Device::cuda(0).err().filter(|_| std::env::var_os("CUTEX_REQUIRE_GPU").is_none());
    if let Some(reason) = &absent {
        eprintln!("The GPU's tests are skipped. {reason}");
    }
    let (mut shared, mut alone) = (Vec::new(), Vec::new());
    for test in files.into_iter().flatten() {
        for ((label, left_out), common) in DEVICES.into_iter().zip(&SHARED) {
            let name = format!("{}::{label}", test.name.trim_start_matches("devices::"));
            let suits_file = label != "deferred" || DEFERRED_FILES.iter().any(|file| name.starts_with(file));
            if !suits_file || test.marks.iter().any(|mark| left_out.contains(mark)) {
                continue;
            }
            let trial = Trial::test(name, move || {
                // This also keeps the modules loaded, which is slow under the sanitizer.
                let common = common.get_or_init(|| open(label)).clone();
                let own = test.marks.contains(&"own") || test.marks.contains(&"alone");
                let device = if own { open(label) } else { common };
                (test.body)(&device?).map_err(|error| format!("{error:#}").into())
            });
            let no_programs = test.marks.contains(&"programs")
                && !support::program("cutex").is_file()
                && std::env::var_os("CUTEX_PROGRAMS").is_none();
            let no_opengl = test.marks.contains(&"opengl") && !opengl::Headless::is_available();
            let trial =
                trial.with_ignored_flag(no_programs || no_opengl || (label == "cuda" && absent.is_some()));
            if test.marks.contains(&"alone") { alone.push(trial) } else { shared.push(trial) }
        }
    }
    let arguments = Arguments::from_args();
    let together = libtest_mimic::run(&arguments, shared);
    let apart = libtest_mimic::run(&Arguments { test_threads: Some(1), ..arguments }, alone);
    together.exit_if_failed();
    apart.exit()
}

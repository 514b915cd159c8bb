//! `cutex._native`, the private module under the Python package. `_native.pyi` has its interface.

mod array;
mod array_protocols;
mod borrow;
mod cleaning;
mod copy;
mod dlpack;
mod error;
mod files;
mod projector;
mod queue;
mod reconstruct;
mod recorder;
mod resample;
mod run;
mod sample;
mod table;
mod threads;
mod warp;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Runs the `cutex` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| cutex_cli::run(arguments))
}

/// Parses a size such as `4G`, as the command's `--memory` does.
#[pyfunction]
fn parse_bytes(text: &str) -> PyResult<u64> {
    text.parse()
        .map(|size: bytesize::ByteSize| size.0)
        .map_err(|reason| PyValueError::new_err(format!("the memory is '{text}': {reason}")))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        array::Array,
        cleaning::{bin_pixels, paganin, remove_rings, remove_zingers},
        copy::{download, empty, upload},
        files::{Metadata, Source, open_scan, write},
        parse_bytes,
        projector::{Projector, Trajectory, check_degrees},
        queue::{Queue, gpu_count},
        reconstruct::{Outcome, reconstruct},
        resample::{Prepared, affine, affine_on_device, antialiased, map, warp_batch},
        run_command,
        sample::sample,
        warp::warp,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

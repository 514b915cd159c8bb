//! `cargo xtask test`.

use anyhow::Result;

use crate::shell::Run;
use crate::tools::cargo_with_ptx;

/// Only on Linux does the `cuda` feature build without a CUDA toolkit.
pub const FEATURES: &str = if cfg!(target_os = "linux") { "--all-features" } else { "" };
/// With the same packages each time, Cargo picks the same features and builds nothing again.
pub const PACKAGES: &str = "--workspace --exclude xtask";

pub fn run() -> Result<()> {
    // The tests run the `cutex` program, which Cargo does not build for another package's tests.
    cargo_with_ptx(&format!("build {PACKAGES} {FEATURES} --all-targets"))?.run()?;
    cargo_with_ptx(&format!("test {PACKAGES} {FEATURES}"))?.run()?;
    // These launch every kernel of the project, the examples' too. Races show in small cases and checks are slow, so
    // this pass runs fewer cases and skips the huge ones.
    cargo_with_ptx(&format!("test {PACKAGES} {FEATURES} --test devices -- ::cpu --skip huge"))?
        .env("CUTEX_CHECK", "1")
        .env("CUTEX_QUICK", "1")
        .run()
}

//! Chooses the PTX to embed. The module is committed, so that using it needs neither `rust-src` nor `cutex-build`.
//! `cargo xtask build-ptx` regenerates it.

use std::path::{self, PathBuf};
use std::{env, fs, io};

const MODULE: &str = "cutex-kernels.ptx";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=CUTEX_PTX_DIR");
    let part = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join(MODULE);
    let module = if env::var("DEP_CUTEX_DEVICE_PTX").as_deref() != Ok("true") {
        // A program for the CPU alone carries no PTX.
        fs::write(&part, "")?;
        part
    } else if env::var_os("CARGO_FEATURE_OPERATORS").is_some() {
        path::absolute(PathBuf::from(env::var_os("CUTEX_PTX_DIR").unwrap_or_default()).join(MODULE))?
    } else {
        println!("cargo::rerun-if-changed={MODULE}");
        fs::write(&part, without_operators(&fs::read_to_string(MODULE)?))?;
        part
    };
    println!("cargo::rustc-env=CUTEX_PTX={}", module.display());
    Ok(())
}

/// Removes the kernel entries that only the `operators` feature can launch, which take megabytes of PTX.
fn without_operators(ptx: &str) -> String {
    let mut is_kept = true;
    let keep = |line: &&str| {
        if let Some(name) = line.strip_prefix(".visible .entry ") {
            is_kept = name.starts_with("cutex_kernels__mipmap__");
        }
        let was_kept = is_kept;
        is_kept |= line.trim_end() == "}";
        was_kept
    };
    ptx.split_inclusive('\n').filter(keep).collect()
}

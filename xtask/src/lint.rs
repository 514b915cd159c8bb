//! `cargo xtask lint`.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, cargo, root, unstable_cargo};
use crate::test::FEATURES;
use crate::tools::cargo_with_ptx;

pub fn run() -> Result<()> {
    cargo("fmt --all --check").run()?;
    // These folders are in no workspace package, so `cargo fmt` skips them. `cargo xtask outside` runs clippy on the
    // starter.
    let mut rustfmt = Command::new("rustfmt");
    for folder in [
        "crates/cutex-cli/starter",
        "rust-cuda/builder/src",
        "rust-cuda/example",
        "rust-cuda/example/src",
        "rust-cuda/example/kernels/src",
        "tests/driver",
        "tests/misuse/ui",
        "tests/misuse/ui/cuda",
    ] {
        let files = fs::read_dir(root().join(folder))?.flatten().map(|entry| entry.path());
        rustfmt.args(files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")));
    }
    rustfmt.args(["--check", "--edition", "2024"]).run()?;
    cargo_with_ptx(&format!("clippy --workspace --all-targets {FEATURES} -- --deny warnings"))?.run()?;
    cargo("clippy --package cutex-cli -- --deny warnings").run()?;
    // Lint for the GPU target too, which covers the GPU-only code of `cutex-device` and of the kernels.
    unstable_cargo(
        "clippy --package cutex-kernels --target nvptx64-nvidia-cuda -Zbuild-std=core -- --deny warnings",
    )
    .env("RUSTFLAGS", "-Zcrate-attr=feature(abi_ptx)")
    .env("__CARGO_TESTS_ONLY_SRC_ROOT", crate::tools::rust_src()?)
    .run()?;
    cargo_with_ptx(&format!("doc --workspace --lib --no-deps {FEATURES}"))?
        .env("RUSTDOCFLAGS", "--deny warnings")
        .run()?;
    crate::api::check()
}

//! Builds kernel crates with rust-cuda, through the crate in `rust-cuda/builder`.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use cutex_build::__private::libm_with_instructions;
use serde_json::Value;

use crate::shell::{Run, cargo, metadata, root, target};

const MISSING: &str = "The rust-cuda toolchain is needed, which the package registries do not have. Install it as its \
    guide says (https://rust-gpu.github.io/rust-cuda/guide/getting_started.html), then point Cargo at it as \
    docs/compilers.md shows";

/// The folders of the workspace's kernel crates.
pub fn kernel_crates() -> Result<Vec<PathBuf>> {
    let metadata = metadata()?;
    let embeds = |package: &&Value| {
        let mut dependencies = package["dependencies"].as_array().into_iter().flatten();
        package["name"] == "cutex-kernels"
            || dependencies
                .any(|dependency| dependency["name"] == "cutex-build" && dependency["kind"] == "build")
    };
    let packages = metadata["packages"].as_array().into_iter().flatten().filter(embeds);
    Ok(packages
        .filter_map(|package| Some(Path::new(package["manifest_path"].as_str()?).parent()?.into()))
        .collect())
}

/// Builds each crate to `PACKAGE.ptx`, and returns the folder of those files.
pub fn build(crates: &[impl AsRef<Path>]) -> Result<PathBuf> {
    let out = target().join("cuda-builder");
    fs::create_dir_all(&out)?;
    let everything = serde_json::from_str(&cargo("metadata --format-version 1").read()?)?;
    let libm = libm_with_instructions(&everything, &out)?.context("the workspace has no libm")?;

    // Building the builder compiles no kernel, so a failure here is a problem with the toolchain.
    rust_cuda_cargo(&out, "build")?.run().context(format!("cuda_builder does not build. {MISSING}"))?;
    let mut run = rust_cuda_cargo(&out, "run")?;
    run.args(["--quiet", "--"]).arg(&out).arg(libm).args(crates.iter().map(|folder| root().join(folder)));
    run.run().context("cuda_builder could not compile the kernels; its reasons are above")?;
    Ok(out)
}

/// A command that runs `RUST_CUDA_CARGO` in the builder's folder. That Cargo is from another toolchain than the
/// workspace's.
fn rust_cuda_cargo(out: &Path, subcommand: &str) -> Result<Command> {
    let program = PathBuf::from(
        env::var_os("RUST_CUDA_CARGO").context(format!("RUST_CUDA_CARGO is not set. {MISSING}"))?,
    );
    // A bare name is looked up on PATH. Any other relative path is relative to the user's directory, not the builder's.
    let mut cargo =
        Command::new(if program.components().count() > 1 { path::absolute(program)? } else { program });
    for inherited in ["CARGO", "RUSTC", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"] {
        cargo.env_remove(inherited);
    }
    cargo
        .current_dir(root().join("rust-cuda/builder"))
        .env("CARGO_TARGET_DIR", out.join("target"))
        .arg(subcommand);
    Ok(cargo)
}

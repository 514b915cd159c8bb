//! Finds the tools that the Rust toolchain does not include, and installs missing ones under `target/tools`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use cutex_rust_src::find as find_rust_src;

use crate::shell::{Run, cargo, ptx_build_dir, target};

/// Returns the path of a file in a conda-forge package, installing the package first if necessary.
fn from_conda(package: &str, file: &str) -> Result<PathBuf> {
    let prefix = target().join("tools").join(package.replace('=', "-"));
    if !prefix.join(file).exists() {
        eprintln!("installing {package} from conda-forge");
        let mut micromamba = Command::new("micromamba");
        micromamba.args([
            "create",
            "--quiet",
            "--yes",
            "--no-deps",
            "--channel",
            "conda-forge",
            package,
            "--prefix",
        ]);
        micromamba.arg(&prefix).run()?;
    }
    Ok(prefix.join(file))
}

/// Installs `rust-src` if it is missing. Returns its folder if that is outside the sysroot and must be passed
/// explicitly.
pub fn provided_rust_src() -> Result<Option<PathBuf>> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    // `.ci/run` runs two verbs at once, and neither may see sources that the other has half installed.
    fs::create_dir_all(target())?;
    let lock = File::create(target().join("rust-src.lock"))?;
    lock.lock()?;
    if find_rust_src().is_ok() {
        return Ok(None);
    }
    let version = Command::new("rustc").arg("--version").read()?;
    let version = version.split_whitespace().nth(1).context("rustc gave no version")?;
    let installed = target().join(format!("tools/rust-src-{version}")).join(LIBRARY).exists();
    if !installed
        && Command::new("rustup").args(["component", "add", "rust-src"]).run().is_ok()
        && find_rust_src().is_ok()
    {
        return Ok(None);
    }
    let folder = from_conda(&format!("rust-src={version}"), LIBRARY);
    folder.context("neither rustup nor micromamba could install rust-src; set CUTEX_RUST_SRC to its `library` folder").map(Some)
}

pub fn rust_src() -> Result<PathBuf> {
    provided_rust_src()?.map_or_else(|| find_rust_src().map_err(anyhow::Error::msg), Ok)
}

/// Returns the path of `ptxas`, NVIDIA's assembler, which checks a module without a GPU.
pub fn ptxas() -> Result<PathBuf> {
    let present = ["ptxas", "/usr/local/cuda/bin/ptxas"]
        .into_iter()
        .find(|path| Command::new(path).arg("--version").output().is_ok());
    present.map_or_else(
        || {
            from_conda("cuda-nvcc-tools=13.0", "bin/ptxas")
                .context("ptxas is missing: install the CUDA toolkit, or micromamba")
        },
        |path| Ok(path.into()),
    )
}

/// [`cargo`], for a build that compiles kernel crates to PTX.
pub fn cargo_with_ptx(words: &str) -> Result<Command> {
    let mut command = cargo(words);
    command.env("CUTEX_BUILD_DIR", ptx_build_dir());
    if let Some(folder) = provided_rust_src()? {
        command.env("CUTEX_RUST_SRC", folder);
    }
    Ok(command)
}

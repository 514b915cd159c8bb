//! Paths in the repository, and commands.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The folder in which all commands build PTX, so that tests, clippy and rustdoc share the work.
pub fn ptx_build_dir() -> PathBuf {
    target().join("cutex-ptx")
}

/// A Cargo command in the repository's root. `words` is split at whitespace into arguments.
pub fn cargo(words: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root()).args(words.split_whitespace());
    command
}

/// The target folder of [`unstable_cargo`]. Build scripts rerun when `RUSTC_BOOTSTRAP` changes, so sharing the usual
/// folder would rebuild everything.
pub fn unstable_target() -> PathBuf {
    target().join("unstable")
}

/// [`cargo`], with unstable options allowed.
pub fn unstable_cargo(words: &str) -> Command {
    let mut command = cargo(words);
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", unstable_target());
    command
}

/// The `cargo metadata` of the workspace's own packages.
pub fn metadata() -> Result<serde_json::Value> {
    Ok(serde_json::from_str(&cargo("metadata --no-deps --format-version 1").read()?)?)
}

pub trait Run {
    /// Runs the program to completion, and returns an error if it fails.
    fn run(&mut self) -> Result<()>;
    /// Does the same as `run`, and returns the program's standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let words: Vec<_> = [self.get_program()]
            .into_iter()
            .chain(self.get_args())
            .map(|word| word.to_string_lossy())
            .collect();
        let line = words.join(" ");
        let output =
            self.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

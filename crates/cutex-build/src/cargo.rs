//! Runs Cargo for the GPU target, on a package that cutex generates.
//!
//! Nothing here assumes a layout of Cargo's folders: every path was either passed to Cargo or reported by it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use toml::{Table, toml};

use crate::error::{Context, Error};
use crate::files::write;
use crate::invocation::Invocation;

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// The rustc flags for every crate that is compiled for the GPU, `core` included.
const FLAGS: [&str; 5] = [
    "-Ctarget-cpu=sm_75",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // Two kernels with identical bodies must remain two PTX entries.
    "-Zmerge-functions=disabled",
    // The host build has linted these crates already, and this build would lint some dependencies as local crates.
    "--cap-lints=warn",
];

/// The variables that an outer Cargo, clippy or rust-analyzer sets for the host build. The GPU build removes them.
const INHERITED: [&str; 7] = [
    "RUSTFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "CARGO_BUILD_TARGET",
    "CARGO_INCREMENTAL",
    // If this one were inherited, a kernel crate among the build dependencies would wait for this build's lock.
    "CUTEX_BUILD_DIR",
];

/// A build script's variables describe the host target, and would mislead the build scripts of the GPU build.
const INHERITED_PREFIXES: [&str; 3] = ["CARGO_CFG_", "CARGO_FEATURE_", "DEP_"];

/// A Cargo command with the user's configuration and flags, and with unstable options allowed.
pub fn command(invocation: &Invocation) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if INHERITED.contains(&name.as_str())
            || INHERITED_PREFIXES.iter().any(|start| name.starts_with(start))
        {
            cargo.env_remove(name);
        }
    }
    cargo.current_dir(&invocation.directory).env("RUSTC_BOOTSTRAP", "1").args(&invocation.flags);
    cargo
}

/// Runs a Cargo query and returns the JSON that it prints, or `None` if it fails.
pub fn query_json(query: &mut Command) -> Option<Value> {
    serde_json::from_slice(&query.output().ok()?.stdout).ok()
}

/// A generated package.
pub struct Package<'a> {
    pub name: String,
    pub folder: PathBuf,
    pub crate_type: &'a str,
    pub source: &'a str,
    /// The manifest's dependency and patch tables.
    pub tables: Table,
}

/// One crate that Cargo built, or found fresh.
pub struct Artifact {
    pub manifest: PathBuf,
    pub files: Vec<PathBuf>,
}

impl Package<'_> {
    /// Writes the package to disk, and returns a Cargo command that runs `subcommand` on it in `target_dir`.
    fn command(
        &self,
        invocation: &Invocation,
        target_dir: &Path,
        subcommand: &str,
    ) -> Result<Command, Error> {
        let manifest = self.folder.join("Cargo.toml");
        write(&manifest, self.manifest().to_string())?;
        write(&self.folder.join("src/lib.rs"), self.source)?;

        let mut cargo = command(invocation);
        // Override the user's settings that would make this build wait for the outer build's directory lock, overwrite
        // the user's lock file, list its inputs by relative paths, or fail on a warning.
        for (key, value) in [
            ("build.build-dir", text(target_dir)),
            ("resolver.lockfile-path", text(&self.folder.join("Cargo.lock"))),
            ("build.dep-info-basedir", text(&self.folder)),
            ("build.warnings", "warn".into()),
        ] {
            cargo.arg("--config").arg(format!("{key}={}", toml::Value::from(value)));
        }
        cargo.args([subcommand, "--quiet", "--manifest-path"]).arg(manifest);
        Ok(cargo)
    }

    /// Returns the package's `cargo metadata` for the GPU target. A failure of Cargo is ignored here, because the build
    /// then fails too and prints the reason.
    pub fn metadata(&self, invocation: &Invocation, target_dir: &Path) -> Result<Value, Error> {
        let mut cargo = self.command(invocation, target_dir, "metadata")?;
        Ok(query_json(cargo.args(["--format-version=1", "--filter-platform", TARGET])).unwrap_or_default())
    }

    /// Builds the package in `target_dir`. `flags` apply to every crate for the GPU, and `own_flags` only to this one.
    ///
    /// Returns `None` if the build fails. The diagnostics go to standard error.
    pub fn build(
        &self,
        invocation: &Invocation,
        target_dir: &Path,
        flags: &[&str],
        own_flags: &[&str],
    ) -> Result<Option<Vec<Artifact>>, Error> {
        let mut cargo = self.command(invocation, target_dir, "rustc")?;
        cargo.args([
            "--lib",
            "--profile=cutex",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
        ]);
        cargo.arg("--target-dir").arg(target_dir);
        cargo.arg("--").args(own_flags);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", [&FLAGS, flags].concat().join("\x1f"));

        let output = cargo.stderr(Stdio::inherit()).output().context("run cargo")?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        Ok(output.status.success().then(|| stdout.lines().filter_map(artifact).collect()))
    }

    fn manifest(&self) -> Table {
        let (name, crate_type) = (self.name.as_str(), self.crate_type);
        let mut manifest = toml! {
            [package]
            name = name
            edition = "2024"

            [lib]
            crate-type = [crate_type]

            // Whatever the user's release profile says, the module is one optimized unit.
            [profile.cutex]
            inherits = "release"
            opt-level = 3
            lto = "fat"
            codegen-units = 1
            debug = false
            debug-assertions = false
            overflow-checks = false
            incremental = false

            [workspace]
        };
        manifest.extend(self.tables.clone());
        manifest
    }
}

fn artifact(line: &str) -> Option<Artifact> {
    let message: Value = serde_json::from_str(line).ok()?;
    let files =
        message["filenames"].as_array()?.iter().filter_map(Value::as_str).map(PathBuf::from).collect();
    Some(Artifact { manifest: message["manifest_path"].as_str()?.into(), files })
}

/// Converts a path to text for a manifest or a flag. Nothing is lost, because Cargo accepts only Unicode paths.
pub fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

//! Runs Cargo for the GPU target, with rustc's own back end.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;

use crate::error::{Doing, Error};
use crate::tidy::{global_reference, tidy};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// The unstable features are switched on here, for this build alone, so that kernel crates name none.
const FLAGS: [&str; 5] = [
    "-Ctarget-cpu=sm_75",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    "-Zcrate-attr=feature(abi_ptx)",
    // Two kernels with one body must stay two entries.
    "-Zmerge-functions=disabled",
];

/// Whatever the user's profile says, the module is one optimized unit.
const PROFILE: [(&str, &str); 7] = [
    ("OPT_LEVEL", "3"),
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("DEBUG", "false"),
    ("DEBUG_ASSERTIONS", "false"),
    ("OVERFLOW_CHECKS", "false"),
    ("INCREMENTAL", "false"),
];

/// What an outer Cargo, clippy or rust-analyzer sets for the host's build.
const INHERITED: [&str; 7] = [
    "RUSTFLAGS",
    "RUSTC_WRAPPER",
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_INCREMENTAL",
];

/// One kernel crate to compile.
pub struct Build<'a> {
    /// Its `Cargo.toml`.
    pub manifest: &'a Path,
    /// Its features, with commas; `None` for its defaults.
    pub features: Option<&'a str>,
    /// Where Cargo works.
    pub target_dir: &'a Path,
    /// The `library` folder of the compiler's sources.
    pub rust_src: &'a Path,
}

/// A module, and what it came from.
pub struct Compiled {
    /// The module.
    pub ptx: String,
    /// The files whose change outdates it.
    pub inputs: Vec<PathBuf>,
}

/// The `library` folder of the compiler's sources.
pub fn find_rust_src() -> Result<PathBuf, Error> {
    if let Some(folder) = env::var_os("CUTEX_RUST_SRC").filter(|folder| !folder.is_empty()).map(PathBuf::from)
    {
        let missing =
            || Error(format!("CUTEX_RUST_SRC is {}, which has no core/Cargo.toml", folder.display()));
        return if folder.join("core/Cargo.toml").is_file() { Ok(folder) } else { Err(missing()) };
    }
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--print", "sysroot"])
        .output()
        .doing("run rustc")?;
    let folder =
        Path::new(String::from_utf8_lossy(&output.stdout).trim()).join("lib/rustlib/src/rust/library");
    if folder.join("core/Cargo.toml").is_file() {
        return Ok(folder);
    }
    Err(Error("building kernels for the GPU needs the sources of Rust's `core`. Run:\n\n    rustup component add rust-src\n".into()))
}

impl Build<'_> {
    /// Compiles the crate. The compiler's diagnostics go to standard error.
    pub fn run(&self) -> Result<Compiled, Error> {
        let output = self.command().stderr(Stdio::inherit()).output().doing("run cargo")?;
        if !output.status.success() {
            return Err(Error(format!(
                "{} does not compile for the GPU; the compiler's reasons are above. If it compiles for the CPU, it uses \
                 something that `core` lacks: for `x.sqrt()` and the like, call `cutex_device::math`.",
                self.manifest.display()
            )));
        }
        let stdout = String::from_utf8_lossy(&output.stdout);
        let messages = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let artifacts: Vec<_> = messages.filter(|message| message["reason"] == "compiler-artifact").collect();
        let files = artifacts.iter().filter_map(|artifact| artifact["filenames"][0].as_str()).map(Path::new);
        let library = files.rev().find(|file| file.extension().is_some_and(|extension| extension == "a"));
        let library = library.ok_or_else(|| Error("Cargo built no static library".into()))?;

        let ptx = tidy(&read(&assembly_of(library)?)?);
        if let Some(line) = global_reference(&ptx) {
            return Err(Error(format!("the module has a global texture or surface reference: {line}")));
        }
        let mut inputs = dependencies(&read(&library.with_extension("d"))?);
        inputs.extend(
            artifacts.iter().filter_map(|artifact| artifact["manifest_path"].as_str()).map(PathBuf::from),
        );
        if let Some(lock) =
            self.manifest.ancestors().map(|folder| folder.join("Cargo.lock")).find(|lock| lock.is_file())
        {
            inputs.extend([lock.with_file_name("Cargo.toml"), lock]);
        }
        inputs.retain(|input| {
            input.exists() && !input.starts_with(self.target_dir) && !input.starts_with(self.rust_src)
        });
        inputs.sort();
        inputs.dedup();
        Ok(Compiled { ptx, inputs })
    }

    fn command(&self) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args([
            "rustc",
            "--lib",
            "--release",
            "--crate-type=staticlib",
            "-Zbuild-std=core",
            "--target",
            TARGET,
        ]);
        cargo.args(["--quiet", "--message-format=json-render-diagnostics"]);
        cargo.arg("--manifest-path").arg(self.manifest).arg("--target-dir").arg(self.target_dir);
        if let Some(features) = self.features {
            cargo.args(["--no-default-features", "--features", features]);
        }
        cargo.args(["--", "--emit=asm"]);
        // A build script's variables describe the host, and would mislead the build scripts that this one starts.
        let of_script = |name: &str| {
            ["CARGO_CFG_", "CARGO_FEATURE_", "DEP_"].iter().any(|prefix| name.starts_with(prefix))
        };
        for (name, _) in env::vars_os().filter(|(name, _)| {
            name.to_str().is_some_and(|name| of_script(name) || INHERITED.contains(&name))
        }) {
            cargo.env_remove(name);
        }
        cargo.envs(PROFILE.map(|(name, value)| (format!("CARGO_PROFILE_RELEASE_{name}"), value)));
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
        cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", self.rust_src);
        cargo
    }
}

fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).doing(format_args!("read {}", path.display()))
}

/// Cargo reports `libNAME.a`, a copy of `deps/libNAME-HASH.a`. The PTX is `deps/NAME-HASH.s`.
fn assembly_of(library: &Path) -> Result<PathBuf, Error> {
    let (deps, wanted) =
        (library.with_file_name("deps"), fs::read(library).doing("read the static library")?);
    let prefix = format!("{}-", library.file_stem().unwrap_or_default().to_string_lossy());
    for entry in fs::read_dir(&deps).doing(format_args!("list {}", deps.display()))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&prefix)
            && name.ends_with(".a")
            && fs::read(entry.path()).is_ok_and(|bytes| bytes == wanted)
        {
            return Ok(deps.join(&name["lib".len()..]).with_extension("s"));
        }
    }
    Err(Error(format!("rustc left no PTX in {}", deps.display())))
}

/// The files in Cargo's Makefile rule, where a backslash protects a space.
fn dependencies(rule: &str) -> Vec<PathBuf> {
    let files = rule.lines().next().and_then(|line| line.split_once(": ")).map_or("", |(_, files)| files);
    files
        .replace("\\ ", "\0")
        .split(' ')
        .filter(|file| !file.is_empty())
        .map(|file| file.replace('\0', " ").into())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_keep_their_spaces() {
        let files = super::dependencies("/t/lib\\ k.a: /my\\ work/lib.rs /b.rs\n");
        assert_eq!(files, ["/my work/lib.rs", "/b.rs"].map(std::path::PathBuf::from));
    }
}

//! Bundles: folders under `dist` with programs that run on a GPU machine without a Rust toolchain.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::compiler::Compiler;
use crate::cuda_builder;
use crate::shell::{Run, root};
use crate::tools::cargo_with_ptx;

/// The name of the library that is the Python package's native module.
pub const PYTHON_MODULE: &str = "cutex_py";

pub struct Bundle(pub PathBuf);

impl Bundle {
    /// Creates an empty `dist/NAME`, replacing any existing one.
    pub fn new(name: &str) -> Result<Self> {
        let folder = root().join("dist").join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Self(folder))
    }

    /// Copies a file into the bundle as `name`. A relative `file` is relative to the repository's root.
    pub fn add(&self, file: impl AsRef<Path>, name: &str) -> Result<()> {
        let file = root().join(file);
        fs::copy(&file, self.0.join(name)).with_context(|| format!("cannot copy {}", file.display()))?;
        Ok(())
    }

    /// Copies the files in `folder` that have one of these extensions into the bundle's folder `name`.
    pub fn add_files(&self, folder: &str, name: &str, extensions: &[&str]) -> Result<()> {
        fs::create_dir_all(self.0.join(name))?;
        for entry in fs::read_dir(root().join(folder))? {
            let (entry, name) = (entry?, Path::new(name));
            if extensions.iter().any(|extension| entry.path().extension() == Some(extension.as_ref())) {
                self.add(entry.path(), &name.join(entry.file_name()).to_string_lossy())?;
            }
        }
        Ok(())
    }

    /// Creates the folder `name` for `PYTHONPATH`, with the Python package and this native module in it.
    pub fn add_package(&self, module: PathBuf, name: &str) -> Result<()> {
        for package in ["cutex", "cutex/tomo"] {
            self.add_files(
                &format!("crates/cutex-py/python/{package}"),
                &format!("{name}/{package}"),
                &["py"],
            )?;
        }
        self.add(module, &format!("{name}/cutex/_native.abi3.so"))
    }

    pub fn announce(&self) {
        println!("copy {} to a machine with a GPU, and run its run.sh", self.0.display());
    }
}

/// Builds workspace targets with PTX from `compiler`, and returns the name and path of each program and shared library.
pub fn build(profile_and_targets: &str, compiler: Compiler) -> Result<Vec<(String, PathBuf)>> {
    let mut cargo = cargo_with_ptx(&format!(
        "build {profile_and_targets} --all-features --message-format json-render-diagnostics"
    ))?;
    if compiler == Compiler::CudaBuilder {
        cargo.env("CUTEX_PTX_DIR", cuda_builder::build(&cuda_builder::kernel_crates()?)?);
    }
    let messages = cargo.stdout(Stdio::piped()).read()?;
    let program = |message: Value| {
        let is_library = message["target"]["crate_types"][0] == "cdylib";
        let file = if is_library { &message["filenames"][0] } else { &message["executable"] };
        Some((message["target"]["name"].as_str()?.to_owned(), file.as_str()?.into()))
    };
    Ok(messages.lines().filter_map(|line| program(serde_json::from_str(line).ok()?)).collect())
}

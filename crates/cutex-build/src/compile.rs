//! Compiles a kernel crate to PTX with rustc's own back end.
//!
//! The crate becomes the only dependency of a generated static library, which has a copy of the project's lock file and
//! patches. The kernels therefore use the same dependency versions as the host, wherever the crate came from.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use toml::toml;

use crate::cargo::{Artifact, Package, text};
use crate::error::{Context, Error};
use crate::files::{copy, read};
use crate::invocation::Invocation;
use crate::project::Project;
use crate::tidy::{global_reference, tidy};
use crate::{libm, sysroot};

/// One kernel crate to compile.
pub struct Build<'a> {
    /// The name of the crate's package.
    pub name: &'a str,
    /// The folder that contains the crate's `Cargo.toml`.
    pub folder: &'a Path,
    /// The features to enable. Default features are enabled only if they are listed.
    pub features: &'a [&'a str],
    /// The project that depends on the crate.
    pub project: &'a Project,
    /// The command that builds that project.
    pub invocation: &'a Invocation,
    /// The folder for intermediate files. Kernel crates that share this folder share one build of `core`.
    pub build_dir: &'a Path,
    /// The `library` folder of the compiler's sources.
    pub rust_src: &'a Path,
}

/// A compiled PTX module and the files that it was built from.
pub struct Compiled {
    /// The PTX text.
    pub ptx: String,
    /// The module must be rebuilt when any of these files changes.
    pub inputs: Vec<PathBuf>,
}

impl Build<'_> {
    /// Compiles the crate. The compiler's diagnostics go to standard error.
    pub fn run(&self) -> Result<Compiled, Error> {
        let _lock = self.lock().context(format_args!("work in {}", self.build_dir.display()))?;
        let sysroot = sysroot::build(self.invocation, self.rust_src, self.build_dir)?;
        let (mut package, target_dir) = (self.package()?, self.build_dir.join("target"));
        let assembly = package.folder.join("module.s");
        if let Some(lock) = &self.project.lock {
            copy(lock, &package.folder.join("Cargo.lock"))?;
        }
        if let Some(libm) =
            libm::with_instructions(&package.metadata(self.invocation, &target_dir)?, self.build_dir)?
        {
            libm::patch(&mut package, &libm)?;
        }

        // The unstable `abi_ptx` feature is enabled for this build alone, so that kernel crates need no `#![feature]`.
        let flags = ["--sysroot", &text(&sysroot), "-Zcrate-attr=feature(abi_ptx)"];
        // The path is relative, because rustc would cut it at any comma. Cargo runs rustc in the package's folder.
        let artifacts = package.build(self.invocation, &target_dir, &flags, &["--emit=asm=module.s"])?;
        let artifacts = artifacts.ok_or_else(|| {
            Error(format!(
                "{} does not compile for the GPU; the reasons are above. If it compiles for the CPU, it may use \
                 something that `core` lacks: for `x.sqrt()` and the like, call `cutex_device::math`.",
                self.name
            ))
        })?;

        let ptx = crate::tidy::with_needed_version(tidy(&read(&assembly)?));
        if let Some(line) = global_reference(&ptx) {
            return Err(Error(format!("the module has a global texture or surface reference: {line}")));
        }
        Ok(Compiled { ptx, inputs: self.inputs(&artifacts)? })
    }

    /// Locks the build folder against the builds of other kernel crates, until the returned file is closed.
    fn lock(&self) -> std::io::Result<File> {
        fs::create_dir_all(self.build_dir)?;
        let file = File::create(self.build_dir.join("lock"))?;
        file.lock()?;
        Ok(file)
    }

    fn package(&self) -> Result<Package<'_>, Error> {
        let (name, path, features) = (self.name, text(self.folder), self.features.to_vec());
        let mut tables = toml! {
            [dependencies.kernels]
            package = name
            path = path
            default-features = false
            features = features
        };
        tables.extend(self.project.overrides()?);

        // Cargo distinguishes workspace roots that share a target folder only by name, so a hash makes the name unique.
        let mut hasher = DefaultHasher::new();
        (self.folder, self.features).hash(&mut hasher);
        let name = format!("{name}-module-{:x}", hasher.finish());
        let folder = self.build_dir.join(&name);
        Ok(Package {
            name,
            folder,
            crate_type: "staticlib",
            source: "#![no_std]\n\nextern crate kernels;\n",
            tables,
        })
    }

    fn inputs(&self, artifacts: &[Artifact]) -> Result<Vec<PathBuf>, Error> {
        let mut files = artifacts.iter().flat_map(|artifact| &artifact.files);
        let library = files.rfind(|file| file.extension().is_some_and(|extension| extension == "a"));
        let library = library.ok_or_else(|| Error("Cargo built no static library".into()))?;
        // Cargo's manual promises a dep-info file beside each final artifact.
        let mut inputs = dependencies(&read(&library.with_extension("d"))?);
        inputs.extend(artifacts.iter().map(|artifact| artifact.manifest.clone()));
        inputs.push(self.project.manifest.clone());
        inputs.extend(self.project.lock.clone());
        inputs.retain(|input| input.is_absolute() && input.exists() && !input.starts_with(self.build_dir));
        inputs.sort();
        inputs.dedup();
        Ok(inputs)
    }
}

/// Parses the prerequisites from Cargo's dep-info file, a Makefile rule in which a backslash escapes a space.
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

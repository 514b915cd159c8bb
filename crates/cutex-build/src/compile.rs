//! Compiles a kernel crate to PTX with rustc's own back end.
//!
//! The crate becomes the only dependency of a generated static library, which has a copy of the project's lock file and
//! patches. The kernels therefore use the same dependency versions as the host, wherever the crate came from.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use crate::cargo::{Artifact, Package, text};
use crate::error::{Doing, Error};
use crate::files::{copy, parse, read, write};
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
        let _lock = self.lock().doing(format_args!("work in {}", self.build_dir.display()))?;
        let sysroot = sysroot::build(self.invocation, self.rust_src, self.build_dir)?;
        let (mut package, target_dir) = (self.package()?, self.build_dir.join("target"));
        let assembly = package.folder.join("module.s");
        if let Some(lock) = &self.project.lock {
            copy(lock, &package.folder.join("Cargo.lock"))?;
        }
        if let Some(libm) =
            libm::with_instructions(&package.metadata(self.invocation, &target_dir)?, self.build_dir)?
        {
            patch_libm(&mut package, &libm)?;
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

        let ptx = with_needed_version(tidy(&read(&assembly)?));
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

/// The instructions that need a later PTX ISA version than sm_75 does, with that version, latest first.
const VERSIONS: [(&str, f32); 2] = [("cvta.param", 7.7), ("mma.sync", 6.5)];

/// Raises the module's `.version` to what its instructions need. LLVM ignores inline PTX when it picks the version.
fn with_needed_version(ptx: String) -> String {
    let version = ptx.lines().find_map(|line| line.strip_prefix(".version "));
    match (version, VERSIONS.iter().find(|(instruction, _)| ptx.contains(instruction))) {
        (Some(old), Some((_, needed))) if old.parse().is_ok_and(|old: f32| old < *needed) => {
            ptx.replacen(&format!(".version {old}"), &format!(".version {needed}"), 1)
        }
        _ => ptx,
    }
}

/// Patches `libm` 0.2 with the copy in `folder`. The lock file is edited to match, so Cargo need not query a registry.
fn patch_libm(package: &mut Package<'_>, folder: &Path) -> Result<(), Error> {
    let patches = ["patch", "crates-io"].into_iter().try_fold(&mut package.tables, |table, key| {
        table.entry(key).or_insert(Table::new().into()).as_table_mut()
    });
    let path = text(folder);
    patches.map(|patches| patches.insert("libm".into(), toml! { path = path }.into()));

    let file = package.folder.join("Cargo.lock");
    let mut lock = parse(&file)?;
    let entries = lock.get_mut("package").and_then(Value::as_array_mut).into_iter().flatten();
    for entry in entries.filter_map(Value::as_table_mut) {
        let field = |key: &str| entry.get(key).and_then(Value::as_str).unwrap_or_default();
        if field("name") == "libm" && field("version").starts_with("0.2.") {
            entry.retain(|key, _| key != "source" && key != "checksum");
        }
    }
    write(&file, lock.to_string())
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

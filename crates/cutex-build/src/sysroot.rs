//! Builds `core` for the GPU.
//!
//! The `core` that rustup ships for this target formats panic messages, and so cannot be used. Cargo's `-Zbuild-std`
//! would resolve all of the standard library's dependencies, which offline and vendored builds do not have. `core`
//! alone has no dependencies.

use std::path::{Path, PathBuf};

use toml::toml;

use crate::cargo::{Package, TARGET, text};
use crate::error::Error;
use crate::files::copy;
use crate::invocation::Invocation;

/// The source of an empty `compiler_builtins`. rustc requires a crate of that name, but leaves it out of link-time
/// optimization, so none of the real crate's code could end up in the PTX.
const BUILTINS: &str = "#![feature(compiler_builtins, no_core)]\n\
                        #![compiler_builtins]\n#![no_core]\n\nextern crate core;\n";

/// Builds `core`, and returns the folder to pass to rustc's `--sysroot`.
pub fn build(invocation: &Invocation, rust_src: &Path, build_dir: &Path) -> Result<PathBuf, Error> {
    let core = text(&rust_src.join("core"));
    let package = Package {
        name: "compiler_builtins".into(),
        folder: build_dir.join("core"),
        crate_type: "rlib",
        source: BUILTINS,
        tables: toml! { dependencies.core.path = core },
    };
    let flags = ["-Zforce-unstable-if-unmarked", "-Adead_code", "-Ainternal_features"];
    let artifacts = package.build(invocation, &build_dir.join("core/target"), &flags, &[])?.ok_or_else(|| {
        Error(format!(
            "`core` does not compile for the GPU; the compiler's reasons are above. The sources in {} must be those of \
             this very compiler.",
            rust_src.display()
        ))
    })?;

    // The sysroot is named after `core`'s file, whose name changes with the compiler and the sources. A new name
    // changes the `--sysroot` flag, which makes Cargo rebuild the kernels.
    let files: Vec<_> = artifacts.iter().flat_map(|artifact| &artifact.files).collect();
    let sysroot =
        build_dir.join("sysroot").join(files.first().and_then(|file| file.file_stem()).unwrap_or_default());
    let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
    for file in files {
        // rustc pairs a crate's files by their stems, but Cargo reports only some with a hash, so drop the hashes.
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let library = libraries.join(stem.split('-').next().unwrap_or_default());
        copy(file, &library.with_extension(file.extension().unwrap_or_default()))?;
    }
    Ok(sysroot)
}

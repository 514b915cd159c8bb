//! The build script's entry point, which decides whether PTX is needed, where it is written, and when it is rebuilt.

use std::env;
use std::path::{Path, PathBuf};

use crate::compile::Build;
use crate::error::Error;
use crate::files::{read, write};
use crate::invocation::Invocation;
use crate::project::Project;

/// Compiles the calling build script's crate to PTX, for `cutex_device::module!` to embed.
///
/// The crate is compiled only if the `cuda` feature of `cutex` is enabled somewhere in the build, and is recompiled
/// only when it or a dependency changes. On failure, this function prints the compiler's diagnostics and fails the
/// build.
pub fn embed() {
    println!("cargo::rerun-if-changed=build.rs");
    // This is the nested build for the GPU, started by an outer run of the same script. Do not recurse.
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64") {
        return;
    }
    let written = required("OUT_DIR").and_then(|out| {
        let path = Path::new(&out).join("module.ptx");
        write(&path, module()?)?;
        Ok(path)
    });
    match written {
        Ok(path) => println!("cargo::rustc-env=CUTEX_PTX={}", path.display()),
        Err(error) => {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }
}

fn module() -> Result<String, Error> {
    let wanted = env::var("DEP_CUTEX_DEVICE_PTX")
        .map_err(|_| Error("a kernel crate lists `cutex-device` under [dependencies]".into()))?;
    // docs.rs cannot compile PTX, and rustdoc does not need it.
    if wanted != "true" || env::var_os("DOCS_RS").is_some() {
        return Ok(String::new());
    }
    let name = required("CARGO_PKG_NAME")?;
    println!("cargo::rerun-if-env-changed=CUTEX_PTX_DIR");
    if let Some(folder) = optional("CUTEX_PTX_DIR") {
        let prebuilt = folder.join(name + ".ptx");
        println!("cargo::rerun-if-changed={}", prebuilt.display());
        return read(&prebuilt);
    }
    compile(&name)
}

fn compile(name: &str) -> Result<String, Error> {
    println!("cargo::rerun-if-env-changed=CUTEX_RUST_SRC");
    let rust_src = cutex_rust_src::find().map_err(Error)?;
    let folder = PathBuf::from(required("CARGO_MANIFEST_DIR")?);
    let invocation = Invocation::of_parent();
    let project = Project::building(name, &folder.join("Cargo.toml"), invocation.as_ref())?;
    let root = project.manifest.parent().unwrap_or(&folder);
    let build_dir = match optional("CUTEX_BUILD_DIR") {
        Some(chosen) => root.join(chosen),
        None => required("DEP_CUTEX_DEVICE_BUILD_DIR")?.into(),
    };
    let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let build = Build {
        name,
        folder: &folder,
        features: &features.split_terminator(',').collect::<Vec<_>>(),
        project: &project,
        invocation: &invocation.unwrap_or_else(|| Invocation::in_directory(root)),
        build_dir: &build_dir,
        rust_src: &rust_src,
    };
    let compiled = build.run()?;
    for input in compiled.inputs {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    Ok(compiled.ptx)
}

fn optional(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn required(name: &str) -> Result<String, Error> {
    env::var(name).map_err(|_| Error(format!("{name} is not set: call this from a build script")))
}

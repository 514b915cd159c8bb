//! The build script's side: whether PTX is wanted, where it goes, and when to build it again.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::compile::{Build, find_rust_src};
use crate::error::{Doing, Error};

/// Builds the crate whose build script calls this to PTX, for `cutex_device::module!` to embed.
///
/// It compiles only if the `cuda` feature of `cutex` is on somewhere in the build, and again only when the crate or
/// a dependency changes. On failure it shows the compiler's diagnostics and fails the build.
pub fn embed() {
    run(|out| {
        let wanted = env::var("DEP_CUTEX_DEVICE_PTX")
            .map_err(|_| Error("a kernel crate lists `cutex-device` under [dependencies]".into()))?;
        // docs.rs has no way to compile it, and rustdoc does not read it.
        if wanted != "true" || env::var_os("DOCS_RS").is_some() {
            return Ok(String::new());
        }
        if let Some(ptx) = prebuilt()? {
            return Ok(ptx);
        }
        println!("cargo::rerun-if-env-changed=CUTEX_RUST_SRC");
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let build = Build {
            manifest: &path_variable("CARGO_MANIFEST_PATH")?,
            features: Some(&features),
            // All kernel crates of a build share one folder, and so one build of `core`.
            target_dir: &target_dir(out).join("cutex-ptx"),
            rust_src: &find_rust_src()?,
        };
        let compiled = build.run()?;
        for input in compiled.inputs {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        Ok(compiled.ptx)
    });
}

/// Embeds a module that is kept beside the crate's sources.
pub fn embed_committed(file: &str) {
    run(|_| prebuilt()?.map_or_else(|| read_watched(Path::new(file)), Ok));
}

fn run(module: impl FnOnce(&Path) -> Result<String, Error>) {
    println!("cargo::rerun-if-changed=build.rs");
    // This is the build for the GPU, which an outer run of the same script has started.
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "nvptx64") {
        return;
    }
    let written = path_variable("OUT_DIR").and_then(|out| {
        let path = out.join("module.ptx");
        fs::write(&path, module(&out)?).doing(format_args!("write {}", path.display()))?;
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

fn prebuilt() -> Result<Option<String>, Error> {
    println!("cargo::rerun-if-env-changed=CUTEX_PTX_DIR");
    let Some(folder) = env::var_os("CUTEX_PTX_DIR").filter(|folder| !folder.is_empty()) else {
        return Ok(None);
    };
    read_watched(&Path::new(&folder).join(env::var("CARGO_PKG_NAME").unwrap_or_default() + ".ptx")).map(Some)
}

fn read_watched(path: &Path) -> Result<String, Error> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read_to_string(path).doing(format_args!("read {}", path.display()))
}

fn path_variable(name: &str) -> Result<PathBuf, Error> {
    env::var_os(name)
        .map(PathBuf::from)
        .ok_or_else(|| Error(format!("{name} is not set: call this from a build script")))
}

/// `OUT_DIR` is `TARGET/PROFILE/build/PACKAGE/out`.
fn target_dir(out: &Path) -> &Path {
    out.ancestors()
        .find(|folder| folder.ends_with("build"))
        .and_then(|build| build.ancestors().nth(2))
        .unwrap_or(out)
}

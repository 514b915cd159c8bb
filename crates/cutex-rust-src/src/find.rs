//! The search for `rust-src`. Both the library and its build script include this file.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns the `library` folder of the compiler's sources. The error says how to install or locate them.
pub fn find() -> Result<PathBuf, String> {
    let has_core = |folder: &Path| folder.join("core/Cargo.toml").is_file();
    if let Some(folder) = env::var_os("CUTEX_RUST_SRC").filter(|folder| !folder.is_empty()) {
        let folder = PathBuf::from(folder);
        if folder.is_absolute() && has_core(&folder) {
            return Ok(folder);
        }
        return Err(format!(
            "CUTEX_RUST_SRC is {}, which is not the absolute path of a folder with a core/Cargo.toml",
            folder.display()
        ));
    }
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--print", "sysroot"])
        .output()
        .map_err(|cause| format!("cannot run rustc: {cause}"))?;
    let sysroot = String::from_utf8_lossy(&output.stdout);
    let folder = Path::new(sysroot.trim()).join("lib/rustlib/src/rust/library");
    if has_core(&folder) {
        return Ok(folder);
    }
    Err("building kernels for the GPU needs the sources of Rust's `core`. Run:\n\n    \
         rustup component add rust-src\n\nWithout rustup, set CUTEX_RUST_SRC to the `library` folder of your \
         compiler's sources."
        .into())
}

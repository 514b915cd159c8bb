//! Fails the build early if it will need `rust-src` and that component is missing.
//!
//! Cargo starts with the jobs that most others depend on. A kernel crate's own build script is therefore among the last
//! to run, and this one is among the first.

#[path = "src/find.rs"]
mod find;

use std::env;

fn main() {
    let is_set = |name: &str| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).is_some_and(|value| !value.is_empty())
    };
    println!("cargo::rerun-if-changed=build.rs");
    let compiles_kernels = cfg!(all(feature = "kernel-crate", feature = "ptx"));
    if compiles_kernels
        && !is_set("CUTEX_PTX_DIR")
        && !is_set("DOCS_RS")
        && let Err(reason) = find::find()
    {
        eprintln!("error: {reason}");
        std::process::exit(1);
    }
}

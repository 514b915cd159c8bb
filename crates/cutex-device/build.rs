//! Tells kernel crates whether and where to build PTX, and sets `cfg(rust_cuda)` when rust-cuda compiles this crate.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=ptx={}", env::var_os("CARGO_FEATURE_PTX").is_some());
    // All kernel crates use this one build directory, so that they share one build of `core`.
    println!("cargo::metadata=build_dir={}/ptx", env::var("OUT_DIR").unwrap_or_default());
    println!("cargo::rustc-check-cfg=cfg(rust_cuda)");
    if env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("rustc_codegen_nvvm")) {
        println!("cargo::rustc-cfg=rust_cuda");
    }
}

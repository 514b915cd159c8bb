//! Tells kernel crates whether to build PTX, and this crate which compiler is at work.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=ptx={}", env::var_os("CARGO_FEATURE_PTX").is_some());
    println!("cargo::rustc-check-cfg=cfg(rust_cuda)");
    if env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("rustc_codegen_nvvm")) {
        println!("cargo::rustc-cfg=rust_cuda");
    }
}

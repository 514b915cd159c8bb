//! The module is committed, so that using it needs no `rust-src`. `cargo xtask build-ptx` renews it.

fn main() {
    cutex_build::__private::embed_committed("cutex-kernels.ptx");
}

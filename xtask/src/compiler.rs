//! The `--compiler` flag.

use clap::ValueEnum;

/// What turns the kernel crates into PTX.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Compiler {
    /// rustc's own NVPTX back end
    #[default]
    Rustc,
    /// rust-cuda, which you have installed (docs/compilers.md)
    CudaBuilder,
}

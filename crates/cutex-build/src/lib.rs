//! Builds a cutex kernel crate into one PTX module. It needs stable Rust with `rust-src`, and no CUDA toolkit.
//!
//! The kernel crate's `build.rs` is one call:
//!
//! ```no_run
//! fn main() {
//!     cutex_build::embed();
//! }
//! ```
//!
//! and its `lib.rs` contains `cutex_device::module!();`.
//!
//! The build for the GPU runs Cargo again, with the project's lock file, patches and configuration. It sets
//! `RUSTC_BOOTSTRAP=1` for that run alone, because rustc's support for GPU kernels is unstable.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CUTEX_RUST_SRC` | The `library` folder of the compiler's sources, for when rustup cannot add `rust-src` |
//! | `CUTEX_PTX_DIR` | A folder with a prebuilt `PACKAGE.ptx` for each kernel crate, which is embedded instead of compiling the crate. The PTX is trusted to come from the same source code: only the kernel signatures are checked |
//! | `CUTEX_PROJECT_DIR` | The project whose lock file and patches apply, if the build cannot find it by itself |
//! | `CUTEX_BUILD_DIR` | The folder for the GPU build's intermediate files, which profiles or projects can then share |

#![allow(clippy::needless_doctest_main)]

mod cargo;
mod compile;
mod error;
mod files;
mod invocation;
mod libm;
mod project;
mod script;
mod sysroot;
mod tidy;

pub use script::embed;

/// Internals for cutex's own `xtask`. They are not part of the stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::compile::{Build, Compiled};
    pub use crate::error::Error;
    pub use crate::invocation::Invocation;
    pub use crate::libm::with_instructions as libm_with_instructions;
    pub use crate::project::Project;
    pub use crate::tidy::global_reference;
}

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
//! and its `lib.rs` says `cutex_device::module!();`.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CUTEX_RUST_SRC` | The `library` folder of the compiler's sources, where rustup cannot add `rust-src` |
//! | `CUTEX_PTX_DIR` | A folder with a `PACKAGE.ptx` for each kernel crate, to embed in place of compiling it. It is trusted to be of the same source: only its signatures are checked |

#![allow(clippy::needless_doctest_main)]

mod compile;
mod error;
mod script;
mod tidy;

pub use script::embed;

/// For cutex's own `xtask` and kernels. It is no part of the stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::compile::{Build, Compiled, find_rust_src};
    pub use crate::error::Error;
    pub use crate::script::embed_committed;
    pub use crate::tidy::global_reference;
}

//! Finds the sources of Rust's `core`, for `cutex-build`. This crate is not part of cutex's stable interface.

mod find;

pub use find::find;

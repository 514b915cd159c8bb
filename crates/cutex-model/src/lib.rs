//! The arithmetic of NVIDIA's texture unit, bit for bit, as measured on compute capability 9.0.
//!
//! This crate is an internal part of cutex, where it implements textures for the CPU device. Use it
//! through `cutex` and `cutex-device`. [`Filter`] is part of cutex's public API, but the hidden items
//! here are not part of the stable interface.

#![no_std]
#![deny(unsafe_code)]

mod blend;
mod compression;
mod coordinate;
mod cube;
#[cfg(not(target_arch = "nvptx64"))]
#[doc(hidden)]
pub mod fast;
mod footprint;
mod format;
mod level;
mod sampler;
mod srgb;
mod unit;

pub use sampler::Filter;
#[doc(hidden)]
pub use {
    compression::Compression,
    format::{Channel, Format},
    level::{Level, Shape},
    sampler::{Address, SamplerState},
    unit::Unit,
};

//! The arithmetic of NVIDIA's texture unit, bit for bit, as measured on compute capability 9.0.
//!
//! This crate is an internal part of cutex: use it through `cutex` and `cutex-device`, whose CPU device it
//! drives. [`Filter`] is theirs too; its hidden items are no part of the stable interface.

#![no_std]
#![deny(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod bilinear;
mod blend;
mod coordinate;
mod cube;
mod footprint;
mod format;
mod level;
mod sampler;
mod srgb;
mod unit;

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub use bilinear::Interior;
pub use sampler::Filter;
#[doc(hidden)]
pub use {
    format::{Channel, Format},
    level::{Level, Shape},
    sampler::{Address, SamplerState},
    unit::Unit,
};

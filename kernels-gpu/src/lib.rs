//! The kernels that cutex ships. Use them through `cutex-ops`: the items here are no part of the stable interface.

#![no_std]

cutex_device::module!();

#[doc(hidden)]
pub mod edge;
#[doc(hidden)]
pub mod pixel;
#[doc(hidden)]
pub mod sample;
#[doc(hidden)]
pub mod warp;

//! The kernels that cutex ships. Use them through `cutex-ops`, which re-exports the items that are documented here. The
//! hidden items are not part of the stable interface.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]

cutex_device::module!();

#[cfg(feature = "operators")]
#[doc(hidden)]
pub mod algorithms;
#[cfg(feature = "operators")]
#[doc(hidden)]
pub mod fft;
#[doc(hidden)]
pub mod mipmap;
mod mode;
mod reduction;
#[cfg(feature = "operators")]
#[doc(hidden)]
pub mod resample;
#[cfg(feature = "operators")]
#[doc(hidden)]
pub mod sample;
#[cfg(all(feature = "operators", any(feature = "strided", target_arch = "nvptx64")))]
#[doc(hidden)]
pub mod strided;
#[cfg(feature = "operators")]
#[doc(hidden)]
pub mod tomo;
#[cfg(feature = "operators")]
mod tools;

pub use mode::Mode;
pub use reduction::Reduction;

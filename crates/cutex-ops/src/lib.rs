//! The operations that cutex ships. Their PTX is part of the crate, so they need only stable Rust and a driver.
//!
//! [`resample`] rotates, zooms and maps images and volumes, [`tomo`] projects and reconstructs, and [`algorithms`] has
//! reduction, scan and sort. These work from one `cutex::Buffer` to another, and queue their work on its device: a
//! download waits for the result. Sizes and coordinates have x first. [`jobs`] has the same operations as whole jobs, from
//! a file or an array on the host to another. The `cuda` feature adds NVIDIA GPUs to the CPU.
//!
//! ```
//! use cutex::{Buffer2d, Device};
//! use cutex_ops::resample::{Affine2d, Options, warp};
//!
//! let device = Device::best();
//! let image = Buffer2d::from_slice(&device, [2, 2], &[1u8, 2, 3, 4])?;
//! let mut turned = Buffer2d::zeroed(&device, [2, 2])?;
//! warp(&image, &Affine2d::rotation(90.0, image.size(), turned.size()), &Options::default(), &mut turned)?;
//! assert_eq!(turned.to_vec()?, [2, 4, 1, 3]);
//! # Ok::<(), cutex_ops::Error>(())
//! ```
//!
//! Every call checks its arguments before it writes anything, and its [`Error`] reports the offending values. A GPU
//! compiles each kernel when it first needs it; `device.load(&cutex_ops::MODULE)` does so for all of them at once.

pub mod algorithms;
mod angle;
mod error;
#[doc(hidden)]
pub mod fft;
pub mod jobs;
mod plan;
pub mod resample;
mod sample;
pub mod tomo;
mod weights;

pub use cutex_data as data;
#[doc(inline)]
pub use cutex_kernels::MODULE;
pub use error::{Cause, Error, ErrorKind, Result};
pub use sample::{Sampled, sample};
pub use weights::Weights;

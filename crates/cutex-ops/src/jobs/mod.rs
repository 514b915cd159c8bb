//! Whole jobs, from an [`ArraySource`](crate::data::ArraySource) to an [`ArraySink`](crate::data::ArraySink).
//!
//! `cutex-io` opens files as sources and sinks, and a [`HostArray`](crate::data::HostArray) is both. A job takes any
//! element type, and prints nothing: its [`Observer`] gets the progress and the [`Note`]s. The `cutex` command is a
//! command-line interface to these jobs.
//!
//! ```
//! use cutex::Device;
//! use cutex_ops::data::{HostArray, Shape};
//! use cutex_ops::jobs::{ProjectOptions, Projection, ReconstructOptions, Reconstruction, Resources, Scan, Trajectory};
//! use cutex_ops::tomo::Orbit;
//!
//! let resources = Resources::new(&Device::best()).memory(64 << 20);
//! let trajectory = Trajectory::circular(Orbit::parallel(), (0..180).map(f64::from).collect());
//! let slice = HostArray::new(Shape::new(&[32, 32], 1), vec![0.5f32; 32 * 32])?;
//!
//! let projection = Projection::new(&resources, &slice, &trajectory, &ProjectOptions::default().detector([48, 1]))?;
//! let sinogram = HostArray::<f32>::zeroed(projection.shape())?;
//! projection.run(&sinogram)?;
//!
//! let options = ReconstructOptions::default().size(32);
//! let reconstruction = Reconstruction::new(&resources, Scan::new(&sinogram)?, &trajectory, &options)?;
//! let result = HostArray::<f32>::zeroed(reconstruction.shape())?;
//! reconstruction.run(&result)?;
//! assert!((result.into_vec()[16 * 32 + 16] - 0.5).abs() < 0.01);
//! # Ok::<(), cutex_ops::data::BoxError>(())
//! ```

mod frames;
mod note;
mod phantom;
mod project;
mod reconstruct;
mod resources;
mod sample;
mod scan;
mod stream;
mod trajectory;
mod transfer;
mod warp;

pub use note::Note;
pub use phantom::phantom;
pub use project::{ProjectOptions, Projection};
pub use reconstruct::{MAX_TRIALS, Method, ReconstructOptions, Reconstruction};
pub use resources::{Observer, Resources};
pub use sample::{Addressing, SampleOptions, SampleSummary, sample};
pub use scan::Scan;
pub use trajectory::{Trajectory, check_degrees};
pub use warp::{WarpTransform, Warped, warp, warp_stack};

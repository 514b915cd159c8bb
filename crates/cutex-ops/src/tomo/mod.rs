//! Tomography: projection, back-projection and reconstruction for parallel, fan and cone beams.
//!
//! A [`Geometry`] describes the scan and a [`Grid`] the volume. A [`Projector`] joins them on a device. Projections
//! are buffers of the size `[columns, rows, views]` that hold line integrals, and volumes are buffers of the size
//! `[x, y, z]` that hold attenuation per unit of length.
//!
//! ```
//! use cutex::{Buffer3d, Device};
//! use cutex_ops::Weights;
//! use cutex_ops::tomo::{Filter, Geometry, Grid, Orbit, Projector};
//!
//! let device = Device::best();
//! let degrees: Vec<f64> = (0..90).map(|view| f64::from(view) * 2.0).collect();
//! let geometry = Geometry::circular(&Orbit::parallel(), [64, 1], &degrees)?;
//! let grid = Grid::new([32, 32, 1], 1.0)?;
//! let mut projector = Projector::new(&device, &geometry, &grid, Weights::Hardware)?;
//!
//! let mut volume = Buffer3d::from_slice(&device, grid.size(), &[0.5f32; 32 * 32])?;
//! let mut projections = Buffer3d::zeroed(&device, geometry.size())?;
//! projector.forward(&volume, &mut projections)?;
//! projector.fbp(&projections, Filter::Ramp, &mut volume)?;
//! assert!((volume.to_vec()?[16 * 32 + 16] - 0.5).abs() < 0.01);
//! # Ok::<(), cutex_ops::Error>(())
//! ```
//!
//! | To | Take |
//! |---|---|
//! | build a solver | [`Projector::forward`], and [`Projector::adjoint`] or [`Projector::back`] |
//! | reconstruct | [`Projector::fbp`], [`Projector::fourier`], [`Sirt`], [`Cgls`] |
//! | solve another linear problem | [`Operator`] |
//! | start from counts | [`FlatField`], [`find_center`] |
//! | clean a scan | [`remove_zingers`], [`bin_pixels`], [`Paganin`], [`remove_rings`], [`Padding`] |
//! | run a job that does not fit | [`Slabs`], or a whole job from [`jobs`](crate::jobs) |

mod back;
mod beam;
pub(crate) mod center;
mod convolution;
mod counts;
mod coverage;
mod filter;
mod forward;
mod fourier;
mod frame;
mod geometry;
mod half;
mod layers;
pub(crate) mod layout;
mod operator;
pub(crate) mod paganin;
pub(crate) mod pixels;
mod projector;
pub(crate) mod redundancy;
mod rings;
mod route;
mod scratch;
mod setup;
mod slabs;
mod solve;
pub(crate) mod stages;
mod transpose;

pub use beam::Beam;
pub use center::find_center;
pub use counts::FlatField;
pub use cutex_data::Part;
pub use filter::{Filter, Padding};
pub use geometry::{Geometry, Grid, MAX_SIDE, MAX_VIEWS, Orbit};
pub use operator::Operator;
pub use paganin::Paganin;
pub use pixels::{bin_pixels, binned_size, remove_zingers};
pub use projector::Projector;
pub use rings::remove_rings;
pub use slabs::Slabs;
pub use solve::{Cgls, Sirt};

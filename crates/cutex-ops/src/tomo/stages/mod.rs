//! Projection and reconstruction as the final stages of jobs.

mod fbp;
mod fourier;
mod iterative;
mod project;
mod rings;

pub use fbp::Fbp;
pub use fourier::Fourier;
pub use iterative::{Iterative, Problem, Solver};
pub use project::Project;
pub use rings::WithoutRings;

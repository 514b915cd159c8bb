//! Projection and back-projection with [`Weights::Half`](crate::Weights::Half).

mod back;
mod forward;
mod method;
mod storage;

pub use back::{back, back_stack, view_fragment_bytes};
pub use forward::{Projection, min_plane_bytes};
pub use method::{HalfMethod, Images, MIN_SLICES};
pub use storage::{HalfScratch, image_bytes};

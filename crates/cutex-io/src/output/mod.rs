//! Writes files. An output either appears complete, or any earlier file of that name stays unchanged.

mod destination;
mod file;
mod folder;
mod preview;
mod row_major;
mod temporary;
mod writer;

pub use destination::Output;
pub use temporary::remove_unfinished_outputs;
pub use writer::{Writer, Written};

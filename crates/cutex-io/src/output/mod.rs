//! Files to be written. An output appears whole, or an earlier one stays as it was.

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

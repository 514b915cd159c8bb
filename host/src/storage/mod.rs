//! Storage: what owns memory on a device, and the copies into and out of it.

pub mod array;
pub mod buffer;
mod chain;
pub mod host_data;
mod memory;
pub mod mipmap;
#[cfg(feature = "ndarray")]
mod nd;
pub mod pinned;
pub mod region;
pub mod table;

//! Storage: the types that own memory on a device, and the copies into and out of them.

pub mod array;
mod array_memory;
pub mod borrowed;
pub mod buffer;
mod chain;
pub mod compressed;
mod decode;
mod fill;
#[cfg(feature = "cuda")]
mod foreign_array;
pub mod host_data;
mod memory;
pub mod mipmap;
#[cfg(feature = "ndarray")]
mod nd;
mod object_cache;
mod objects;
#[cfg(feature = "cuda")]
pub mod opengl;
pub mod pinned;
mod raw_region;
pub mod region;
pub mod table;

//! HDF5 files: plain datasets, and scans in the Data Exchange and NeXus layouts.
//!
//! The `rust-hdf5` crate reads the structure of a file and finds its chunks. The common filters are reversed here, on
//! several threads and in optimized code, which lets the workspace compile that large crate without optimization.

mod blosc;
mod chunks;
mod codecs;
mod container;
mod dataset;
mod exchange;
mod filters;
mod layout;
mod nexus;
mod node;
mod region;
mod shuffle;
mod virtual_dataset;
mod write;

pub use container::{Container, is_hdf5};
pub use write::Hdf5Writer;

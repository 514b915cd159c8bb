//! TIFF files: pages, strips or tiles, compressed or not, classic or big. Palettes, CMYK and YCbCr become RGB.
//!
//! Uncompressed strips are read in place. All others are decoded by the `tiff` crate, with a decoder for each thread.

mod axes;
mod calibration;
mod colors;
mod decoder;
mod description;
mod directory;
mod page;
mod read;
pub mod tags;
mod write;

pub use directory::Directory;
pub use read::open;
pub use write::{header, storable};

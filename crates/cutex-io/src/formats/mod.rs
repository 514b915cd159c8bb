//! The file formats. Each one turns bytes into an [`Input`](crate::Input), and builds an output's header.

mod exif;
pub mod hdf5;
pub mod jpeg;
pub mod nifti;
pub mod npy;
pub mod npz;
pub mod picture;
pub mod png;
pub mod raw;
pub mod role;
pub mod text;
pub mod tiff;

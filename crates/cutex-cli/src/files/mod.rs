//! Reading and writing files, a part at a time. An input's format comes from its content, and an output's from
//! its name.

mod folder;
mod hdf5;
mod input;
mod jpeg;
mod nifti;
mod npy;
mod output;
mod picture;
mod png;
mod raw;
mod temporary;
mod text;
mod tiff;

use std::path::Path;

pub use hdf5::Exchange;
pub use input::{Input, open, open_table};
pub use nifti::Placement;
pub use output::{Header, Output, Writer};

/// The folder that holds a file.
fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

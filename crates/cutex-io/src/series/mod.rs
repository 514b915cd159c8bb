//! Series of numbered files, which are read as one stack.

mod listing;
mod name;
mod order;
mod stack;

use std::path::PathBuf;

pub use listing::{Listing, is_tiff_name};
pub use stack::{Opener, stack};

use crate::input::Input;

/// Opens files as a stack, in the order of the numbers in their names.
pub fn open(files: Vec<PathBuf>, opener: Opener) -> anyhow::Result<Input> {
    let (files, notes) = order::sort(files)?;
    let mut input = stack(files, opener)?;
    input.notes.extend(notes);
    Ok(input)
}

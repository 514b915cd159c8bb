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
    let count = files.len();
    let mut input = stack(files, opener)?;
    let planes = input.shape.size()[2];
    if planes > count && count > 1 {
        input.note(format!("the {count} files have {planes} planes in all, which are joined along one axis"));
    }
    input.notes.extend(notes);
    Ok(input)
}

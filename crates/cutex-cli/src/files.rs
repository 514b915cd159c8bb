//! Opens the files that the flags name, and reports on those that are written.

use std::path::Path;

use anyhow::Result;
use cutex_io::data::ArraySink;
use cutex_io::{Input, OpenOptions, Writer};

use crate::messages;

/// The flag that chooses among the arrays of a file.
#[derive(clap::Args)]
pub struct Dataset {
    /// The dataset to read from an HDF5 file, such as /entry/data/data, or the array of an npz
    #[arg(long, value_name = "PATH")]
    dataset: Option<String>,
}

impl Dataset {
    pub fn options(&self) -> OpenOptions {
        OpenOptions::default().dataset(self.dataset.as_deref())
    }
}

pub fn print_notes(input: &Input) {
    input.notes().iter().for_each(|note| messages::note(note));
}

/// Opens an array of plain numbers, which may be a table in text.
pub fn open_table(path: &Path) -> Result<Input> {
    let table = OpenOptions::default().text(true).open(path)?.into_grey()?;
    print_notes(&table);
    Ok(table)
}

/// Finishes an output, which moves it to its final name, and returns the start of the summary line.
pub fn finish(writer: Writer, path: &Path) -> Result<String> {
    let shape = writer.shape().clone();
    let written = writer.finish()?;
    written.notes.iter().for_each(|note| messages::note(note));
    let preview = if written.is_preview { " as its three middle slices" } else { "" };
    Ok(format!("{}: {shape} {}{preview}", path.display(), written.dtype))
}

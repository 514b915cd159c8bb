//! An output that is a folder with a TIFF for each plane.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};
use cutex_data::{DType, Part, Shape};

use super::destination::{Output, check_replaceable};
use super::row_major::RowMajor;
use super::temporary::TemporaryFolder;
use crate::axes::PageOrder;
use crate::error::require;
use crate::formats::tiff;
use crate::metadata::Metadata;
use crate::parallel::{self, Task};
use crate::series::is_tiff_name;

pub struct FolderWriter {
    temporary: TemporaryFolder,
    /// The number of the first plane's file.
    first: usize,
    /// All the files start with the same bytes.
    header: Vec<u8>,
    layout: RowMajor,
}

fn file_name(number: usize) -> String {
    format!("slice_{number:05}.tif")
}

/// Refuses a folder whose TIFFs cannot be replaced, or would be mistaken for planes of this array.
fn check_folder(output: &Output, numbers: Range<usize>, file_bytes: u64) -> Result<()> {
    for entry in fs::read_dir(&output.path)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = name
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .ok()
            .filter(|&number| name == file_name(number));
        if number.is_some_and(|number| numbers.contains(&number)) {
            check_replaceable(&path).with_context(|| format!("its {name} cannot be replaced"))?;
        } else if is_tiff_name(&path) {
            let is_other_plane =
                number.is_some() && output.first_plane.is_some() && fs::metadata(&path)?.len() == file_bytes;
            require!(
                is_other_plane,
                WouldOverwrite,
                "it holds {name}, which would be mixed with the new planes"
            );
        }
    }
    Ok(())
}

impl FolderWriter {
    pub fn create(output: &Output, shape: &Shape, dtype: DType, metadata: &Metadata) -> Result<Self> {
        let ([columns, rows, planes], first) = (shape.size(), output.first_plane.unwrap_or(0));
        let (exists, shape) = (output.path.is_dir(), shape.with_axes(&[rows, columns]));
        let header = tiff::header(&shape, dtype, metadata)?;
        if exists {
            check_folder(
                output,
                first..first.saturating_add(planes),
                header.len() as u64 + shape.bytes(dtype)?,
            )?;
        }
        // An existing folder may be on a different file system from its parent, so the temporary folder goes inside it.
        let temporary =
            TemporaryFolder::new(if exists { &output.path } else { output.parent() }, &output.path)?;
        let order = PageOrder::new(&shape, &metadata.letters, "tzc");
        let layout = RowMajor { shape, offset: header.len() as u64, order };
        Ok(Self { temporary, first, header, layout })
    }

    pub fn write(&self, part: &Part, values: &[u8]) -> Result<()> {
        let planes = part.planes.clone().zip(values.chunks(values.len() / part.planes.len()));
        let tasks = planes.map(|(plane, values)| -> Task {
            Box::new(move || {
                let path = self.temporary.path().join(file_name(self.first + plane));
                let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
                file.write_all(&self.header)?;
                self.layout.write(&file, &Part::new(0..1, part.rows.clone()), values)
            })
        });
        parallel::run(tasks.collect())
    }

    pub fn finish(self, output: &Output) -> Result<()> {
        self.temporary.persist(&output.path)
    }
}

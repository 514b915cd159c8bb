//! Writes the parts of an output, and moves it to its final name when it is complete.

use std::sync::atomic::{AtomicUsize, Ordering};

use cutex_data::{ArraySink, BoxError, DType, Part, Shape, zeros};

use super::destination::{Format, Output};
use super::file::FileWriter;
use super::folder::FolderWriter;
use crate::axes::AxisLetters;
use crate::error::{Note, Result, require, writing};
use crate::formats::tiff;
use crate::metadata::Metadata;

/// An output that is being written. Dropping it removes what it has written.
pub struct Writer {
    output: Output,
    shape: Shape,
    dtype: DType,
    target: Target,
    notes: Vec<Note>,
    lines_written: AtomicUsize,
}

enum Target {
    File(Box<FileWriter>),
    Folder(FolderWriter),
}

/// What a finished output holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The type of the values, which is a wider one if the format lacks the array's. A picture is scaled from it.
    pub dtype: DType,
    /// Whether a volume was written as a picture of its three middle slices.
    pub is_preview: bool,
    /// What was changed or left out to fit the format.
    pub notes: Vec<Note>,
}

impl Output {
    /// Checks that the format and the disk can hold the array, and starts the output.
    pub fn create(self, shape: Shape, dtype: DType, mut metadata: Metadata) -> Result<Writer> {
        // Metadata may come from an array of another shape.
        let outer = metadata.letters.outer_of(&shape).unwrap_or_default().to_owned();
        let last = metadata.letters.last.filter(|&last| shape.channels() > 1 && !outer.contains(last));
        metadata.letters = AxisLetters { outer, last };
        let dtype = match (dtype, self.format) {
            (DType::Bool, Format::Npy | Format::Png | Format::Jpeg) => dtype,
            (DType::Bool, _) => DType::U8,
            (DType::F16, Format::Nifti | Format::NiftiGzip) => DType::F32,
            _ => dtype,
        };
        let mut notes = Vec::new();
        if matches!(self.format, Format::Tiff | Format::Folder) {
            metadata.spacing = metadata.spacing.and_then(|spacing| tiff::storable(spacing, &mut notes));
        }
        if let (Format::Folder, letter @ ("t" | "c")) = (self.format, &metadata.letters.outer[..]) {
            let kind = if letter == "t" { "time points" } else { "channels" };
            notes.push(Note(format!(
                "a folder does not record that its planes are {kind}, so they will be read as slices"
            )));
        }
        let target = writing(&self.given, || {
            let (bytes, free) = (
                shape.bytes(dtype)?,
                fs4::available_space(if self.path.is_dir() { &self.path } else { self.parent() }),
            );
            let free = free.unwrap_or(u64::MAX);
            require!(
                bytes <= free,
                TooLarge,
                "the shape {shape} needs {bytes} bytes, and its disk has {free} free"
            );
            let (rank, letters) = (shape.axes().len(), &metadata.letters);
            let has_pixels = rank > 0 && (shape.channels() <= 4 || letters.last.is_some());
            let is_named = has_pixels && letters.outer_of(&shape).is_some();
            match self.format {
                Format::Npy => {}
                Format::Png | Format::Jpeg | Format::Folder if is_named => {
                    let fits = rank <= 3 && (shape.channels() <= 4 || self.format == Format::Folder);
                    require!(fits, Unsupported, "the shape {shape} takes npy, NIfTI, HDF5 or one TIFF");
                }
                _ => {
                    require!(
                        is_named,
                        Unsupported,
                        "only npy holds the shape {shape}, unless its axes are named"
                    );
                }
            }
            Ok(match self.format {
                Format::Folder => Target::Folder(FolderWriter::create(&self, &shape, dtype, &metadata)?),
                _ => Target::File(Box::new(FileWriter::create(&self, &shape, dtype, &metadata, &mut notes)?)),
            })
        })?;
        Ok(Writer { output: self, shape, dtype, target, notes, lines_written: AtomicUsize::new(0) })
    }
}

impl Writer {
    /// Completes the output and moves it to its final name. It is an error if some rows have not been written.
    pub fn finish(self) -> Result<Written> {
        let Self { output, shape, dtype, target, mut notes, lines_written } = self;
        writing(&output.given, || {
            let (written, all) = (lines_written.into_inner(), shape.whole().lines());
            require!(written >= all, InvalidArgument, "only {written} of its {all} rows were written");
            match target {
                Target::File(file) => file.finish(&output, dtype, &mut notes),
                Target::Folder(folder) => folder.finish(&output),
            }
        })?;
        Ok(Written {
            dtype,
            is_preview: matches!(output.format, Format::Png | Format::Jpeg) && shape.size()[2] > 1,
            notes,
        })
    }
}

/// The values are converted to the type of the output. The errors of `write` are [`Error`](crate::Error)s.
impl ArraySink for Writer {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn write(&self, part: &Part, dtype: DType, values: &[u8]) -> Result<(), BoxError> {
        writing(&self.output.given, || {
            self.shape.check_part(part, dtype, values.len())?;
            let mut converted;
            let values = if dtype == self.dtype {
                values
            } else {
                converted = zeros(values.len() / dtype.size() * self.dtype.size())?;
                dtype.convert(values, self.dtype, &mut converted)?;
                &converted
            };
            match &self.target {
                Target::File(file) => file.write(part, values),
                Target::Folder(folder) => folder.write(part, values),
            }
        })?;
        self.lines_written.fetch_add(part.lines(), Ordering::Relaxed);
        Ok(())
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Writer({}: {} {})", self.output.given.display(), self.shape, self.dtype)
    }
}

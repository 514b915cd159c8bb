//! Files to be written. One appears whole, or an earlier one stays as it was.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::write::GzEncoder;

use super::picture::{self, Picture};
use super::raw::Raw;
use super::temporary::Temporary;
use super::{Input, Placement, folder_of, jpeg, nifti, npy, png, tiff};
use crate::number::Number;
use crate::shape::{Part, Shape, zeros};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Tiff,
    Nifti,
    NiftiGzip,
    Png,
    Jpeg,
}

const ENDINGS: [(&str, Format); 8] = [
    (".npy", Format::Npy),
    (".tif", Format::Tiff),
    (".tiff", Format::Tiff),
    (".nii", Format::Nifti),
    (".nii.gz", Format::NiftiGzip),
    (".png", Format::Png),
    (".jpg", Format::Jpeg),
    (".jpeg", Format::Jpeg),
];

/// A name that is known to be usable.
pub struct Output {
    given: PathBuf,
    /// Where its links lead.
    path: PathBuf,
    format: Format,
}

/// What is to be written.
pub struct Header {
    pub shape: Shape,
    pub number: Number,
    pub placement: Option<Placement>,
    /// Whether a picture of it spans its own range, even if that lies within 0..1.
    pub stretch: bool,
}

impl Output {
    /// Checks the name before any work is done.
    pub fn new(path: &Path) -> Result<Self> {
        Self::among(path, &ENDINGS)
    }

    /// [`new`](Self::new), for what is no picture.
    pub fn npy(path: &Path) -> Result<Self> {
        Self::among(path, &ENDINGS[..1])
    }

    fn among(given: &Path, endings: &[(&str, Format)]) -> Result<Self> {
        let (name, shown) = (given.to_string_lossy().to_lowercase(), given.display());
        ensure!(!given.is_dir(), "cannot write {shown}: it is a folder");
        let &(_, format) = endings.iter().find(|(ending, _)| name.ends_with(ending)).with_context(|| {
            let endings: Vec<_> = endings.iter().map(|(ending, _)| *ending).collect();
            format!("cannot write {shown}: its name must end in {}", endings.join(" or "))
        })?;
        // A link stays a link.
        let dangling =
            |_| fs::read_link(given).map_or_else(|_| given.into(), |to| given.with_file_name("").join(to));
        let output =
            Self { given: given.into(), path: fs::canonicalize(given).unwrap_or_else(dangling), format };
        ensure!(
            output.folder().is_dir(),
            "cannot write {shown}: there is no folder {}",
            output.folder().display()
        );
        Ok(output)
    }

    /// Refuses to replace one of these inputs, which the output is no new version of.
    pub fn apart_from(self, inputs: &[Option<&Path>]) -> Result<Self> {
        let is_input =
            inputs.iter().flatten().any(|input| fs::canonicalize(input).is_ok_and(|path| path == self.path));
        ensure!(!is_input, "{}: it is an input, which would be lost", self.failure());
        Ok(self)
    }

    fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    pub fn is_nifti(&self) -> bool {
        matches!(self.format, Format::Nifti | Format::NiftiGzip)
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.given.display())
    }

    /// Checks that the format can hold the array, and starts the file.
    pub fn create(self, mut header: Header) -> Result<Writer> {
        header.number = match (header.number, self.format) {
            (Number::Bool, Format::Tiff | Format::Nifti | Format::NiftiGzip) => Number::U8,
            (Number::F16, Format::Nifti | Format::NiftiGzip) => Number::F32,
            (number, _) => number,
        };
        let start = || -> Result<_> {
            let (Header { shape, number, .. }, bytes) = (&header, header.shape.bytes(header.number.size())?);
            let start = match self.format {
                Format::Npy => npy::header(shape, *number)?,
                Format::Tiff => tiff::header(shape, *number)?,
                Format::Nifti | Format::NiftiGzip => nifti::header(&header)?,
                Format::Png => Vec::new(),
                Format::Jpeg => {
                    ensure!(matches!(shape.channels(), 1 | 3), "JPEG has no alpha channel: write a PNG");
                    let fits = picture::size(shape).iter().all(|&side| side <= jpeg::MAX_SIDE);
                    ensure!(fits, "a JPEG is at most {} pixels wide and high", jpeg::MAX_SIDE);
                    Vec::new()
                }
            };
            let temporary = Temporary::new(self.folder(), &self.path)?;
            let is_packed = matches!(self.format, Format::NiftiGzip | Format::Png | Format::Jpeg);
            let mut raw =
                if is_packed { tempfile::tempfile_in(self.folder()) } else { temporary.file().try_clone() }?;
            let free = fs4::available_space(self.folder()).unwrap_or(u64::MAX);
            ensure!(bytes <= free, "the shape {shape} needs {bytes} bytes, and its disk has {free} free");
            raw.write_all(&start)?;
            Ok((temporary, raw, start.len() as u64))
        };
        let (temporary, raw, offset) = start().with_context(|| self.failure())?;
        Ok(Writer { output: self, header, temporary, raw, offset })
    }
}

/// Takes the parts of an array in any order. For a packed format they wait in a file without a name.
pub struct Writer {
    output: Output,
    header: Header,
    temporary: Temporary,
    raw: File,
    offset: u64,
}

impl Writer {
    pub fn shape(&self) -> &Shape {
        &self.header.shape
    }

    /// The values are of the type `from`, and are converted to the file's.
    pub fn write(&mut self, part: &Part, from: Number, values: &[u8]) -> Result<()> {
        let (number, (starts, length)) = (self.header.number, self.header.shape.runs(part));
        let mut write = |start: u64, values: &[u8]| -> Result<()> {
            self.raw.seek(SeekFrom::Start(self.offset + start * number.size() as u64))?;
            if from == number {
                return Ok(self.raw.write_all(values)?);
            }
            let mut converted = zeros(length * number.size())?;
            from.convert(values, |value| value, number, &mut converted)?;
            Ok(self.raw.write_all(&converted)?)
        };
        let written =
            starts.zip(values.chunks(length * from.size())).try_for_each(|(start, run)| write(start, run));
        written.with_context(|| self.output.failure())
    }

    /// Gives the file its name, and says what it holds.
    pub fn finish(self) -> Result<String> {
        let Self { output, header: Header { shape, number, stretch, .. }, temporary, mut raw, offset } = self;
        let mut summary = format!("{}: {shape} {}", output.given.display(), number.name());
        let mut pack = || -> Result<()> {
            let mut out = BufWriter::with_capacity(1 << 20, temporary.file());
            if output.format == Format::NiftiGzip {
                let mut packed = GzEncoder::new(&mut out, flate2::Compression::fast());
                raw.rewind()?;
                std::io::copy(&mut raw, &mut packed)?;
                packed.finish()?;
            } else if matches!(output.format, Format::Png | Format::Jpeg) {
                let store = Raw {
                    bytes: Box::new(raw.try_clone()?),
                    offset,
                    number,
                    is_big_endian: cfg!(target_endian = "big"),
                };
                let kept: &[_] =
                    if output.format == Format::Png { &[Number::U8, Number::U16] } else { &[Number::U8] };
                let (picture, note) =
                    Picture::new(&mut Input::new(shape.clone(), number, store), kept, stretch)?;
                note.inspect(|note| eprintln!("note: {note}"));
                if shape.size()[2] > 1 {
                    summary += " as its three middle slices";
                }
                if output.format == Format::Png {
                    png::write(picture, &mut out)
                } else {
                    jpeg::write(picture, &mut out)
                }?;
            }
            Ok(out.flush()?)
        };
        pack().and_then(|()| temporary.name(&output.path)).with_context(|| output.failure())?;
        Ok(summary)
    }
}

//! An array in a file.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{Placement, folder, hdf5, jpeg, nifti, npy, png, text, tiff};
use crate::number::{Native, Number};
use crate::shape::{Part, Shape, zeros};

/// The most that is taken from a pipe, which must be held in memory.
const MAX_PIPE: u64 = 1 << 32;

pub trait Bytes: Read + Seek + Send {}
impl<T: Read + Seek + Send> Bytes for T {}

/// Where an array's values are.
pub trait Store: Send {
    /// Fills `out` with the part's values, in this machine's byte order.
    fn read(&mut self, shape: &Shape, part: &Part, out: &mut [u8]) -> Result<()>;
}

pub struct Input {
    pub shape: Shape,
    pub number: Number,
    /// Whether the file leaves open if its last axis is channels.
    pub is_plain: bool,
    pub placement: Option<Placement>,
    pub path: PathBuf,
    store: Box<dyn Store>,
}

/// Opens an image or a volume.
pub fn open(path: &Path) -> Result<Input> {
    open_or(path, |_, _| bail!("it is not npy, PNG, JPEG, TIFF, NIfTI or HDF5"))
}

/// [`open`], or a table of numbers as text.
pub fn open_table(path: &Path) -> Result<Input> {
    open_or(path, text::read)
}

/// Runs a decoder. Should a damaged file make one panic, that is an error like any other.
pub(super) fn reading<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read));
    outcome.unwrap_or_else(|_| bail!("it is damaged")).map_err(|error| {
        // Some crates repeat an error's cause in its own message.
        let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
        causes.dedup_by(|cause, message| message.ends_with(cause.as_str()));
        anyhow::anyhow!("cannot read {}: {}", path.display(), causes.join(": "))
    })
}

fn open_or(path: &Path, otherwise: fn(Box<dyn Bytes>, u64) -> Result<Input>) -> Result<Input> {
    reading(path, || {
        let input = if path.is_dir() { folder::open(path) } else { open_file(path, otherwise) }?;
        input.shape.bytes(input.number.size())?;
        Ok(Input { path: path.into(), ..input })
    })
}

/// Enough of a file to tell its format by.
pub(super) fn first_bytes(file: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(520).read_to_end(&mut start)?;
    Ok(start)
}

fn open_file(path: &Path, otherwise: fn(Box<dyn Bytes>, u64) -> Result<Input>) -> Result<Input> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let (length, mut bytes): (_, Box<dyn Bytes>) = if metadata.is_file() {
        (metadata.len(), Box::new(file))
    } else {
        let mut all = Vec::new();
        let length = file.take(MAX_PIPE + 1).read_to_end(&mut all)? as u64;
        ensure!(length <= MAX_PIPE, "it is a pipe of over {MAX_PIPE} bytes: save it as a file");
        (length, Box::new(Cursor::new(all)))
    };
    let start = first_bytes(&mut bytes)?;
    bytes.rewind()?;
    match start[..] {
        [] => bail!("it is empty"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::open(bytes, length),
        [0x89, b'P', b'N', b'G', ..] => png::read(bytes, length),
        [0xff, 0xd8, 0xff, ..] => jpeg::read(bytes, length),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::open(bytes, length),
        [0x1f, 0x8b, ..] => nifti::open_gzip(bytes),
        [b'P', b'K', 3, 4, ..] => {
            bail!("it is a zip archive, such as an npz or an xlsx: save one array as npy or text")
        }
        _ if hdf5::is_hdf5(&start) => hdf5::Exchange::open_bare(path)?.data(),
        _ if nifti::is_nifti(&start) => nifti::open(bytes, length),
        _ => otherwise(bytes, length),
    }
}

impl Input {
    pub(super) fn new(shape: Shape, number: Number, store: impl Store + 'static) -> Self {
        Self { shape, number, is_plain: false, placement: None, path: PathBuf::new(), store: Box::new(store) }
    }

    /// Reads a part as it is stored.
    pub(super) fn read_stored(&mut self, part: &Part, out: &mut [u8]) -> Result<()> {
        self.store.read(&self.shape, part, out)
    }

    /// Reads a part as numbers of a type.
    pub fn read_as(&mut self, part: &Part, number: Number, out: &mut [u8]) -> Result<()> {
        reading(&self.path.clone(), || {
            if number == self.number {
                return self.read_stored(part, out);
            }
            let mut stored = zeros(out.len() / number.size() * self.number.size())?;
            self.read_stored(part, &mut stored)?;
            self.number.convert(&stored, |value| value, number, out)
        })
    }

    pub fn read<T: Native>(&mut self, part: &Part) -> Result<Vec<T>> {
        let mut values = zeros(part.lines() * self.shape.row())?;
        self.read_as(part, T::NUMBER, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    pub fn read_all<T: Native>(&mut self) -> Result<Vec<T>> {
        self.read(&self.shape.whole())
    }

    /// Refuses channels, where plain numbers are wanted.
    pub fn grey(self) -> Result<Self> {
        let (path, channels) = (self.path.display(), self.shape.channels());
        ensure!(
            channels == 1,
            "{path} has {channels} colour channels, and one number for each pixel is needed"
        );
        Ok(self)
    }
}

//! Opens a path, which may be a file in one of the formats, a folder, or a pattern.

use std::path::{Path, PathBuf};

use crate::bytes::Bytes;
use crate::error::{Result, reading, refuse, require};
use crate::formats::{hdf5, jpeg, nifti, npy, npz, png, text, tiff};
use crate::input::Input;
use crate::series::{self, Listing};

/// Enough of a file to recognize its format.
const MAGIC_BYTES: u64 = 8;

/// Opens an image or a volume: a file, a folder of numbered TIFFs, or a pattern such as `scan/view_*.tif`.
pub fn open(path: impl AsRef<Path>) -> Result<Input> {
    OpenOptions::default().open(path)
}

/// The options of [`open`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    pub(crate) dataset: Option<String>,
    pub(crate) text: bool,
    pub(crate) has_other_flats: bool,
}

impl OpenOptions {
    /// Sets the path of the dataset in an HDF5 file, or the name of the array in an npz file.
    pub fn dataset(self, dataset: Option<&str>) -> Self {
        Self { dataset: dataset.map(Into::into), ..self }
    }

    /// Sets whether a file in no known format is read as a table of numbers in text.
    pub fn text(self, text: bool) -> Self {
        Self { text, ..self }
    }

    /// [`open`], with these options.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Input> {
        self.open_all(&[path])
    }

    /// Opens several files as one stack, in the order of the numbers in their names. One path is opened as by [`open`].
    pub fn open_all(&self, paths: &[impl AsRef<Path>]) -> Result<Input> {
        self.open_paths(&owned(paths))
    }

    fn open_paths(&self, paths: &[PathBuf]) -> Result<Input> {
        opening(paths, || match Listing::of(paths)? {
            Some(listing) => self.open_series(listing.only_series()?),
            None => self.open_file(&paths[0]),
        })
    }

    pub(crate) fn open_series(&self, files: Vec<PathBuf>) -> anyhow::Result<Input> {
        let options = self.clone();
        series::open(files, Box::new(move |path| options.open_file(path)))
    }

    pub(crate) fn open_file(&self, path: &Path) -> anyhow::Result<Input> {
        let (bytes, dataset) = (Bytes::open(path)?, self.dataset.as_deref());
        let magic = bytes.up_to(0, MAGIC_BYTES)?;
        let mut input = match magic[..] {
            [] => anyhow::bail!("it is empty"),
            _ if nifti::header_beside(path).is_some() => nifti::open(path, bytes),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::open(bytes),
            [0x89, b'P', b'N', b'G', ..] => png::read(&bytes),
            [0xff, 0xd8, 0xff, ..] => jpeg::read(&bytes),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::open(bytes),
            [b'P', b'K', 3, 4, ..] => npz::open(&bytes, dataset),
            _ if nifti::is_gzip(&magic) || nifti::is_header(&magic) => nifti::open(path, bytes),
            _ if hdf5::is_hdf5(&bytes)? => hdf5::Container::open(path, dataset)?.array(),
            _ if self.text => text::read(&bytes),
            _ => refuse!(Unsupported, "it is not npy, PNG, JPEG, TIFF, NIfTI or HDF5"),
        }?;
        require!(
            dataset.is_none() || input.is_in_container,
            Unsupported,
            "a dataset is named, but only HDF5 and npz files have those"
        );
        input.files.push(path.into());
        input.files.sort();
        input.files.dedup();
        Ok(input)
    }
}

/// Calls `open`, checks the input's size, and labels the input or the error with the first path.
pub(crate) fn opening(paths: &[PathBuf], open: impl FnOnce() -> anyhow::Result<Input>) -> Result<Input> {
    let path = paths.first().cloned().unwrap_or_default();
    reading(&path, || {
        let input = open()?;
        input.shape.bytes(input.dtype)?;
        Ok(Input { path: path.clone(), ..input })
    })
}

pub(crate) fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().into()).collect()
}

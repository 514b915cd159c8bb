//! The path of an output, and the checks that writing it destroys no data.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use crate::error::{Result, refuse, require, writing};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Npy,
    Tiff,
    Nifti,
    NiftiGzip,
    Hdf5,
    Png,
    Jpeg,
    /// A folder with a TIFF for each plane.
    Folder,
}

const ENDINGS: [(&str, Format); 11] = [
    (".npy", Format::Npy),
    (".tif", Format::Tiff),
    (".tiff", Format::Tiff),
    (".nii", Format::Nifti),
    (".nii.gz", Format::NiftiGzip),
    (".h5", Format::Hdf5),
    (".hdf5", Format::Hdf5),
    (".hdf", Format::Hdf5),
    (".png", Format::Png),
    (".jpg", Format::Jpeg),
    (".jpeg", Format::Jpeg),
];

/// The path of an output, which has been checked to be usable.
#[derive(Clone, Debug)]
pub struct Output {
    pub(super) given: PathBuf,
    /// The path with symbolic links resolved.
    pub(super) path: PathBuf,
    pub(super) format: Format,
    pub(super) first_plane: Option<usize>,
    pub(super) stretches: bool,
}

/// Refuses to replace anything but a regular file that may be written.
pub fn check_replaceable(path: &Path) -> anyhow::Result<()> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    require!(!metadata.is_dir(), WouldOverwrite, "it is a folder");
    require!(
        metadata.is_file(),
        WouldOverwrite,
        "it is a FIFO, a device or a socket, and only a regular file is replaced"
    );
    let is_denied = fs::OpenOptions::new()
        .write(true)
        .open(path)
        .is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
    require!(!metadata.permissions().readonly() && !is_denied, WouldOverwrite, "it is read-only");
    Ok(())
}

impl Output {
    /// Checks an output's path, so that a mistake is reported before any work is done.
    ///
    /// The extension chooses the format: `.npy`, `.tif`, `.nii`, `.nii.gz`, `.h5`, `.png` or `.jpg`. A path that ends
    /// in a slash, or that names an existing folder, gives a folder of numbered TIFFs.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let given = path.as_ref();
        writing(given, || {
            let name = given.to_string_lossy().to_lowercase();
            let format = match ENDINGS.iter().find(|(ending, _)| name.ends_with(ending)) {
                Some(&(_, format)) => format,
                None if name.ends_with(std::path::is_separator) || given.is_dir() => Format::Folder,
                None => {
                    let endings = ENDINGS.map(|(ending, _)| ending).join(" or ");
                    refuse!(
                        Unsupported,
                        "its name must end in {endings}, or in a slash for a folder of TIFFs"
                    )
                }
            };
            // A link stays a link, even if its target does not exist yet.
            let plain: PathBuf = given.components().collect();
            let dangling = |_| {
                fs::read_link(&plain)
                    .map_or_else(|_| plain.clone(), |target| plain.with_file_name("").join(target))
            };
            let path = fs::canonicalize(&plain).unwrap_or_else(dangling);
            let output = Self { given: given.into(), path, format, first_plane: None, stretches: false };
            require!(
                output.parent().is_dir(),
                Io(NotFound),
                "there is no folder {}",
                output.parent().display()
            );
            if format == Format::Folder {
                require!(
                    output.path.is_dir() || !output.path.exists(),
                    WouldOverwrite,
                    "it is a file, not a folder"
                );
            } else {
                check_replaceable(&output.path)?;
            }
            Ok(output)
        })
    }

    /// Fails if the output would replace one of these input files, or is a folder that contains one of their TIFFs.
    pub fn apart_from(self, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self> {
        let inputs: Vec<_> =
            inputs.into_iter().filter(|_| self.path.exists()).map(|path| path.as_ref().into()).collect();
        self.check_inputs(&inputs)?;
        Ok(self)
    }

    fn check_inputs(&self, inputs: &[PathBuf]) -> Result<()> {
        writing(&self.given, || {
            for input in inputs.iter().filter_map(|input| fs::canonicalize(input).ok()) {
                require!(input != self.path, WouldOverwrite, "it is an input, which would be lost");
                let is_member = input.parent() == Some(&self.path) && crate::series::is_tiff_name(&input);
                require!(!is_member, WouldOverwrite, "it holds the input {}", input.display());
            }
            Ok(())
        })
    }

    /// Declares that the array is part of a larger one, starting at this plane. A folder numbers its files accordingly,
    /// and may already hold the other planes.
    #[must_use]
    pub fn first_plane(self, plane: usize) -> Self {
        Self { first_plane: Some(plane), ..self }
    }

    /// Sets whether a PNG or a JPEG is scaled to the range of the values even if they all lie within 0 to 1.
    #[must_use]
    #[doc(hidden)]
    pub fn stretch(self, stretches: bool) -> Self {
        Self { stretches, ..self }
    }

    /// The folder that holds it.
    pub(super) fn parent(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

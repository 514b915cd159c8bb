//! Reading and writing files. An input's format comes from its content, and an output's from its name.

mod npy;
mod png;
mod text;

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::array::{HostArray, MAX_BYTES, show};

/// Reads a PNG or npy file.
pub fn read(path: &Path) -> Result<HostArray> {
    read_with(path, png::decode, |_| bail!("it is neither a PNG nor an npy file"))
}

/// Reads a table of numbers, as npy, as text or as a grey PNG.
pub fn read_table(path: &Path) -> Result<HostArray> {
    let grey = |bytes: &[u8]| {
        let picture = png::decode(bytes)?;
        ensure!(
            picture.shape.len() == 2,
            "it has {} channels, and only a grey picture is a table of numbers",
            picture.shape[2]
        );
        Ok(picture)
    };
    read_with(path, grey, text::parse)
}

type Decoder = fn(&[u8]) -> Result<HostArray>;

fn read_with(path: &Path, png: Decoder, otherwise: Decoder) -> Result<HostArray> {
    let read = || {
        let length = fs::metadata(path)?.len();
        ensure!(
            u128::from(length) <= MAX_BYTES,
            "it has {length} bytes, and the limit is {MAX_BYTES} (1 TiB)"
        );
        let bytes = fs::read(path)?;
        let array = match &bytes[..] {
            [] => bail!("it is empty"),
            [0x89, b'P', b'N', b'G', ..] => png(&bytes),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::decode(&bytes),
            _ => otherwise(&bytes),
        }?;
        ensure!(!array.shape.contains(&0), "its shape is {}, so it has no values", show(&array.shape));
        Ok(array)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A file to be written, whose name is known to be usable.
pub struct Output {
    path: PathBuf,
    is_png: bool,
}

impl Output {
    /// Checks the name before any work is done.
    pub fn new(path: &Path, allow_png: bool) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let (is_png, shown) = (allow_png && extension == "png", path.display());
        ensure!(
            is_png || extension == "npy",
            "cannot write {shown}: its name must end in {}.npy",
            if allow_png { ".png or " } else { "" }
        );
        ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
        // A link stays a link.
        let dangling = |_| {
            fs::read_link(path).map_or_else(|_| path.into(), |target| path.with_file_name("").join(target))
        };
        let output = Self { path: fs::canonicalize(path).unwrap_or_else(dangling), is_png };
        ensure!(
            output.folder().is_dir(),
            "cannot write {shown}: there is no folder {}",
            output.folder().display()
        );
        Ok(output)
    }

    fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Writes the file whole, or leaves an earlier one as it was. Returns a note if the values had to be scaled.
    pub fn write(&self, array: &HostArray) -> Result<Option<String>> {
        let write = || -> Result<_> {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = builder.prefix(".cutex-").tempfile_in(self.folder())?;
            if let Ok(earlier) = fs::metadata(&self.path) {
                file.as_file().set_permissions(earlier.permissions())?;
            }
            let mut writer = BufWriter::with_capacity(1 << 20, &mut file);
            let note = if self.is_png {
                png::encode(array, &mut writer)?
            } else {
                npy::encode(array, &mut writer).map(|()| None)?
            };
            writer.flush()?;
            drop(writer);
            file.persist(&self.path)?;
            Ok(note)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

//! Files and folders that get their final names only when they are complete.
//!
//! On Linux a file has no name at all until then (`O_TMPFILE`), so even a killed process leaves nothing behind. Where
//! the file system cannot do that, and for HDF5 and folders, the temporary name is the output's name with
//! `.incomplete-` and random letters added.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tempfile::{Builder, TempDir, TempPath};

/// The temporary paths that exist. Each is created and recorded under this lock, so an interrupt cannot miss one.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    let mut paths = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    paths.retain(|path| path.exists());
    paths
}

/// Removes what all unfinished outputs have written so far, and then calls `exit`. No output can finish until `exit`
/// returns. This is for a program that has caught a signal and is about to end.
pub fn remove_unfinished_outputs(exit: impl FnOnce()) {
    let paths = unfinished();
    for path in paths.iter() {
        let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    exit();
}

fn prefix(path: &Path) -> String {
    // A name has at most 255 bytes.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("{}.incomplete-", &name[..name.floor_char_boundary(200)])
}

pub struct TemporaryFile {
    pub file: File,
    name: Option<TempPath>,
    folder: PathBuf,
}

impl TemporaryFile {
    /// A file in `folder` with the permissions that `path` has, or would get.
    pub fn new(folder: &Path, path: &Path) -> Result<Self> {
        nameless::create(folder).map_or_else(
            || Self::named(folder, path),
            |file| Self::with_permissions(file, None, folder, path),
        )
    }

    /// Like [`new`](Self::new), but it has a name from the start, by which a library can open it.
    pub fn named(folder: &Path, path: &Path) -> Result<Self> {
        let (mut paths, prefix) = (unfinished(), prefix(path));
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, name) = Builder::new().prefix(&prefix).make_in(folder, create)?.into_parts();
        paths.push(name.to_path_buf());
        Self::with_permissions(file, Some(name), folder, path)
    }

    fn with_permissions(file: File, name: Option<TempPath>, folder: &Path, path: &Path) -> Result<Self> {
        if let Ok(earlier) = fs::metadata(path) {
            file.set_permissions(earlier.permissions())?;
        }
        Ok(Self { file, name, folder: folder.into() })
    }

    pub fn name(&self) -> Option<&Path> {
        self.name.as_deref()
    }

    pub fn persist(self, path: &Path) -> Result<()> {
        let _paths = unfinished();
        let name = match self.name {
            Some(name) => name,
            // `linkat` cannot replace an existing file. In that case, link under a temporary name and then rename.
            None if nameless::link(&self.file, path).is_ok() => return Ok(()),
            None => Builder::new()
                .prefix(&prefix(path))
                .make_in(&self.folder, |name| nameless::link(&self.file, name))?
                .into_temp_path(),
        };
        Ok(name.persist(path)?)
    }
}

pub struct TemporaryFolder(TempDir);

impl TemporaryFolder {
    /// A folder within `folder`, for the files that will go into `path`.
    pub fn new(folder: &Path, path: &Path) -> Result<Self> {
        let mut paths = unfinished();
        let created = Builder::new().prefix(&prefix(path)).tempdir_in(folder)?;
        paths.push(created.path().into());
        Ok(Self(created))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Moves its files into a folder, which is made if it does not exist.
    pub fn persist(self, path: &Path) -> Result<()> {
        let _paths = unfinished();
        fs::create_dir_all(path)?;
        for entry in fs::read_dir(self.path())?.collect::<Result<Vec<_>, _>>()? {
            fs::rename(entry.path(), path.join(entry.file_name()))?;
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        path(&file).exists().then_some(file)
    }

    fn path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

//! File operations whose errors include the path.

use std::fs;
use std::path::Path;

use crate::error::{Context, Error};

pub fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).context(format_args!("read {}", path.display()))
}

pub fn parse(path: &Path) -> Result<toml::Table, Error> {
    read(path)?.parse().context(format_args!("read {}", path.display()))
}

/// Writes a file unless it has these contents already, because Cargo rebuilds whenever a modification time changes.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|before| before == contents.as_ref()) {
        return Ok(());
    }
    let folder = fs::create_dir_all(path.parent().unwrap_or(path));
    folder.and_then(|()| fs::write(path, contents)).context(format_args!("write {}", path.display()))
}

/// Copies a file's contents. Unlike `fs::copy`, this does not copy the permissions of a read-only file.
pub fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    write(to, fs::read(from).context(format_args!("read {}", from.display()))?)
}

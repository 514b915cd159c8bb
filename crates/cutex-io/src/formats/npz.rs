//! NumPy's npz files, which are zip archives of npy files.

use std::io::{BufReader, Read};

use anyhow::{Context, Result};
use zip::ZipArchive;

use super::npy;
use crate::bytes::Bytes;
use crate::error::refuse;
use crate::input::Input;

/// Opens the array with this name, or the only one.
pub fn open(bytes: &Bytes, name: Option<&str>) -> Result<Input> {
    let mut archive =
        ZipArchive::new(BufReader::new(bytes.reader())).context("it is a damaged zip archive")?;
    let mut names = Vec::new();
    for index in 0..archive.len() {
        names.extend(archive.by_index_raw(index)?.name().strip_suffix(".npy").map(String::from));
    }
    let chosen = match (name, &names[..]) {
        (_, []) => refuse!(
            Unsupported,
            "it is a zip archive, such as an xlsx, with no npy in it: save one array as npy or text"
        ),
        (None, [only]) => only,
        (Some(name), _) if names.iter().any(|known| known == name) => name,
        _ => refuse!(Dataset, "its arrays are {}", names.join(", ")),
    };
    let member = archive.by_name(&format!("{chosen}.npy"))?;
    // Reading past the declared size makes the `zip` crate verify the checksum.
    let limit = member.size().saturating_add(1);
    Ok(Input { is_in_container: true, ..npy::open(Bytes::unpack(&mut member.take(limit))?)? })
}

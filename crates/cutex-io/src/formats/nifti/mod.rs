//! NIfTI-1 and NIfTI-2, as one file or as a pair. The axes i, j and k are x, y and z, so the array is the transpose of
//! NiBabel's.

mod header;
mod write;

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cutex_data::DType;
use flate2::bufread::MultiGzDecoder;
pub use header::{DISPLACEMENTS, is_header};
pub use write::{header, letters};

use self::header::{Header, MAX_HEADER, TIME_BITS, TIME_UNITS};
use super::raw::Raw;
use crate::bytes::Bytes;
use crate::error::{refuse, require};
use crate::input::Input;
use crate::metadata::{Hyperstack, NIFTI_UNITS, Spacing};

pub fn is_gzip(magic: &[u8]) -> bool {
    magic.starts_with(&[0x1f, 0x8b])
}

/// The other file of a pair, if this one has the extension `own`. Either may be compressed.
fn other_of_pair(path: &Path, own: &str, other: &str) -> Option<PathBuf> {
    let has = |path: &Path, extension: &str| {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
    };
    let path = if has(path, "gz") { path.with_extension("") } else { path.into() };
    let extensions = [other.into(), format!("{other}.gz")]
        .into_iter()
        .flat_map(|lower: String| [lower.to_uppercase(), lower]);
    extensions
        .filter(|_| has(&path, own))
        .map(|extension| path.with_extension(extension))
        .rfind(|path| path.is_file())
}

/// The header of a pair, if this is its image file.
pub fn header_beside(path: &Path) -> Option<PathBuf> {
    other_of_pair(path, "img", "hdr")
}

/// Unpacks the first `length` bytes of a gzip stream. One more byte is requested, so that the checksum is verified if
/// the stream ends there.
fn unpack(bytes: &Bytes, length: u64) -> Result<Bytes> {
    Bytes::unpack(&mut MultiGzDecoder::new(BufReader::new(bytes.reader())).take(length + 1))
}

fn read_header(bytes: &Bytes) -> Result<Header> {
    let mut start = bytes.up_to(0, MAX_HEADER)?;
    if is_gzip(&start) {
        start = unpack(bytes, MAX_HEADER)?.up_to(0, MAX_HEADER)?;
        require!(
            is_header(&start),
            Unsupported,
            "it is gzip, and only NIfTI is read through gzip: unpack it"
        );
    }
    Header::parse(&start)
}

/// `path` is a whole file, or either file of a pair.
pub fn open(path: &Path, mut bytes: Bytes) -> Result<Input> {
    let open_other = |other: &Path| Bytes::open(other).with_context(|| format!("in {}", other.display()));
    let mut other = header_beside(path);
    let header = read_header(&other.as_deref().map_or(Ok(bytes.clone()), open_other)?)?;
    let mut values_path = path;
    if header.is_pair && other.is_none() {
        other = other_of_pair(path, "hdr", "img");
        let Some(image) = &other else {
            refuse!(
                Io(std::io::ErrorKind::NotFound),
                "it is the header of a pair, and there is no .img file beside it"
            )
        };
        (bytes, values_path) = (open_other(image)?, image);
    }
    // The values of an image file may begin with any bytes, so only its name says whether it is compressed.
    let is_named_gzip = values_path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    if is_gzip(&bytes.up_to(0, 2)?) && (is_named_gzip || !header.is_pair) {
        bytes = unpack(&bytes, header.offset + header.shape.bytes(header.dtype)?)?;
    }

    let Header {
        shape,
        dtype,
        offset,
        is_big_endian,
        slope,
        intercept,
        placement,
        outer_axes,
        intent,
        interval,
        ..
    } = header;
    let mut input = Raw { bytes, offset, dtype, is_big_endian }.into_input(shape)?;
    let intercept = if intercept.is_finite() { intercept } else { 0.0 };
    if slope.is_finite() && slope != 0.0 && (slope, intercept) != (1.0, 0.0) && input.shape.channels() == 1 {
        input = input.scaled(slope, intercept, DType::F32);
    }
    let unit =
        usize::from(placement.units & 7).checked_sub(1).and_then(|index| NIFTI_UNITS.get(index).copied());
    input.metadata.spacing = Spacing::new(placement.affine.spacing().into(), unit).if_meaningful();
    input.metadata.placement = Some(placement);
    if outer_axes.contains('t') {
        let unit = TIME_UNITS.iter().find(|(code, _)| *code == placement.units & TIME_BITS);
        input.metadata.hyperstack = Some(Hyperstack {
            frame_interval: (interval.is_normal() && interval > 0.0).then_some(interval),
            time_unit: unit.map(|(_, names)| names[0].into()),
            mode: None,
        });
    }
    (input.metadata.letters.outer, input.metadata.intent) = (outer_axes, intent);
    input.files.extend(other);
    Ok(input)
}

//! The orientation in EXIF data, which has the structure of a TIFF file.

use super::tiff::{Directory, tags};

/// The value of the `Orientation` tag, in which 1 is upright. Returns `None` if the data is damaged.
pub fn orientation(exif: &[u8]) -> Option<u64> {
    Directory::first(&exif.to_vec().into()).ok()?.number(tags::ORIENTATION).ok()?
}

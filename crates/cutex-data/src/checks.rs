//! Checks the sizes of arrays and of their parts.

use crate::dtype::DType;
use crate::error::Error;
use crate::shape::{MAX_BYTES, Part, Shape};

impl Shape {
    /// The size of the array in bytes. An empty array, or one over [`MAX_BYTES`], is an error, so that no product of
    /// the axes overflows afterwards.
    pub fn bytes(&self, dtype: DType) -> Result<u64, Error> {
        let axes = self.to_vec().into_iter();
        match axes.fold(dtype.size() as u128, |bytes, length| bytes.saturating_mul(length as u128)) {
            0 => Err(Error::Empty { shape: self.clone() }),
            bytes if bytes > MAX_BYTES.into() => Err(Error::TooLarge { shape: self.clone(), bytes }),
            bytes => Ok(bytes as u64),
        }
    }

    /// Checks that a part lies within the array and is not empty, and that it takes `bytes` in this type.
    pub fn check_part(&self, part: &Part, dtype: DType, bytes: usize) -> Result<(), Error> {
        let [_, rows, planes] = self.size();
        let Part { planes: wanted_planes, rows: wanted_rows } = part;
        let is_inside = wanted_planes.end <= planes && wanted_rows.end <= rows;
        self.bytes(dtype)?;
        let reason = if !is_inside || part.lines() == 0 {
            format!("the shape {self} has no rows {wanted_rows:?} in the planes {wanted_planes:?}")
        } else if part.lines() * self.row_length() * dtype.size() != bytes {
            format!("{} rows of {} {dtype} values do not take {bytes} bytes", part.lines(), self.row_length())
        } else {
            return Ok(());
        };
        Err(Error::Mismatch { reason })
    }
}

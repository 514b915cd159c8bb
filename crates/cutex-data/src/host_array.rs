//! Arrays in the host's memory.

use std::sync::{PoisonError, RwLock};

use crate::dtype::{DType, Native};
use crate::error::{BoxError, Error};
use crate::shape::{Part, Shape};
use crate::stream::{ArraySink, ArraySource};
use crate::zeros;

/// A row-major array in memory, which serves as a job's source or as its sink.
pub struct HostArray<T> {
    shape: Shape,
    values: RwLock<Vec<T>>,
}

impl<T: Native> HostArray<T> {
    /// An array with these values. There must be one for each element of the shape.
    pub fn new(shape: Shape, values: Vec<T>) -> Result<Self, Error> {
        shape.check_part(&shape.whole(), T::DTYPE, size_of_val(&values[..]))?;
        Ok(Self { shape, values: RwLock::new(values) })
    }

    /// An array of zeros.
    pub fn zeroed(shape: Shape) -> Result<Self, Error> {
        let count = shape.bytes(T::DTYPE)? as usize / size_of::<T>();
        Self::new(shape, zeros(count)?)
    }

    /// Its shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Its values.
    pub fn into_vec(self) -> Vec<T> {
        self.values.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Native> ArraySource for HostArray<T> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn dtype(&self) -> DType {
        T::DTYPE
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
        Ok(read_part(&self.shape, T::DTYPE, bytemuck::cast_slice(&values), part, out)?)
    }
}

impl<T: Native> ArraySink for HostArray<T> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn write(&self, part: &Part, dtype: DType, bytes: &[u8]) -> Result<(), BoxError> {
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        Ok(write_part(&self.shape, T::DTYPE, bytemuck::cast_slice_mut(&mut values), part, dtype, bytes)?)
    }
}

impl<T: Native> std::fmt::Debug for HostArray<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HostArray({} {})", self.shape, T::DTYPE)
    }
}

/// A [`HostArray`] whose element type is chosen at run time.
#[doc(hidden)]
pub struct DynArray {
    shape: Shape,
    dtype: DType,
    /// Words are aligned for every element type.
    words: RwLock<Vec<u64>>,
}

impl DynArray {
    /// An array of zeros.
    pub fn zeroed(shape: Shape, dtype: DType) -> Result<Self, Error> {
        let words = zeros((shape.bytes(dtype)? as usize).div_ceil(size_of::<u64>()))?;
        Ok(Self { shape, dtype, words: RwLock::new(words) })
    }

    /// Its shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Calls `visit` with the bytes of its elements.
    pub fn with_bytes<R>(&self, visit: impl FnOnce(&mut [u8]) -> R) -> R {
        let mut words = self.words.write().unwrap_or_else(PoisonError::into_inner);
        let length = self.shape.whole().lines() * self.shape.row_length() * self.dtype.size();
        visit(&mut bytemuck::cast_slice_mut(&mut words)[..length])
    }

    /// Its elements, padded with zeros to a whole word.
    pub fn into_words(self) -> Vec<u64> {
        self.words.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ArraySource for DynArray {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        Ok(self.with_bytes(|array| read_part(&self.shape, self.dtype, array, part, out))?)
    }
}

impl ArraySink for DynArray {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn write(&self, part: &Part, dtype: DType, bytes: &[u8]) -> Result<(), BoxError> {
        Ok(self.with_bytes(|array| write_part(&self.shape, self.dtype, array, part, dtype, bytes))?)
    }
}

fn read_part(shape: &Shape, stored: DType, array: &[u8], part: &Part, out: &mut [u8]) -> Result<(), Error> {
    shape.check_part(part, stored, out.len())?;
    let (starts, length) = shape.runs(part);
    for (start, run) in starts.into_iter().zip(out.chunks_mut(length * stored.size())) {
        run.copy_from_slice(&array[start as usize * stored.size()..][..run.len()]);
    }
    Ok(())
}

fn write_part(
    shape: &Shape,
    stored: DType,
    array: &mut [u8],
    part: &Part,
    dtype: DType,
    bytes: &[u8],
) -> Result<(), Error> {
    shape.check_part(part, dtype, bytes.len())?;
    let (starts, length) = shape.runs(part);
    for (start, run) in starts.into_iter().zip(bytes.chunks(length * dtype.size())) {
        dtype.convert(run, stored, &mut array[start as usize * stored.size()..][..length * stored.size()])?;
    }
    Ok(())
}

//! An array in the host's memory.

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
        self.shape.check_part(part, T::DTYPE, out.len())?;
        let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
        let (starts, length) = self.shape.runs(part);
        for (start, run) in starts.into_iter().zip(out.chunks_mut(length * size_of::<T>())) {
            run.copy_from_slice(bytemuck::cast_slice(&values[start as usize..][..length]));
        }
        Ok(())
    }
}

impl<T: Native> ArraySink for HostArray<T> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn write(&self, part: &Part, dtype: DType, bytes: &[u8]) -> Result<(), BoxError> {
        self.shape.check_part(part, dtype, bytes.len())?;
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        let (starts, length) = self.shape.runs(part);
        for (start, run) in starts.into_iter().zip(bytes.chunks(length * dtype.size())) {
            dtype.convert(
                run,
                T::DTYPE,
                bytemuck::cast_slice_mut(&mut values[start as usize..][..length]),
            )?;
        }
        Ok(())
    }
}

impl<T: Native> std::fmt::Debug for HostArray<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "HostArray({} {})", self.shape, T::DTYPE)
    }
}

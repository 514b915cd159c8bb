//! A strided view of memory on the host or on a GPU, which keeps its owner alive.
//!
//! Python has no borrow checker. As with any array library, a program must not write an array on one thread or stream
//! while it uses the array on another.

use std::ops::Range;
use std::sync::Arc;

use cutex_kernels::strided::interpolate::MAX_AXES;
use cutex_ops::data::{DType, Shape, zeros};
use pyo3::prelude::*;

use crate::error::{Result, choose, ensure};
use crate::queue::{LeakOnFork, Owner, Queue};

const DTYPES: [DType; 12] = {
    use DType::*;
    [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
};

/// The unit of allocation. It is this large because a buffer has at most 2^31 elements.
pub type Page = [u64; 64];
/// cutex's own memory, with the queue that it is freed on.
pub type Allocation = LeakOnFork<(cutex::Buffer1d<Page>, Queue)>;

/// Invariant: every element that the shape and the strides address is aligned, and stays allocated while `owner` lives.
#[pyclass(frozen)]
#[derive(Clone)]
pub struct Array {
    pub address: u64,
    #[pyo3(get)]
    pub shape: Vec<usize>,
    /// In bytes. An axis of length 1 has the stride that it would have in a dense array.
    pub strides: Vec<i64>,
    /// The type of an element, or of either part of a complex one.
    pub dtype: DType,
    #[pyo3(get)]
    pub is_complex: bool,
    pub is_writable: bool,
    #[pyo3(get)]
    pub gpu: Option<usize>,
    pub owner: Owner,
    /// For a result on a GPU, the queue that writes it.
    pub queue: Option<Queue>,
}

/// Every scalar type, with whether it is the type of a complex number's parts.
pub fn all_types() -> impl Iterator<Item = (DType, bool)> {
    DTYPES.map(|dtype| (dtype, false)).into_iter().chain([(DType::F32, true), (DType::F64, true)])
}

/// Parses a NumPy type name into the scalar type and whether the type is complex.
pub fn parse_dtype(name: &str) -> Result<(DType, bool)> {
    let found = DTYPES.into_iter().find(|dtype| dtype.name() == name);
    let complex = || choose("", name, &[("complex64", DType::F32), ("complex128", DType::F64)]).ok();
    let parsed = found.map(|dtype| (dtype, false)).or_else(|| Some((complex()?, true)));
    ensure!(parsed.is_some(), PyTypeError: "the data type {name} is not supported");
    Ok(parsed.unwrap_or((DType::U8, false)))
}

impl Array {
    /// Creates a dense, writable host array. Use [`with_strides`](Self::with_strides) or set the fields to change that.
    ///
    /// # Safety
    ///
    /// The finished array must meet the invariant of `Array`, except for alignment, which `with_strides` checks.
    pub unsafe fn new(
        address: u64,
        shape: Vec<usize>,
        (dtype, is_complex): (DType, bool),
        owner: Owner,
    ) -> Self {
        let strides = vec![0; shape.len()];
        let mut array = Self {
            address,
            shape,
            strides,
            dtype,
            is_complex,
            is_writable: true,
            gpu: None,
            owner,
            queue: None,
        };
        array.strides = array.dense_strides();
        array
    }

    pub fn with_strides(mut self, strides: Option<Vec<i64>>) -> Result<Self> {
        let rank = self.shape.len();
        ensure!(rank <= MAX_AXES, "an array has {rank} axes, and the limit is {MAX_AXES}");
        self.strides = strides.filter(|strides| strides.len() == rank).unwrap_or(self.strides);
        let mut inner = self.item_bytes() as i64;
        for (stride, &length) in self.strides.iter_mut().zip(&self.shape).rev() {
            *stride = if length > 1 { *stride } else { inner };
            inner = stride.saturating_mul(length as i64);
        }
        ensure!(
            self.is_aligned(self.dtype.size()),
            "an array of {} has elements that are not aligned",
            self.dtype
        );
        Ok(self)
    }

    /// A new array of zeros on the host.
    pub fn on_host(shape: Vec<usize>, dtype: DType) -> Result<Self> {
        let bytes = Shape::new(&shape, 1).bytes(dtype)? as usize;
        Ok(Self::from_vec(zeros::<u64>(bytes.div_ceil(size_of::<u64>()))?, shape, dtype))
    }

    /// Wraps a vector, whose elements must be aligned for `dtype`.
    pub fn from_vec<T: Send + Sync + 'static>(mut values: Vec<T>, shape: Vec<usize>, dtype: DType) -> Self {
        assert!(shape.iter().product::<usize>() * dtype.size() <= size_of_val(&values[..]));
        // SAFETY: the vector holds all elements, and is never touched again.
        unsafe { Self::new(values.as_mut_ptr() as u64, shape, (dtype, false), Arc::new(values)) }
    }

    pub fn item_bytes(&self) -> usize {
        self.dtype.size() << usize::from(self.is_complex)
    }

    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &length| count.saturating_mul(length))
    }

    pub fn is_aligned(&self, alignment: usize) -> bool {
        self.strides
            .iter()
            .fold(self.address, |bits, &stride| bits | stride as u64)
            .is_multiple_of(alignment as u64)
    }

    pub fn dense_strides(&self) -> Vec<i64> {
        let mut strides = vec![self.item_bytes() as i64; self.shape.len()];
        for axis in (1..strides.len()).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(self.shape[axis] as i64);
        }
        strides
    }

    /// Whether the array must be kept alive until the queued work on it is done. cutex's own memory on this queue need
    /// not be, because it is freed in stream order.
    pub fn needs_keeping(&self, queue: &Queue) -> bool {
        let allocation = self.owner.downcast_ref::<Allocation>();
        !self.owner.is::<()>() && allocation.is_none_or(|own| own.1.device() != queue.device())
    }

    pub fn is_dense(&self) -> bool {
        self.strides == self.dense_strides()
    }

    /// The address range from the start of the lowest element to the end of the highest.
    pub fn extent(&self) -> Range<u64> {
        let spans =
            self.shape.iter().zip(&self.strides).map(|(&length, stride)| (length as i64 - 1) * stride);
        let (low, high) = spans.fold((0, 0), |(low, high), span| (low + span.min(0), high + span.max(0)));
        self.address.wrapping_add_signed(low)
            ..self.address.wrapping_add_signed(high) + self.item_bytes() as u64
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        let (own, other) = (self.extent(), other.extent());
        own.start < other.end && other.start < own.end
    }

    /// Rejects an output that is read-only, or in which two indices may address the same element.
    pub fn check_output(&self) -> Result<()> {
        ensure!(self.is_writable, "the output is read-only");
        let mut axes: Vec<_> = self.strides.iter().map(|stride| stride.abs()).zip(&self.shape).collect();
        axes.sort_unstable();
        let mut span = self.item_bytes() as i64;
        for (stride, &length) in axes.into_iter().filter(|(_, length)| **length > 1 && self.count() > 0) {
            ensure!(stride >= span, "the elements of the output overlap each other");
            span += stride * (length as i64 - 1);
        }
        Ok(())
    }

    /// The array at an index along its first axis.
    pub fn item(&self, index: usize) -> Self {
        assert!(index < self.shape[0]);
        let address = self.address.wrapping_add_signed(index as i64 * self.strides[0]);
        Self { address, shape: self.shape[1..].to_vec(), strides: self.strides[1..].to_vec(), ..self.clone() }
    }

    /// The same array with a new axis of length 1.
    pub fn with_unit_axis(mut self, axis: usize) -> Self {
        let inner = self
            .shape
            .get(axis)
            .map_or(self.item_bytes() as i64, |&length| length as i64 * self.strides[axis]);
        self.shape.insert(axis, 1);
        self.strides.insert(axis, inner);
        self
    }

    /// The same array with its first axis moved to the end.
    pub fn first_axis_last(mut self) -> Self {
        self.shape.rotate_left(1);
        self.strides.rotate_left(1);
        self
    }

    /// The elements of a dense array, in another shape.
    pub fn reshaped(&self, shape: Vec<usize>) -> Self {
        assert!(self.is_dense() && shape.iter().product::<usize>() == self.count());
        let reshaped = Self { shape, ..self.clone() };
        Self { strides: reshaped.dense_strides(), ..reshaped }
    }

    /// The bytes of a dense array on the host.
    pub fn host_bytes(&self) -> Result<*mut [u8]> {
        ensure!(
            self.gpu.is_none() && self.is_dense() && self.count() > 0,
            "a dense array on the host, with at least one element, is needed"
        );
        Ok(std::ptr::slice_from_raw_parts_mut(self.address as *mut u8, self.count() * self.item_bytes()))
    }

    pub fn check_real(&self, what: &str) -> Result<()> {
        ensure!(!self.is_complex, PyTypeError: "{what} must be real, not complex");
        Ok(())
    }
}

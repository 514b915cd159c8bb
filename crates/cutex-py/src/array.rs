//! A strided view of memory on the host or on a GPU, which keeps its owner alive.
//!
//! Python has no borrow checker. As with any array library, a program must not write an array on one thread or stream
//! while it uses the array on another.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use cutex_kernels::strided::interpolate::MAX_AXES;
use cutex_ops::data::{DType, Shape, zeros};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::dlpack;
use crate::error::{Result, choose, ensure};
use crate::queue::{LeakOnFork, Queue};

pub const DTYPES: [DType; 12] = {
    use DType::*;
    [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
};

/// The unit of allocation. It is this large because a buffer has at most 2^31 elements.
pub type Page = [u64; 64];
/// cutex's own memory, with the queue that it is freed on.
pub type Allocation = LeakOnFork<(cutex::Buffer1d<Page>, Queue)>;
pub type Owner = Arc<dyn Any + Send + Sync>;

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

/// Parses a NumPy type name into the scalar type and whether the type is complex.
pub fn parse_dtype(name: &str) -> Result<(DType, bool)> {
    let found = DTYPES.into_iter().find(|dtype| dtype.name() == name);
    let complex = || choose("", name, &[("complex64", DType::F32), ("complex128", DType::F64)]).ok();
    let parsed = found.map(|dtype| (dtype, false)).or_else(|| Some((complex()?, true)));
    ensure!(parsed.is_some(), PyTypeError: "the data type {name} is not supported");
    Ok(parsed.unwrap_or((DType::U8, false)))
}

/// The letter of a type in NumPy's array interface.
fn type_letter(dtype: DType, is_complex: bool) -> char {
    match dtype {
        _ if is_complex => 'c',
        DType::Bool => 'b',
        _ if dtype.is_float() => 'f',
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    }
}

fn type_string(dtype: DType, is_complex: bool) -> String {
    let order = if dtype.size() == 1 {
        '|'
    } else if cfg!(target_endian = "big") {
        '>'
    } else {
        '<'
    };
    format!("{order}{}{}", type_letter(dtype, is_complex), dtype.size() << usize::from(is_complex))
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

#[pymethods]
impl Array {
    #[staticmethod]
    fn from_numpy(array: Bound<'_, PyAny>) -> Result<Self> {
        let interface = array.getattr("__array_interface__")?;
        let (address, is_read_only): (u64, bool) = interface.get_item("data")?.extract()?;
        let given: String = interface.get_item("typestr")?.extract()?;
        let types =
            DTYPES.map(|dtype| (dtype, false)).into_iter().chain([(DType::F32, true), (DType::F64, true)]);
        let Some(dtype) =
            types.into_iter().find(|&(dtype, is_complex)| type_string(dtype, is_complex) == given)
        else {
            let message = format!("the data type {} is not supported", array.getattr("dtype")?);
            return Err(pyo3::exceptions::PyTypeError::new_err(message).into());
        };
        let (shape, strides) =
            (interface.get_item("shape")?.extract()?, interface.get_item("strides")?.extract()?);
        // SAFETY: NumPy's interface describes memory that the array keeps allocated.
        let dense = unsafe { Self::new(address, shape, dtype, Arc::new(array.unbind())) };
        Self { is_writable: !is_read_only, ..dense }.with_strides(strides)
    }

    #[staticmethod]
    fn from_capsule(capsule: &Bound<'_, PyAny>) -> Result<Self> {
        dlpack::import(capsule)
    }

    /// Wraps a dense array that a library has just allocated on the stream that will write it. No owner is kept.
    #[staticmethod]
    fn from_fresh(address: u64, shape: Vec<usize>, dtype: &str, gpu: usize) -> Result<Self> {
        // SAFETY: the Python layer holds the array during the call, and its library frees it in stream order.
        let array = unsafe { Self::new(address, shape, parse_dtype(dtype)?, Arc::new(())) };
        Ok(Self { gpu: Some(gpu), ..array })
    }

    #[getter(dtype)]
    fn dtype_name(&self) -> &'static str {
        match (self.is_complex, self.dtype) {
            (true, DType::F32) => "complex64",
            (true, _) => "complex128",
            _ => self.dtype.name(),
        }
    }

    /// The same array, marked so that a DLPack export waits for the work on `queue`.
    fn written_on(&self, queue: &Queue) -> Self {
        Self { queue: Some(queue.clone()), ..self.clone() }
    }

    /// The real or the imaginary parts of a complex array.
    fn part(&self, is_imaginary: bool) -> Result<Self> {
        ensure!(self.is_complex, "only a complex array has parts");
        let address = self.address + if is_imaginary { self.dtype.size() as u64 } else { 0 };
        Self { address, is_complex: false, ..self.clone() }.with_strides(None)
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        ensure!(self.gpu.is_none(), PyAttributeError: "the array is on a GPU");
        let interface = [("version", 3)].into_py_dict(py)?;
        interface.set_item("data", (self.address, !self.is_writable))?;
        interface.set_item("typestr", type_string(self.dtype, self.is_complex))?;
        interface.set_item("shape", pyo3::types::PyTuple::new(py, &self.shape)?)?;
        interface.set_item("strides", pyo3::types::PyTuple::new(py, &self.strides)?)?;
        Ok(interface)
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        dlpack::device(self)
    }

    /// Exports the array, and makes the consumer's stream wait for the work that writes it.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> Result<Py<PyAny>> {
        // Every consumer takes the unversioned form.
        let _ = max_version;
        let is_as_it_is = copy != Some(true) && dl_device.is_none_or(|device| device == dlpack::device(self));
        ensure!(is_as_it_is, PyBufferError: "the array is exported only as it is, on its own device");
        if let (Some(queue), Ok(stream)) = (&self.queue, usize::try_from(stream.unwrap_or(1))) {
            // SAFETY: the consumer keeps its stream alive during this call.
            unsafe { queue.on_stream(stream) }?.wait_event(&queue.device().record()?)?;
        }
        dlpack::export(py, self)
    }
}

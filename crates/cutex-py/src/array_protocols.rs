//! The side of an [`Array`] that Python sees, with NumPy's array interface and DLPack.

use std::sync::Arc;

use cutex_ops::data::DType;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::array::{Array, all_types, parse_dtype};
use crate::dlpack;
use crate::error::{Result, ensure};
use crate::queue::Queue;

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

#[pymethods]
impl Array {
    #[staticmethod]
    fn from_numpy(array: Bound<'_, PyAny>) -> Result<Self> {
        let interface = array.getattr("__array_interface__")?;
        let (address, is_read_only): (u64, bool) = interface.get_item("data")?.extract()?;
        let given: String = interface.get_item("typestr")?.extract()?;
        let Some(dtype) = all_types().find(|&(dtype, is_complex)| type_string(dtype, is_complex) == given)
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

    #[pyo3(name = "check_output")]
    fn check_output_for_python(&self) -> Result<()> {
        self.check_output()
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

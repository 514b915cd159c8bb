//! The capsules of DLPack, in its unversioned form.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use cutex_ops::data::DType;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::array::{Array, all_types};
use crate::error::{Result, ensure};

const FRESH: &CStr = c"dltensor";
const USED: &CStr = c"used_dltensor";
/// The values of `DLDeviceType`.
const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

/// `DLManagedTensor`, with the fields of its `DLTensor` written out.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    dtype: DataType,
    shape: *const i64,
    /// In elements. It is null for a dense array.
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Tensor)>,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    fn of((dtype, is_complex): (DType, bool)) -> Self {
        let code = match dtype {
            _ if is_complex => 5,
            DType::Bool => 6,
            _ if dtype.is_float() => 2,
            _ => u8::from(!dtype.is_signed()),
        };
        Self { code, bits: (8 * dtype.size() as u8) << u8::from(is_complex), lanes: 1 }
    }
}

/// An imported tensor. Dropping it calls the producer's deleter.
struct Imported(*mut Tensor);

// SAFETY: DLPack lets any thread call the deleter, which takes the GIL if it needs that. Nothing else uses the pointer.
unsafe impl Send for Imported {}
// SAFETY: as above.
unsafe impl Sync for Imported {}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: this value owns the tensor, so the deleter is called only once.
        unsafe { (*self.0).deleter.into_iter().for_each(|delete| delete(self.0)) }
    }
}

pub fn device(array: &Array) -> (i32, i32) {
    array.gpu.map_or((CPU, 0), |number| (CUDA, number as i32))
}

/// Takes the tensor out of a capsule.
pub fn import(capsule: &Bound<'_, PyAny>) -> Result<Array> {
    // SAFETY: the object is live. A capsule with this name holds a tensor, and renaming the capsule transfers ownership
    // of the tensor to the consumer.
    let (owner, tensor) = unsafe {
        let is_valid = ffi::PyCapsule_IsValid(capsule.as_ptr(), FRESH.as_ptr()) == 1;
        ensure!(is_valid, PyTypeError: "the array's __dlpack__ gave no unused DLPack capsule");
        let tensor = ffi::PyCapsule_GetPointer(capsule.as_ptr(), FRESH.as_ptr()).cast::<Tensor>();
        ffi::PyCapsule_SetName(capsule.as_ptr(), USED.as_ptr());
        (Arc::new(Imported(tensor)), &*tensor)
    };
    let [kind, number] = tensor.device;
    ensure!([CUDA, CUDA_MANAGED].contains(&kind), PyTypeError: "an array is on a device that is neither the CPU nor an NVIDIA GPU");
    let Some(dtype) = all_types().find(|&dtype| DataType::of(dtype) == tensor.dtype) else {
        let message = format!(
            "an array has a type of {} bits that is not supported: convert it to float32",
            tensor.dtype.bits
        );
        return Err(pyo3::exceptions::PyTypeError::new_err(message).into());
    };
    // SAFETY: the shape has a number for each axis, and so have the strides unless they are null.
    let list =
        |start: *const i64| (0..tensor.rank as usize).map(move |axis| unsafe { start.add(axis).read() });
    let shape = list(tensor.shape).map(|length| length as usize).collect();
    // SAFETY: the producer keeps the tensor's memory allocated until its deleter is called.
    let dense = unsafe { Array::new(tensor.data as u64 + tensor.byte_offset, shape, dtype, owner.clone()) };
    let bytes = dense.item_bytes() as i64;
    let strides =
        (!tensor.strides.is_null()).then(|| list(tensor.strides).map(|stride| stride * bytes).collect());
    Array { gpu: Some(number as usize), ..dense }.with_strides(strides)
}

#[repr(C)]
struct Exported {
    tensor: Tensor,
    _array: Array,
    _lists: [Vec<i64>; 2],
}

unsafe extern "C" fn delete_exported(tensor: *mut Tensor) {
    // SAFETY: the tensor is the first field of a box that `export` made, and its consumer deletes it once.
    drop(unsafe { Box::from_raw(tensor.cast::<Exported>()) });
}

unsafe extern "C" fn destroy_capsule(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes a capsule that `export` made. If it still has its name, no consumer has taken the tensor.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, FRESH.as_ptr()) == 1 {
            delete_exported(ffi::PyCapsule_GetPointer(capsule, FRESH.as_ptr()).cast());
        }
    }
}

pub fn export(py: Python<'_>, array: &Array) -> Result<Py<PyAny>> {
    let shape: Vec<_> = array.shape.iter().map(|&length| length as i64).collect();
    let strides: Vec<_> = array.strides.iter().map(|stride| stride / array.item_bytes() as i64).collect();
    let tensor = Tensor {
        data: array.address as _,
        device: device(array).into(),
        rank: shape.len() as i32,
        dtype: DataType::of((array.dtype, array.is_complex)),
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
        context: std::ptr::null_mut(),
        deleter: Some(delete_exported),
    };
    let exported =
        Box::into_raw(Box::new(Exported { tensor, _array: array.clone(), _lists: [shape, strides] }));
    // SAFETY: the name is static, and the call returns a new reference or sets an exception.
    let capsule = unsafe {
        Bound::from_owned_ptr_or_err(
            py,
            ffi::PyCapsule_New(exported.cast(), FRESH.as_ptr(), Some(destroy_capsule)),
        )
    };
    Ok(capsule?.unbind())
}

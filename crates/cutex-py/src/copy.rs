//! Allocates arrays, and copies them within a device and between the host and a GPU.

use std::sync::Arc;

use cutex::Buffer1d;
use cutex_kernels::strided::copy::{self as kernel, CopyAxis};
use cutex_kernels::strided::elements::{Elements, Scalar};
use cutex_ops::data::{DType, Shape};
use pyo3::prelude::*;

use crate::array::{Allocation, Array, Page, parse_dtype};
use crate::error::{Result, ensure};
use crate::queue::Queue;
use crate::table;

/// The most bytes of one transfer. A buffer has at most 2^31 elements.
const TRANSFER_BYTES: usize = 1 << 30;

/// A dense array with unspecified contents.
pub fn allocate(queue: &Queue, shape: Vec<usize>, dtype: (DType, bool)) -> Result<Array> {
    let lengths: Vec<_> = shape.iter().map(|&length| length.max(1)).collect();
    let bytes = (Shape::new(&lengths, 1).bytes(dtype.0)? as usize) << usize::from(dtype.1);
    let buffer = Buffer1d::<Page>::for_overwrite(queue.device(), bytes.div_ceil(size_of::<Page>()))?;
    // SAFETY: the buffer holds all elements. It is dropped before its queue.
    let array = unsafe {
        Array::new(buffer.address(), shape, dtype, Arc::new(Allocation::new((buffer, queue.clone()))))
    };
    Ok(Array { gpu: queue.gpu(), ..array })
}

/// # Safety
///
/// The requirements of [`Elements::new`] apply.
pub unsafe fn elements(array: &Array) -> Elements {
    let scalar = match array.dtype {
        DType::Bool => Scalar::Bool,
        DType::I8 => Scalar::I8,
        DType::U16 => Scalar::U16,
        DType::I16 => Scalar::I16,
        DType::U32 => Scalar::U32,
        DType::I32 => Scalar::I32,
        DType::U64 => Scalar::U64,
        DType::I64 => Scalar::I64,
        DType::F16 => Scalar::F16,
        DType::F32 => Scalar::F32,
        DType::F64 => Scalar::F64,
        _ => Scalar::U8,
    };
    // SAFETY: the caller meets the requirements of `Elements::new`.
    unsafe { Elements::new(array.address, scalar) }
}

/// Queues a copy between two real arrays of one shape on the queue's device, and converts the values.
pub fn copy(queue: &Queue, from: &Array, to: &Array) -> Result<()> {
    assert!(from.shape == to.shape && !from.may_overlap(to));
    to.check_output()?;
    let mut axes = Vec::<CopyAxis>::new();
    for axis in (0..to.shape.len()).rev() {
        let (length, from, to) = (to.shape[axis] as u64, from.strides[axis], to.strides[axis]);
        match axes.last_mut() {
            Some(inner)
                if (from, to) == (inner.from * inner.length as i64, inner.to * inner.length as i64) =>
            {
                inner.length *= length
            }
            _ => axes.push(CopyAxis { length, from, to }),
        }
    }
    let axes = table::upload(queue.device(), &axes)?;
    for (threads, first) in table::launches(to.count()) {
        // SAFETY: the axes come from the arrays, and the checks above ensure that no output element overlaps another
        // one or the input.
        let (from, to) = unsafe { (elements(from), elements(to)) };
        kernel::copy(queue.device(), threads, first, table::slice(&axes), from, to)?;
    }
    Ok(())
}

/// Makes a dense copy of a real array, converted to `dtype`.
pub fn dense_copy(queue: &Queue, array: &Array, dtype: DType) -> Result<Array> {
    let dense = allocate(queue, array.shape.clone(), (dtype, false))?;
    copy(queue, array, &dense)?;
    Ok(dense)
}

/// The array itself if it is dense and has this type, and otherwise such a copy.
pub fn dense(queue: &Queue, array: &Array, dtype: DType) -> Result<Array> {
    if array.is_dense() && array.dtype == dtype { Ok(array.clone()) } else { dense_copy(queue, array, dtype) }
}

/// Calls `transfer` with each piece of a dense array on the GPU, and with its offset.
fn each_piece(
    queue: &Queue,
    array: &Array,
    mut transfer: impl FnMut(Buffer1d<u8>, usize) -> cutex::Result<()>,
) -> Result<()> {
    let bytes = array.count() * array.item_bytes();
    for start in (0..bytes).step_by(TRANSFER_BYTES) {
        let (address, length) = (array.address + start as u64, TRANSFER_BYTES.min(bytes - start));
        // SAFETY: the bytes belong to the array, which outlives the transfer because the transfer is synchronous.
        transfer(unsafe { Buffer1d::from_owner(queue.device(), address, length, 1, ()) }?, start)?;
    }
    Ok(())
}

#[pyfunction]
pub fn empty(py: Python<'_>, queue: &Queue, shape: Vec<usize>, dtype: &str) -> Result<Array> {
    let dtype = parse_dtype(dtype)?;
    queue.check_usable()?;
    py.detach(|| allocate(queue, shape, dtype))
}

fn check_alike(array: &Array, other: &Array) -> Result<()> {
    let describe = |array: &Array| (array.shape.clone(), array.dtype, array.is_complex);
    ensure!(describe(array) == describe(other), "the two arrays differ in their shapes or their types");
    Ok(())
}

/// Copies a dense array from the host into a dense one on the queue's GPU.
#[pyfunction]
pub fn upload(py: Python<'_>, queue: &Queue, host: &Array, target: &Array) -> Result<()> {
    check_alike(host, target)?;
    if host.count() == 0 {
        return Ok(());
    }
    ensure!(target.is_dense(), "an upload needs a dense array");
    queue.run(py, &[target], || {
        // SAFETY: the array's owner keeps the bytes allocated.
        let bytes = unsafe { &*host.host_bytes()? };
        each_piece(queue, target, |mut piece, start| piece.upload(&bytes[start..start + piece.size()]))
    })
}

/// Copies an array from the queue's GPU into a dense one on the host.
#[pyfunction]
pub fn download(py: Python<'_>, queue: &Queue, array: &Array, host: &Array) -> Result<()> {
    check_alike(array, host)?;
    host.check_output()?;
    queue.run(py, &[array], || {
        if host.count() == 0 {
            return Ok(());
        }
        if !array.is_dense() {
            array.check_real("a strided array")?;
        }
        // SAFETY: the array's owner keeps the bytes allocated, and they may be written.
        let bytes = unsafe { &mut *host.host_bytes()? };
        let array = dense(queue, array, array.dtype)?;
        each_piece(queue, &array, |piece, start| piece.download(&mut bytes[start..start + piece.size()]))
    })
}

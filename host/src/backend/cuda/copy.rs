//! Copies between the host, linear memory and arrays, and memsets of linear memory.

use std::ptr::null_mut;

use cust::sys::{self, CUmemorytype, CUstream};
use cutex_model::Shape;

use super::call::call;
use crate::Result;
use crate::backend::Location;
use crate::limits::MAX_AXIS_LENGTH;

/// The source or the destination of a `cuMemcpy3D`.
struct Side {
    memory: CUmemorytype,
    address: u64,
    origin: [usize; 3],
    pitch: usize,
    rows: usize,
}

/// # Safety
///
/// The context is current. Both regions are allocated and do not overlap. Host memory is not accessed or freed until
/// the copy completes.
pub unsafe fn copy(stream: CUstream, from: Location, to: Location, size: [usize; 3]) -> Result<()> {
    let [bytes, rows, planes] = size;
    if let (Some((from, from_host)), Some((to, to_host))) = (contiguous(from, size), contiguous(to, size)) {
        let bytes = bytes * rows * planes;
        // SAFETY: as the caller promises.
        return unsafe {
            match (from_host, to_host) {
                (true, _) => call!(cuMemcpyHtoDAsync_v2(to, from as _, bytes, stream)),
                (_, true) => call!(cuMemcpyDtoHAsync_v2(to as _, from, bytes, stream)),
                _ => call!(cuMemcpyDtoDAsync_v2(to, from, bytes, stream)),
            }
        };
    }

    // The driver addresses the layers of a layered 1D array along z, whereas cutex stores them as rows.
    let rows_as_planes =
        [from, to].iter().any(|place| matches!(place, Location::Array { shape: Shape::Layered1d, .. }));
    let (Some(source), Some(target)) = (side(from, size, rows_as_planes), side(to, size, rows_as_planes))
    else {
        // The driver cannot express these strides, so copy one plane or one row at a time.
        let (count, step, part) =
            if planes > 1 { (planes, [0, 0, 1], [bytes, rows, 1]) } else { (rows, [0, 1, 0], [bytes, 1, 1]) };
        return (0..count).try_for_each(|i| {
            let offset = step.map(|unit| unit * i);
            // SAFETY: each plane or row lies within the caller's regions.
            unsafe { copy(stream, from.offset(offset), to.offset(offset), part) }
        });
    };
    let descriptor = sys::CUDA_MEMCPY3D {
        srcXInBytes: source.origin[0],
        srcY: source.origin[1],
        srcZ: source.origin[2],
        srcLOD: 0,
        srcMemoryType: source.memory,
        srcHost: source.address as _,
        srcDevice: source.address,
        srcArray: source.address as _,
        reserved0: null_mut(),
        srcPitch: source.pitch,
        srcHeight: source.rows,
        dstXInBytes: target.origin[0],
        dstY: target.origin[1],
        dstZ: target.origin[2],
        dstLOD: 0,
        dstMemoryType: target.memory,
        dstHost: target.address as _,
        dstDevice: target.address,
        dstArray: target.address as _,
        reserved1: null_mut(),
        dstPitch: target.pitch,
        dstHeight: target.rows,
        WidthInBytes: bytes,
        Height: if rows_as_planes { 1 } else { rows },
        Depth: if rows_as_planes { rows } else { planes },
    };
    // SAFETY: as the caller promises. The driver reads only the address field that the memory type selects.
    unsafe { call!(cuMemcpy3DAsync_v2(&descriptor, stream)) }
}

/// # Safety
///
/// The context is current. The region is allocated linear memory, aligned to the pattern's length of 1, 2 or 4 bytes.
pub unsafe fn memset(stream: CUstream, place: Location, size: [usize; 3], pattern: &[u8]) -> Result<()> {
    let ([bytes, rows, planes], (address, [row, plane])) = (size, place.linear());
    if contiguous(place, size).is_some() {
        let count = bytes * rows * planes / pattern.len();
        // SAFETY: as the caller promises.
        return unsafe {
            match *pattern {
                [byte] => call!(cuMemsetD8Async(address, byte, count, stream)),
                [a, b] => call!(cuMemsetD16Async(address, u16::from_ne_bytes([a, b]), count, stream)),
                _ => call!(cuMemsetD32Async(address, bytemuck::pod_read_unaligned(pattern), count, stream)),
            }
        };
    }
    // If there is no padding between the planes, one 2D memset covers them all.
    let (rows, planes) = if plane == row * rows { (rows * planes, 1) } else { (rows, planes) };
    let width = bytes / pattern.len();
    (0..planes).map(|z| address + (z * plane) as u64).try_for_each(|start| {
        // SAFETY: these rows lie within the caller's region.
        unsafe {
            match *pattern {
                [byte] => call!(cuMemsetD2D8Async(start, row, byte, width, rows, stream)),
                [a, b] => {
                    call!(cuMemsetD2D16Async(start, row, u16::from_ne_bytes([a, b]), width, rows, stream))
                }
                _ => call!(cuMemsetD2D32Async(
                    start,
                    row,
                    bytemuck::pod_read_unaligned(pattern),
                    width,
                    rows,
                    stream
                )),
            }
        }
    })
}

/// If the region is contiguous linear memory, returns its address and whether it is on the host.
fn contiguous(place: Location, [bytes, rows, planes]: [usize; 3]) -> Option<(u64, bool)> {
    let Location::Linear { address, pitch, on_host } = place else { return None };
    ((rows == 1 || pitch[0] == bytes) && (planes == 1 || pitch[1] == bytes * rows))
        .then_some((address, on_host))
}

/// Describes one side of a `cuMemcpy3D`, or returns `None` if the driver cannot express the layout. A single row can
/// always be expressed. `rows_as_planes` means that the rows are passed to the driver as planes.
fn side(place: Location, [bytes, rows, planes]: [usize; 3], rows_as_planes: bool) -> Option<Side> {
    match place {
        Location::Array { handle, shape, origin: [x, y, z] } => {
            let origin = if shape == Shape::Layered1d { [x, 0, y] } else { [x, y, z] };
            let side = Side {
                memory: CUmemorytype::CU_MEMORYTYPE_ARRAY,
                address: handle,
                origin,
                pitch: 0,
                rows: 0,
            };
            (rows == 1 || rows_as_planes == (shape == Shape::Layered1d)).then_some(side)
        }
        Location::Linear { address, pitch: [row, plane], on_host } => {
            let memory =
                if on_host { CUmemorytype::CU_MEMORYTYPE_HOST } else { CUmemorytype::CU_MEMORYTYPE_DEVICE };
            let pitch = if rows == 1 { bytes } else { row };
            let plane_rows = if rows_as_planes {
                1
            } else if planes == 1 {
                rows
            } else {
                plane / pitch
            };
            let fits = pitch <= MAX_AXIS_LENGTH
                && (planes == 1 || (plane.is_multiple_of(pitch) && plane_rows >= rows));
            fits.then_some(Side { memory, address, origin: [0; 3], pitch, rows: plane_rows })
        }
    }
}

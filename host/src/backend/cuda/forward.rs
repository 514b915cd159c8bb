//! Defines forwarding stubs for the driver's functions, so that a program can start on a machine without a driver.
//!
//! cust links against these stubs. Each loads `libcuda.so.1` on its first call, and forwards to the real function. The
//! list covers what cutex and cust's commonly used types call. A program that calls other driver functions must link
//! the toolkit's `libcuda`.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The driver library, or the error from loading it.
pub fn library() -> &'static Result<Library, libloading::Error> {
    static DRIVER: OnceLock<Result<Library, libloading::Error>> = OnceLock::new();
    // SAFETY: the driver library's initialization routines have no preconditions.
    DRIVER.get_or_init(|| unsafe { Library::new(LIBRARY) })
}

const NOT_INITIALIZED: c_uint = 3;
const NOT_FOUND: c_uint = 500;
pub const UNKNOWN: c_uint = 999;

thread_local! {
    static LAST_FAILURE: Cell<c_uint> = const { Cell::new(UNKNOWN) };
}

/// Takes the original `CUresult` of the last driver call that failed on this thread.
pub fn last_failure() -> c_uint {
    LAST_FAILURE.replace(UNKNOWN)
}

/// The driver's description of an error code, whether or not cust knows the code.
pub fn describe(code: c_uint) -> Option<String> {
    let mut text: *const c_char = std::ptr::null();
    // SAFETY: the driver returns a static C string, or leaves the pointer null.
    unsafe {
        cuGetErrorString(code, (&raw mut text).cast());
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}

/// Replaces the codes that cust does not know with `UNKNOWN`, and saves the original for `last_failure`. cust's result
/// type is a Rust enum of CUDA 11's codes, so a newer code would be an invalid value.
#[inline]
fn for_cust(code: c_uint) -> c_uint {
    if code != 0 {
        LAST_FAILURE.set(code);
    }
    match code {
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => code,
        700..=705 | 708..=720 | 800..=809 | 900..=911 => code,
        _ => UNKNOWN,
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        // In a shared library, a `libcuda` that the process has loaded globally would otherwise take this function's
        // place, and hand cust codes that its enum lacks.
        #[cfg(target_os = "linux")]
        std::arch::global_asm!(concat!(".protected ", stringify!($name)));

        #[unsafe(no_mangle)]
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> c_uint {
            type Function = unsafe extern "C" fn($($ty),*) -> c_uint;
            static TARGET: OnceLock<Option<Function>> = OnceLock::new();
            let target = TARGET.get_or_init(|| {
                // SAFETY: this is the function's type in the driver API, and the library is never closed.
                Some(*unsafe { library().as_ref().ok()?.get::<Function>(stringify!($name).as_bytes()) }.ok()?)
            });
            match target {
                // SAFETY: the caller meets the driver function's preconditions.
                Some(target) => for_cust(unsafe { target($($argument),*) }),
                None if library().is_ok() => NOT_FOUND,
                None => NOT_INITIALIZED,
            }
        }
    )*};
}

/// Stands for any pointer or opaque driver handle.
type P = *mut c_void;

forward! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: P);
    cuGetErrorString(code: c_uint, text: P);
    cuDeviceGetCount(count: P);
    cuDeviceGet(device: P, number: c_int);
    cuDeviceGetName(name: P, length: c_int, device: c_int);
    cuDeviceGetAttribute(value: P, attribute: c_uint, device: c_int);
    cuDeviceGetTexture1DLinearMaxWidth(width: P, format: c_uint, channels: c_uint, device: c_int);
    cuDeviceTotalMem_v2(bytes: P, device: c_int);
    cuDevicePrimaryCtxRetain(context: P, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuDevicePrimaryCtxSetFlags_v2(device: c_int, flags: c_uint);
    cuCtxGetCurrent(context: P);
    cuCtxSetCurrent(context: P);
    cuCtxPushCurrent_v2(context: P);
    cuCtxPopCurrent_v2(context: P);
    cuCtxGetDevice(device: P);
    cuCtxSynchronize();
    cuStreamCreateWithPriority(stream: P, flags: c_uint, priority: c_int);
    cuStreamIsCapturing(stream: P, status: P);
    cuStreamSynchronize(stream: P);
    cuStreamWaitEvent(stream: P, event: P, flags: c_uint);
    cuStreamDestroy_v2(stream: P);
    cuEventCreate(event: P, flags: c_uint);
    cuEventRecord(event: P, stream: P);
    cuEventQuery(event: P);
    cuEventSynchronize(event: P);
    cuEventElapsedTime(milliseconds: P, start: P, end: P);
    cuEventDestroy_v2(event: P);
    cuMemGetInfo_v2(free: P, total: P);
    cuMemAlloc_v2(address: P, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemPoolCreate(pool: P, properties: P);
    cuMemPoolDestroy(pool: P);
    cuMemPoolGetAttribute(pool: P, attribute: c_uint, value: P);
    cuMemPoolSetAttribute(pool: P, attribute: c_uint, value: P);
    cuMemPoolTrimTo(pool: P, bytes: usize);
    cuMemAllocFromPoolAsync(address: P, bytes: usize, pool: P, stream: P);
    cuMemFreeAsync(address: u64, stream: P);
    cuMemAllocHost_v2(address: P, bytes: usize);
    cuMemFreeHost(address: P);
    cuMemsetD8_v2(address: u64, value: u8, bytes: usize);
    cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: P);
    cuMemsetD16Async(address: u64, value: u16, count: usize, stream: P);
    cuMemsetD32Async(address: u64, value: u32, count: usize, stream: P);
    cuMemsetD2D8Async(address: u64, pitch: usize, value: u8, width: usize, height: usize, stream: P);
    cuMemsetD2D16Async(address: u64, pitch: usize, value: u16, width: usize, height: usize, stream: P);
    cuMemsetD2D32Async(address: u64, pitch: usize, value: u32, width: usize, height: usize, stream: P);
    cuMemcpyHtoD_v2(to: u64, from: P, bytes: usize);
    cuMemcpyDtoH_v2(to: P, from: u64, bytes: usize);
    cuMemcpyDtoD_v2(to: u64, from: u64, bytes: usize);
    cuMemcpyHtoDAsync_v2(to: u64, from: P, bytes: usize, stream: P);
    cuMemcpyDtoHAsync_v2(to: P, from: u64, bytes: usize, stream: P);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: P);
    cuMemcpy3DAsync_v2(copy: P, stream: P);
    cuArray3DCreate_v2(array: P, descriptor: P);
    cuArray3DGetDescriptor_v2(descriptor: P, array: P);
    cuArrayDestroy(array: P);
    cuMipmappedArrayCreate(mipmap: P, descriptor: P, levels: c_uint);
    cuMipmappedArrayGetLevel(array: P, mipmap: P, level: c_uint);
    cuMipmappedArrayDestroy(mipmap: P);
    cuGraphicsGLRegisterImage(resource: P, texture: c_uint, target: c_uint, flags: c_uint);
    cuGraphicsMapResources(count: c_uint, resources: P, stream: P);
    cuGraphicsResourceGetMappedMipmappedArray(mipmap: P, resource: P);
    cuGraphicsUnmapResources(count: c_uint, resources: P, stream: P);
    cuGraphicsUnregisterResource(resource: P);
    cuTexObjectCreate(object: P, resource: P, sampler: P, view: P);
    cuTexObjectDestroy(object: u64);
    cuSurfObjectCreate(object: P, resource: P);
    cuSurfObjectDestroy(object: u64);
    cuModuleLoadDataEx(module: P, image: P, count: c_uint, options: P, values: P);
    cuModuleGetFunction(function: P, module: P, name: *const c_char);
    cuModuleGetGlobal_v2(address: P, bytes: P, module: P, name: *const c_char);
    cuModuleUnload(module: P);
    cuFuncGetAttribute(value: P, attribute: c_uint, function: P);
    cuFuncSetAttribute(function: P, attribute: c_uint, value: c_int);
    cuOccupancyMaxPotentialBlockSize(grid: P, block: P, function: P, callback: P, shared: usize, limit: c_int);
    cuLaunchKernel(
        function: P, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared: c_uint, stream: P, parameters: P, extra: P
    );
}

//! Creates CUDA arrays, and queries those of other libraries. Every function here requires the context to be current.

use std::ptr::null_mut;

use cust::sys::{self, CUarray_format};
use cutex_model::{Channel, Compression, Format, Shape};

use super::call::{call, driver_version, fallible};
use super::memory::free;
use crate::backend::{AllocResult, Allocation, ArraySpec, Level, Location};
use crate::error::ensure_shape;
use crate::{Error, Result};

/// The largest side for which `CUDA_ARRAY3D_TEXTURE_GATHER` is set. Above it, the flag changes how normalized
/// coordinates are quantized, so an array would sample differently from a pitched buffer. The hardware also gathers
/// without the flag.
const GATHER_FLAG_LIMIT: usize = 16_384;

/// Block-compressed array formats need CUDA 11.5.
const OLDEST_COMPRESSING_DRIVER: i32 = 11_050;

/// A copy of `CUDA_ARRAY3D_DESCRIPTOR`. cust's binding declares the format as an enum, which lacks the newer formats.
#[derive(Default)]
#[repr(C)]
struct Descriptor {
    width: usize,
    /// The driver expects 0 for an unused axis, and the number of layers in `depth`.
    height: usize,
    depth: usize,
    format: u32,
    channels: u32,
    flags: u32,
}

pub fn array_format(channel: Channel) -> CUarray_format {
    match channel {
        Channel::U8 | Channel::Unorm8 | Channel::Srgb8 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
        Channel::I8 | Channel::Snorm8 => CUarray_format::CU_AD_FORMAT_SIGNED_INT8,
        Channel::U16 | Channel::Unorm16 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
        Channel::I16 | Channel::Snorm16 => CUarray_format::CU_AD_FORMAT_SIGNED_INT16,
        Channel::U32 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
        Channel::I32 => CUarray_format::CU_AD_FORMAT_SIGNED_INT32,
        Channel::F16 => CUarray_format::CU_AD_FORMAT_HALF,
        Channel::F32 => CUarray_format::CU_AD_FORMAT_FLOAT,
    }
}

/// Returns the `CUarray_format` value, from `CU_AD_FORMAT_BC1_UNORM` on. Each sRGB format follows its plain one.
fn compressed_format(compression: Compression, channel: Channel) -> u32 {
    let plain = match compression {
        Compression::Bc1 => 0x91,
        Compression::Bc2 => 0x93,
        Compression::Bc3 => 0x95,
        Compression::Bc4 => 0x97,
        Compression::Bc4Signed => 0x98,
        Compression::Bc5 => 0x99,
        Compression::Bc5Signed => 0x9a,
        Compression::Bc6h => 0x9b,
        Compression::Bc6hSigned => 0x9c,
        Compression::Bc7 => 0x9d,
    };
    plain + u32::from(channel == Channel::Srgb8)
}

pub fn allocate(spec: &ArraySpec) -> AllocResult<(Allocation, Vec<Location>)> {
    if spec.compression.is_some() && driver_version()? < OLDEST_COMPRESSING_DRIVER {
        return Err(Error::Unsupported {
            reason: "compressed textures need a driver for CUDA 11.5 or later".into(),
        });
    }
    let ([x, y, z], shape, channel) = (spec.sizes[0], spec.shape, spec.format.channel);
    let (height, depth) = match shape {
        Shape::D1 => (0, 0),
        Shape::D2 => (y, 0),
        Shape::Layered1d => (0, y),
        _ => (y, z),
    };
    let flags = [
        (shape.is_layered(), sys::CUDA_ARRAY3D_LAYERED),
        (shape.is_cube(), sys::CUDA_ARRAY3D_CUBEMAP),
        (spec.surface, sys::CUDA_ARRAY3D_SURFACE_LDST),
        (
            shape == Shape::D2 && !spec.mipmapped && x.max(y) <= GATHER_FLAG_LIMIT,
            sys::CUDA_ARRAY3D_TEXTURE_GATHER,
        ),
    ];
    let descriptor = Descriptor {
        width: x,
        height,
        depth,
        format: spec
            .compression
            .map_or(array_format(channel) as u32, |kind| compressed_format(kind, channel)),
        channels: spec.format.channels as u32,
        flags: flags.iter().filter(|(wanted, _)| *wanted).map(|(_, flag)| flag).sum(),
    };
    let descriptor = (&raw const descriptor).cast();
    let place = |handle| Location::Array { handle, shape, origin: [0; 3] };
    // SAFETY: the pointers are to live values, and the levels asked for exist.
    fallible(unsafe {
        if spec.mipmapped {
            let (mut mipmap, count) = (null_mut(), spec.sizes.len());
            call!(cuMipmappedArrayCreate(&mut mipmap, descriptor, count as u32)).and_then(|()| {
                let allocation = Allocation::Mipmap(mipmap as u64);
                let places = (0..count).map(|index| level(mipmap as u64, index).map(place));
                Ok((allocation, places.collect::<Result<_>>().inspect_err(|_| free(allocation))?))
            })
        } else {
            let mut array = null_mut();
            call!(cuArray3DCreate_v2(&mut array, descriptor))
                .map(|()| (Allocation::Array(array as u64), vec![place(array as u64)]))
        }
    })
}

/// Returns the `CUarray` of one mipmap level.
///
/// # Safety
///
/// The mipmap is live.
pub unsafe fn level(mipmap: u64, index: usize) -> Result<u64> {
    let mut array = null_mut();
    // SAFETY: as the caller promises.
    unsafe { call!(cuMipmappedArrayGetLevel(&mut array, mipmap as _, index as u32)) }?;
    Ok(array as u64)
}

/// Checks that an array has this shape and format. Returns the array's size, and whether it supports surfaces.
///
/// # Safety
///
/// The array is live.
pub unsafe fn describe(handle: u64, shape: Shape, format: Format) -> Result<(Level, bool)> {
    let mut descriptor = Descriptor::default();
    // SAFETY: as the caller promises, and the descriptor has the driver's layout.
    unsafe { call!(cuArray3DGetDescriptor_v2((&raw mut descriptor).cast(), handle as _)) }?;
    let Descriptor { width, height, depth, channels, flags, .. } = descriptor;
    let actual = match (flags & sys::CUDA_ARRAY3D_CUBEMAP != 0, flags & sys::CUDA_ARRAY3D_LAYERED != 0) {
        (true, true) => Shape::LayeredCube,
        (true, false) => Shape::Cube,
        (false, true) if height == 0 => Shape::Layered1d,
        (false, true) => Shape::Layered2d,
        _ if depth > 0 => Shape::D3,
        _ if height > 0 => Shape::D2,
        _ => Shape::D1,
    };
    ensure_shape!(actual == shape, "the array is of the kind {actual:?}, not {shape:?}");
    ensure_shape!(
        (descriptor.format, channels as usize) == (array_format(format.channel) as u32, format.channels),
        "the array's texels are {channels} x {}, not {} x {:?}",
        format_name(descriptor.format),
        format.channels,
        format.channel
    );
    let size =
        if shape == Shape::Layered1d { [width, depth, 1] } else { [width, height.max(1), depth.max(1)] };
    let level = Level { place: Location::Array { handle, shape, origin: [0; 3] }, size };
    Ok((level, flags & sys::CUDA_ARRAY3D_SURFACE_LDST != 0))
}

fn format_name(format: u32) -> String {
    use Channel::*;
    let known = [U8, I8, U16, I16, U32, I32, F16, F32]
        .into_iter()
        .find(|&channel| array_format(channel) as u32 == format);
    known.map_or_else(|| format!("the CUarray_format {format:#x}"), |channel| format!("{channel:?}"))
}

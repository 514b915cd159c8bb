//! Texture and surface objects.

use cust::sys::{self, CUaddress_mode, CUfilter_mode, CUresourcetype};
use cutex_model::{Address, Channel, Filter, SamplerState, Shape};

use super::array::array_format;
use super::call::{call, driver_version};
use crate::backend::{Level, Location, Resource};
use crate::{Error, Result};

/// `CU_TRSF_SEAMLESS_CUBEMAP`, which is newer than cust's bindings.
const SEAMLESS: u32 = 0x40;
/// That flag came with CUDA 11.6.
const OLDEST_SEAMLESS_DRIVER: i32 = 11_060;

/// # Safety
///
/// The context is current. The resource is live, its texels have the size of `resource.format`, and it outlives the
/// object.
pub unsafe fn create(resource: &Resource<'_>, sampler: Option<&SamplerState>) -> Result<u64> {
    if sampler.is_some_and(|sampler| sampler.seamless) && driver_version()? < OLDEST_SEAMLESS_DRIVER {
        return Err(Error::Unsupported {
            reason: "seamless cubemaps need a driver for CUDA 11.6 or later".into(),
        });
    }
    let (format, channels) = (array_format(resource.format.channel), resource.format.channels as u32);
    let Level { place, size } = resource.levels[0];
    // SAFETY: all zeros is a valid descriptor, and the driver requires the reserved fields to be zero.
    let mut descriptor: sys::CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
    let res = &mut descriptor.res;
    descriptor.resType = match (resource.mipmap, place) {
        (Some(mipmap), _) if sampler.is_some() => {
            res.mipmap.hMipmappedArray = mipmap as _;
            CUresourcetype::CU_RESOURCE_TYPE_MIPMAPPED_ARRAY
        }
        (_, Location::Array { handle, .. }) => {
            res.array.hArray = handle as _;
            CUresourcetype::CU_RESOURCE_TYPE_ARRAY
        }
        (_, Location::Linear { address, .. }) if resource.shape == Shape::D1 => {
            (res.linear.devPtr, res.linear.format, res.linear.numChannels) = (address, format, channels);
            res.linear.sizeInBytes = size[0] * resource.format.bytes();
            CUresourcetype::CU_RESOURCE_TYPE_LINEAR
        }
        (_, Location::Linear { address, pitch, .. }) => {
            (res.pitch2D.devPtr, res.pitch2D.format, res.pitch2D.numChannels) = (address, format, channels);
            (res.pitch2D.width, res.pitch2D.height, res.pitch2D.pitchInBytes) = (size[0], size[1], pitch[0]);
            CUresourcetype::CU_RESOURCE_TYPE_PITCH2D
        }
    };
    let mut object = 0;
    // SAFETY: as the caller promises.
    unsafe {
        match sampler {
            Some(sampler) => call!(cuTexObjectCreate(
                &mut object,
                &descriptor,
                &describe(resource, sampler),
                std::ptr::null()
            )),
            None => call!(cuSurfObjectCreate(&mut object, &descriptor)),
        }
    }?;
    Ok(object)
}

fn describe(resource: &Resource<'_>, sampler: &SamplerState) -> sys::CUDA_TEXTURE_DESC {
    let filter = |filter: Filter| {
        if filter == Filter::Point {
            CUfilter_mode::CU_TR_FILTER_MODE_POINT
        } else {
            CUfilter_mode::CU_TR_FILTER_MODE_LINEAR
        }
    };
    let flags = [
        (resource.format.channel.is_integer(), sys::CU_TRSF_READ_AS_INTEGER),
        (resource.format.channel == Channel::Srgb8, sys::CU_TRSF_SRGB),
        (sampler.normalized, sys::CU_TRSF_NORMALIZED_COORDINATES),
        (sampler.seamless, SEAMLESS),
        // Without this flag, the hardware may skip the blend between levels near an integer level of detail.
        (sampler.mip_filter == Filter::Linear, sys::CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
    ];
    sys::CUDA_TEXTURE_DESC {
        addressMode: sampler.address.map(|address| match address {
            Address::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
            Address::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
            Address::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
            Address::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        }),
        filterMode: filter(sampler.filter),
        flags: flags.iter().filter(|(wanted, _)| *wanted).map(|(_, flag)| flag).sum(),
        // This affects only gradient sampling in CUDA C++. cutex's own kernels compute each sample's position
        // themselves.
        maxAnisotropy: sampler.max_anisotropy.into(),
        mipmapFilterMode: filter(sampler.mip_filter),
        mipmapLevelBias: sampler.lod_bias as f32 / 256.0,
        minMipmapLevelClamp: sampler.lod_range[0] as f32 / 256.0,
        maxMipmapLevelClamp: sampler.lod_range[1] as f32 / 256.0,
        // For integer formats, the hardware reinterprets these bits as integers.
        borderColor: resource.format.decode(sampler.border).map(f32::from_bits),
        reserved: [0; 12],
    }
}

//! Queries a GPU's limits.

use cust::device::Device;
use cust::sys::CUarray_format::CU_AD_FORMAT_FLOAT;
use cust::sys::CUdevice_attribute::{self, *};

use super::call::call;
use crate::{Limits, Result};

pub fn attribute(device: Device, attribute: CUdevice_attribute) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the query only writes to `value`.
    unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device.as_raw())) }?;
    Ok(value as usize)
}

/// The driver has separate limits for textures and surfaces. cutex's arrays support both, so the smaller limit applies.
pub fn limits(device: Device) -> Result<Limits> {
    let least = |attributes: &[CUdevice_attribute]| -> Result<usize> {
        attributes.iter().try_fold(usize::MAX, |least, &name| Ok(least.min(attribute(device, name)?)))
    };
    // This limit depends on the texel size, so query it for the largest texel.
    let mut linear_texture = 0;
    // SAFETY: the query only writes to `linear_texture`.
    unsafe {
        call!(cuDeviceGetTexture1DLinearMaxWidth(&mut linear_texture, CU_AD_FORMAT_FLOAT, 4, device.as_raw()))
    }?;
    Ok(Limits {
        linear_texture,
        pitched_texture: [
            attribute(device, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH)?,
            attribute(device, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT)?,
        ],
        array_1d: attribute(device, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH)?,
        array_2d: [
            least(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH,
            ])?,
            least(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT,
            ])?,
        ],
        array_3d: [
            least(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
            ])?,
            least(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
            ])?,
            least(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
            ])?,
        ],
        layered: least(&[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
        ])?,
        layers: least(&[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
        ])?,
        cubemap: least(&[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH,
        ])?,
        mipmap: least(&[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT,
        ])?,
        surface_1d: attribute(device, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH)?,
        address_alignment: attribute(device, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)?,
        pitch_alignment: attribute(device, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)?,
        pitch: attribute(device, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH)?,
        shared_memory: attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
    })
}

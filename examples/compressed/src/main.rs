//! Draws a block-compressed texture on a ground plane: above with an isotropic filter, and below with an anisotropic one.
//! It writes `compressed.png`.
//!
//! The optional argument is a DDS file of BC1, BC3 or BC7 with mipmaps. Without one, the example generates a striped
//! texture, and checks that the anisotropic filter keeps the stripes that the isotropic one blurs.

use std::fs::File;

use anyhow::{Context, Result, bail, ensure};
use compressed_kernels::{GroundKernelType, ground};
use cutex::{Bc1, Bc3, Bc7, Buffer2d, Compressed, CompressedMipmap, D2, Device, Sampler, Srgb, Wrap};
use ddsfile::{AlphaMode, D3D10ResourceDimension, Dds, DxgiFormat, NewDxgiParams};

const SIZE: [usize; 2] = [768, 256];

/// Stripes of 8 texels that run toward the horizon, in 128 x 128 texels of BC1.
fn stripes() -> Result<Dds> {
    let mut dds = Dds::new_dxgi(NewDxgiParams {
        height: 128,
        width: 128,
        depth: None,
        format: DxgiFormat::BC1_UNorm_sRGB,
        mipmap_levels: Some(8),
        array_layers: None,
        caps2: None,
        is_cubemap: false,
        resource_dimension: D3D10ResourceDimension::Texture2D,
        alpha_mode: AlphaMode::Opaque,
    })?;
    dds.data.clear();
    for level in 0..8 {
        let blocks = (128usize >> level).div_ceil(4);
        for column in (0..blocks * blocks).map(|block| block % blocks * 4) {
            // The endpoints are dark blue and amber. Index 2 is their mean, for the levels that cannot show a stripe.
            let index = |x: usize| if level > 3 { 2 } else { ((column + x) << level) / 8 % 2 };
            dds.data.extend([0x116cu16, 0xfe48].map(u16::to_le_bytes).as_flattened());
            dds.data.extend([(0..4).map(|x| index(x) << (2 * x)).sum::<usize>() as u8; 4]);
        }
    }
    Ok(dds)
}

/// Returns the isotropically filtered picture, followed by the anisotropically filtered one.
fn draw<T: Compressed<Value = [f32; 4]> + GroundKernelType>(
    device: &Device,
    dds: &Dds,
) -> Result<Vec<[u8; 3]>> {
    let size = [dds.get_width(), dds.get_height()].map(|length| length as usize);
    let (mut data, mut levels) = (&dds.data[..], Vec::new());
    for level in 0..dds.get_num_mipmap_levels().clamp(1, 16) {
        let blocks = size.map(|length| (length >> level).max(1).div_ceil(4));
        let bytes = (blocks[0] * blocks[1]).saturating_mul(T::BLOCK_BYTES);
        levels.push(data.split_off(..bytes).with_context(|| format!("the file ends within level {level}"))?);
    }
    let mipmap = CompressedMipmap::<D2, T>::from_levels(device, size, &levels)?;

    let (mut picture, mut pixels) = (Buffer2d::for_overwrite(device, SIZE)?, Vec::new());
    for anisotropy in [1, 16] {
        let texture =
            mipmap.texture(Sampler::linear().normalized().address(Wrap).max_anisotropy(anisotropy))?;
        ground(device, SIZE, texture, SIZE[0] as f32, picture.out())?;
        pixels.extend(picture.to_vec()?);
    }
    Ok(pixels)
}

fn main() -> Result<()> {
    let (device, path) = (Device::best(), std::env::args().nth(1));
    let dds = match &path {
        Some(path) => Dds::read(File::open(path).with_context(|| format!("cannot open {path}"))?)?,
        None => stripes()?,
    };
    let pixels = match dds.get_dxgi_format() {
        Some(DxgiFormat::BC1_UNorm | DxgiFormat::BC1_UNorm_sRGB) => draw::<Srgb<Bc1>>(&device, &dds)?,
        Some(DxgiFormat::BC3_UNorm | DxgiFormat::BC3_UNorm_sRGB) => draw::<Srgb<Bc3>>(&device, &dds)?,
        Some(DxgiFormat::BC7_UNorm | DxgiFormat::BC7_UNorm_sRGB) => draw::<Srgb<Bc7>>(&device, &dds)?,
        other => bail!("this example draws BC1, BC3 and BC7, but the file has {other:?}"),
    };

    // In this row the stripes are 7 pixels wide, and a pixel's footprint is 14 times as long as it is wide.
    let contrasts = [40, SIZE[1] + 40].map(|row| {
        let reds = pixels[row * SIZE[0] + SIZE[0] / 2 - 32..][..64].iter().map(|pixel| pixel[0]);
        reds.clone().max().unwrap_or(0) - reds.min().unwrap_or(0)
    });
    ensure!(path.is_some() || (contrasts[0] < 20 && contrasts[1] > 200), "the contrasts are {contrasts:?}");

    let mut encoder = png::Encoder::new(File::create("compressed.png")?, SIZE[0] as u32, 2 * SIZE[1] as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    println!("compressed.png: in the distance, the filters keep contrasts of {contrasts:?}, on {device}");
    Ok(())
}

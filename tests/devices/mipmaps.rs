//! Chains of levels, anisotropic samplers, and what compressed storage refuses.

use cutex::*;
use cutex_test_kernels::probe::{self, Query};

use crate::support::{Result, assert_fails, assert_same_bits, random, random_bits, tests, upload};

/// The source texels that texel `index` covers when an axis shrinks from `from` to `to`, each with its area weight.
fn cover(index: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f64)> {
    let (start, end) = (index * from, (index + 1) * from);
    (start / to..end.div_ceil(to))
        .map(move |i| (i, (end.min((i + 1) * to) - start.max(i * to)) as f64 / from as f64))
}

/// A reference implementation on the host, which computes the next mip level by area averaging.
fn area_means<V: Texel>(texels: &[V::Stored], from: [usize; 3], to: [usize; 3]) -> Vec<V::Stored> {
    let format = V::FORMAT;
    let mut bytes = Vec::<u8>::new();
    for index in 0..to.iter().product() {
        for c in 0..format.channels {
            let mut sum = 0.0;
            for (z, deep) in cover(index / (to[0] * to[1]), from[2], to[2]) {
                for (y, down) in cover(index / to[0] % to[1], from[1], to[1]) {
                    for (x, across) in cover(index % to[0], from[0], to[0]) {
                        let stored =
                            format.unpack(bytemuck::bytes_of(&texels[(z * from[1] + y) * from[0] + x]));
                        sum += format.channel_at(c).value(stored[c]) * (across * down * deep);
                    }
                }
            }
            let stored = format.channel_at(c).encode(if sum.is_nan() { f64::NAN } else { sum });
            bytes.extend(&stored.to_le_bytes()[..format.channel.bytes()]);
        }
    }
    bytemuck::pod_collect_to_vec(&bytes)
}

fn check_chain<K: Kind, V: Texel>(device: &Device, size: [usize; 3]) -> Result<()> {
    let mut texels = random_bits::<V::Stored>(size.iter().product(), 5);
    let mut mipmap = Mipmap::<K, V::Stored>::zeroed(device, K::Rank::trim(size))?;
    mipmap.level_mut(0)?.upload(&texels)?;
    mipmap.build_chain_as::<V>()?;
    let mut from = size;
    for level in 1..mipmap.levels() {
        let to = K::Rank::pad(mipmap.level(level)?.size(), 1);
        texels = area_means::<V>(&texels, from, to);
        assert_same_bits(&mipmap.level(level)?.to_vec()?, &texels);
        from = to;
    }
    Ok(())
}

/// What `sample_grad` gives at a coordinate of a 64 x 64 mipmap, for gradients in texels.
fn sample_grad(
    mipmap: &Mipmap<D2, f32>,
    anisotropy: u32,
    [x, y]: [f32; 2],
    dx: [f32; 2],
    dy: [f32; 2],
) -> Result<f32> {
    let (device, scale) = (mipmap.device(), |[x, y]: [f32; 2]| [x / 64.0, y / 64.0, 0.0]);
    let query =
        upload(device, &[Query { place: scale([x, y]), dx: scale(dx), dy: scale(dy), ..Query::default() }])?;
    let (texture, mut out) = (
        mipmap.texture(Sampler::linear().normalized().max_anisotropy(anisotropy))?,
        Buffer1d::zeroed(device, 1)?,
    );
    probe::mipmapped(device, 1, texture, true, query.slice(), out.out())?;
    Ok(f32::from_bits(out.to_vec()?[0][0]))
}

tests! {
    fn chains_of_every_kind_and_channel_have_the_area_means(device) {
        check_chain::<D1, u32>(device, [1001, 1, 1])?;
        check_chain::<D1, [i8; 2]>(device, [77, 1, 1])?;
        check_chain::<D2, f32>(device, [61, 38, 1])?;
        check_chain::<D2, [f16; 4]>(device, [23, 70, 1])?;
        check_chain::<D2, Srgb<[u8; 4]>>(device, [45, 31, 1])?;
        check_chain::<D2, Norm<[i8; 4]>>(device, [3, 40, 1])?;
        check_chain::<D3, Norm<u16>>(device, [19, 7, 27])?;
        check_chain::<D3, [i32; 4]>(device, [6, 13, 3])?;
        check_chain::<Layered1d, Norm<[i16; 2]>>(device, [37, 5, 1])?;
        check_chain::<Layered2d, u8>(device, [21, 14, 3])?;
        check_chain::<Layered2d, [i16; 4]>(device, [9, 1, 2])?;
        check_chain::<Cube, Norm<[u8; 2]>>(device, [11, 11, 6])?;
        check_chain::<LayeredCube, u16>(device, [10, 10, 12])?;
    }

    /// Level 1 of each mipmap exceeds 8 MB, so it is built in several boxes, whose edges do not align with level 0's
    /// texels.
    fn a_huge_chain_is_made_in_boxes(device) {
        check_chain::<D2, [i32; 4]>(device, [2049, 1101, 1])?;
        check_chain::<D3, [u32; 4]>(device, [256, 128, 141])?;
    }

    fn an_anisotropic_filter_blurs_only_along_the_footprint(device) {
        let stripes: Vec<_> = (0..64 * 64).map(|i| (i / 64 % 2) as f32).collect();
        let stripes = Mipmap::from_slice(device, [64, 64], &stripes)?;
        let along = |anisotropy| sample_grad(&stripes, anisotropy, [32.0, 31.5], [8.0, 0.0], [0.0, 1.0]);
        assert_eq!([along(1)?, along(4)?, along(8)?, along(16)?], [0.5, 0.5, 1.0, 1.0]);
        assert_eq!(sample_grad(&stripes, 16, [32.0, 32.0], [1.0, 0.0], [0.0, 8.0])?, 0.5);

        // The footprint is centred between two texels, so its samples fall on texel centres and average a row five
        // texels long.
        let texels = random(64 * 64, 1);
        let noise = Mipmap::from_slice(device, [64, 64], &texels)?;
        let row = &texels[20 * 64 + 27..][..6];
        let mean = (row.iter().sum::<f32>() - (row[0] + row[5]) / 2.0) / 5.0;
        assert!((sample_grad(&noise, 8, [30.0, 20.5], [5.0, 0.0], [0.0, 0.5])? - mean).abs() < 1e-6);
    }

    fn anisotropy_that_the_hardware_would_change_is_refused(device) {
        let sampler = |ratio| Sampler::linear().normalized().max_anisotropy(ratio);
        let image = Mipmap::<D2, f32>::zeroed(device, [4, 4])?;
        for ratio in [0, 3, 32] {
            assert_fails(image.texture(sampler(ratio)), &["1, 2, 4, 8 or 16", &format!("not {ratio}")]);
        }
        assert_fails(Mipmap::<D3, f32>::zeroed(device, [4; 3])?.texture(sampler(2)), &["only 2D"]);
        assert_fails(Array2d::<f32>::zeroed(device, [4; 2])?.texture(sampler(2)), &["only a mipmap"]);
    }

    fn compressed_blocks_are_counted_and_can_be_replaced(device) {
        assert_fails(CompressedArray::<D2, Bc1>::from_blocks(device, [5, 4], &[0; 8]), &["5 x 4 x 1", "16 bytes", "8 were given"]);
        assert_fails(CompressedArray::<D2, Bc7>::from_blocks(device, [0, 4], &[]), &["cannot be empty"]);
        assert_fails(CompressedArray::<D2, Bc7>::from_blocks(device, [usize::MAX, 4], &[]), &["too large"]);
        assert_fails(CompressedArray::<Cube, Bc4>::from_blocks(device, [4, 4, 5], &[0; 40]), &["[side, side, 6]"]);
        assert_fails(CompressedMipmap::<D2, Bc4>::from_levels(device, [4, 4], &[[0; 8]; 4]), &["1 to 3 levels, not 4"]);
        assert_fails(CompressedMipmap::<D2, Bc4>::from_levels(device, [8, 4], &[[0; 16]; 2]), &["level 1", "8 bytes"]);

        let mut mipmap = CompressedMipmap::<D2, Bc4>::from_levels(device, [4, 4], &[[0; 8]; 3])?;
        assert_fails(mipmap.upload(3, &[0; 8]), &["no level 3"]);
        mipmap.upload(2, &[51, 0, 0, 0, 0, 0, 0, 0])?;
        let queries = upload(device, &[0.0, 2.0].map(|lod| Query { lod, ..Query::default() }))?;
        let mut out = Buffer1d::zeroed(device, 2)?;
        probe::mipmapped(device, 2, mipmap.texture(Sampler::point().normalized())?, false, queries.slice(), out.out())?;
        assert_eq!(out.to_vec()?, [[0; 4], [0.2f32.to_bits(), 0, 0, 0]]);
    }
}

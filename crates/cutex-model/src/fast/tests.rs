extern crate std;

use std::vec::Vec;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::Channel::*;
use crate::Shape::*;
use crate::{Address, Filter, Format, Level, SamplerState, Unit};

/// Random texels in one of five styles: floats of similar magnitude, of widely varying magnitude, near the subnormal
/// range, mostly zeros of both signs, or arbitrary bits.
fn texels(random: &mut Pcg64, format: Format, count: usize) -> Vec<u8> {
    let style = random.random_range(0..5);
    let (bytes, tiny) = (format.channel.bytes(), if format.channel == F16 { 6e-5 } else { 1e-38 });
    let channel = |_| {
        let value = random.random_range(-1.0..1.0);
        let value = match style {
            0 => value,
            1 => value * 2f64.powi(random.random_range(-15..15)),
            2 => value * tiny * 2f64.powi(random.random_range(-2..8)),
            _ => *[0.0, -0.0, -0.0, -0.0, -0.0, -0.0, -tiny / 4.0, value].choose(random).unwrap(),
        };
        let bits = if style == 4 { random.random() } else { format.channel.encode(value) };
        bits.to_le_bytes().into_iter().take(bytes)
    };
    (0..count * format.channels).flat_map(channel).collect()
}

#[test]
fn the_fast_path_has_the_bits_of_the_plain_model_and_takes_most_samples() {
    let random = &mut Pcg64::seed_from_u64(1);
    let (mut taken, mut tried) = (0, 0);
    for _ in 0..4000 {
        let channel = *[F32, F32, F16, Srgb8, Unorm8, Snorm8, Unorm16, Snorm16].choose(random).unwrap();
        let format = Format { channel, channels: *[1, 2, 4].choose(random).unwrap() };
        let shape = *[D1, D2, D3, D3, Layered1d, Layered2d, Cube, LayeredCube].choose(random).unwrap();
        let [x, y, z] = [0; 3].map(|_| random.random_range(1..10));
        let size = match shape {
            D1 => [x, 1, 1],
            D2 | Layered1d => [x, y, 1],
            Cube => [x, x, 6],
            LayeredCube => [x, x, 12],
            _ => [x, y, z],
        };
        let (mipmapped, seamless) = (random.random(), shape.is_cube() && random.random());
        let normalized = mipmapped || shape.is_cube() || random.random();
        let modes = [Address::Clamp, Address::Border, Address::Wrap, Address::Mirror];
        let modes = &modes[..if seamless {
            1
        } else if normalized {
            4
        } else {
            2
        }];
        let filters = [Filter::Linear, Filter::Linear, Filter::Linear, Filter::Point];
        let sampler = SamplerState {
            filter: if mipmapped { *filters.choose(random).unwrap() } else { Filter::Linear },
            mip_filter: *filters.choose(random).unwrap(),
            address: [0, 1, 2]
                .map(|axis| if axis < shape.axes() { *modes.choose(random).unwrap() } else { modes[0] }),
            normalized,
            seamless,
            lod_range: [0, 512],
            ..SamplerState::POINT
        };
        let sizes = [0, 1, 2].map(|level| shape.level_size(size, level));
        let bytes = sizes.map(|size| texels(random, format, size.iter().product::<u32>() as usize));
        let level = |index: u32| {
            let size = sizes[index as usize];
            let row = size[0] as usize * format.bytes();
            Level { bytes: &bytes[index as usize], size, pitch: [row, row * size[1] as usize] }
        };
        let unit = Unit { format, shape, mipmapped, sampler: &sampler };
        for _ in 0..200 {
            let mut place = size.map(|length| {
                let texels = match random.random_range(0..16) {
                    0 => *[f32::NAN, f32::INFINITY, -1e30, 1e-40, 8_388_607.5].choose(random).unwrap(),
                    1..4 => {
                        random.random_range(0..2 * length) as f32 / 2.0
                            + random.random_range(-2..3) as f32 / 512.0
                    }
                    _ => random.random_range(-0.1..1.1) * length as f32,
                };
                if normalized { texels / length as f32 } else { texels }
            });
            if shape.is_cube() {
                place = [0; 3].map(|_| random.random_range(-1.0..1.0));
                place[random.random_range(0..3)] = *[1.0, -1.0].choose(random).unwrap();
            }
            let (layer, lod) = (random.random_range(0..4), random.random_range(-0.5..2.5));
            // SAFETY: each level has all its texels.
            let (fast, plain) = unsafe {
                if mipmapped {
                    (
                        super::sample_level(format, shape, &sampler, 3, level, (place, layer), lod),
                        unit.sample_level(3, &level, place, layer, lod),
                    )
                } else {
                    (
                        super::sample(format, shape, &sampler, &level(0), normalized, (place, layer)),
                        unit.sample(&level(0), place, layer),
                    )
                }
            };
            assert_eq!(fast.unwrap_or(plain), plain, "{unit:?} of {size:?} at {place:?}, {layer}, {lod}");
            if !mipmapped {
                // SAFETY: the level has all its texels.
                let interior = unsafe {
                    super::sample_interior(format, shape, &sampler, &level(0), normalized, (place, layer))
                };
                assert_eq!(interior.unwrap_or(plain), plain, "{unit:?} of {size:?} at {place:?}, {layer}");
            }
            taken += usize::from(fast.is_some());
            tried += 1;
        }
    }
    // The textures are tiny, so many samples touch a border.
    assert!(taken * 5 > tried * 3, "{taken} of {tried}");
}

//! A short cut for the commonest sample: linear filtering of `f32` texels, away from the edges.

use crate::Level;
use crate::blend::two_to;
use crate::footprint::quad_weights;

/// What [`Unit::sample`](crate::Unit::sample) gives for one plane of `channels` `f32` channels, at texel
/// coordinates. `None` leaves the sample to it: at an edge, and where a value is extreme or not finite.
#[inline(always)]
pub fn bilinear_f32(level: &Level<'_>, channels: usize, [x, y]: [f32; 2], plane: u32) -> Option<[u32; 4]> {
    let [width, height, planes] = level.size;
    let inside = |x: f32, size: u32| x >= 0.5 && x < size as f32 - 0.5 - 1.0 / 128.0;
    if !(inside(x, width) && inside(y, height) && plane < planes) {
        return None;
    }
    let steps = |x: f32| crate::coordinate::steps((x * 512.0) as i32) as u32;
    let (x, y) = (steps(x), steps(y));
    let weights = quad_weights(x & 255, y & 255, 256);

    let texel = 4 * channels;
    let start =
        (x >> 8) as usize * texel + (y >> 8) as usize * level.pitch[0] + plane as usize * level.pitch[1];
    let upper = level.bytes.get(start..start + 2 * texel)?;
    let lower = level.bytes.get(start + level.pitch[0]..start + level.pitch[0] + 2 * texel)?;
    let word = |row: &[u8], at: usize| u32::from_le_bytes([row[at], row[at + 1], row[at + 2], row[at + 3]]);

    let mut lanes = [0; 4];
    for (c, lane) in lanes.iter_mut().enumerate().take(channels) {
        let taps =
            [word(upper, 4 * c), word(upper, 4 * c + texel), word(lower, 4 * c), word(lower, 4 * c + texel)];
        *lane = blend(taps, weights)?;
    }
    Some(lanes)
}

#[inline(always)]
fn blend(taps: [u32; 4], weights: [u32; 4]) -> Option<u32> {
    let (mut weighted, mut any) = (0, 0);
    for i in 0..4 {
        let field = taps[i] >> 23 & 255;
        any = any.max(field);
        weighted = weighted.max(if weights[i] == 0 { 0 } else { field });
    }
    // Above this exponent field, subnormal taps are cut to nothing and no result is subnormal.
    const ORDINARY: u32 = 40;
    if any == 255 || weighted < ORDINARY {
        return (taps == [0; 4]).then_some(0);
    }
    let exponent = weighted as i32 - 126;
    let scale = f32::from_bits(((127 + 28 - exponent) as u32) << 23);
    let mut sum = 0;
    for i in 0..4 {
        sum += i64::from((f32::from_bits(taps[i]) * scale) as i32) * i64::from(weights[i]);
    }
    // Rounds an f64 to 24 bits, with ties away from zero.
    let rounded = f64::from_bits(((sum as f64).to_bits() + (1 << 28)) & !((1 << 29) - 1));
    Some(((rounded * two_to(exponent - 36)) as f32).to_bits())
}

//! Makes one level of a mipmap from the level before.

use cutex_model::Format;
use rayon::prelude::*;

use crate::Element;

/// The texels that texel `index` of `to` covers along an axis of `from`, each with its share.
fn cover(index: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f64)> {
    // In these units a source texel is `to` long, and a target texel `from`.
    let (start, end) = (index * from, (index + 1) * from);
    (start / to..end.div_ceil(to))
        .map(move |i| (i, (end.min((i + 1) * to) - start.max(i * to)) as f64 / from as f64))
}

/// The mean of the area that each texel of the size `to` covers, rounded to the format.
pub fn halve<T: Element>(format: Format, texels: &[T], from: [usize; 3], to: [usize; 3]) -> Vec<T> {
    let mean = |index: usize| {
        let mut sums = [0.0; 4];
        for (z, along_z) in cover(index / (to[0] * to[1]), from[2], to[2]) {
            for (y, along_y) in cover(index / to[0] % to[1], from[1], to[1]) {
                for (x, along_x) in cover(index % to[0], from[0], to[0]) {
                    let stored = format.unpack(bytemuck::bytes_of(&texels[(z * from[1] + y) * from[0] + x]));
                    for (c, sum) in sums.iter_mut().enumerate().take(format.channels) {
                        *sum += format.channel_at(c).value(stored[c]) * (along_x * along_y * along_z);
                    }
                }
            }
        }
        let mut texel = T::zeroed();
        for (c, bytes) in bytemuck::bytes_of_mut(&mut texel).chunks_mut(format.channel.bytes()).enumerate() {
            bytes.copy_from_slice(&format.channel_at(c).encode(sums[c]).to_le_bytes()[..bytes.len()]);
        }
        texel
    };
    (0..to.iter().product()).into_par_iter().with_min_len(4096).map(mean).collect()
}

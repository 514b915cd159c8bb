//! The area of a mipmap that an output pixel covers, measured as the texture unit measures it.

use crate::math::{ceil, fma, sqrt, to_u32};

/// The gradients of a coordinate: its change from one output pixel to the next along x and y, in texels of level 0.
#[derive(Clone, Copy)]
pub struct Footprint(pub [f32; 3], pub [f32; 3]);

/// The weight of a diagonal's length relative to a side's: approximately `sqrt(1/2)`.
const DIAGONAL: f32 = 11.0 / 16.0;

impl Footprint {
    /// The level of detail of an isotropic filter.
    #[inline(always)]
    pub fn lod(self) -> f32 {
        log2(self.major_axis().1)
    }

    /// The level of detail of an anisotropic filter, and the row of samples that covers the footprint at that level.
    #[inline(always)]
    pub fn anisotropic(self, max_anisotropy: f32) -> (f32, Row) {
        let Self([a, b, c], [d, e, f]) = self;
        let ([x, y, z], major) = self.major_axis();
        // Both gradients lie in one coordinate plane, so one term is the area and the others are 0.
        let area = (a * e - b * d).abs() + (b * f - c * e).abs() + (c * d - a * f).abs();
        let minor = (area / major).min(major).max(major / max_anisotropy);
        // Samples are at least one texel apart. The level of detail still follows a minor axis that is shorter than a
        // texel, which is observable with a bias.
        let ratio = (major / minor.max(1.0)).max(1.0).min(max_anisotropy);
        let scale = 1.0 / sqrt(fma(x, x, fma(y, y, z * z)));
        // A footprint whose size is zero or not finite has no direction.
        let along = |component: f32| if (component * scale).abs() <= 2.0 { component * scale } else { 0.0 };
        (log2(minor), Row { direction: [along(x), along(y), along(z)], length: ratio })
    }

    /// The longest of the footprint's sides and weighted diagonals, and its length.
    #[inline(always)]
    fn major_axis(self) -> ([f32; 3], f32) {
        let Self(a, b) = self;
        let (sum, difference) =
            ([a[0] + b[0], a[1] + b[1], a[2] + b[2]], [a[0] - b[0], a[1] - b[1], a[2] - b[2]]);
        let longer = |(first, long): ([f32; 3], f32), (second, other): ([f32; 3], f32)| {
            let pick = |axis: usize| {
                let (first, second) = (first[axis], second[axis]);
                if other > long { second } else { first }
            };
            ([pick(0), pick(1), pick(2)], long.max(other))
        };
        let side = longer((a, length(a)), (b, length(b)));
        longer(side, longer((sum, length(sum) * DIAGONAL), (difference, length(difference) * DIAGONAL)))
    }
}

/// Samples along a line, in pairs on both sides of the coordinate. They approximate a box filter.
#[derive(Clone, Copy)]
pub struct Row {
    /// A unit vector.
    pub direction: [f32; 3],
    /// The width of the box, in units of the distance between samples. It is 1 to 16.
    pub length: f32,
}

impl Row {
    #[inline(always)]
    pub fn pairs(self) -> u32 {
        to_u32(ceil(self.length * 0.5))
    }

    /// The distance of a pair's samples from the coordinate, and the weight of each. The outermost pair gets the
    /// remaining weight.
    #[inline(always)]
    pub fn pair(self, index: u32) -> (f32, f32) {
        let (inner, index) = (1.0 / self.length, index as f32);
        let distance = if self.length <= 2.0 { 1.0 - inner } else { index + 0.5 };
        (distance, inner.min(fma(-index, inner, 0.5)))
    }
}

/// The texture unit's approximation of a vector's length. A NaN component counts as 0.
#[inline(always)]
fn length([x, y, z]: [f32; 3]) -> f32 {
    let size = |value: f32| if value.is_nan() { 0.0 } else { value.abs() };
    let (x, y, z) = (size(x), size(y), size(z));
    let (high, low) = (x.max(y), x.min(y));
    fma(low.min(z), 0.25, fma(high.min(z).max(low), 11.0 / 32.0, high.max(z)))
}

/// An approximate base-2 logarithm. It is accurate to 0.0003, and exact at powers of two.
#[inline(always)]
fn log2(value: f32) -> f32 {
    let bits = value.to_bits();
    let t = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    fma(
        fma(fma(fma(t, -0.084_273_16, 0.323_610_48), t, -0.678_071_54), t, 1.438_545_4),
        t,
        ((bits >> 23) as i32 - 127) as f32,
    )
}

/// Approximates `2^(lod / 256)`. It is accurate to 0.0002, and exact at whole levels.
#[inline(always)]
pub fn texel_size(lod: u32) -> f32 {
    let t = (lod & 255) as f32 / 256.0;
    fma(fma(fma(t, 0.078_024_52, 0.226_067_16), t, 0.695_833_54), t, 1.0)
        * f32::from_bits(((lod >> 8) + 127) << 23)
}

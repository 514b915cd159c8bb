//! Layered images of `f16` values, and their bilinear interpolation.
//!
//! If a scan is symmetric under a rotation by 180 or 90 degrees about z, an image has a channel for each of those
//! rotations, and one interpolation serves them all. A texel also holds the difference to its right neighbour, which
//! saves loads and arithmetic. The weights have steps of 1/1024. The texture unit would interpolate four channels
//! faster, but its coarser weights give an error of 4e-3 on white noise.

use cutex_device::math::fma;
use cutex_device::{D1, Element, Half2, KernelArg, Scatter, Slice1d, f16};

use crate::tools::unroll;

/// Adding this to a position leaves its fraction in the lowest bits of the sum, and its integer part in the next.
const BIAS: f32 = 8192.0;
const FRACTION_BITS: u32 = 10;
/// The number of zeros that pad each axis, at its start and at its end.
const BORDER: [u32; 2] = [1, 2];
/// The longest side of an image.
pub const MAX_PIXELS: u32 = BIAS as u32 - BORDER[0] - BORDER[1];

/// The number of channels of an image, which is the order of the scan's rotational symmetry.
pub trait Turns {
    const COUNT: usize;
    /// Pairs of values, each followed by their differences. With one channel, a pair is a pixel and the one below it.
    type Texel: Element + AsRef<[Half2]> + AsMut<[Half2]>;
}

macro_rules! turns {
    ($($name:ident: $count:literal, $words:literal;)*) => {$(
        pub enum $name {}

        impl Turns for $name {
            const COUNT: usize = $count;
            type Texel = [Half2; $words];
        }
    )*};
}
turns! {
    Whole: 1, 2;
    Halves: 2, 2;
    Quarters: 4, 4;
}

/// The rectangle of pixels that is packed, and its layout in memory. Each pair has the faster axis first.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct ImageLayout {
    pub first: [u32; 2],
    pub size: [u32; 2],
    /// The row pitch in texels, including the borders.
    pub pitch: u32,
    pub layers: u32,
    /// For each axis, the scale and the offset that normalize a position whose pixel centres are at integers. A
    /// normalized position runs from 0 on one border to 1 on the other, so that the GPU can clamp it for free by
    /// saturation.
    pub(super) normalization: [[f32; 2]; 2],
    /// The distances from border to border.
    spans: [f32; 2],
}

impl ImageLayout {
    pub fn new(first: [u32; 2], size: [u32; 2], pitch: u32, layers: u32) -> Self {
        let spans = size.map(|length| (length + BORDER[0]) as f32);
        let normalization =
            [0, 1].map(|axis| [1.0 / spans[axis], (BORDER[0] as f32 - first[axis] as f32) / spans[axis]]);
        Self { first, size, pitch, layers, normalization, spans }
    }

    /// A length with its borders.
    #[inline(always)]
    pub const fn padded(length: u32) -> u32 {
        length + BORDER[0] + BORDER[1]
    }

    /// Packs one texel. `value` returns one channel of a pixel, whose index is relative to `first` and may lie beyond
    /// the edges.
    ///
    /// # Safety
    ///
    /// No other thread has this position, which lies within the pitch and the padded height.
    #[inline(always)]
    pub(super) unsafe fn pack<T: Turns>(
        self,
        to: Scatter<D1, T::Texel>,
        [x, y, layer]: [u32; 3],
        value: impl Fn(usize, [u32; 2]) -> f32,
    ) {
        let mut texel: T::Texel = bytemuck::Zeroable::zeroed();
        unroll!(pair in 2 => if pair < T::COUNT.div_ceil(2) {
            let mut values = [[0.0; 2]; 2];
            unroll!(n in 4 => {
                let (right, half) = (n / 2, n % 2);
                let (channel, down) = if T::COUNT == 1 { (0, half) } else { (pair + half * T::COUNT / 2, 0) };
                let pixel = [(x + right as u32).wrapping_sub(BORDER[0]), (y + down as u32).wrapping_sub(BORDER[0])];
                values[right][half] = value(channel, pixel);
            });
            let [own, next] = values;
            texel.as_mut()[2 * pair] = Half2::from_f32(own);
            texel.as_mut()[2 * pair + 1] = Half2::from_f32([next[0] - own[0], next[1] - own[1]]);
        });
        // SAFETY: as the caller promises.
        unsafe { to.write((layer * Self::padded(self.size[1]) + y) * self.pitch + x, texel) };
    }
}

/// The weight of a view, in the form that [`Sampler::add`] takes.
#[derive(Clone, Copy)]
pub(super) struct Gain {
    slope: Half2,
    start: Half2,
}

impl Gain {
    #[inline(always)]
    pub fn new(gain: f32) -> Self {
        let slope = Half2::from_f32([-gain, gain]);
        Self { slope, start: slope * Half2::from([f16::NEG_ONE, f16::ZERO]) }
    }
}

/// The sum of a few samples, in `f16`.
#[derive(Clone, Copy, Default)]
pub(super) struct ShortSum([Half2; 2]);

impl ShortSum {
    /// Moves each channel down by one, and the first to the end.
    #[inline(always)]
    pub fn rotate<T: Turns>(&mut self) {
        self.0 = match (T::COUNT, self.0) {
            (4, [even, odd]) => [odd, even.swap()],
            (2, [both, unused]) => [both.swap(), unused],
            _ => self.0,
        };
    }

    #[inline(always)]
    pub fn channel<T: Turns>(self, channel: usize) -> f32 {
        match T::COUNT {
            4 => self.0[channel % 2].to_f32()[channel / 2],
            2 => self.0[0].to_f32()[channel % 2],
            _ => self.0[0].to_f32()[0] + self.0[0].to_f32()[1],
        }
    }
}

/// Images and their layout.
pub(super) struct Sampler<'a, T: Turns> {
    texels: Slice1d<'a, T::Texel>,
    layout: ImageLayout,
    /// The last texel that has one below it.
    last: u32,
}

impl<'a, T: Turns> Sampler<'a, T> {
    #[inline(always)]
    pub fn new(texels: Slice1d<'a, T::Texel>, layout: ImageLayout) -> Self {
        assert!(texels.size() > layout.pitch);
        Self { texels, layout, last: texels.size() - 1 - layout.pitch }
    }

    /// Adds the sample at a normalized position to a sum.
    #[inline(always)]
    pub fn add(&self, ShortSum(sum): &mut ShortSum, (position, layer): ([f32; 2], u32), gain: Gain) {
        let ImageLayout { size, pitch, spans, .. } = self.layout;
        // Unlike `clamp`, this turns a NaN into 0.
        #[allow(clippy::manual_clamp)]
        let biased = |axis: usize| fma(position[axis].max(0.0).min(1.0), spans[axis], BIAS).to_bits();
        let offset =
            |x: u32, y: u32| (y >> FRACTION_BITS).wrapping_mul(pitch).wrapping_add(x >> FRACTION_BITS);
        let (x, y) = (biased(0), biased(1));
        let start = (layer * ImageLayout::padded(size[1]) * pitch)
            .wrapping_sub(offset(BIAS.to_bits(), BIAS.to_bits()));
        let index = start.wrapping_add(offset(x, y)).min(self.last);
        // As the mantissa of an `f16` with the exponent of 1, a fraction becomes 1 plus itself.
        let low_bits = Half2::from([f16::from_bits(x as u16), f16::from_bits(y as u16)]);
        let mantissas = low_bits.to_bits() & (((1 << FRACTION_BITS) - 1) * 0x1_0001);
        let fractions = Half2::from_bits(mantissas | Half2::ONE.to_bits()) - Half2::ONE;
        let (across, rows) = (fractions.splat_low(), fractions.splat_high().fma(gain.slope, gain.start));
        unroll!(row in 2 => if row < T::COUNT {
            // SAFETY: the index is at most `last`.
            let texel = unsafe { self.texels.read_unchecked(index + row as u32 * pitch) };
            let weight = if T::COUNT == 1 { rows } else if row == 0 { rows.splat_low() } else { rows.splat_high() };
            unroll!(pair in 2 => if pair < T::COUNT.div_ceil(2) {
                let (values, differences) = (texel.as_ref()[2 * pair], texel.as_ref()[2 * pair + 1]);
                sum[pair] = differences.fma(across, values).fma(weight, sum[pair]);
            });
        });
    }
}

/// Rotates a column of voxels anticlockwise about z by `turn / T::COUNT` of a full turn. Quarter turns need a square
/// slice.
#[inline(always)]
pub(super) fn turned<T: Turns>(turn: usize, [i, j]: [u32; 2], [nx, ny]: [u32; 2]) -> [u32; 2] {
    let [mirrored_i, mirrored_j] = [nx.wrapping_sub(1).wrapping_sub(i), ny.wrapping_sub(1).wrapping_sub(j)];
    match turn * 4 / T::COUNT {
        0 => [i, j],
        1 => [mirrored_j, i],
        2 => [mirrored_i, mirrored_j],
        _ => [j, mirrored_i],
    }
}

//! Layered images of four `f16` values to a texel, and their bilinear interpolation.
//!
//! If a scan repeats itself after half a turn or a quarter turn about z, an image has a channel for each of those `TURNS`,
//! and one interpolation serves them all. With fewer than four channels a texel also holds its neighbours, which saves
//! loads. The weights have steps of 1/1024. The texture unit would blend these texels in two thirds of the time, but
//! its weights are off by 4e-3 on white noise.

use cutex_device::{D1, Half2, KernelArg, Scatter, Slice1d, f16};

use crate::tools::unroll;

pub type Texel = [Half2; 2];
/// The texels from the first one on, from its right neighbour on, and from the two below those. One index then serves all four
/// corners of a sample, which saves a sixth of its instructions.
pub type Corners<'a> = [Slice1d<'a, Texel>; 4];

/// Adding this to a position leaves its fraction in the lowest bits of the sum, and its integer part in the next.
const BIAS: f32 = 8192.0;
const FRACTION_BITS: u32 = 10;
/// The zeros before and after each axis.
const BORDER: [u32; 2] = [1, 2];
/// What positions have added to them, where a pixel's centre is its index.
pub(super) const ORIGIN: f32 = BIAS + BORDER[0] as f32;
/// The indices of pixels are below this.
pub const MAX_PIXELS: u32 = BIAS as u32 - BORDER[0] - BORDER[1];

/// The part of the pixels that is packed, along the faster axis and along the slower one.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct ImageLayout {
    pub first: [u32; 2],
    pub size: [u32; 2],
    /// The texels of a row, with its borders.
    pub pitch: u32,
    pub layers: u32,
}

impl ImageLayout {
    /// A length with its borders.
    #[inline(always)]
    pub const fn padded(length: u32) -> u32 {
        length + BORDER[0] + BORDER[1]
    }

    /// Packs one texel. `value` gives a channel of a pixel, which counts from `first` and may lie beyond the edges.
    ///
    /// # Safety
    ///
    /// No other thread has this position, which lies within the pitch and the padded height.
    #[inline(always)]
    pub(super) unsafe fn pack<const TURNS: usize>(
        self,
        to: Scatter<D1, Texel>,
        [x, y, layer]: [u32; 3],
        value: impl Fn(usize, [u32; 2]) -> f32,
    ) {
        let mut values = [[0.0; 2]; 2];
        unroll!(n in 4 => {
            let (pair, half) = (n / 2, n % 2);
            let (channel, right, down) = match TURNS {
                4 => (pair + 2 * half, 0, 0),
                2 => (half, pair, 0),
                _ => (0, pair, half),
            };
            let pixel = [(x + right as u32).wrapping_sub(BORDER[0]), (y + down as u32).wrapping_sub(BORDER[0])];
            values[pair][half] = value(channel, pixel);
        });
        let index = (layer * Self::padded(self.size[1]) + y) * self.pitch + x;
        // SAFETY: as the caller promises.
        unsafe { to.write(index, [Half2::from_f32(values[0]), Half2::from_f32(values[1])]) };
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
pub(super) struct ShortSum<const TURNS: usize>(Texel);

impl<const TURNS: usize> ShortSum<TURNS> {
    /// Moves each channel down by one, and the first to the end.
    #[inline(always)]
    pub fn rotate(&mut self) {
        self.0 = match (TURNS, self.0) {
            (4, [even, odd]) => [odd, even.swap()],
            (2, [both, unused]) => [both.swap(), unused],
            _ => self.0,
        };
    }

    #[inline(always)]
    pub fn channel(self, channel: usize) -> f32 {
        match TURNS {
            4 => self.0[channel % 2].to_f32()[channel / 2],
            2 => self.0[0].to_f32()[channel],
            _ => self.0[0].to_f32()[0] + self.0[0].to_f32()[1],
        }
    }
}

/// Images whose layout has been checked.
#[derive(Clone, Copy)]
pub(super) struct Sampler<'a> {
    texels: Corners<'a>,
    /// The least and the greatest position. Both lie on the border of zeros.
    limits: [[f32; 2]; 2],
    pitch: u32,
    layer_texels: u32,
    /// What the integer parts of the least position add to an index.
    bias: u32,
}

impl<'a> Sampler<'a> {
    #[inline(always)]
    pub fn new(texels: Corners<'a>, ImageLayout { first, size, pitch, layers }: ImageLayout) -> Self {
        let fits = |axis: usize| first[axis].saturating_add(size[axis]) <= MAX_PIXELS;
        assert!(fits(0) & fits(1) & (pitch >= ImageLayout::padded(size[0])) & (pitch < 1 << 16));
        let layer_texels = pitch * ImageLayout::padded(size[1]);
        let least = texels[0].size().min(texels[1].size()).min(texels[2].size()).min(texels[3].size());
        assert!(u64::from(layer_texels) * u64::from(layers) <= u64::from(least) + u64::from(pitch + 1));
        let low = [BIAS + first[0] as f32, BIAS + first[1] as f32];
        let high = [low[0] + (size[0] + BORDER[0]) as f32, low[1] + (size[1] + BORDER[0]) as f32];
        Self { texels, limits: [low, high], pitch, layer_texels, bias: Self::offset(low, pitch) }
    }

    #[inline(always)]
    fn offset([x, y]: [f32; 2], pitch: u32) -> u32 {
        (y.to_bits() >> FRACTION_BITS).wrapping_mul(pitch).wrapping_add(x.to_bits() >> FRACTION_BITS)
    }

    /// Adds a sample to a sum. The position includes [`ORIGIN`].
    ///
    /// # Safety
    ///
    /// The layer is one of the layout's.
    #[inline(always)]
    pub unsafe fn add<const TURNS: usize>(
        self,
        ShortSum(sum): &mut ShortSum<TURNS>,
        (position, layer): ([f32; 2], u32),
        gain: Gain,
    ) {
        // Unlike `clamp`, this turns a NaN into the lower limit.
        let limited = |axis: usize| position[axis].max(self.limits[0][axis]).min(self.limits[1][axis]);
        let (x, y) = (limited(0), limited(1));
        let start = (layer * self.layer_texels).wrapping_sub(self.bias);
        let index = start.wrapping_add(Self::offset([x, y], self.pitch));
        // As the mantissa of an `f16` with the exponent of 1, a fraction becomes 1 plus itself.
        let low_bits = Half2::from([f16::from_bits(x.to_bits() as u16), f16::from_bits(y.to_bits() as u16)]);
        let mantissas = low_bits.to_bits() & (((1 << FRACTION_BITS) - 1) * 0x1_0001);
        let fractions = Half2::from_bits(mantissas | Half2::ONE.to_bits()) - Half2::ONE;
        // Each of these has the upper row's weight and the lower row's.
        let rows = fractions.splat_high().fma(gain.slope, gain.start);
        let right = rows * fractions.splat_low();
        let left = rows - right;
        // SAFETY: the limits keep the index out of a layer's last row and last column.
        let corner = |corner: usize| unsafe { self.texels[corner].read_unchecked(index) };
        if TURNS == 1 {
            let [a, b] = corner(0);
            sum[0] = b.fma(right, a.fma(left, sum[0]));
            return;
        }
        unroll!(row in 2 => {
            let [left, right] =
                if row == 0 { [left.splat_low(), right.splat_low()] } else { [left.splat_high(), right.splat_high()] };
            if TURNS == 2 {
                let [a, b] = corner(2 * row);
                sum[0] = b.fma(right, a.fma(left, sum[0]));
            } else {
                let [a, b] = [corner(2 * row), corner(2 * row + 1)];
                unroll!(n in 2 => sum[n] = b[n].fma(right, a[n].fma(left, sum[n])));
            }
        });
    }
}

/// The column of voxels that lies `turn` of `TURNS` parts of a turn further on, anticlockwise. Quarter turns need a square.
#[inline(always)]
pub(super) fn turned<const TURNS: usize>(turn: usize, [i, j]: [u32; 2], [nx, ny]: [u32; 2]) -> [u32; 2] {
    let [mirrored_i, mirrored_j] = [nx.wrapping_sub(1).wrapping_sub(i), ny.wrapping_sub(1).wrapping_sub(j)];
    match turn * 4 / TURNS {
        0 => [i, j],
        1 => [mirrored_j, i],
        2 => [mirrored_i, mirrored_j],
        _ => [j, mirrored_i],
    }
}

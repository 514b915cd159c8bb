//! The fixed-point input coordinates of a thread's run of pixels, which an affine transform maps to a line.

use cutex_device::{Rank, Tile};

use super::mapping::{Layout, Mapping, RUN, TransformKind, in_run};
use crate::Mode;
use crate::tools::{along, unroll, xyz};

/// A coordinate in units of 2^-32 pixels.
type Fixed = i64;
const PIXEL: Fixed = 1 << 32;
/// A safe bound on the difference between the fixed-point and the `f64` coordinates.
const MARGIN: Fixed = PIXEL >> 12;
pub const ALL: u32 = (1 << RUN) - 1;

#[derive(Clone, Copy)]
pub struct Line {
    first: [Fixed; 3],
    step: [Fixed; 3],
    /// A bit for each pixel whose taps are certainly all in range.
    pub inside: u32,
    /// A bit for each pixel that is certain to be the fill value.
    pub filled: u32,
}

/// Converts a finite coordinate. The GPU's instruction saturates by itself, so the three comparisons that `as` adds to it
/// are left out there.
#[inline(always)]
fn fixed(coordinate: f64) -> Fixed {
    let scaled = coordinate * PIXEL as f64;
    #[cfg(target_arch = "nvptx64")]
    {
        let result;
        // SAFETY: the instruction only computes its result from its operand.
        unsafe {
            core::arch::asm!("cvt.rzi.s64.f64 {}, {};", out(reg64) result, in(reg64) scaled.to_bits(), options(pure, nomem, nostack));
        }
        result
    }
    #[cfg(not(target_arch = "nvptx64"))]
    {
        scaled as Fixed
    }
}

#[inline(always)]
fn cell(position: Fixed) -> i32 {
    (position >> 32) as i32
}

impl Line {
    /// The taps of a position in cell `i` run from `i - before` to `i + before + 1`, and the image has an influence up to
    /// `reach` pixels beyond its edge. Unless the transform is `NearAffine`, no pixel is classified as inside or filled.
    #[inline(always)]
    pub fn new<D: Layout>(
        tile: Tile<D>,
        mapping: &Mapping<D>,
        size: [u32; 3],
        before: i32,
        reach: i32,
    ) -> Self {
        let mut line = Self { first: [0; 3], step: [0; 3], inside: 0, filled: 0 };
        if mapping.kind != TransformKind::NearAffine {
            return line;
        }
        let position = D::pad(tile.position(in_run::<D>(0)), 0);
        line.first = along::<D, _>(0, |axis| fixed(mapping.product(axis, position)));
        // The step is truncated to 60 bits, so that the coordinates cannot wrap around between the ends of the line.
        line.step = along::<D, _>(0, |axis| {
            fixed(mapping.matrix[axis][D::AXES - 1] * f64::from(D::STRIDE)) << 4 >> 4
        });
        let reach = if mapping.mode == Mode::Constant { 0 } else { reach };

        // Whether a pixel is inside, and a bit for each side of the image that it lies beyond.
        macro_rules! classify {
            ($index:expr) => {{
                let [a, b, c] = along::<D, _>(
                    (true, 0),
                    #[inline(always)]
                    |axis| {
                        let (position, last) = (line.position(axis, $index), size[axis] as i32 - 1);
                        let (low, high) =
                            (cell(position.wrapping_sub(MARGIN)), cell(position.wrapping_add(MARGIN)));
                        let beyond = u32::from(high < -reach) | u32::from(low >= last + reach) << 1;
                        ((low >= before) & (high < last - before) & (high >= 0), beyond << (2 * axis))
                    },
                );
                (a.0 & b.0 & c.0, if mapping.mode.fills() { a.1 | b.1 | c.1 } else { 0 })
            }};
        }
        let (near, far) = (classify!(0), classify!(RUN - 1));
        if near.0 & far.0 {
            line.inside = ALL;
        } else if near.1 & far.1 != 0 {
            line.filled = ALL;
        } else {
            unroll!(index in RUN => {
                let (inside, beyond) = classify!(index as u32);
                line.inside |= u32::from(inside) << index;
                line.filled |= u32::from(beyond != 0) << index;
            });
        }
        line
    }

    /// [`new`](Self::new), of which the kernels of all pixel types share one copy on the CPU, so that they compile faster.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    pub fn shared<D: Layout>(
        tile: Tile<D>,
        mapping: &Mapping<D>,
        size: [u32; 3],
        before: i32,
        reach: i32,
    ) -> Self {
        Self::new(tile, mapping, size, before, reach)
    }

    #[inline(always)]
    fn position(&self, axis: usize, index: u32) -> Fixed {
        self.first[axis].wrapping_add(self.step[axis].wrapping_mul(index.into()))
    }

    /// Returns the index of a pixel's first tap, and the fractional part of its position.
    #[inline(always)]
    pub fn split(&self, index: u32, before: i32) -> ([u32; 3], [f32; 3]) {
        let position = xyz(|axis| self.position(axis, index));
        (
            xyz(|axis| cell(position[axis]).wrapping_sub(before) as u32),
            xyz(|axis| f32::from_bits(position[axis] as u32 >> 9 | 1f32.to_bits()) - 1.0),
        )
    }

    /// Returns the nearest input pixel. Returns `None` if this output pixel is not `inside`, or if its position is so
    /// close to a tie that fixed point may round it wrongly.
    #[inline(always)]
    pub fn nearest<D: Rank>(&self, index: u32) -> Option<[u32; 3]> {
        let rounded = xyz(|axis| self.position(axis, index).wrapping_add(PIXEL / 2 + MARGIN));
        let [a, b, c] = along::<D, _>(true, |axis| rounded[axis] as u32 > 2 * MARGIN as u32);
        ((self.inside >> index & 1 == 1) & a & b & c).then_some(xyz(|axis| cell(rounded[axis]) as u32))
    }
}

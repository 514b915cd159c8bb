//! B-spline interpolation of any order up to 5 and of any rank, with the meanings of `scipy.ndimage`.

use bytemuck::{Pod, Zeroable};
use cutex_device::{KernelArg, Slice1d, Thread1d, kernel};

use super::elements::Elements;
use crate::Mode;
use crate::resample::edge::{floor, fold_coordinate, fold_index};

pub const MAX_ORDER: u32 = 5;
const MAX_TAPS: usize = MAX_ORDER as usize + 1;
/// The offset of a tap that has the fill value.
const OUTSIDE: i64 = i64::MIN;

/// An axis of the output, with the steps that an index along it makes. The strides are in bytes.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct OutputAxis {
    pub length: u64,
    pub stride: i64,
    /// The stride of the input's axis, if this one is carried through and not interpolated.
    pub input_stride: i64,
    pub coordinate_stride: i64,
    /// The numbers from one matrix to the next, along the axis of a batch.
    pub matrix_stride: u64,
}

/// An axis of the input that is interpolated.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct InputAxis {
    /// It is at most 2^30.
    pub length: u64,
    pub stride: i64,
    /// The coefficients before the first sample's.
    pub padding: f64,
    /// The offset of this axis's array in a map of coordinates.
    pub coordinate_offset: i64,
}

/// Where the input's coordinates come from.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Transform<'a> {
    /// Each row has a factor for each of the last `columns` axes of the output, and an offset. If it is empty, the
    /// coordinates come from `map`.
    pub matrices: Slice1d<'a, f64>,
    pub columns: u32,
    /// Whether each matrix has one more row, which gives the divisor.
    pub is_homogeneous: bool,
    pub map: Elements,
}

#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Spline {
    pub order: u32,
    pub mode: Mode,
    /// Whether a coordinate is first wrapped as in SciPy's `wrap`, where the first sample and the last coincide.
    pub overlaps_ends: bool,
    pub fill: f64,
}

impl Spline {
    /// Sets the weights and the offsets of the taps along one axis. It returns `false` if the result is the fill value.
    #[inline(always)]
    fn taps(&self, mut position: f64, axis: &InputAxis, taps: &mut [(f64, i64); MAX_TAPS]) -> bool {
        let (length, order) = (axis.length as u32, self.order.min(MAX_ORDER) as usize);
        let last = f64::from(length - 1);
        if self.overlaps_ends && !(0.0..=last).contains(&position) {
            let periods = (position / last.max(1.0)) as i64 as f64 - f64::from(u8::from(position < 0.0));
            position -= last.max(1.0) * periods;
        }
        let Some(position) = fold_coordinate(self.mode, position, length, MAX_TAPS as f64) else {
            return false;
        };
        let position = if order % 2 == 0 { position + 0.5 } else { position };
        let cell = floor(position);
        let t = position - f64::from(cell);
        // This is de Boor's recurrence for uniform knots.
        taps[0].0 = 1.0;
        for degree in 1..order + 1 {
            let (mut previous, scale) = (0.0, 1.0 / degree as f64);
            taps[degree].0 = 0.0;
            for (tap, (weight, _)) in taps.iter_mut().enumerate().take(degree + 1) {
                let blend = (t + (degree - tap) as f64) * previous + ((tap + 1) as f64 - t) * *weight;
                (previous, *weight) = (*weight, blend * scale);
            }
        }
        for (index, (_, offset)) in (cell - order as i32 / 2..).zip(taps).take(order + 1) {
            let index = fold_index(self.mode, index, length);
            *offset = if index < 0 { OUTSIDE } else { i64::from(index) * axis.stride };
        }
        true
    }
}

/// Interpolates one element of the output. Both lists of axes come slowest first, and have at most `RANK` entries. The
/// smaller instance saves the usual ranks most of their local memory.
#[kernel(block = 128, for RANK in [6, 32])]
pub fn interpolate<const RANK: usize>(
    at: Thread1d,
    first: u64,
    (output_axes, input_axes): (Slice1d<OutputAxis>, Slice1d<InputAxis>),
    (transform, spline): (Transform, Spline),
    input: Elements,
    output: Elements,
) {
    let (output_rank, rank) = (output_axes.size(), input_axes.size());
    let (mut rest, mut indices) = (first + u64::from(at.position()), [0.0; RANK]);
    let (mut target, mut source, mut point, mut matrix) = (0, 0, 0, 0);
    for number in (0..output_rank).rev() {
        let axis = output_axes.read(number);
        let index = (rest % axis.length) as i64;
        rest /= axis.length;
        indices[number as usize] = index as f64;
        target += index * axis.stride;
        source += index * axis.input_stride;
        point += index * axis.coordinate_stride;
        matrix += index as u32 * axis.matrix_stride as u32;
    }
    // The terms are summed in SciPy's order, so that edges and ties fall as they do there.
    let product = |row: u32| {
        let (start, columns) = (matrix + row * (transform.columns + 1), transform.columns);
        let mut sum = transform.matrices.read(start + columns);
        for column in 0..columns {
            sum +=
                indices[(output_rank - columns + column) as usize] * transform.matrices.read(start + column);
        }
        sum
    };
    let divisor = if transform.is_homogeneous { product(rank) } else { 1.0 };

    let mut taps = [[(1.0, 0); MAX_TAPS]; RANK];
    for number in 0..rank {
        let axis = input_axes.read(number);
        let position = if transform.matrices.is_empty() {
            // SAFETY: the offset comes from the axes, for which the maker of the map vouches.
            unsafe { transform.map.read(point + axis.coordinate_offset) }
        } else if divisor == 1.0 {
            product(number)
        } else {
            product(number) / divisor
        };
        if !spline.taps(position + axis.padding, &axis, &mut taps[number as usize]) {
            // SAFETY: the offset comes from the axes, for which the maker of the output vouches.
            return unsafe { output.write(target, spline.fill) };
        }
    }

    // The taps of the outer axes are counted through like the digits of a number.
    let (outer, count) =
        (rank.saturating_sub(1) as usize, if rank == 0 { 1 } else { spline.order as usize + 1 });
    let (mut digits, mut sum) = ([0u8; RANK], 0.0);
    loop {
        let (mut weight, mut offset, mut is_outside) = (1.0, source, false);
        for axis in 0..outer {
            let tap = taps[axis][usize::from(digits[axis])];
            (weight, offset, is_outside) =
                (weight * tap.0, offset.wrapping_add(tap.1), is_outside | (tap.1 == OUTSIDE));
        }
        for &(own_weight, own_offset) in &taps[outer][..count] {
            // A tap whose weight is zero is skipped, so that a NaN there does not spread.
            if weight * own_weight != 0.0 {
                let is_outside = is_outside | (own_offset == OUTSIDE);
                // SAFETY: each index is folded into its axis, for which the maker of the input vouches.
                let value = if is_outside { spline.fill } else { unsafe { input.read(offset + own_offset) } };
                sum += weight * own_weight * value;
            }
        }
        let mut axis = outer;
        while axis > 0 && usize::from(digits[axis - 1]) + 1 == count {
            axis -= 1;
            digits[axis] = 0;
        }
        if axis == 0 {
            break;
        }
        digits[axis - 1] += 1;
    }
    // SAFETY: as above.
    unsafe { output.write(target, sum) };
}

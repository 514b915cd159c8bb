//! B-spline interpolation of any order up to 5 and of any rank, with the meanings of `scipy.ndimage`.

use bytemuck::{Pod, Zeroable};
use cutex_device::{KernelArg, Slice1d, Thread1d, kernel};

use super::elements::Elements;
use crate::Mode;
use crate::resample::edge::{floor, fold_coordinate, fold_index};
use crate::tools::unroll;

pub const MAX_ORDER: u32 = 5;
const MAX_TAPS: usize = MAX_ORDER as usize + 1;
/// The maximum number of axes that [`interpolate`] keeps in registers, and the maximum that it supports.
pub const FEW_AXES: usize = 3;
pub const MAX_AXES: usize = 32;

/// An axis of the output, with its stride in each array. The strides are in bytes, except for `matrix_stride`.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct OutputAxis {
    /// The number of output elements per step along this axis, which is the product of the lengths of the faster axes.
    pub span: u64,
    pub stride: i64,
    /// The stride of the matching input axis, if this axis is passed through without interpolation.
    pub input_stride: i64,
    pub coordinate_stride: i64,
    /// The stride from one matrix to the next in `f64` elements, if this is a batch axis.
    pub matrix_stride: u64,
}

/// An axis of the input that is interpolated.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct InputAxis {
    /// The length, which is at most 2^30.
    pub length: u64,
    pub stride: i64,
    /// The number of padding coefficients before the first sample.
    pub padding: f64,
    /// The offset of this axis's array in a map of coordinates.
    pub coordinate_offset: i64,
}

/// Where the input's coordinates come from.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Transform<'a> {
    /// Each row has a factor for each of the last `columns` axes of the output, and an offset. If there are no
    /// matrices, the coordinates come from `map`.
    pub matrices: Slice1d<'a, f64>,
    pub columns: u32,
    /// Whether each matrix has one more row, which gives the homogeneous divisor.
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

/// The taps along one axis. A negative index stands for the fill value.
#[derive(Clone, Copy)]
struct Taps {
    weights: [f64; MAX_TAPS],
    indices: [i32; MAX_TAPS],
    count: u32,
    stride: i64,
}

impl Taps {
    /// The taps of an absent axis: one tap with the weight 1.
    const SINGLE: Self = Self { weights: [1.0; MAX_TAPS], indices: [0; MAX_TAPS], count: 1, stride: 0 };

    /// Returns the weight and the index of one tap. A GPU selects it by comparisons, because dynamic indexing would
    /// move the arrays from registers to local memory.
    #[inline(always)]
    fn get(&self, tap: u32) -> (f64, i32) {
        if cfg!(not(target_arch = "nvptx64")) {
            return (self.weights[tap as usize], self.indices[tap as usize]);
        }
        let mut chosen = (0.0, 0);
        unroll!(n in MAX_TAPS => chosen = if tap == n as u32 { (self.weights[n], self.indices[n]) } else { chosen });
        chosen
    }
}

/// One tap from each of the outer axes, combined: the product of their weights, the sum of their offsets, and whether
/// any of them is outside the input.
#[derive(Clone, Copy)]
struct Partial(f64, i64, bool);

impl Partial {
    #[inline(always)]
    fn with(self, (weight, index): (f64, i32), stride: i64) -> Self {
        Self(self.0 * weight, self.1 + i64::from(index) * stride, self.2 | (index < 0))
    }
}

impl Spline {
    /// The taps along one axis, or `None` if the result is the fill value.
    #[inline(always)]
    fn taps(&self, position: f64, axis: &InputAxis) -> Option<Taps> {
        let (mut position, length, order) =
            (position + axis.padding, axis.length as u32, self.order as usize);
        let last = f64::from(length - 1);
        if self.overlaps_ends && !(0.0..=last).contains(&position) {
            let periods = (position / last.max(1.0)) as i64 as f64 - f64::from(u8::from(position < 0.0));
            position -= last.max(1.0) * periods;
        }
        let position = fold_coordinate(self.mode, position, length, MAX_TAPS as f64)?;
        let position = if order % 2 == 0 { position + 0.5 } else { position };
        let cell = floor(position);
        let (t, first) = (position - f64::from(cell), cell - order as i32 / 2);
        let mut taps = Taps { count: self.order + 1, stride: axis.stride, ..Taps::SINGLE };
        // This is de Boor's recurrence for uniform knots.
        unroll!(degree in MAX_TAPS => if degree > 0 && degree <= order {
            let mut previous = 0.0;
            unroll!(tap in MAX_TAPS => if tap <= degree {
                let own = if tap < degree { taps.weights[tap] } else { 0.0 };
                let blend = (t + (degree - tap) as f64) * previous + ((tap + 1) as f64 - t) * own;
                (previous, taps.weights[tap]) = (own, blend * (1.0 / degree as f64));
            });
        });
        unroll!(tap in MAX_TAPS => taps.indices[tap] = first + tap as i32);
        if first < 0 || first as u32 + self.order >= length {
            unroll!(tap in MAX_TAPS => if tap <= order { taps.indices[tap] = fold_index(self.mode, taps.indices[tap], length) });
        }
        Some(taps)
    }

    /// Adds the taps of the last axis to a sum.
    ///
    /// # Safety
    ///
    /// Every tap that is not outside addresses an element of the input, when its offset is added to that of `outer`.
    #[inline(always)]
    unsafe fn add_row(&self, sum: &mut f64, outer: Partial, taps: &Taps, input: Elements) {
        unroll!(tap in MAX_TAPS => if (tap as u32) < taps.count {
            let Partial(weight, offset, is_outside) = outer.with((taps.weights[tap], taps.indices[tap]), taps.stride);
            // SAFETY: as the caller promises.
            let value = if is_outside { self.fill } else { unsafe { input.read(offset) } };
            // A tap whose weight is zero is skipped, so that a NaN there does not spread.
            *sum += if weight == 0.0 { 0.0 } else { weight * value };
        });
    }
}

/// Calls `visit` with each number below `AXES`. For few axes the loop is unrolled, which keeps their arrays in
/// registers.
#[inline(always)]
fn each_axis<const AXES: usize>(mut visit: impl FnMut(usize)) {
    if const { AXES == FEW_AXES } {
        unroll!(axis in FEW_AXES => visit(axis))
    } else {
        (0..AXES).for_each(visit)
    }
}

/// Interpolates one element of the output. Both lists have the slowest axis first. The input has at most `AXES` axes
/// that are interpolated, and those occupy the last entries of the local arrays.
#[kernel(block = 128, min_blocks = 4, for AXES in [3, 32])]
pub fn interpolate<const AXES: usize>(
    at: Thread1d,
    first: u64,
    (output_axes, input_axes): (Slice1d<OutputAxis>, Slice1d<InputAxis>),
    (transform, spline): (Transform, Spline),
    input: Elements,
    output: Elements,
) {
    let (output_rank, rank) = (output_axes.size(), input_axes.size());
    assert!((rank as usize <= AXES) & (spline.order <= MAX_ORDER));
    let Transform { matrices, columns, is_homogeneous, map } = transform;
    let (mut rest, mut positions, mut divisor) = (first + u64::from(at.position()), [0.0; AXES], 1.0);
    let (mut target, mut source, mut point, mut matrix) = (0, 0, 0, 0);
    let row_of = |axis: usize| (axis as u32 + rank).checked_sub(AXES as u32);
    for number in 0..output_rank {
        let axis = output_axes.read(number);
        let index = if axis.span == 1 { rest } else { rest / axis.span };
        rest -= index * axis.span;
        target += index as i64 * axis.stride;
        source += index as i64 * axis.input_stride;
        point += index as i64 * axis.coordinate_stride;
        matrix += index as u32 * axis.matrix_stride as u32;
        let Some(column) = (number + columns).checked_sub(output_rank).filter(|_| !matrices.is_empty())
        else {
            continue;
        };
        // The terms are summed in SciPy's order, starting with the offset, so that positions on an edge or at a tie
        // round as they do in SciPy.
        let add = |sum: f64, row: u32| {
            let start = matrix + row * (columns + 1);
            (if column == 0 { matrices.read(start + columns) } else { sum })
                + index as f64 * matrices.read(start + column)
        };
        each_axis::<AXES>(
            #[inline(always)]
            |axis| {
                if let Some(row) = row_of(axis) {
                    positions[axis] = add(positions[axis], row)
                }
            },
        );
        if is_homogeneous {
            divisor = add(divisor, rank);
        }
    }

    let (mut taps, mut is_filled) = ([Taps::SINGLE; AXES], false);
    each_axis::<AXES>(
        #[inline(always)]
        |number| {
            if let Some(row) = row_of(number) {
                let axis = input_axes.read(row);
                let position = if matrices.is_empty() {
                    // SAFETY: the offset comes from the axes, which the caller of `Elements::new` guarantees to be
                    // valid for the map.
                    unsafe { map.read(point + axis.coordinate_offset) }
                } else {
                    positions[number]
                };
                match spline.taps(if divisor == 1.0 { position } else { position / divisor }, &axis) {
                    Some(own) => taps[number] = own,
                    None => is_filled = true,
                }
            }
        },
    );

    let (start, mut sum) = (Partial(1.0, source, false), 0.0);
    // SAFETY: each index is folded into its axis, which the caller of `Elements::new` guarantees to be valid for the
    // input.
    let mut add_row = |outer: Partial| unsafe { spline.add_row(&mut sum, outer, &taps[AXES - 1], input) };
    if const { AXES == FEW_AXES } {
        for k in 0..if is_filled { 0 } else { taps[0].count } {
            let plane = start.with(taps[0].get(k), taps[0].stride);
            for j in 0..taps[1].count {
                add_row(plane.with(taps[1].get(j), taps[1].stride));
            }
        }
    } else if !is_filled {
        // The taps of the outer axes are enumerated like the digits of an odometer.
        let (outer, mut digits) = (AXES - rank as usize..AXES - 1, [0; AXES]);
        loop {
            add_row(
                outer.clone().fold(start, |partial, axis| {
                    partial.with(taps[axis].get(digits[axis]), taps[axis].stride)
                }),
            );
            let Some(axis) = outer.clone().rev().find(|&axis| digits[axis] < spline.order) else { break };
            digits[axis] += 1;
            digits[axis + 1..].fill(0);
        }
    }
    // SAFETY: the offset comes from the axes, which the caller of `Elements::new` guarantees to be valid for the
    // output.
    unsafe { output.write(target, if is_filled { spline.fill } else { sum }) };
}

//! The low-pass filter before shrinking. It is a triangle, which filters and decimates one axis at a time.

use cutex_device::math::{fma, to_i32};
use cutex_device::{D2, D3, KernelArg, Out, Slice, Thread, f16, kernel};

use super::edge::floor;
use super::mapping::Layout;
use super::pixel::Pixel;
use crate::tools::{unroll, xyz};

/// The loads that a thread has in flight.
const BATCH: u32 = 8;

/// The filter of one axis. The output's sample `i` is centred on the input's `start + step * i`.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Decimation {
    pub start: f64,
    pub step: f64,
    /// The triangle's half width, which is at least 1, and its inverse.
    pub radius: f32,
    pub slope: f32,
    pub axis: u32,
    /// The elements from one sample to the next. Along x that is the number of channels, and otherwise it is 1.
    pub stride: u32,
}

/// The part of the triangle that lies outside the image is left out, and the rest is scaled to a sum of 1.
#[kernel(block = D::BLOCK, for (D, I, O) in [
    (D2, f32, f32), (D2, u8, f32), (D2, u16, f32), (D2, i16, f32), (D2, f16, f32),
    (D2, f32, u8), (D2, f32, u16), (D2, f32, i16), (D2, f32, f16),
    (D3, f32, f32), (D3, u8, f32), (D3, u16, f32), (D3, i16, f32), (D3, f16, f32),
    (D3, f32, u8), (D3, f32, u16), (D3, f32, i16), (D3, f32, f16),
])]
pub fn decimate<D: Layout, I: Pixel<Floats = f32>, O: Pixel<Floats = f32>>(
    at: Thread<D>,
    filter: Decimation,
    input: Slice<D, I>,
    out: Out<D, O>,
) {
    let (position, size) = (D::pad(at.position(), 0), D::pad(input.size(), 1));
    let pick = |[x, y, z]: [u32; 3]| {
        if filter.axis == 0 {
            x
        } else if filter.axis == 1 {
            y
        } else {
            z
        }
    };
    let (mut sample, mut channel, mut length) = (pick(position), 0, pick(size));
    if filter.stride > 1 {
        (sample, channel, length) = (sample / filter.stride, sample % filter.stride, length / filter.stride);
    }
    let is_within = xyz(|axis| axis as u32 == filter.axis || position[axis] < size[axis]);
    assert!(
        is_within[0]
            & is_within[1]
            & is_within[2]
            & (length > 0)
            & (length <= 1 << 30)
            & (filter.stride > 0)
            & (filter.axis < D::AXES as u32)
    );

    let centre = (filter.start + filter.step * f64::from(sample)).max(-0.5).min(f64::from(length) - 0.5);
    let (cell, last) = (floor(centre), length as i32 - 1);
    let fraction = (centre - f64::from(cell)) as f32;
    let mut first = cell.saturating_sub(to_i32(filter.radius - fraction)).max(0);
    let end = cell.saturating_add(to_i32(filter.radius + fraction)).min(last);
    let (mut sum, mut total) = (0.0, 0.0);
    while first <= end {
        let mut values = [0.0; BATCH as usize];
        unroll!(n in BATCH => {
            let index = (first + n as i32).min(end) as u32 * filter.stride + channel;
            // SAFETY: the sample is from 0 to `last`, and the other axes were checked above.
            let [value] = unsafe { D::read(input, xyz(|axis| if axis as u32 == filter.axis { index } else { position[axis] })) };
            values[n] = value.widen();
        });
        let offset = (first - cell) as f32 - fraction;
        unroll!(n in BATCH => {
            let weight = fma(-(offset + n as f32).abs(), filter.slope, 1.0);
            if (weight > 0.0) & (first + n as i32 <= end) {
                (sum, total) = (fma(values[n], weight, sum), total + weight);
            }
        });
        first += BATCH as i32;
    }
    out.set(at, O::narrow(sum / total, 1.0));
}

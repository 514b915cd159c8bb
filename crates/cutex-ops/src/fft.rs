//! The tables and the launches of the fast Fourier transform.

use std::f64::consts::TAU;

use cutex::{Buffer1d, Device};
use cutex_kernels::fft::{Complex, MIN_LENGTH, POINTS, Plan, RADIX, THREADS};
use glam::DVec2;

use crate::Result;
use crate::error::ensure;

/// The longest transform. Beyond 4096 points, the cost per point grows in proportion to the length.
pub const MAX_LENGTH: usize = 1 << 18;

/// `exp(-2 pi i n / length)`.
fn root(n: usize, length: usize) -> DVec2 {
    DVec2::from_angle(-TAU * n as f64 / length as f64)
}

fn single(value: DVec2) -> Complex {
    value.as_vec2().to_array()
}

/// Reverses the lowest `bits` bits of a number.
fn reversed(number: u32, bits: u32) -> usize {
    number.reverse_bits().unbounded_shr(u32::BITS - bits) as usize
}

/// Computes an FFT of a power-of-two length on the host, and leaves the frequencies in bit-reversed order.
fn transform_on_host(values: &mut [DVec2]) {
    let length = values.len();
    if length > 1 {
        let (even, odd) = values.split_at_mut(length / 2);
        for (n, (a, b)) in even.iter_mut().zip(odd.iter_mut()).enumerate() {
            (*a, *b) = (*a + *b, root(n, length).rotate(*a - *b));
        }
        transform_on_host(even);
        transform_on_host(odd);
    }
}

/// A transform of one length, on a device.
#[derive(Debug)]
pub struct Fft {
    bits: u32,
    parts: usize,
    twiddles: Buffer1d<Complex>,
    roots: Buffer1d<Complex>,
}

impl Fft {
    /// Plans the shortest transform that has at least `points` points. Its length is 256, 512, 1024, 2048 or a multiple
    /// of 4096.
    pub fn at_least(device: &Device, points: usize) -> Result<Self> {
        ensure!(
            points <= MAX_LENGTH,
            Shape,
            "a Fourier transform has at most {MAX_LENGTH} points, not {points}"
        );
        let bits = points.clamp(MIN_LENGTH as usize, POINTS as usize).next_power_of_two().ilog2();
        let parts = points.div_ceil(1 << bits).max(1);
        let pass = |stages: u32, threads: u32| {
            (0..threads << stages).map(move |n| {
                single(root(
                    reversed(n / threads, stages) * (n % threads) as usize,
                    (threads as usize) << stages,
                ))
            })
        };
        let twiddles: Vec<_> =
            pass(RADIX.ilog2(), RADIX).chain(pass(bits - THREADS.ilog2(), THREADS)).collect();
        let count = if parts > 1 { parts << bits } else { 1 };
        let roots: Vec<_> = (0..count).map(|n| single(root(n, count))).collect();
        Ok(Self {
            bits,
            parts,
            twiddles: Buffer1d::from_slice(device, twiddles.len(), &twiddles)?,
            roots: Buffer1d::from_slice(device, count, &roots)?,
        })
    }

    /// The number of points.
    pub fn length(&self) -> usize {
        self.parts << self.bits
    }

    /// The device memory that the tables take, in bytes.
    pub(crate) fn bytes(&self) -> usize {
        (self.twiddles.size() + self.roots.size()) * size_of::<Complex>()
    }

    /// The plan, in the form that the kernels take as an argument.
    pub fn plan(&self) -> Plan<'_> {
        Plan {
            bits: self.bits,
            parts: self.parts as u32,
            twiddles: self.twiddles.slice(),
            roots: self.roots.slice(),
        }
    }

    /// The extent of a launch that transforms `lines` lines in each of `planes` planes.
    pub fn extent(&self, lines: usize, planes: usize) -> [usize; 3] {
        [lines.div_ceil((POINTS >> self.bits) as usize) * THREADS as usize, planes, self.parts]
    }

    /// The table with which [`Plan::convolve`] applies a circular impulse response. It is computed in `f64`, because a ramp
    /// filter's lowest frequencies are differences of nearly equal sums.
    pub(crate) fn spectrum(&self, response: impl Fn(usize) -> DVec2) -> Vec<Complex> {
        let length = self.length();
        let mut values: Vec<_> = (0..length).map(response).collect();
        transform_on_host(&mut values);
        let runs = length / RADIX as usize;
        (0..length).map(|n| single(values[n % runs * RADIX as usize + n / runs] / length as f64)).collect()
    }
}

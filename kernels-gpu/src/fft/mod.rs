//! The fast Fourier transform, in shared memory.
//!
//! A block holds 4096 points: one line of that length, or several shorter ones. Each thread takes 16 points through three
//! passes of decimation in frequency, at strides of 256, 16 and 1. A shorter line leaves out stages of the first pass.
//! A longer line is split into `parts` blocks, and block `p` computes the frequencies `p`, `p + parts`, and so on.
//!
//! The GPU and the CPU do the same arithmetic, but the CPU does the work of 16 threads at once in its SIMD registers.
//! Lines are transformed independently, so a line's result does not depend on its neighbours.

mod butterflies;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod gpu;

pub use butterflies::{conjugate, multiply};
use cutex_device::{Block3d, D3, KernelArg, Scatter, Shared, Slice1d, Slice3d, kernel};

use crate::tools::assert_within;

/// The real part and the imaginary part.
pub type Complex = [f32; 2];

pub const THREADS: u32 = 256;
pub const RADIX: u32 = 16;
/// The number of points that a block transforms.
pub const POINTS: u32 = THREADS * RADIX;
/// The length of the shortest transform.
pub const MIN_LENGTH: u32 = THREADS;

/// Shared memory has one element of padding after every 16 points and another after every 256, which keeps all passes
/// free of bank conflicts.
const SHORT_PITCH: u32 = RADIX + 1;
const LONG_PITCH: u32 = RADIX * SHORT_PITCH + 1;
pub type Points<'a> = Shared<'a, Complex, { (RADIX * LONG_PITCH) as usize }>;

/// The tables for lines of `parts << bits` points. A launch has a block for each group of lines, each plane and each part.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Plan<'a> {
    /// The base-2 logarithm of the length of one part, from 8 to 12.
    pub bits: u32,
    pub parts: u32,
    /// The twiddle factors of the second pass as `[value][thread % 16]`, and then those of the first as `[value][thread]`,
    /// for the values of one line.
    pub twiddles: Slice1d<'a, Complex>,
    /// With several parts, `exp(-2 pi i n / length)` for each `n` below the length.
    pub roots: Slice1d<'a, Complex>,
}

impl Plan<'_> {
    #[inline(always)]
    pub fn length(self) -> u32 {
        self.parts << self.bits
    }

    #[inline(always)]
    fn first_stages(self) -> u32 {
        self.bits - MIN_LENGTH.ilog2()
    }

    /// Returns the line that one of a thread's values belongs to in the first pass, and the value's index in that line.
    #[inline(always)]
    fn locate(self, group: u32, thread: u32, value: usize) -> (u32, u32) {
        let start = value as u32 * THREADS;
        (group * (POINTS >> self.bits) + (start >> self.bits), (start & ((1 << self.bits) - 1)) + thread)
    }
}

/// Transforms the rows of some planes. The output's element `n` is the frequency `n - shift`, times `factors[n]`.
///
/// # Safety
///
/// The launch has a block for each part of the plan and no more, and `shift` is below the plan's length.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn transform_rows(
    mut block: Block3d,
    #[shared] points: Points,
    plan: Plan,
    input: Slice3d<Complex>,
    (shift, factors): (u32, Slice1d<f32>),
    output: Scatter<D3, Complex>,
) {
    let ([_, plane, _], [inputs, rows, _]) = (block.index(), input.size());
    assert_within([factors.size(), rows, plane + 1], output.size());
    plan.transform(
        (&mut block, points),
        inputs,
        #[inline(always)]
        |row, index| input.get([index, row, plane]).unwrap_or([0.0; 2]),
        #[inline(always)]
        |row, frequency, [real, imaginary]| {
            let index = wrap(frequency + shift, plan.length());
            if let Some(factor) = factors.get(index).filter(|_| row < rows) {
                // SAFETY: each frequency of each row is stored once.
                unsafe { output.write([index, row, plane], [real * factor, imaginary * factor]) };
            }
        },
    );
}

/// `index % length`, for an index below twice the length.
#[inline(always)]
pub fn wrap(index: u32, length: u32) -> u32 {
    index.min(index.wrapping_sub(length))
}

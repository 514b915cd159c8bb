//! The fast Fourier transform, in shared memory.
//!
//! A block holds 4096 points: one line of that length, or several shorter ones. Each thread takes 16 points through three
//! passes of decimation in frequency, at strides of 256, 16 and 1. A shorter line leaves out stages of the first pass.
//! A longer line is split into `parts` blocks, and block `p` computes the frequencies `p`, `p + parts`, and so on.
//!
//! Lines never mix, so a line's result does not depend on its neighbours.

use core::f32::consts::FRAC_1_SQRT_2;

use cutex_device::math::fma;
use cutex_device::{Block3d, D3, KernelArg, Scatter, Shared, Slice1d, Slice3d, kernel};

use crate::tools::{rolled, unroll};

/// The real part and the imaginary part.
pub type Complex = [f32; 2];

pub const THREADS: u32 = 256;
pub const RADIX: u32 = 16;
/// The points of a block.
pub const POINTS: u32 = THREADS * RADIX;
/// The shortest line.
pub const MIN_LENGTH: u32 = THREADS;

/// A gap follows every 16 points and another every 256, which keeps all passes free of bank conflicts.
const SHORT_PITCH: u32 = RADIX + 1;
const LONG_PITCH: u32 = RADIX * SHORT_PITCH + 1;
pub type Points<'a> = Shared<'a, Complex, { (RADIX * LONG_PITCH) as usize }>;

type Values = [Complex; RADIX as usize];

#[inline(always)]
pub fn multiply([a, b]: Complex, [c, d]: Complex) -> Complex {
    [fma(a, c, -b * d), fma(a, d, b * c)]
}

#[inline(always)]
pub fn conjugate([real, imaginary]: Complex) -> Complex {
    [real, -imaginary]
}

/// Multiplies by a root of unity, or in an inverse transform by its conjugate.
#[inline(always)]
fn rotate<const IS_INVERSE: bool>(value: Complex, root: Complex) -> Complex {
    multiply(value, if IS_INVERSE { conjugate(root) } else { root })
}

/// [`rotate`] by fewer than eight sixteenths of a turn.
#[inline(always)]
fn rotate_by_sixteenths<const IS_INVERSE: bool>([a, b]: Complex, sixteenths: usize) -> Complex {
    const COSINES: [f32; 5] = [1.0, 0.923_879_5, FRAC_1_SQRT_2, 0.382_683_43, 0.0];
    let rest = sixteenths % 4;
    let value = match (sixteenths >= 4, IS_INVERSE) {
        (false, _) => [a, b],
        (true, false) => [b, -a],
        (true, true) => [-b, a],
    };
    if rest == 0 { value } else { rotate::<IS_INVERSE>(value, [COSINES[rest], -COSINES[4 - rest]]) }
}

/// One stage of butterflies between the values that are `HALF` apart.
#[inline(always)]
fn stage<const HALF: usize, const IS_INVERSE: bool>(values: &mut Values) {
    unroll!(pair in RADIX / 2 => {
        let (first, sixteenths) = (pair / HALF * 2 * HALF + pair % HALF, pair % HALF * (8 / HALF));
        let (a, b) = (values[first], values[first + HALF]);
        let b = if IS_INVERSE { rotate_by_sixteenths::<true>(b, sixteenths) } else { b };
        let difference = [a[0] - b[0], a[1] - b[1]];
        values[first] = [a[0] + b[0], a[1] + b[1]];
        values[first + HALF] = if IS_INVERSE { difference } else { rotate_by_sixteenths::<false>(difference, sixteenths) };
    });
}

/// Transforms each run of `2^stages` values, and leaves its frequencies in bit-reversed order.
#[inline(always)]
fn forward(values: &mut Values, stages: u32) {
    if stages > 3 {
        stage::<8, false>(values);
    }
    if stages > 2 {
        stage::<4, false>(values);
    }
    if stages > 1 {
        stage::<2, false>(values);
    }
    if stages > 0 {
        stage::<1, false>(values);
    }
}

/// Undoes [`forward`], up to a factor.
#[inline(always)]
fn inverse(values: &mut Values, stages: u32) {
    if stages > 0 {
        stage::<1, true>(values);
    }
    if stages > 1 {
        stage::<2, true>(values);
    }
    if stages > 2 {
        stage::<4, true>(values);
    }
    if stages > 3 {
        stage::<8, true>(values);
    }
}

/// The places of a thread's values in shared memory.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    stride: u32,
}

impl Run {
    #[inline(always)]
    fn first_pass(thread: u32) -> Self {
        Self { first: thread + thread / RADIX, stride: LONG_PITCH }
    }

    #[inline(always)]
    fn second_pass(thread: u32) -> Self {
        Self { first: thread / RADIX * LONG_PITCH + thread % RADIX, stride: SHORT_PITCH }
    }

    #[inline(always)]
    fn third_pass(thread: u32) -> Self {
        Self { first: thread * SHORT_PITCH + thread / RADIX, stride: 1 }
    }

    #[inline(always)]
    fn read(self, points: Points) -> Values {
        let mut values = [[0.0; 2]; RADIX as usize];
        unroll!(n in RADIX => values[n] = points.read(self.first + n as u32 * self.stride));
        values
    }

    #[inline(always)]
    fn write(self, points: Points, values: Values) {
        unroll!(n in RADIX => points.write(self.first + n as u32 * self.stride, values[n]));
    }
}

/// The tables for lines of `parts << bits` points. A launch has a block for each group of lines, each plane and each part.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Plan<'a> {
    /// It is from 8 to 12.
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

    /// The line that one of a thread's values belongs to in the first pass, and its index there.
    #[inline(always)]
    fn locate(self, group: u32, thread: u32, value: usize) -> (u32, u32) {
        let start = value as u32 * THREADS;
        (group * (POINTS >> self.bits) + (start >> self.bits), (start & ((1 << self.bits) - 1)) + thread)
    }

    #[inline(always)]
    fn load(self, group: u32, thread: u32, load: &impl Fn(u32, u32) -> Complex) -> Values {
        let mut values = [[0.0; 2]; RADIX as usize];
        unroll!(n in RADIX => {
            let (line, index) = self.locate(group, thread, n);
            values[n] = load(line, index);
        });
        values
    }

    /// Shifts a long line by `part` frequencies, and sums its pieces. The sums wait in shared memory, because a loop around
    /// all of a thread's values would need too many registers.
    #[inline(always)]
    fn fold(
        self,
        points: Points,
        (line, part): (u32, u32),
        thread: u32,
        inputs: u32,
        load: &impl Fn(u32, u32) -> Complex,
    ) -> Values {
        const AT_ONCE: u32 = 4;
        let run = Run::first_pass(thread);
        for batch in rolled(RADIX / AT_ONCE, part) {
            let (mut sums, mut start) = ([[0.0; 2]; AT_ONCE as usize], batch * AT_ONCE * THREADS);
            while start < inputs {
                unroll!(n in AT_ONCE => {
                    let index = start + n as u32 * THREADS + thread;
                    let value = multiply(load(line, index), self.roots.read(index * part % self.length()));
                    sums[n] = [sums[n][0] + value[0], sums[n][1] + value[1]];
                });
                start += POINTS;
            }
            unroll!(n in AT_ONCE => points.write(run.first + (batch * AT_ONCE + n as u32) * run.stride, sums[n]));
        }
        run.read(points)
    }

    /// Multiplies by the factors from `first` on, which are `stride` apart and repeat after `count` values.
    #[inline(always)]
    fn twiddle<const IS_INVERSE: bool>(self, values: &mut Values, first: u32, stride: u32, count: u32) {
        let mask = count.wrapping_sub(1) % RADIX;
        assert!(first + mask * stride < self.twiddles.size());
        unroll!(n in RADIX => if n > 0 {
            // SAFETY: the index is at most the one that was just checked.
            let factor = unsafe { self.twiddles.read_unchecked(first + (n as u32 & mask) * stride) };
            values[n] = rotate::<IS_INVERSE>(values[n], factor);
        });
    }

    #[inline(always)]
    fn first_pass(self, points: Points, thread: u32, mut values: Values) {
        forward(&mut values, self.first_stages());
        self.twiddle::<false>(&mut values, RADIX * RADIX + thread, THREADS, 1 << self.first_stages());
        Run::first_pass(thread).write(points, values);
    }

    #[inline(always)]
    fn second_pass<const IS_INVERSE: bool>(self, points: Points, thread: u32) {
        let (run, first) = (Run::second_pass(thread), thread % RADIX);
        let mut values = run.read(points);
        if IS_INVERSE {
            self.twiddle::<true>(&mut values, first, RADIX, RADIX);
            inverse(&mut values, 4);
        } else {
            forward(&mut values, 4);
            self.twiddle::<false>(&mut values, first, RADIX, RADIX);
        }
        run.write(points, values);
    }

    /// Transforms a block's lines. `load` takes a line and an index, and gives 0 from the index `inputs` on. `store` takes
    /// a line, a frequency and its value, once for each. The last block may have lines that do not exist.
    #[inline(always)]
    pub fn transform(
        self,
        (block, points): (&mut Block3d, Points),
        inputs: u32,
        load: impl Fn(u32, u32) -> Complex,
        store: impl Fn(u32, u32, Complex),
    ) {
        let [group, _, part] = block.index();
        phase(
            block,
            #[inline(always)]
            |thread| {
                let values = if self.parts == 1 {
                    self.load(group, thread, &load)
                } else {
                    self.fold(points, (group, part), thread, inputs, &load)
                };
                self.first_pass(points, thread, values);
            },
        );
        phase(
            block,
            #[inline(always)]
            |thread| self.second_pass::<false>(points, thread),
        );
        phase(
            block,
            #[inline(always)]
            |thread| {
                // The threads of a line take its runs in bit-reversed order, so that neighbours store neighbouring frequencies.
                let bits = self.bits - RADIX.ilog2();
                let (line, lowest) = (thread >> bits, thread & ((1 << bits) - 1));
                let run = (line << bits | lowest.reverse_bits() >> (u32::BITS - bits)) % THREADS;
                let mut values = Run::third_pass(run).read(points);
                forward(&mut values, 4);
                unroll!(n in RADIX => {
                    let frequency = ((n as u32) << bits | lowest) * self.parts + part;
                    let value = values[usize::from((n as u8).reverse_bits() >> 4)];
                    store(group * (POINTS >> self.bits) + line, frequency, value);
                });
            },
        );
    }

    /// Convolves a block's lines circularly, with `load` and `store` as in [`transform`](Self::transform). There is one part.
    ///
    /// `spectrum[n * length / 16 + run]` is the filter's transform, over the length, at the bit-reversal of `16 * run + n`.
    #[inline(always)]
    pub fn convolve(
        self,
        (block, points): (&mut Block3d, Points),
        spectrum: Slice1d<Complex>,
        load: impl Fn(u32, u32) -> Complex,
        store: impl Fn(u32, u32, Complex),
    ) {
        let [group, ..] = block.index();
        phase(
            block,
            #[inline(always)]
            |thread| {
                self.first_pass(points, thread, self.load(group, thread, &load));
            },
        );
        phase(
            block,
            #[inline(always)]
            |thread| self.second_pass::<false>(points, thread),
        );
        phase(
            block,
            #[inline(always)]
            |thread| {
                let runs = spectrum.size() / RADIX;
                assert!(runs > 0);
                let mut values = Run::third_pass(thread).read(points);
                forward(&mut values, 4);
                unroll!(n in RADIX => {
                    // SAFETY: the masked thread is below `runs`.
                    let factor = unsafe { spectrum.read_unchecked(n as u32 * runs + (thread & (runs - 1))) };
                    values[n] = multiply(values[n], factor);
                });
                inverse(&mut values, 4);
                Run::third_pass(thread).write(points, values);
            },
        );
        phase(
            block,
            #[inline(always)]
            |thread| self.second_pass::<true>(points, thread),
        );
        phase(
            block,
            #[inline(always)]
            |thread| {
                let mut values = Run::first_pass(thread).read(points);
                self.twiddle::<true>(&mut values, RADIX * RADIX + thread, THREADS, 1 << self.first_stages());
                inverse(&mut values, self.first_stages());
                unroll!(n in RADIX => {
                    let (line, index) = self.locate(group, thread, n);
                    store(line, index, values[n]);
                });
            },
        );
    }
}

/// A phase that gets the thread's number in a form whose range the compiler knows, which removes the bounds checks.
#[inline(always)]
fn phase(block: &mut Block3d, work: impl Fn(u32)) {
    block.each(
        #[inline(always)]
        |tile| work(tile.number() % THREADS),
    );
}

/// Transforms the rows of some planes. The output's element `n` is the frequency `n - shift`, times `factors[n]`.
///
/// # Safety
///
/// The launch has a block for each part of the plan and no more, and `shift` is below its length.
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

/// Checks once what a kernel will write, which lets the compiler drop the check of each element.
#[inline(always)]
pub fn assert_within(needed: [u32; 3], size: [u32; 3]) {
    assert!((needed[0] <= size[0]) & (needed[1] <= size[1]) & (needed[2].wrapping_sub(1) < size[2]));
}

/// The remainder of an index that is below twice the length.
#[inline(always)]
pub fn wrap(index: u32, length: u32) -> u32 {
    index.min(index.wrapping_sub(length))
}

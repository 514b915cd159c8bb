//! The FFT passes on a GPU. Each pass is one phase of the block, and each thread holds 16 points.

use cutex_device::{Block3d, Slice1d};

use super::butterflies::{Values, forward, inverse, multiply, rotate};
use super::{Complex, LONG_PITCH, POINTS, Plan, Points, RADIX, SHORT_PITCH, THREADS};
use crate::tools::{rolled, unroll};

/// The positions of a thread's values in shared memory.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    stride: u32,
}

impl Run {
    /// The clamp never takes effect, but libnvvm needs it to remove the bounds checks.
    #[inline(always)]
    fn new(first: u32, stride: u32) -> Self {
        Self { first: first.min(RADIX * LONG_PITCH - 1 - (RADIX - 1) * stride), stride }
    }

    #[inline(always)]
    fn first_pass(thread: u32) -> Self {
        Self::new(thread + thread / RADIX, LONG_PITCH)
    }

    #[inline(always)]
    fn second_pass(thread: u32) -> Self {
        Self::new(thread / RADIX * LONG_PITCH + thread % RADIX, SHORT_PITCH)
    }

    #[inline(always)]
    fn third_pass(thread: u32) -> Self {
        Self::new(thread * SHORT_PITCH + thread / RADIX, 1)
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

impl Plan<'_> {
    #[inline(always)]
    fn load(self, group: u32, thread: u32, load: &impl Fn(u32, u32) -> Complex) -> Values {
        let mut values = [[0.0; 2]; RADIX as usize];
        unroll!(n in RADIX => {
            let (line, index) = self.locate(group, thread, n);
            values[n] = load(line, index);
        });
        values
    }

    /// Shifts a long line in frequency by `part` bins, and sums its pieces of `POINTS` points. The sums are kept in
    /// shared memory, because a loop around all of a thread's values would need too many registers.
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

    /// Multiplies by the twiddle factors from `first` on, which are `stride` apart and repeat after `count` values.
    #[inline(always)]
    fn twiddle<const IS_INVERSE: bool>(self, values: &mut Values, first: u32, stride: u32, count: u32) {
        let mask = count.wrapping_sub(1) % RADIX;
        assert!(first + mask * stride < self.twiddles.size());
        unroll!(n in RADIX => if n > 0 {
            // SAFETY: the index is at most the one that was just checked.
            let factor = unsafe { self.twiddles.read_unchecked(first + (n as u32 & mask) * stride) };
            values[n] = rotate::<f32, IS_INVERSE>(values[n], factor);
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

    /// See the function of the same name in `cpu.rs`.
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
                // The threads of a line take its runs in bit-reversed order, so that adjacent threads store adjacent
                // frequencies.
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

    /// See the function of the same name in `cpu.rs`.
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

/// Runs `work` as one phase. The thread index is reduced modulo `THREADS`, so that the compiler knows its range and
/// removes the bounds checks.
#[inline(always)]
fn phase(block: &mut Block3d, work: impl Fn(u32)) {
    block.each(
        #[inline(always)]
        |tile| work(tile.number() % THREADS),
    );
}

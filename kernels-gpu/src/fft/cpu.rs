//! The FFT passes on the CPU. One thread does the work of the whole block, with each SIMD lane in the role of one of 16
//! GPU threads.

use core::ops::{Add, Mul, Neg, Sub};

use cutex_device::{Block3d, Slice1d};

use super::butterflies::{Real, Values, forward, inverse, multiply, rotate};
use super::{Complex, POINTS, Plan, Points, RADIX, THREADS};

const LANES: usize = RADIX as usize;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Vector([f32; LANES]);

macro_rules! lanewise {
    ($lane:ident => $value:expr) => {{
        let mut result = [0.0; LANES];
        for ($lane, value) in result.iter_mut().enumerate() {
            *value = $value;
        }
        Vector(result)
    }};
}

macro_rules! operators {
    ($($operator:ident $method:ident($($other:ident)?)),*) => {$(
        impl $operator for Vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                lanewise!(lane => self.0[lane].$method($($other.0[lane])?))
            }
        }
    )*};
}
operators!(Add add(other), Sub sub(other), Mul mul(other), Neg neg());

impl From<f32> for Vector {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Real for Vector {
    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        lanewise!(lane => self.0[lane].fma(factor.0[lane], term.0[lane]))
    }
}

const ZEROS: Values<Vector> = [[Vector([0.0; LANES]); 2]; LANES];

/// A block's points. The point `256 * a + 16 * b + c` is the lane `c` of `[a][b]`.
type Cube = [Values<Vector>; LANES];

/// Loads 16 consecutive entries of a table, one into each lane.
#[inline(always)]
fn factors(table: Slice1d<Complex>, first: u32) -> [Vector; 2] {
    assert!(u64::from(first) + u64::from(RADIX) <= table.size().into());
    // SAFETY: that was just checked.
    let run: [Complex; LANES] = unsafe { table.read_run_unchecked(first) };
    [lanewise!(lane => run[lane][0]), lanewise!(lane => run[lane][1])]
}

#[inline(always)]
fn transposed(values: &Values<Vector>) -> Values<Vector> {
    let mut result = ZEROS;
    for (row, result) in result.iter_mut().enumerate() {
        *result = [lanewise!(lane => values[lane][0].0[row]), lanewise!(lane => values[lane][1].0[row])];
    }
    result
}

/// Iterates over the points of one row of the cube, as `(thread, b, c)`. `thread` is the GPU thread that holds the
/// point in the first pass.
#[inline(always)]
fn threads() -> impl Iterator<Item = (u32, usize, usize)> {
    (0..THREADS).map(|thread| (thread, thread as usize / LANES, thread as usize % LANES))
}

impl Plan<'_> {
    #[inline(always)]
    fn load(self, [group, _, part]: [u32; 3], inputs: u32, load: &impl Fn(u32, u32) -> Complex) -> Cube {
        let mut cube = [ZEROS; LANES];
        for (a, row) in cube.iter_mut().enumerate() {
            let (line, first) = self.locate(group, 0, a);
            // A line longer than a block is shifted in frequency by `part` bins, and its pieces of `POINTS` points are
            // summed.
            for start in (first..inputs).step_by(POINTS as usize) {
                for (thread, b, c) in threads() {
                    let mut value = load(line, start + thread);
                    if self.parts > 1 {
                        value = multiply(value, self.roots.read((start + thread) * part % self.length()));
                        value = [row[b][0].0[c] + value[0], row[b][1].0[c] + value[1]];
                    }
                    [row[b][0].0[c], row[b][1].0[c]] = value;
                }
            }
        }
        cube
    }

    /// Multiplies by the twiddle factors from `first` on, which are `stride` apart and repeat after `count` values.
    #[inline(always)]
    fn twiddle<const IS_INVERSE: bool>(
        self,
        values: &mut Values<Vector>,
        first: u32,
        stride: u32,
        count: u32,
    ) {
        for (n, value) in (0..).zip(values).skip(1) {
            *value =
                rotate::<_, IS_INVERSE>(*value, factors(self.twiddles, first + (n & (count - 1)) * stride));
        }
    }

    #[inline(always)]
    fn first_pass<const IS_INVERSE: bool>(self, cube: &mut Cube) {
        for b in 0..LANES {
            let (mut values, first, stages) = (ZEROS, RADIX * (RADIX + b as u32), self.first_stages());
            values.iter_mut().zip(cube.iter()).for_each(|(value, row)| *value = row[b]);
            if IS_INVERSE {
                self.twiddle::<true>(&mut values, first, THREADS, 1 << stages);
                inverse(&mut values, stages);
            } else {
                forward(&mut values, stages);
                self.twiddle::<false>(&mut values, first, THREADS, 1 << stages);
            }
            values.iter().zip(cube.iter_mut()).for_each(|(value, row)| row[b] = *value);
        }
    }

    /// The second and the third pass of a row of the cube. A lane of the result has one run of 16 frequencies.
    #[inline(always)]
    fn later_passes(self, row: &mut Values<Vector>) -> Values<Vector> {
        forward(row, 4);
        self.twiddle::<false>(row, 0, RADIX, RADIX);
        let mut values = transposed(row);
        forward(&mut values, 4);
        values
    }

    /// Transforms a block's lines. `load` takes a line and an index, and must return 0 from the index `inputs` on.
    /// `store` is called once for each frequency of each line, with the line, the frequency and the value. In the last
    /// block, both may be called for lines past the end of the data.
    #[inline(always)]
    pub fn transform(
        self,
        (block, _): (&mut Block3d, Points),
        inputs: u32,
        load: impl Fn(u32, u32) -> Complex,
        store: impl Fn(u32, u32, Complex),
    ) {
        let (index @ [group, _, part], bits) = (block.index(), self.bits - RADIX.ilog2());
        block.once(
            #[inline(always)]
            |_| {
                let mut cube = self.load(index, inputs.min(self.length()), &load);
                self.first_pass::<false>(&mut cube);
                for row in &mut cube {
                    *row = self.later_passes(row);
                }
                for line in 0..POINTS >> self.bits {
                    for n in 0..RADIX {
                        let value = usize::from((n as u8).reverse_bits() >> 4);
                        for lowest in 0..1u32 << bits {
                            let run = (line << bits | lowest.reverse_bits() >> (u32::BITS - bits)) as usize;
                            let [real, imaginary] = &cube[run / LANES % LANES][value];
                            let frequency = (n << bits | lowest) * self.parts + part;
                            store(
                                group * (POINTS >> self.bits) + line,
                                frequency,
                                [real.0[run % LANES], imaginary.0[run % LANES]],
                            );
                        }
                    }
                }
            },
        );
    }

    /// Convolves a block's lines circularly, with `load` and `store` as in [`transform`](Self::transform). The plan
    /// must have only one part.
    ///
    /// `spectrum[n * length / 16 + run]` is the filter's transform, divided by the length, at the bit-reversal of
    /// `16 * run + n`.
    #[inline(always)]
    pub fn convolve(
        self,
        (block, _): (&mut Block3d, Points),
        spectrum: Slice1d<Complex>,
        load: impl Fn(u32, u32) -> Complex,
        store: impl Fn(u32, u32, Complex),
    ) {
        let (index @ [group, ..], runs) = (block.index(), spectrum.size() / RADIX);
        block.once(
            #[inline(always)]
            |_| {
                let mut cube = Self { parts: 1, ..self }.load(index, self.length(), &load);
                self.first_pass::<false>(&mut cube);
                for (a, row) in (0..).zip(&mut cube) {
                    let mut values = self.later_passes(row);
                    for (n, value) in (0..).zip(&mut values) {
                        *value = multiply(*value, factors(spectrum, n * runs + ((RADIX * a) & (runs - 1))));
                    }
                    inverse(&mut values, 4);
                    *row = transposed(&values);
                    self.twiddle::<true>(row, 0, RADIX, RADIX);
                    inverse(row, 4);
                }
                self.first_pass::<true>(&mut cube);
                for (a, row) in cube.iter().enumerate() {
                    let (line, first) = self.locate(group, 0, a);
                    for (thread, b, c) in threads() {
                        store(line, first + thread, [row[b][0].0[c], row[b][1].0[c]]);
                    }
                }
            },
        );
    }
}

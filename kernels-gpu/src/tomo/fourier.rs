//! Back-projection of a parallel beam through the Fourier slice theorem.
//!
//! The spectrum of each filtered row lies on two opposite spokes of the slice's spectrum. Those samples are convolved
//! with a window (the gridding kernel) onto an oversampled grid, which is transformed and then deapodized. A slice is
//! real, so its spectrum is Hermitian, and only the half of the grid with `x >= 0` is computed.

use core::f32::consts::TAU;

use cutex_device::math::{cos, fma, sin, to_u32};
use cutex_device::{Block3d, D3, Floats, KernelArg, Scatter, Slice1d, Slice3d, Thread3d, kernel};

use super::Quad;
use super::view::{AxialMap, Projections};
use crate::fft::{Complex, Plan, Points, THREADS, conjugate, multiply, wrap};
use crate::tools::{assert_within, unroll};

/// The half width of the gridding window, in cells.
pub const REACH: f32 = 2.0;
/// The maximum number of slices that are gridded together, and so share each weight.
pub const MAX_SLICES: usize = 8;
/// The search for spokes is widened by this much, which covers the rounding of [`pseudo_angle`].
const SLACK: f32 = 1e-6;

/// The gridding window at a distance in cells. Among the polynomials of its degree, this one has the least aliasing
/// (5e-4) at frequencies up to 0.28 cycles per cell.
#[inline(always)]
pub fn window(distance: f32) -> f32 {
    let s = fma(distance * distance, -1.0 / (REACH * REACH), 1.0).max(0.0);
    s * fma(s, fma(s, fma(s, fma(s, 0.91761, -0.90459), 1.05599), -0.13912), 0.07011)
}

/// A number from -2 to 2 that increases monotonically with the angle of a vector.
#[inline(always)]
pub fn pseudo_angle(x: f32, y: f32) -> f32 {
    let turn = 1.0 - x / (x.abs() + y.abs());
    if y < 0.0 { -turn } else { turn }
}

/// The unit vector at an angle in units of 2^-32 turns. It is not inlined on the GPU, which keeps the kernel's code
/// small.
#[cfg_attr(target_arch = "nvptx64", inline(never))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
fn unit(angle: u32) -> Complex {
    let radians = angle.cast_signed() as f32 * (TAU / (1u64 << 32) as f32);
    [cos(radians), sin(radians)]
}

/// Writes the conjugate spectra of some filtered views as `[frequency, view, slice]`, with the slice's centre as their
/// origin. `centers` has that centre's detector position in each view, in units of 2^-32 of the transform's length.
/// `response` has a factor for each frequency that is kept.
///
/// # Safety
///
/// The launch has a block for each part of the plan, and no more.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn view_spectra(
    mut block: Block3d,
    #[shared] points: Points,
    plan: Plan,
    from: Projections,
    (first_slice, rows): (u32, AxialMap),
    (centers, response): (Slice1d<u32>, Slice1d<f32>),
    spectra: Scatter<D3, Complex>,
) {
    let ([_, slice, _], end) = (block.index(), from.first_view + from.views);
    assert_within([response.size(), end, slice + 1], spectra.size());
    assert!(end <= centers.size());
    plan.transform(
        (&mut block, points),
        from.data.size()[0],
        #[inline(always)]
        |view, column| {
            let value = rows.interpolate(
                first_slice + slice,
                #[inline(always)]
                |row| from.weighted(None, column, row, view),
            );
            [value, 0.0]
        },
        #[inline(always)]
        |view, frequency, [real, imaginary]| {
            let view = from.first_view + view;
            if let Some(factor) = response.get(frequency).filter(|_| view < end) {
                let phase = unit(frequency.wrapping_mul(centers.read(view)));
                let value = conjugate(multiply([real * factor, imaginary * factor], phase));
                // SAFETY: each frequency of each view is stored once.
                unsafe { spectra.write([frequency, view, slice], value) };
            }
        },
    );
}

/// The spokes, in the order of their angles.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Spokes<'a> {
    /// The [`pseudo_angle`] of each spoke.
    pub angles: Slice1d<'a, f32>,
    /// The step from one sample to the next along x and y, in cells, and the two reciprocals, which are clamped to be
    /// finite.
    pub steps: Slice1d<'a, Quad>,
    /// Twice the index of the view, plus 1 for the spoke that holds the view's negative frequencies.
    pub sources: Slice1d<'a, u32>,
}

impl Spokes<'_> {
    /// Returns the start and the end of the range of spokes that may cross a box. Part of the box must lie at positive
    /// x.
    #[inline(always)]
    fn crossing(self, [left, bottom]: [f32; 2], [right, top]: [f32; 2]) -> (u32, u32) {
        if (left <= 0.0) & (bottom <= 0.0) & (top >= 0.0) {
            return (0, self.angles.size());
        }
        let [a, b] = [pseudo_angle(left, bottom), pseudo_angle(right, bottom)];
        let [c, d] = [pseudo_angle(left, top), pseudo_angle(right, top)];
        let (least, greatest) = (a.min(b).min(c.min(d)) - SLACK, a.max(b).max(c.max(d)) + SLACK);
        // The two binary searches are interleaved, so that their loads overlap.
        let (mut first, mut end, mut step) = (0, 0, self.angles.size().next_power_of_two());
        while step > 0 {
            let is_below = |count: u32, angle: f32| self.angles.get(count - 1).is_some_and(|own| own < angle);
            first += if is_below(first + step, least) { step } else { 0 };
            end += if is_below(end + step, greatest) { step } else { 0 };
            step /= 2;
        }
        (first, end)
    }
}

/// Gathers the samples into 2 x 2 cells of up to `SLICES` slices. The grid is `[y, x, slice]`, with two cells in each
/// [`Quad`] and y = 0 in the middle.
///
/// All spokes meet in the centre, where one thread would take too long. A first launch therefore covers only the
/// centre, with the spokes divided along its third axis. The second launch gets those partial sums as `center`, and
/// adds them up.
#[kernel(block = [8, 16, 1], min_blocks = 4, for SLICES in [1, 8])]
pub fn gather<const SLICES: usize>(
    at: Thread3d,
    spectra: Slice3d<Complex>,
    spokes: Spokes,
    center: Slice3d<Quad>,
    grid: Scatter<D3, Quad>,
) {
    let ([j, i, part], [height, _, parts]) = (at.position(), at.extent());
    let [frequencies, views, slices] = spectra.size();
    assert!((views > 0) & (slices > 0));
    // The sums are indexed by slice and by x.
    let mut sums = [[[0.0; 4]; 2]; SLICES];
    let [center_height, center_width, planes] = center.size();
    let within = (j + center_height / 2).wrapping_sub(height / 2);
    if !center.is_empty() & (within < center_height) & (2 * i < center_width) {
        for part in 0..planes / slices {
            unroll!(slice in const SLICES => unroll!(x in 2 => {
                let partial = center.read([within, 2 * i + x as u32, part * slices + (slice as u32).min(slices - 1)]);
                unroll!(n in 4 => sums[slice][x][n] += partial[n]);
            }));
        }
    } else {
        let (x, y) = ((2 * i) as f32, (2 * j) as f32 - height as f32);
        let (low, high) = ([x - REACH, y - REACH], [x + (1.0 + REACH), y + (1.0 + REACH)]);
        let (first, end) = spokes.crossing(low, high);
        for spoke in first + (end - first) * part / parts..first + (end - first) * (part + 1) / parts {
            let ([dx, dy, per_x, per_y], source) = (spokes.steps.read(spoke), spokes.sources.read(spoke));
            let (view, sign) = ((source / 2).min(views - 1), if source % 2 == 0 { 1.0 } else { -1.0 });
            let ([a, b], [c, d]) = ([low[0] * per_x, high[0] * per_x], [low[1] * per_y, high[1] * per_y]);
            let (enters, leaves) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
            for frequency in to_u32(enters + 1.0)..to_u32(leaves + 1.0).min(frequencies) {
                let mut samples = [[0.0; 2]; SLICES];
                unroll!(slice in const SLICES => {
                    // SAFETY: each of the three indices is clamped to its axis.
                    samples[slice] = unsafe { spectra.read_unchecked([frequency, view, (slice as u32).min(slices - 1)]) };
                });
                let (along_x, along_y) = (fma(frequency as f32, dx, -x), fma(frequency as f32, dy, -y));
                // Evaluating the four windows in one loop lets the CPU vectorize them.
                let mut windows = [along_x, along_x - 1.0, along_y, along_y - 1.0];
                unroll!(n in 4 => windows[n] = window(windows[n]));
                let column = [windows[2], windows[2] * sign, windows[3], windows[3] * sign];
                unroll!(x in 2 => {
                    let weights = column.scale(windows[x]);
                    unroll!(slice in const SLICES => unroll!(n in 4 => {
                        sums[slice][x][n] = fma(samples[slice][n % 2], weights[n], sums[slice][x][n]);
                    }));
                });
            }
        }
    }
    unroll!(slice in const SLICES => if (slice as u32) < slices {
        // SAFETY: no other thread has these cells in this part.
        unroll!(x in 2 => unsafe { grid.write([j, 2 * i + x as u32, part * slices + slice as u32], sums[slice][x]) });
    });
}

/// Finishes slices whose grids have been transformed along y, and are `[y, x, slice]`. Two rows are the real and the
/// imaginary part of one transform. A row's voxel `n` is the frequency `n - shift`, times `factors[n]`.
///
/// # Safety
///
/// The launch has a block for each part of the plan and no more, and `shift` is below the plan's length.
#[kernel(block = [THREADS, 1, 1], min_blocks = 3)]
pub unsafe fn real_rows(
    mut block: Block3d,
    #[shared] points: Points,
    plan: Plan,
    (input, rows): (Slice3d<Quad>, u32),
    (shift, factors): (u32, Slice1d<f32>),
    (volume, first_slice): (Scatter<D3, f32>, u32),
) {
    let ([_, slice, _], length) = (block.index(), plan.length());
    assert_within([factors.size(), rows, first_slice + slice + 1], volume.size());
    plan.transform(
        (&mut block, points),
        length,
        #[inline(always)]
        |pair, index| {
            // By Hermitian symmetry, the values at a negative x are the conjugates of those at the positive x, and the
            // values at x = 0 are real.
            let [a, b, c, d] = input.get([pair, index.min(length - index), slice]).unwrap_or([0.0; 4]);
            let [c, d] = if 2 * pair + 1 < rows { [c, d] } else { [0.0; 2] };
            let sign = if 2 * index > length { -1.0 } else { f32::from(u8::from(index > 0)) };
            [fma(-sign, d, a), fma(sign, b, c)]
        },
        #[inline(always)]
        |pair, frequency, values| {
            let index = wrap(frequency + shift, length);
            if let Some(factor) = factors.get(index) {
                unroll!(n in 2 => if 2 * pair + (n as u32) < rows {
                    // SAFETY: each frequency of each pair is stored once.
                    unsafe { volume.write([index, 2 * pair + n as u32, first_slice + slice], values[n] * factor) };
                });
            }
        },
    );
}

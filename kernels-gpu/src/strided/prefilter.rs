//! Turns samples into B-spline coefficients along one axis, by Unser's recursive filter. A thread takes a whole line.

use cutex_device::{KernelArg, Thread1d, kernel};

use super::elements::Elements;
use crate::Mode;
use crate::resample::edge::fold_index;
use crate::tools::unroll;

/// The series that initializes a recursion is truncated where its weights fall below this.
const NEGLIGIBLE: f64 = 1e-18;

/// The number of loads that a thread has in flight. There are few threads, so the kernel is latency-bound.
const AHEAD: usize = 16;

/// The lines of a dense array along one axis, and the filter for them.
#[derive(Clone, Copy, KernelArg)]
#[repr(C)]
pub struct Lines {
    /// The stride between consecutive elements of a line, in elements.
    pub stride: u64,
    /// The length of a line, which is at least 2.
    pub length: u32,
    /// `Mirror`, `Reflect` or `GridWrap`.
    pub boundary: Mode,
    /// The second pole is 0 up to order 3.
    pub poles: [f64; 2],
}

/// Runs a recursion over `count` elements from `first` on, and returns its last state.
#[inline(always)]
fn sweep(
    (read, write): (impl Fn(i32) -> f64, impl Fn(i32, f64)),
    [first, step, count]: [i32; 3],
    mut state: f64,
    next: impl Fn(f64, f64) -> f64,
) -> f64 {
    for start in (0..count).step_by(AHEAD) {
        let (mut values, index) = ([0.0; AHEAD], |n: usize| first + step * (start + n as i32));
        unroll!(n in AHEAD => if start + (n as i32) < count { values[n] = read(index(n)) });
        unroll!(n in AHEAD => if start + (n as i32) < count {
            state = next(state, values[n]);
            write(index(n), state);
        });
    }
    state
}

/// Filters each line of an array of `f64` in place.
#[kernel(block = 32)]
pub fn prefilter(at: Thread1d, first: u64, lines: Lines, values: Elements) {
    let Lines { stride, length, boundary, poles } = lines;
    let (line, last) = (first + u64::from(at.position()), length as i32 - 1);
    let start = line / stride * stride * u64::from(length) + line % stride;
    let offset = |index: i32| (start + index as u64 * stride) as i64 * size_of::<f64>() as i64;
    // SAFETY: every index below lies within this thread's own line.
    let read = |index: i32| unsafe { values.double(offset(index)).read() };
    // SAFETY: as above.
    let write = |index: i32, value: f64| unsafe { values.double(offset(index)).write(value) };
    for pole in [poles[0], poles[1]] {
        if pole == 0.0 {
            break;
        }
        // The sum of the line's extension from one index on, weighted by the powers of the pole.
        let series = |mut index: i32, step: i32| {
            let (mut sum, mut weight) = (0.0, 1.0f64);
            while weight.abs() > NEGLIGIBLE {
                sum += weight * read(fold_index(boundary, index, length));
                (index, weight) = (index + step, weight * pole);
            }
            sum
        };
        let gain = (1.0 - pole) * (1.0 - 1.0 / pole);
        let mut state = gain * series(0, -1);
        write(0, state);
        state = sweep((read, write), [1, 1, last], state, |state, value| gain * value + pole * state);
        state = match boundary {
            Mode::GridWrap => -pole * series(last, 1),
            Mode::Reflect => pole / (pole - 1.0) * state,
            _ => pole / (pole * pole - 1.0) * (state + pole * read(last - 1)),
        };
        write(last, state);
        sweep((read, write), [last - 1, -1, last], state, |state, value| pole * (state - value));
    }
}

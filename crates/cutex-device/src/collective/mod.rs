//! Collective operations over the threads of a warp or of a block.
//!
//! Collectives are called between phases, so every thread takes part by construction. The CPU and the GPU run the same
//! steps, built on the primitives in their `collective` modules, so their results are bit-identical. Tensor core
//! operations are the one exception.

mod block;
mod matrix;
mod warp;

use crate::Element;
use crate::sealed::Sealed;

/// The number of threads in a warp.
#[doc(alias = "warpSize")]
pub const WARP_SIZE: u32 = 32;

/// The largest value that a collective over a whole block takes, in bytes.
pub(crate) const LARGEST_VALUE: usize = 16;

/// Which lane a thread takes its value from.
#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    /// The lane whose index is the operand.
    Index,
    /// The thread's lane minus the operand, or its own lane if that is out of range.
    Up,
    /// The thread's lane plus the operand, or its own lane if that is out of range.
    Down,
    /// The thread's lane XOR the operand.
    Xor,
}

/// The number of lanes in the warp of thread `number`. Only a block's last warp can have fewer than 32.
#[inline(always)]
pub(crate) fn lanes(number: u32, threads: u32) -> u32 {
    if threads.is_multiple_of(WARP_SIZE) {
        WARP_SIZE
    } else {
        (threads - (number & !(WARP_SIZE - 1))).min(WARP_SIZE)
    }
}

/// A type with a sum, a minimum and a maximum: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
///
/// Integer sums wrap on overflow. The minimum and the maximum of floats ignore NaN, unless all values are NaN.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no sum, minimum or maximum over threads",
    note = "use u32, i32, u64, i64, f32 or f64, or give `reduce` or a scan an operator of your own"
)]
pub trait Numeric: Element + Sealed {
    /// The sum of two values.
    fn plus(self, other: Self) -> Self;
    /// The minimum of two values, or `self` if they are equal.
    fn lesser(self, other: Self) -> Self;
    /// The maximum of two values, or `self` if they are equal.
    fn greater(self, other: Self) -> Self;
}

macro_rules! numeric {
    ($($ty:ty),*: $plus:path, |$first:ident| $is_nan:expr) => {$(
        impl Numeric for $ty {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                let $first = self;
                if other < self || $is_nan { other } else { self }
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                let $first = self;
                if other > self || $is_nan { other } else { self }
            }
        }
    )*};
}
numeric!(u32, i32, u64, i64: Self::wrapping_add, |_first| false);
numeric!(f32, f64: core::ops::Add::add, |first| first.is_nan());

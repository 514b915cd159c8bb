//! Operations in which the threads of a warp or of a block take part together.
//!
//! They are calls between phases, so every thread takes part by construction. Both devices run the same steps, over the
//! primitives in their `collective` modules, and so give the same bits. The tensor cores are the one exception.

mod block;
mod matrix;
mod warp;

use crate::Element;
use crate::sealed::Sealed;

/// The threads in a warp.
#[doc(alias = "warpSize")]
pub const WARP_SIZE: u32 = 32;

/// The largest value that a collective over a whole block takes, in bytes.
pub(crate) const LARGEST_VALUE: usize = 16;

/// Which lane a thread takes its value from.
#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    /// The lane with this number.
    Index,
    /// The lane so many below, or its own if there is none.
    Up,
    /// The lane so many above, or its own if there is none.
    Down,
    /// The lane whose number differs in these bits.
    Xor,
}

/// The threads of the warp that has this one. Only a block's last warp can have fewer than 32.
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
/// Integers wrap. The minimum and the maximum of floats pass over NaN, unless all are NaN.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no sum, minimum or maximum over threads",
    note = "use u32, i32, u64, i64, f32 or f64, or give `reduce` or a scan an operator of your own"
)]
pub trait Numeric: Element + Sealed {
    /// The sum of two.
    fn plus(self, other: Self) -> Self;
    /// The lesser of two, or the first if they are equal.
    fn lesser(self, other: Self) -> Self;
    /// The greater of two, or the first if they are equal.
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

//! Short loops, written out.

/// Calls a closure with each of `0..$count`, a constant. rust-cuda leaves a loop that has `asm!` in it as a loop, and
/// then keeps the arrays that it indexes in local memory. So the first rounds are written out.
macro_rules! repeat {
    ($count:expr, $body:expr) => {
        $crate::repeat::repeat!($count, $body, 0 1 2 3 4 5 6 7, 8)
    };
    ($count:expr, $body:expr, $($round:literal)*, $rest:literal) => {{
        let mut body = $crate::repeat::closure(#[inline(always)] $body);
        $(if const { usize::saturating_sub($count, $round) != 0 } {
            body($round);
        })*
        if const { $count > $rest } {
            ($rest..$count).for_each(body);
        }
    }};
}
pub(crate) use repeat;

/// A closure can have an attribute only as an argument.
#[inline(always)]
pub(crate) fn closure<F: FnMut(usize)>(body: F) -> F {
    body
}

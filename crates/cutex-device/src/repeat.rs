//! Short loops that must be unrolled.

/// `for $index in 0..$count`, for a constant count.
#[cfg(not(rust_cuda))]
macro_rules! repeat {
    ($index:ident in $count:expr => $body:block) => {
        #[allow(clippy::needless_range_loop)]
        for $index in 0..$count $body
    };
}

/// rust-cuda does not unroll a loop that contains `asm!`, and then keeps the arrays that the loop indexes in local
/// memory, so this version unrolls the first 16 iterations itself. rustc unrolls such loops, and orders the loads
/// better when it does the unrolling.
#[cfg(rust_cuda)]
macro_rules! repeat {
    ($index:ident in $count:expr => $body:block) => {
        repeat!($index in $count => $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15, 16)
    };
    ($index:ident in $count:expr => $body:block, $($round:literal)*, $rest:literal) => {
        // The disabled iterations may index past the end of an array.
        $(#[allow(unconditional_panic)] if const { $count > $round } {
            let $index: usize = $round;
            $body
        })*
        if const { $count > $rest } {
            for $index in $rest..$count $body
        }
    };
}
pub(crate) use repeat;

//! The types of the elements, and the kernels that serve each.

use cutex_device::Numeric;
use cutex_kernels::algorithms::reduce::ReduceKernelType;
use cutex_kernels::algorithms::scan::ScanKernelType;
use cutex_kernels::algorithms::sort::{Bits, CountDigitsKernelType, DistributeKernelType};

/// An element type that can be reduced, scanned and sorted: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`. The trait is
/// sealed, and has no items for users.
#[diagnostic::on_unimplemented(
    message = "buffers of `{Self}` cannot be reduced, scanned or sorted",
    note = "use u32, i32, u64, i64, f32 or f64"
)]
pub trait Number: Numeric + Kernels {}

pub trait Kernels: ReduceKernelType {
    /// The type that the scan kernel adds in. Its sums have the same bits as those of `Self`.
    #[doc(hidden)]
    type Summand: Numeric + ScanKernelType;
    /// The unsigned integer of the same size.
    #[doc(hidden)]
    type Bits: Bits + Into<u64> + CountDigitsKernelType + DistributeKernelType;
    /// The XOR masks that make the numbers sort as unsigned integers: one for numbers whose top bit is clear, and one
    /// for those whose top bit is set.
    #[doc(hidden)]
    const FLIPS: [Self::Bits; 2];
    /// The bits of the number that sorts last.
    #[doc(hidden)]
    const LAST: Self::Bits;
}

macro_rules! numbers {
    ($($unsigned:ty, $signed:ty, $float:ty;)*) => {$(
        numbers!($unsigned: $unsigned, $unsigned, [0, 0]);
        numbers!($signed: $unsigned, $unsigned, [!(<$unsigned>::MAX >> 1); 2]);
        numbers!($float: $float, $unsigned, [!(<$unsigned>::MAX >> 1), <$unsigned>::MAX]);
    )*};
    ($ty:ty: $summand:ty, $bits:ty, $flips:expr) => {
        #[diagnostic::do_not_recommend]
        impl Number for $ty {}

        impl Kernels for $ty {
            type Summand = $summand;
            type Bits = $bits;
            const FLIPS: [$bits; 2] = $flips;
            const LAST: $bits = !Self::FLIPS[0];
        }
    };
}
numbers! {
    u32, i32, f32;
    u64, i64, f64;
}

//! The kinds of reduction. They are defined outside the hidden modules, so that rustdoc shows them.

use cutex_device::KernelArg;

/// How a reduction combines its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, KernelArg)]
#[non_exhaustive]
#[repr(u32)]
pub enum Reduction {
    /// The sum. Integers wrap.
    Sum,
    /// The minimum. NaNs are ignored, unless all elements are NaN.
    Min,
    /// The maximum. NaNs are ignored, unless all elements are NaN.
    Max,
}

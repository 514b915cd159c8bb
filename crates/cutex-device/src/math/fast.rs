//! The GPU's approximate functions: one instruction each.
//!
//! They are accurate to about 22 bits and flush subnormals to zero. The CPU computes them at full precision, so the
//! last bits differ between the devices.

use super::functions;
use crate::arch;

functions! {
    /// The sine, to 2^-20 for `x` within `-PI..=PI`.
    #[doc(alias = "__sinf")]
    sin(x: f32) -> f32 = arch::math::fast_sin;
    /// The cosine, to 2^-20 for `x` within `-PI..=PI`.
    #[doc(alias = "__cosf")]
    cos(x: f32) -> f32 = arch::math::fast_cos;
    /// 2 to the power of `x`.
    exp2(x: f32) -> f32 = arch::math::fast_exp2;
    /// The logarithm to base 2.
    #[doc(alias = "__log2f")]
    log2(x: f32) -> f32 = arch::math::fast_log2;
    /// The square root.
    sqrt(x: f32) -> f32 = arch::math::fast_sqrt;
    /// One over the square root.
    #[doc(alias = "rsqrtf")]
    rsqrt(x: f32) -> f32 = arch::math::fast_rsqrt;
    /// One over `x`.
    recip(x: f32) -> f32 = arch::math::fast_recip;
}

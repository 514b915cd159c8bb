//! Float maths for kernels, which `core` lacks.
//!
//! These functions and Rust's own operators give the same bits on every device, apart from the payload of a NaN.
//! Those in [`fast`] do not. `a * b + c` always rounds twice: write [`fma`] where speed counts.

pub mod fast;

use crate::{arch, f16};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($x:ident: $ty:ty),*) -> $result:ty = $target:path;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($($x: $ty),*) -> $result {
            $target($($x),*)
        }
    )*};
}
use functions;

functions! {
    /// `a * b + c`, rounded once: one instruction.
    #[doc(alias("fmaf", "mul_add"))]
    fma(a: f32, b: f32, c: f32) -> f32 = arch::math::fma;
    /// The square root, correctly rounded.
    sqrt(x: f32) -> f32 = arch::math::sqrt;
    /// The greatest integer that is not above `x`.
    floor(x: f32) -> f32 = arch::math::floor;
    /// The least integer that is not below `x`.
    ceil(x: f32) -> f32 = arch::math::ceil;
    /// The integer part.
    trunc(x: f32) -> f32 = arch::math::trunc;
    /// The nearest integer, and the even one of two.
    #[doc(alias = "rintf")]
    round_ties_even(x: f32) -> f32 = arch::math::round_ties_even;
    /// Cuts toward zero and saturates; NaN gives 0. Unlike `as`, it does so with every compiler.
    to_i32(x: f32) -> i32 = arch::math::to_i32;
    /// Cuts toward zero and saturates; NaN gives 0. Unlike `as`, it does so with every compiler.
    to_u32(x: f32) -> u32 = arch::math::to_u32;
    /// The nearest half: one instruction on the GPU.
    to_f16(x: f32) -> f16 = arch::math::to_f16;
    /// Widens a half: one instruction on the GPU.
    from_f16(x: f16) -> f32 = arch::math::from_f16;
    /// The nearest integer, and the one further from zero of two.
    round(x: f32) -> f32 = libm::roundf;
    /// The sine of radians.
    sin(x: f32) -> f32 = libm::sinf;
    /// The cosine of radians.
    cos(x: f32) -> f32 = libm::cosf;
    /// The tangent of radians.
    tan(x: f32) -> f32 = libm::tanf;
    /// The arcsine, in radians.
    asin(x: f32) -> f32 = libm::asinf;
    /// The arccosine, in radians.
    acos(x: f32) -> f32 = libm::acosf;
    /// The arctangent, in radians.
    atan(x: f32) -> f32 = libm::atanf;
    /// The angle of the point `(x, y)`, in radians.
    atan2(y: f32, x: f32) -> f32 = libm::atan2f;
    /// The hyperbolic tangent.
    tanh(x: f32) -> f32 = libm::tanhf;
    /// `e` to the power of `x`.
    exp(x: f32) -> f32 = libm::expf;
    /// 2 to the power of `x`.
    exp2(x: f32) -> f32 = libm::exp2f;
    /// The natural logarithm.
    ln(x: f32) -> f32 = libm::logf;
    /// The logarithm to base 2.
    log2(x: f32) -> f32 = libm::log2f;
    /// `x` to the power of `y`.
    pow(x: f32, y: f32) -> f32 = libm::powf;
    /// The length of the vector `(x, y)`, without overflow on the way.
    hypot(x: f32, y: f32) -> f32 = libm::hypotf;
}

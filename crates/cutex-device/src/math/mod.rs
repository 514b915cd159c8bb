//! Float maths for kernels, which `core` lacks.
//!
//! These functions and Rust's own operators give bit-identical results on every device, apart from the sign and payload
//! of a NaN. The functions in [`fast`] do not. The transcendental functions use only `f32` and integer arithmetic, and
//! are within 2 units in the last place of the exact result. [`double`] has the `f64` versions. `a * b + c` is never
//! fused, so it rounds twice: call [`fma`] where speed matters.

pub mod double;
mod exponential;
pub mod fast;
mod helpers;
mod inverse;
mod pair;
mod trigonometric;

use self::helpers::two_to;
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
    /// The nearest integer, with ties rounded to even.
    #[doc(alias = "rintf")]
    round_ties_even(x: f32) -> f32 = arch::math::round_ties_even;
    /// Truncates toward zero and saturates; NaN becomes 0. Unlike `as`, this behaves the same with every compiler.
    to_i32(x: f32) -> i32 = arch::math::to_i32;
    /// Truncates toward zero and saturates; NaN becomes 0. Unlike `as`, this behaves the same with every compiler.
    to_u32(x: f32) -> u32 = arch::math::to_u32;
    /// Rounds to the nearest `f16`: one instruction on the GPU.
    to_f16(x: f32) -> f16 = arch::math::to_f16;
    /// Converts an `f16` to `f32`: one instruction on the GPU.
    from_f16(x: f16) -> f32 = arch::math::from_f16;
    /// The nearest integer, with ties rounded away from zero.
    round(x: f32) -> f32 = round_half_away;
    /// The sine of an angle in radians.
    sin(x: f32) -> f32 = trigonometric::sin;
    /// The cosine of an angle in radians.
    cos(x: f32) -> f32 = trigonometric::cos;
    /// The tangent of an angle in radians.
    tan(x: f32) -> f32 = trigonometric::tan;
    /// The arcsine, in radians.
    asin(x: f32) -> f32 = inverse::asin;
    /// The arccosine, in radians.
    acos(x: f32) -> f32 = inverse::acos;
    /// The arctangent, in radians.
    atan(x: f32) -> f32 = inverse::atan;
    /// The angle of the point `(x, y)`, in radians.
    atan2(y: f32, x: f32) -> f32 = inverse::atan2;
    /// The hyperbolic tangent.
    tanh(x: f32) -> f32 = exponential::tanh;
    /// `e` to the power of `x`.
    exp(x: f32) -> f32 = exponential::exp;
    /// 2 to the power of `x`.
    exp2(x: f32) -> f32 = exponential::exp2;
    /// The natural logarithm.
    ln(x: f32) -> f32 = exponential::ln;
    /// The logarithm to base 2.
    log2(x: f32) -> f32 = exponential::log2;
    /// `x` to the power of `y`.
    pow(x: f32, y: f32) -> f32 = exponential::pow;
    /// The length of the vector `(x, y)`, without intermediate overflow.
    hypot(x: f32, y: f32) -> f32 = scaled_hypot;
}

#[inline(always)]
fn round_half_away(x: f32) -> f32 {
    // Adding exactly 0.5 would round the largest float below 0.5 up to 1.
    trunc(x + 0.5f32.next_down().copysign(x))
}

#[inline(always)]
fn scaled_hypot(x: f32, y: f32) -> f32 {
    let (x, y) = (x.abs(), y.abs());
    let (larger, smaller) = if x < y { (y, x) } else { (x, y) };
    // Scaling by a power of two brings the larger value near 1, so that its square neither overflows nor underflows.
    let power = ((larger.to_bits() >> 23) as i32 - 127).clamp(-126, 126);
    let (larger, smaller) = (larger * two_to(-power), smaller * two_to(-power));
    let length = sqrt(fma(larger, larger, smaller * smaller)) * two_to(power);
    if x == f32::INFINITY || y == f32::INFINITY { f32::INFINITY } else { length }
}

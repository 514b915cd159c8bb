//! The same functions for `f64`, with bit-identical results on every device. The transcendental functions
//! come from the `libm` crate.
//!
//! Consumer GPUs do `f64` arithmetic at 1/32 or 1/64 of the rate of `f32`.

use super::functions;
use crate::arch;

functions! {
    /// `a * b + c`, rounded once: one instruction.
    #[doc(alias = "mul_add")]
    fma(a: f64, b: f64, c: f64) -> f64 = arch::math::double::fma;
    /// The square root, correctly rounded.
    sqrt(x: f64) -> f64 = arch::math::double::sqrt;
    /// The greatest integer that is not above `x`.
    floor(x: f64) -> f64 = arch::math::double::floor;
    /// The least integer that is not below `x`.
    ceil(x: f64) -> f64 = arch::math::double::ceil;
    /// The integer part.
    trunc(x: f64) -> f64 = arch::math::double::trunc;
    /// The nearest integer, with ties rounded to even.
    round_ties_even(x: f64) -> f64 = arch::math::double::round_ties_even;
    /// Truncates toward zero and saturates; NaN becomes 0. Unlike `as`, this behaves the same with every compiler.
    to_i64(x: f64) -> i64 = arch::math::double::to_i64;
    /// The nearest integer, with ties rounded away from zero.
    round(x: f64) -> f64 = libm::round;
    /// The sine of an angle in radians.
    sin(x: f64) -> f64 = libm::sin;
    /// The cosine of an angle in radians.
    cos(x: f64) -> f64 = libm::cos;
    /// The tangent of an angle in radians.
    tan(x: f64) -> f64 = libm::tan;
    /// The arcsine, in radians.
    asin(x: f64) -> f64 = libm::asin;
    /// The arccosine, in radians.
    acos(x: f64) -> f64 = libm::acos;
    /// The arctangent, in radians.
    atan(x: f64) -> f64 = libm::atan;
    /// The hyperbolic tangent.
    tanh(x: f64) -> f64 = libm::tanh;
    /// `e` to the power of `x`.
    exp(x: f64) -> f64 = libm::exp;
    /// 2 to the power of `x`.
    exp2(x: f64) -> f64 = libm::exp2;
    /// The natural logarithm.
    ln(x: f64) -> f64 = libm::log;
    /// The logarithm to base 2.
    log2(x: f64) -> f64 = libm::log2;
    /// The angle of the point `(x, y)`, in radians.
    atan2(y: f64, x: f64) -> f64 = libm::atan2;
    /// `x` to the power of `y`.
    pow(x: f64, y: f64) -> f64 = libm::pow;
    /// The length of the vector `(x, y)`, without intermediate overflow.
    hypot(x: f64, y: f64) -> f64 = libm::hypot;
}

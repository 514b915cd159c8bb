//! The 16-point FFT, computed in registers.

use core::f32::consts::FRAC_1_SQRT_2;
use core::ops::{Add, Mul, Neg, Sub};

use super::RADIX;
use crate::tools::unroll;

/// A scalar `f32`, or a SIMD vector of them.
pub trait Real:
    Copy + From<f32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    fn fma(self, factor: Self, term: Self) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn fma(self, factor: Self, term: Self) -> Self {
        cutex_device::math::fma(self, factor, term)
    }
}

pub type Values<T = f32> = [[T; 2]; RADIX as usize];

#[inline(always)]
pub fn multiply<T: Real>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a.fma(c, -b * d), a.fma(d, b * c)]
}

#[inline(always)]
pub fn conjugate<T: Real>([real, imaginary]: [T; 2]) -> [T; 2] {
    [real, -imaginary]
}

/// Multiplies by a root of unity, or in an inverse transform by its conjugate.
#[inline(always)]
pub fn rotate<T: Real, const IS_INVERSE: bool>(value: [T; 2], root: [T; 2]) -> [T; 2] {
    multiply(value, if IS_INVERSE { conjugate(root) } else { root })
}

/// [`rotate`] by `sixteenths / 16` of a full turn, for `sixteenths` below 8.
#[inline(always)]
fn rotate_by_sixteenths<T: Real, const IS_INVERSE: bool>([a, b]: [T; 2], sixteenths: usize) -> [T; 2] {
    const COSINES: [f32; 5] = [1.0, 0.923_879_5, FRAC_1_SQRT_2, 0.382_683_43, 0.0];
    let rest = sixteenths % 4;
    let value = match (sixteenths >= 4, IS_INVERSE) {
        (false, _) => [a, b],
        (true, false) => [b, -a],
        (true, true) => [-b, a],
    };
    if rest == 0 {
        value
    } else {
        rotate::<T, IS_INVERSE>(value, [T::from(COSINES[rest]), T::from(-COSINES[4 - rest])])
    }
}

/// One stage of butterflies between the values that are `HALF` apart.
#[inline(always)]
fn stage<T: Real, const HALF: usize, const IS_INVERSE: bool>(values: &mut Values<T>) {
    unroll!(pair in RADIX / 2 => {
        let (first, sixteenths) = (pair / HALF * 2 * HALF + pair % HALF, pair % HALF * (8 / HALF));
        let (a, b) = (values[first], values[first + HALF]);
        let b = if IS_INVERSE { rotate_by_sixteenths::<T, true>(b, sixteenths) } else { b };
        let difference = [a[0] - b[0], a[1] - b[1]];
        values[first] = [a[0] + b[0], a[1] + b[1]];
        values[first + HALF] = if IS_INVERSE { difference } else { rotate_by_sixteenths::<T, false>(difference, sixteenths) };
    });
}

/// Transforms each run of `2^stages` values, and leaves its frequencies in bit-reversed order.
#[inline(always)]
pub fn forward<T: Real>(values: &mut Values<T>, stages: u32) {
    if stages > 3 {
        stage::<T, 8, false>(values);
    }
    if stages > 2 {
        stage::<T, 4, false>(values);
    }
    if stages > 1 {
        stage::<T, 2, false>(values);
    }
    if stages > 0 {
        stage::<T, 1, false>(values);
    }
}

/// The unnormalized inverse of [`forward`].
#[inline(always)]
pub fn inverse<T: Real>(values: &mut Values<T>, stages: u32) {
    if stages > 0 {
        stage::<T, 1, true>(values);
    }
    if stages > 1 {
        stage::<T, 2, true>(values);
    }
    if stages > 2 {
        stage::<T, 4, true>(values);
    }
    if stages > 3 {
        stage::<T, 8, true>(values);
    }
}

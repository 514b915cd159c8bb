//! Double-float arithmetic, for the steps that need more than 24 bits of precision.

use crate::arch::math::fma;

/// The unevaluated sum `high + low`, where `low` is far smaller than `high`.
#[derive(Clone, Copy)]
pub struct DoubleFloat {
    pub high: f32,
    pub low: f32,
}

pub const PI: DoubleFloat = DoubleFloat { high: core::f32::consts::PI, low: -8.742_278e-8 };
pub const LN_2: DoubleFloat = DoubleFloat { high: core::f32::consts::LN_2, low: -1.904_654_2e-9 };
pub const LOG2_E: DoubleFloat = DoubleFloat { high: core::f32::consts::LOG2_E, low: 1.925_963e-8 };

impl DoubleFloat {
    /// The exact sum (Fast2Sum). `larger` must be zero, or its exponent must be at least that of `smaller`.
    #[inline(always)]
    pub fn sum(larger: f32, smaller: f32) -> Self {
        let high = larger + smaller;
        Self { high, low: smaller - (high - larger) }
    }

    #[inline(always)]
    pub fn scaled(self, factor: f32) -> Self {
        let high = self.high * factor;
        Self { high, low: fma(self.low, factor, fma(self.high, factor, -high)) }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = self.scaled(other.high);
        Self { high, low: fma(self.high, other.low, low) }
    }

    /// Adds a number whose magnitude is at most that of `self`.
    #[inline(always)]
    pub fn plus(self, smaller: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, smaller.high);
        Self { high, low: low + (self.low + smaller.low) }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }

    #[inline(always)]
    pub fn rounded(self) -> f32 {
        self.high + self.low
    }
}

//! Pairs of 16-bit floats.

use core::fmt;
use core::ops::{Add, Mul, Sub};

use crate::arch::half2;
use crate::signature::label;
use crate::{KernelArg, f16};

/// Two `f16` values in one register. Each operation works on both, and is one instruction on the GPU.
///
/// Results are rounded to nearest, subnormals are kept, and results other than NaN are bit-identical on every device.
/// The memory layout is that of `[f16; 2]`, with the low half first.
///
/// ```
/// use cutex_device::Half2;
///
/// let values = Half2::from_f32([1.5, -2.0]);
/// assert_eq!(values.fma(values.splat_low(), values.swap()).to_f32(), [0.25, -1.5]);
/// ```
#[doc(alias("__half2", "f16x2"))]
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Half2(u32);

// SAFETY: `Half2` is a transparent wrapper of `u32`.
unsafe impl bytemuck::Zeroable for Half2 {}
// SAFETY: `Half2` is a transparent wrapper of `u32`.
unsafe impl bytemuck::Pod for Half2 {}

// SAFETY: `Half2` holds no address or handle.
unsafe impl KernelArg for Half2 {
    const SIGNATURE: u64 = label("Half2");
}

impl Half2 {
    /// Both halves are 0.
    pub const ZERO: Self = Self(0);
    /// Both halves are 1.
    pub const ONE: Self = Self(0x3c00_3c00);

    /// Rounds `[low, high]` to the nearest `f16` values.
    #[doc(alias = "__floats2half2_rn")]
    #[inline(always)]
    pub fn from_f32(values: [f32; 2]) -> Self {
        Self(half2::from_f32(values))
    }

    /// Converts to `[low, high]` as `f32` values.
    #[doc(alias = "__half22float2")]
    #[inline(always)]
    pub fn to_f32(self) -> [f32; 2] {
        half2::to_f32(self.0)
    }

    /// Reinterprets 32 bits as a pair, with the low value in the lowest 16 bits.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// Returns the pair's bits, with the low value in the lowest 16 bits.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// `self * factor + term`, rounded once.
    #[doc(alias("__hfma2", "mul_add"))]
    #[inline(always)]
    pub fn fma(self, factor: Self, term: Self) -> Self {
        Self(half2::fma(self.0, factor.0, term.0))
    }

    /// The low value in both halves.
    #[doc(alias = "__low2half2")]
    #[inline(always)]
    pub fn splat_low(self) -> Self {
        Self(half2::splat_low(self.0))
    }

    /// The high value in both halves.
    #[doc(alias = "__high2half2")]
    #[inline(always)]
    pub fn splat_high(self) -> Self {
        Self(half2::splat_high(self.0))
    }

    /// The two values, exchanged.
    #[doc(alias = "__lowhigh2highlow")]
    #[inline(always)]
    pub fn swap(self) -> Self {
        Self(self.0.rotate_left(16))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Half2 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(half2::$method(self.0, other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul);

impl From<[f16; 2]> for Half2 {
    #[inline(always)]
    fn from([low, high]: [f16; 2]) -> Self {
        Self(half2::join(low.to_bits(), high.to_bits()))
    }
}

impl From<Half2> for [f16; 2] {
    #[inline(always)]
    fn from(Half2(bits): Half2) -> Self {
        [f16::from_bits(bits as u16), f16::from_bits((bits >> 16) as u16)]
    }
}

impl fmt::Debug for Half2 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Half2").field(&self.to_f32()).finish()
    }
}

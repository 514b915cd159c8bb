//! Float instructions.

use core::arch::asm;
pub use core::f32::math::{ceil, floor, mul_add as fma, sqrt, trunc};

macro_rules! instruction {
    ($name:literal, $out:ident $ty:ty, $in:ident $value:expr) => {{
        let result: $ty;
        // SAFETY: the instruction accesses only registers.
        unsafe { asm!(concat!($name, " {}, {};"), out($out) result, in($in) $value, options(pure, nomem, nostack)) };
        result
    }};
}

macro_rules! unary {
    ($($function:ident: $name:literal;)*) => {$(
        #[inline(always)]
        pub fn $function(x: f32) -> f32 {
            f32::from_bits(instruction!($name, reg32 u32, reg32 x.to_bits()))
        }
    )*};
}

unary! {
    round_ties_even: "cvt.rni.f32.f32";
    fast_sin: "sin.approx.ftz.f32";
    fast_cos: "cos.approx.ftz.f32";
    fast_exp2: "ex2.approx.ftz.f32";
    fast_log2: "lg2.approx.ftz.f32";
    fast_sqrt: "sqrt.approx.ftz.f32";
    fast_rsqrt: "rsqrt.approx.ftz.f32";
    fast_recip: "rcp.approx.ftz.f32";
}

#[inline(always)]
pub fn to_i32(x: f32) -> i32 {
    instruction!("cvt.rzi.s32.f32", reg32 i32, reg32 x.to_bits())
}

#[inline(always)]
pub fn to_u32(x: f32) -> u32 {
    instruction!("cvt.rzi.u32.f32", reg32 u32, reg32 x.to_bits())
}

#[inline(always)]
pub fn to_f16(x: f32) -> half::f16 {
    half::f16::from_bits(instruction!("cvt.rn.f16.f32", reg16 u16, reg32 x.to_bits()))
}

#[inline(always)]
pub fn from_f16(x: half::f16) -> f32 {
    f32::from_bits(instruction!("cvt.f32.f16", reg32 u32, reg16 x.to_bits()))
}

pub mod double {
    use core::arch::asm;
    pub use core::f64::math::{ceil, floor, mul_add as fma, sqrt, trunc};

    #[inline(always)]
    pub fn round_ties_even(x: f64) -> f64 {
        f64::from_bits(instruction!("cvt.rni.f64.f64", reg64 u64, reg64 x.to_bits()))
    }

    #[inline(always)]
    pub fn to_i64(x: f64) -> i64 {
        // For an `f64` source, the instruction converts NaN to `i64::MIN`.
        if x.is_nan() { 0 } else { instruction!("cvt.rzi.s64.f64", reg64 i64, reg64 x.to_bits()) }
    }
}

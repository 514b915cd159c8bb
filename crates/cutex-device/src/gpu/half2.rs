//! Instructions on pairs of 16-bit floats.

use core::arch::asm;

macro_rules! instructions {
    ($($name:ident($($operand:ident),*) = $text:literal;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: u32),*) -> u32 {
            let result: u32;
            // SAFETY: the instruction accesses only registers.
            unsafe { asm!($text, out(reg32) result, $(in(reg32) $operand,)* options(pure, nomem, nostack)) };
            result
        }
    )*};
}

// An explicit rounding mode keeps ptxas from fusing a product with a sum.
instructions! {
    add(a, b) = "add.rn.f16x2 {}, {}, {};";
    sub(a, b) = "sub.rn.f16x2 {}, {}, {};";
    mul(a, b) = "mul.rn.f16x2 {}, {}, {};";
    fma(a, b, c) = "fma.rn.f16x2 {}, {}, {}, {};";
    splat_low(a) = "{{ .reg .b16 %low, %high; mov.b32 {{%low, %high}}, {1}; mov.b32 {0}, {{%low, %low}}; }}";
    splat_high(a) = "{{ .reg .b16 %low, %high; mov.b32 {{%low, %high}}, {1}; mov.b32 {0}, {{%high, %high}}; }}";
    narrow(low, high) =
        "{{ .reg .b16 %low, %high; cvt.rn.f16.f32 %low, {1}; cvt.rn.f16.f32 %high, {2}; mov.b32 {0}, {{%low, %high}}; }}";
    widen_low(a) = "{{ .reg .b16 %low, %high; mov.b32 {{%low, %high}}, {1}; cvt.f32.f16 {0}, %low; }}";
    widen_high(a) = "{{ .reg .b16 %low, %high; mov.b32 {{%low, %high}}, {1}; cvt.f32.f16 {0}, %high; }}";
}

#[inline(always)]
pub fn from_f32([low, high]: [f32; 2]) -> u32 {
    narrow(low.to_bits(), high.to_bits())
}

#[inline(always)]
pub fn to_f32(pair: u32) -> [f32; 2] {
    [f32::from_bits(widen_low(pair)), f32::from_bits(widen_high(pair))]
}

#[inline(always)]
pub fn join(low: u16, high: u16) -> u32 {
    let pair: u32;
    // SAFETY: the instruction accesses only registers.
    unsafe {
        asm!("mov.b32 {}, {{{}, {}}};", out(reg32) pair, in(reg16) low, in(reg16) high, options(pure, nomem, nostack))
    };
    pair
}

//! Atomic operations. ptxas drops the result where it is not used.

use core::arch::asm;

use crate::atomic_operation::{DType, Operation};
use crate::view::Space;

/// Applies an operation with the bits in `word`, and returns the bits of the previous value.
///
/// # Safety
///
/// `address` points to an aligned value of the type `dtype`.
#[inline(always)]
pub(crate) unsafe fn apply(dtype: DType, space: Space, address: u64, operation: Operation, word: u64) -> u64 {
    macro_rules! atom {
        ($name:expr, $class:ident $word:ty, $list:literal, $($operand:expr),*) => {{
            let before: $word;
            if space == Space::Shared {
                asm!(concat!("atom.shared.", $name, " {}, [{}], ", $list, ";"), out($class) before, in(reg32) address as u32, $(in($class) $operand as $word,)* options(nostack));
            } else {
                asm!(concat!("atom.global.", $name, " {}, [{}], ", $list, ";"), out($class) before, in(reg64) address, $(in($class) $operand as $word,)* options(nostack));
            }
            u64::from(before)
        }};
    }
    macro_rules! load {
        ($bits:literal, $class:ident $word:ty) => {{
            let value: $word;
            if space == Space::Shared {
                asm!(concat!("ld.relaxed.cta.shared.b", $bits, " {}, [{}];"), out($class) value, in(reg32) address as u32, options(nostack));
            } else {
                asm!(concat!("ld.relaxed.gpu.global.b", $bits, " {}, [{}];"), out($class) value, in(reg64) address, options(nostack));
            }
            u64::from(value)
        }};
    }
    let (operation, signed) = as_integer(dtype, operation, word);
    macro_rules! integer {
        ($bits:literal, $class:ident $word:ty) => {
            match operation {
                Operation::Load => load!($bits, $class $word),
                Operation::Add => atom!(concat!("add.u", $bits), $class $word, "{}", word),
                Operation::Swap => atom!(concat!("exch.b", $bits), $class $word, "{}", word),
                Operation::Min if signed => atom!(concat!("min.s", $bits), $class $word, "{}", word),
                Operation::Max if signed => atom!(concat!("max.s", $bits), $class $word, "{}", word),
                Operation::Min => atom!(concat!("min.u", $bits), $class $word, "{}", word),
                Operation::Max => atom!(concat!("max.u", $bits), $class $word, "{}", word),
                Operation::And => atom!(concat!("and.b", $bits), $class $word, "{}", word),
                Operation::Or => atom!(concat!("or.b", $bits), $class $word, "{}", word),
                Operation::Xor => atom!(concat!("xor.b", $bits), $class $word, "{}", word),
                Operation::CompareExchange(expected) => atom!(concat!("cas.b", $bits), $class $word, "{}, {}", expected, word),
            }
        };
    }
    // SAFETY: as the caller promises.
    unsafe {
        match (dtype, operation) {
            (DType::F32, Operation::Add) => atom!("add.f32", reg32 u32, "{}", word),
            (DType::F64, Operation::Add) => atom!("add.f64", reg64 u64, "{}", word),
            (DType::U64 | DType::I64 | DType::F64, _) => integer!("64", reg64 u64),
            _ => integer!("32", reg32 u32),
        }
    }
}

/// Maps an operation to the equivalent integer operation on the value's bits, and returns whether that one is signed.
/// This is needed because the hardware has no atomic minimum or maximum for floats.
#[inline(always)]
fn as_integer(dtype: DType, operation: Operation, word: u64) -> (Operation, bool) {
    let (is_nan, is_negative) = match dtype {
        DType::F32 => (f32::from_bits(word as u32).is_nan(), (word as i32) < 0),
        DType::F64 => (f64::from_bits(word).is_nan(), (word as i64) < 0),
        _ => return (operation, matches!(dtype, DType::I32 | DType::I64)),
    };
    // A comparison with a positive float matches the signed integer comparison of the bits. A comparison with a
    // negative float matches the reversed unsigned comparison.
    match operation {
        Operation::Min | Operation::Max if is_nan => (Operation::Load, false),
        Operation::Min if is_negative => (Operation::Max, false),
        Operation::Max if is_negative => (Operation::Min, false),
        _ => (operation, true),
    }
}

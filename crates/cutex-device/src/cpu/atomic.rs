//! Atomic operations.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::atomic_operation::{DType, Operation};
use crate::view::Space;

/// Applies an operation with the bits in `word`, and returns the bits of the previous value.
///
/// # Safety
///
/// `address` points to an aligned value of the type `dtype`, which other threads access only through this function.
#[inline(always)]
pub(crate) unsafe fn apply(dtype: DType, space: Space, address: u64, operation: Operation, word: u64) -> u64 {
    let next = |before: u64| combine(dtype, space, operation, before, word);
    if matches!(dtype, DType::U32 | DType::I32 | DType::F32) {
        // SAFETY: as the caller promises.
        let atomic = unsafe { AtomicU32::from_ptr(address as *mut u32) };
        atomic.update(Relaxed, Relaxed, |before| next(before.into()) as u32).into()
    } else {
        // SAFETY: as the caller promises.
        unsafe { AtomicU64::from_ptr(address as *mut u64) }.update(Relaxed, Relaxed, next)
    }
}

#[inline(always)]
fn combine(dtype: DType, space: Space, operation: Operation, before: u64, value: u64) -> u64 {
    let less = match dtype {
        DType::I32 => (value as i32) < before as i32,
        DType::I64 => (value as i64) < before as i64,
        DType::F32 => f32::from_bits(value as u32).total_cmp(&f32::from_bits(before as u32)).is_lt(),
        DType::F64 => f64::from_bits(value).total_cmp(&f64::from_bits(before)).is_lt(),
        DType::U32 | DType::U64 => value < before,
    };
    let is_nan = match dtype {
        DType::F32 => f32::from_bits(value as u32).is_nan(),
        DType::F64 => f64::from_bits(value).is_nan(),
        _ => false,
    };
    let flush = |x: f32| if space == Space::Global && x.is_subnormal() { 0f32.copysign(x) } else { x };
    let float = |word: u64| flush(f32::from_bits(word as u32));
    match operation {
        Operation::Add if dtype == DType::F32 => flush(float(before) + float(value)).to_bits().into(),
        Operation::Add if dtype == DType::F64 => (f64::from_bits(before) + f64::from_bits(value)).to_bits(),
        Operation::Add => before.wrapping_add(value),
        Operation::Swap => value,
        Operation::Min if less && !is_nan => value,
        Operation::Max if !less && !is_nan => value,
        Operation::CompareExchange(expected) if before == expected => value,
        Operation::Load | Operation::Min | Operation::Max | Operation::CompareExchange(_) => before,
        Operation::And => before & value,
        Operation::Or => before | value,
        Operation::Xor => before ^ value,
    }
}

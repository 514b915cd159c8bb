//! No-op versions of the CPU device's access checks.

use crate::atomic_operation::Operation;
use crate::view::{Checked, Space};

#[inline(always)]
pub(crate) fn read(_memory: Checked, _address: u64, _index: [u32; 3]) {}

/// # Safety
///
/// There are no requirements. The function is `unsafe` to match its CPU counterpart.
#[inline(always)]
pub(crate) unsafe fn write<T>(_memory: Checked, _address: u64, _index: [u32; 3], _value: &T) {}

#[inline(always)]
pub(crate) fn atomic(_space: Space, _address: u64, _index: [u32; 3], _operation: Operation) {}

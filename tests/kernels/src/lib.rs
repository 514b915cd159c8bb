//! Kernels for cutex's tests.

#![no_std]
#![allow(missing_docs)]

cutex_device::module!();

pub mod blocks;
pub mod handles;
pub mod memory;
pub mod numbers;
pub mod probe;

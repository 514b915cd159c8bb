//! Kernels for cutex's tests.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]
#![allow(missing_docs)]

cutex_device::module!();

pub mod blocks;
pub mod bugs;
pub mod collectives;
pub mod handles;
pub mod memory;
pub mod numbers;
pub mod porting;
pub mod probe;
pub mod small;

//! Seeded test cases that cover the whole texture unit. They run on cutex's devices, and in a CUDA C++ reference
//! program, which is called the witness.

#![allow(missing_docs)]

pub mod case;
mod dispatch;
mod draw;
pub mod run;
mod run_compressed;
pub mod witness;

//! Copies between strided arrays, and from a launch's arguments into a buffer.

use bytemuck::{Pod, Zeroable};
use cutex_device::{D1, KernelArg, Scatter, Slice1d, Thread1d, kernel};

use super::elements::Elements;
use crate::tools::unroll;

/// The number of words that one launch of [`store`] carries. A launch has at most 4 KB of arguments.
pub const STORED_WORDS: usize = 6 * 64;

/// One axis of a copy, with its strides in bytes.
#[derive(Clone, Copy, KernelArg, Pod, Zeroable)]
#[repr(C)]
pub struct CopyAxis {
    pub length: u64,
    pub from: i64,
    pub to: i64,
}

/// Converts each element to the output's type, by way of `f64`. The axes come fastest first.
#[kernel]
pub fn copy(at: Thread1d, first: u64, axes: Slice1d<CopyAxis>, from: Elements, to: Elements) {
    let (mut rest, mut source, mut target) = (first + u64::from(at.position()), 0, 0);
    for axis in 0..axes.size() {
        let axis = axes.read(axis);
        let index = (rest % axis.length) as i64;
        (rest, source, target) = (rest / axis.length, source + index * axis.from, target + index * axis.to);
    }
    // SAFETY: the offsets come from the axes, which the callers of `Elements::new` guarantee to be valid for both
    // arrays.
    unsafe { to.write(target, from.read(source)) };
}

/// Writes `words` to the buffer from the index `first` on, and stops at the buffer's end. Unlike an upload, it does not
/// make the host wait.
#[kernel(block = 1)]
pub fn store(at: Thread1d, words: [u64; STORED_WORDS], first: u32, to: Scatter<D1, u64>) {
    let count = if at.position() == 0 { to.size().saturating_sub(first) } else { 0 };
    unroll!(group in STORED_WORDS / 64 => unroll!(word in 64 => if ((64 * group + word) as u32) < count {
        // SAFETY: only one thread writes.
        unsafe { to.write(first + (64 * group + word) as u32, words[64 * group + word]) };
    }));
}

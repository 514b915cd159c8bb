//! Loop unrolling and small helpers that the tuned kernels share.

use cutex_device::math::fma;
use cutex_device::{Element, Rank, Scatter, Slice};

/// `for i in 0..N`, fully unrolled on the GPU: an array stays in registers only if every index is a constant.
macro_rules! unroll {
    // A generic constant cannot be cast, so it is given as `const N`.
    ($index:pat in const $count:ident => $body:expr) => {
        $crate::tools::unrolled::<$count>(
            #[inline(always)]
            |$index: usize| {
                $body;
            },
        )
    };
    ($index:pat in $count:expr => $body:expr) => {
        $crate::tools::unrolled::<{ $count as usize }>(
            #[inline(always)]
            |$index: usize| {
                $body;
            },
        )
    };
}
pub(crate) use unroll;

#[inline(always)]
pub fn unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 64) };
    #[cfg(target_arch = "nvptx64")]
    seq_macro::seq!(I in 0..64 {
        if const { N.saturating_sub(I) != 0 } {
            body(I);
        }
    });
    #[cfg(not(target_arch = "nvptx64"))]
    for index in 0..N {
        body(index);
    }
}

/// Returns 0 for `small` below 2^31, which the compiler cannot prove. Adding it to a value prevents hoisting or reuse.
#[inline(always)]
pub fn opaque_zero(small: u32) -> u32 {
    small >> 31
}

/// `0..count`, for a loop that the compiler must not unroll. `small` is any run-time value below 2^31.
#[inline(always)]
pub fn rolled(count: u32, small: u32) -> core::ops::Range<u32> {
    0..count + opaque_zero(small)
}

/// Checks the bounds of a kernel's writes once, which lets the compiler drop the check for each element.
#[inline(always)]
pub fn assert_within(needed: [u32; 3], size: [u32; 3]) {
    assert!((needed[0] <= size[0]) & (needed[1] <= size[1]) & (needed[2].wrapping_sub(1) < size[2]));
}

/// Evaluates `value` for x, y and z. It replaces `array::from_fn` and `map`, which are not always inlined.
#[inline(always)]
pub fn xyz<T>(mut value: impl FnMut(usize) -> T) -> [T; 3] {
    [value(0), value(1), value(2)]
}

/// [`xyz`], with `absent` along the axes that `D` lacks.
#[inline(always)]
pub fn along<D: Rank, T: Copy>(absent: T, mut value: impl FnMut(usize) -> T) -> [T; 3] {
    [value(0), if D::AXES > 1 { value(1) } else { absent }, if D::AXES > 2 { value(2) } else { absent }]
}

/// `1 / x` to about the last bit, for `x` well within the normal numbers. It is used because division compiles to a
/// branch, and a CPU cannot reproduce the GPU's approximate reciprocal bit for bit.
#[inline(always)]
pub fn reciprocal(x: f32) -> f32 {
    // Negating the exponent gives a relative error of at most 1/8, and each Newton step squares the error.
    let improve = |guess: f32| fma(guess, fma(-x, guess, 1.0), guess);
    improve(improve(improve(f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(x.to_bits())))))
}

/// Indexing with three numbers, whatever the rank.
pub trait Axes: Rank {
    /// # Safety
    ///
    /// `N` elements along x, from the index, are in range.
    unsafe fn read<T: Element, const N: usize>(slice: Slice<Self, T>, index: [u32; 3]) -> [T; N];

    /// # Safety
    ///
    /// The same conditions as for [`Scatter::write`].
    unsafe fn write<T: Element>(scatter: Scatter<Self, T>, index: [u32; 3], value: T);
}

macro_rules! axes {
    ($($rank:ty),*) => {$(
        impl Axes for $rank {
            #[inline(always)]
            unsafe fn read<T: Element, const N: usize>(slice: Slice<Self, T>, index: [u32; 3]) -> [T; N] {
                // SAFETY: as the caller promises.
                unsafe { slice.read_run_unchecked(Self::trim(index)) }
            }

            #[inline(always)]
            unsafe fn write<T: Element>(scatter: Scatter<Self, T>, index: [u32; 3], value: T) {
                // SAFETY: as the caller promises.
                unsafe { scatter.write(Self::trim(index), value) }
            }
        }
    )*};
}
axes!(cutex_device::D2, cutex_device::D3);

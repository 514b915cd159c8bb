//! Atomic operations, on buffers and on shared memory.

use core::marker::PhantomData;

use crate::atomic_operation::DType;
use crate::handle::argument;
use crate::sealed::Sealed;
use crate::view::{RawView, Space};
use crate::{Element, Index, Rank};

/// A type with atomic addition, minimum, maximum and exchange: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations",
    note = "use u32, i32, u64, i64, f32 or f64"
)]
pub trait Atomic: Element + Sealed {
    #[doc(hidden)]
    const DTYPE: DType;
    #[doc(hidden)]
    fn to_word(self) -> u64;
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

/// An [`Atomic`] integer, which also has bitwise operations.
#[diagnostic::on_unimplemented(message = "this atomic operation is for integers, and `{Self}` is not one")]
pub trait AtomicInteger: Atomic {}

macro_rules! atomic {
    ($($ty:ty: $dtype:ident, $word:ty);*) => {$(
        impl Atomic for $ty {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn to_word(self) -> u64 {
                u64::from(<$word>::from_ne_bytes(self.to_ne_bytes()))
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $word).to_ne_bytes())
            }
        }
    )*};
}
atomic!(u32: U32, u32; i32: I32, u32; u64: U64, u64; i64: I64, u64; f32: F32, u32; f64: F64, u64);
impl Sealed for f64 {}
impl Sealed for u64 {}
impl Sealed for i64 {}
impl AtomicInteger for u32 {}
impl AtomicInteger for i32 {}
impl AtomicInteger for u64 {}
impl AtomicInteger for i64 {}

/// Defines the atomic methods for a type whose `address` method bounds-checks an index.
macro_rules! atomic_methods {
    ($space:expr, $rank:ty) => {
        $crate::atomics::atomic_methods!($space, $rank;
            /// Adds `value` to an element, and returns the previous value. Integers wrap on overflow.
            #[doc(alias = "atomicAdd")]
            fetch_add: Add where Atomic,
            /// Replaces an element with `value`, and returns the previous value.
            #[doc(alias = "atomicExch")]
            swap: Swap where Atomic,
            /// Stores the minimum of an element and `value`, and returns the previous value.
            ///
            /// Floats are ordered as by `total_cmp`, except that a NaN `value` leaves the element unchanged.
            #[doc(alias = "atomicMin")]
            fetch_min: Min where Atomic,
            /// Stores the maximum of an element and `value`, and returns the previous value.
            ///
            /// Floats are ordered as by `total_cmp`, except that a NaN `value` leaves the element unchanged.
            #[doc(alias = "atomicMax")]
            fetch_max: Max where Atomic,
            /// Stores the bitwise AND of an element and `value`, and returns the previous value.
            #[doc(alias = "atomicAnd")]
            fetch_and: And where AtomicInteger,
            /// Stores the bitwise OR of an element and `value`, and returns the previous value.
            #[doc(alias = "atomicOr")]
            fetch_or: Or where AtomicInteger,
            /// Stores the bitwise XOR of an element and `value`, and returns the previous value.
            #[doc(alias = "atomicXor")]
            fetch_xor: Xor where AtomicInteger
        );

        /// Atomically reads an element that other threads may be changing. The load is never hoisted out of a loop.
        #[inline(always)]
        #[track_caller]
        pub fn load(self, index: impl $crate::Index<$rank>) -> T
        where
            T: $crate::Atomic,
        {
            self.apply(index, $crate::atomic_operation::Operation::Load, T::zeroed())
        }

        #[inline(always)]
        #[track_caller]
        fn apply(self, index: impl $crate::Index<$rank>, operation: $crate::atomic_operation::Operation, value: T) -> T
        where
            T: $crate::Atomic,
        {
            let address = self.address(index);
            $crate::arch::check::atomic($space, address, index.xyz(), operation);
            // SAFETY: `address` returns an in-bounds, aligned element. Other threads access a buffer's element only
            // atomically, and for shared memory the CPU runs a whole block on one host thread.
            T::from_word(unsafe { $crate::arch::atomic::apply(T::DTYPE, $space, address, operation, value.to_word()) })
        }

        /// Replaces an element with `value` if it is bitwise equal to `expected`. Returns the previous value, in `Ok`
        /// if the element was replaced and in `Err` otherwise.
        #[doc(alias = "atomicCAS")]
        #[inline(always)]
        #[track_caller]
        pub fn compare_exchange(self, index: impl $crate::Index<$rank>, expected: T, value: T) -> Result<T, T>
        where
            T: $crate::Atomic,
        {
            let before = self.apply(index, $crate::atomic_operation::Operation::CompareExchange(expected.to_word()), value);
            if before.to_word() == expected.to_word() { Ok(before) } else { Err(before) }
        }
    };
    ($space:expr, $rank:ty; $($(#[$doc:meta])* $name:ident: $operation:ident where $bound:ident),*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(self, index: impl $crate::Index<$rank>, value: T) -> T
        where
            T: $crate::$bound,
        {
            self.apply(index, $crate::atomic_operation::Operation::$operation, value)
        }
    )*};
}
pub(crate) use atomic_methods;

/// A buffer that any thread can update at any index, through relaxed atomic operations. A buffer's
/// `atomics` method returns one.
///
/// An out-of-range index panics. Float additions happen in an unspecified order, and `f32` additions
/// flush subnormals to zero.
#[repr(C)]
pub struct Atomics<'a, D: Rank, T: Atomic> {
    raw: RawView,
    marker: PhantomData<&'a (D, T)>,
}

argument!(Atomics<D: Rank, T: Atomic>, RawView, D::AXES, T::SIGNATURE);

impl<D: Rank, T: Atomic> Atomics<'_, D, T> {
    atomic_methods!(Space::Global, D);

    /// The size in elements.
    #[inline(always)]
    pub fn size(self) -> D::Of<u32> {
        D::trim(self.raw.size)
    }

    #[inline(always)]
    #[track_caller]
    fn address(self, index: impl Index<D>) -> u64 {
        self.raw.checked_address::<D, T>(index.xyz())
    }
}

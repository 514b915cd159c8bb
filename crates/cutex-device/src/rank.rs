//! One, two or three axes.

use crate::sealed::Sealed;

/// A number of axes: [`D1`], [`D2`] or [`D3`]. Everywhere in cutex, x comes first and varies fastest in memory.
pub trait Rank: Sealed + Copy + Send + Sync + 'static {
    /// The number of axes.
    const AXES: usize;

    /// A value for each axis: `T`, `[T; 2]` or `[T; 3]`.
    type Of<T: Copy>: Copy;

    /// The values along x, y and z, with `fill` for the axes that this rank lacks.
    fn pad<T: Copy>(values: Self::Of<T>, fill: T) -> [T; 3];

    /// The values along the axes that this rank has.
    fn trim<T: Copy>(values: [T; 3]) -> Self::Of<T>;
}

/// An integer index: a `u32` or `i32` for each axis, or a [`Thread`](crate::Thread). A 1D index can also be a `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index of rank `{D}`",
    note = "an index is a thread, or a `u32` or `i32` for each axis: `x`, `[x, y]` or `[x, y, z]`",
    note = "to read between texels, call `sample`"
)]
pub trait Index<D: Rank>: Sealed + Copy {
    /// A negative index wraps to a large `u32`, which is also out of range.
    #[doc(hidden)]
    fn xyz(self) -> [u32; 3];
}

macro_rules! rank {
    ($(#[$doc:meta])* $name:ident, $axes:literal, $of:ty, $shape:tt, [$($axis:ident),*], [$($absent:tt),*]) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {}
        impl Sealed for $name {}

        #[allow(unused_parens, unused_variables)]
        impl Rank for $name {
            const AXES: usize = $axes;
            type Of<T: Copy> = $of;

            #[inline(always)]
            fn pad<T: Copy>(values: $of, fill: T) -> [T; 3] {
                let $shape = values;
                [$($axis,)* $({ let $absent = (); fill }),*]
            }

            #[inline(always)]
            fn trim<T: Copy>(values: [T; 3]) -> $of {
                let [$($axis,)* ..] = values;
                $shape
            }
        }
    };
}
rank!(
    /// One axis.
    D1, 1, T, x, [x], [y, z]
);
rank!(
    /// Two axes.
    D2, 2, [T; 2], [x, y], [x, y], [z]
);
rank!(
    /// Three axes.
    D3, 3, [T; 3], [x, y, z], [x, y, z], []
);

macro_rules! index {
    ($($rank:ty: $ty:ty),*) => {$(
        impl Index<$rank> for $ty {
            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            fn xyz(self) -> [u32; 3] {
                let [x, y, z] = <$rank>::pad(self, 0);
                [x as u32, y as u32, z as u32]
            }
        }
    )*};
}
index!(D1: u32, D1: i32, D2: [u32; 2], D2: [i32; 2], D3: [u32; 3], D3: [i32; 3]);

impl Sealed for usize {}
impl Index<D1> for usize {
    #[inline(always)]
    fn xyz(self) -> [u32; 3] {
        [self.min(u32::MAX as usize) as u32, 0, 0]
    }
}

/// Whether an index lies within a size, along the axes of `D`.
#[inline(always)]
pub(crate) fn within<D: Rank>(index: [u32; 3], size: [u32; 3]) -> bool {
    // `&` and not `&&`: one predicate instead of three branches.
    (index[0] < size[0]) & (D::AXES < 2 || index[1] < size[1]) & (D::AXES < 3 || index[2] < size[2])
}

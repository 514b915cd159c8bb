//! Host memory as the source or the destination of a copy.

use std::borrow::Cow;

use super::pinned::Fence;
use crate::error::ensure_shape;
use crate::{Element, Pinned, Rank, Result};

/// The layout of the elements in a host slice.
#[derive(Clone, Debug)]
pub(super) enum Layout {
    /// Contiguous rows, with no padding and no extra elements.
    Dense,
    /// The row stride and the plane stride, in elements.
    Strided([usize; 2]),
    /// Contiguous, with this `ndarray` shape, slowest axis first.
    #[cfg(feature = "ndarray")]
    Shaped(Vec<usize>),
}

impl Layout {
    /// Checks that `length` elements fit a region of `size`, and returns the row and plane strides in elements.
    pub fn strides(&self, length: usize, size: &[usize]) -> Result<[usize; 2]> {
        let along = |axis: usize| size.get(axis).copied().unwrap_or(1);
        let (width, height, depth) = (along(0), along(1), along(2));
        Ok(match self {
            Self::Strided([row, plane]) => {
                let (row, plane) =
                    (if height == 1 { width } else { *row }, if depth == 1 { 0 } else { *plane });
                ensure_shape!(
                    row >= width,
                    "the stride between rows is {row} elements, but a row has {width}"
                );
                let in_plane = row.saturating_mul(height - 1).saturating_add(width);
                ensure_shape!(
                    depth == 1 || plane >= in_plane,
                    "the stride between planes is {plane} elements, but a plane spans {in_plane}"
                );
                let needed = plane.saturating_mul(depth - 1).saturating_add(in_plane);
                ensure_shape!(
                    length >= needed,
                    "the host data has {length} elements, but the size {size:?} with its strides needs {needed}"
                );
                [row, plane]
            }
            _ => {
                #[cfg(feature = "ndarray")]
                if let Self::Shaped(shape) = self {
                    ensure_shape!(
                        shape.iter().rev().eq(size),
                        "the ndarray has the shape {shape:?}, which is not the size {size:?} reversed"
                    );
                }
                let needed = width as u128 * height as u128 * depth as u128;
                ensure_shape!(
                    length as u128 == needed,
                    "the host data has {length} elements, but the size {size:?} needs {needed}"
                );
                [width, width * height]
            }
        })
    }
}

/// The untyped host memory of an upload or a download.
pub(super) struct HostSlice<'a> {
    pub address: u64,
    /// The number of elements.
    pub length: usize,
    pub layout: &'a Layout,
    /// `Some` if the memory is pinned.
    pub fence: Option<&'a Fence>,
}

/// Host data to upload: a reference to a slice, an array, a `Vec` or [`Pinned`] memory, or an `ndarray` view. It must
/// have exactly as many elements as the copy, x fastest, unless it is [`strided`](Self::strided).
#[derive(Debug)]
pub struct Source<'a, T: Element> {
    pub(super) data: Data<'a, T>,
    pub(super) layout: Layout,
}

#[derive(Debug)]
pub(super) enum Data<'a, T: Element> {
    Slice(Cow<'a, [T]>),
    Pinned(&'a Pinned<T>),
}

impl<'a, T: Element> Source<'a, T> {
    /// Host data with gaps, such as a window of a larger image. `row` and `plane` are the strides in elements between
    /// rows and between planes. The stride of an axis that the copy does not have is ignored.
    pub fn strided(data: impl Into<Self>, row: usize, plane: usize) -> Self {
        Self { layout: Layout::Strided([row, plane]), ..data.into() }
    }

    pub(super) fn as_host_slice(&self) -> HostSlice<'_> {
        let (elements, fence) = match &self.data {
            Data::Slice(slice) => (&raw const **slice, None),
            Data::Pinned(pinned) => (pinned.elements().cast_const(), Some(&pinned.fence)),
        };
        HostSlice {
            address: elements.cast::<T>() as u64,
            length: elements.len(),
            layout: &self.layout,
            fence,
        }
    }

    /// Rejects data of the wrong length before storage is allocated for it.
    pub(super) fn checked<D: Rank>(self, size: D::Of<usize>) -> Result<Self> {
        let size = &D::pad(size, 1)[..D::AXES];
        // A size of 0 is left to the allocation, which reports a clearer error.
        if !size.contains(&0) {
            self.layout.strides(self.as_host_slice().length, size)?;
        }
        Ok(self)
    }
}

/// Host memory to download into. It accepts the mutable forms of the types that a [`Source`] accepts.
#[derive(Debug)]
pub struct Target<'a, T: Element> {
    pub(super) data: TargetData<'a, T>,
    pub(super) layout: Layout,
}

#[derive(Debug)]
pub(super) enum TargetData<'a, T: Element> {
    Slice(&'a mut [T]),
    Pinned(&'a mut Pinned<T>),
    /// An `ndarray` view that is not in standard layout. It is filled from a contiguous temporary copy.
    #[cfg(feature = "ndarray")]
    Scattered(ndarray::ArrayViewMutD<'a, T>),
}

impl<'a, T: Element> Target<'a, T> {
    /// Host memory with gaps, which the download leaves unchanged. The strides are as in [`Source::strided`].
    pub fn strided(data: impl Into<Self>, row: usize, plane: usize) -> Self {
        Self { layout: Layout::Strided([row, plane]), ..data.into() }
    }
}

macro_rules! from_slices {
    ($($ty:ty $(| $n:ident)?),*) => {$(
        impl<'a, T: Element $(, const $n: usize)?> From<&'a $ty> for Source<'a, T> {
            fn from(data: &'a $ty) -> Self {
                Self { data: Data::Slice(Cow::Borrowed(&data[..])), layout: Layout::Dense }
            }
        }

        impl<'a, T: Element $(, const $n: usize)?> From<&'a mut $ty> for Target<'a, T> {
            fn from(data: &'a mut $ty) -> Self {
                Self { data: TargetData::Slice(&mut data[..]), layout: Layout::Dense }
            }
        }
    )*};
}
from_slices!([T], Vec<T>, [T; N] | N);

impl<'a, T: Element> From<&'a Pinned<T>> for Source<'a, T> {
    fn from(pinned: &'a Pinned<T>) -> Self {
        Self { data: Data::Pinned(pinned), layout: Layout::Dense }
    }
}

impl<'a, T: Element> From<&'a mut Pinned<T>> for Target<'a, T> {
    fn from(pinned: &'a mut Pinned<T>) -> Self {
        Self { data: TargetData::Pinned(pinned), layout: Layout::Dense }
    }
}

//! Borrows arrays as the pitched buffers that the tuned kernels take. An array with another layout is copied.

use cutex::{Buffer, Element, Rank};
use cutex_ops::data::DType;

use crate::array::Array;
use crate::copy::{allocate, copy, dense_copy};
use crate::error::Result;
use crate::queue::Queue;

/// The largest vector that a GPU loads.
const MAX_VECTOR_BYTES: usize = 16;

/// The layout of a buffer: its rank and its scalar type. Any array axes beyond `rank` make up one element.
#[derive(Clone, Copy)]
pub struct Layout {
    pub rank: usize,
    pub dtype: DType,
}

/// An array that has a [`Layout`].
pub struct Pitched(Array);

impl Layout {
    fn fits(self, array: &Array) -> bool {
        let Array { shape, strides, address, .. } = array;
        let last = self.rank - 1;
        let element = shape[self.rank..].iter().product::<usize>() * self.dtype.size();
        let alignment =
            if element.is_power_of_two() { element.min(MAX_VECTOR_BYTES) } else { self.dtype.size() };
        let is_nested = |axis: usize| strides[axis] >= strides[axis + 1] * shape[axis + 1] as i64;
        array.dtype == self.dtype
            && strides[last..] == array.dense_strides()[last..]
            && (0..last).all(is_nested)
            && (last == 0 || strides[last - 1] <= i32::MAX.into())
            && strides[..last]
                .iter()
                .fold(*address, |bits, &stride| bits | stride as u64)
                .is_multiple_of(alignment as u64)
    }

    /// The array, or a copy of it, in this layout.
    pub fn read(self, queue: &Queue, array: &Array) -> Result<Pitched> {
        Ok(Pitched(if self.fits(array) { array.clone() } else { dense_copy(queue, array, self.dtype)? }))
    }

    /// Calls `work` to fill the output. If the output has another layout or overlaps an input, `work` fills a temporary
    /// array, which is then copied into the output.
    pub fn write(
        self,
        queue: &Queue,
        output: &Array,
        inputs: &[&Array],
        work: &mut dyn FnMut(&Pitched) -> Result<()>,
    ) -> Result<()> {
        output.check_output()?;
        if self.fits(output) && !inputs.iter().any(|input| input.may_overlap(output)) {
            return work(&Pitched(output.clone()));
        }
        let temporary = Pitched(allocate(queue, output.shape.clone(), (self.dtype, false))?);
        work(&temporary)?;
        copy(queue, &temporary.0, output)
    }
}

impl Pitched {
    /// # Safety
    ///
    /// The buffer must be dropped before this array, and may be written only if the array came from [`Layout::write`].
    pub unsafe fn buffer<D: Rank, T: Element>(&self, queue: &Queue) -> Result<Buffer<D, T>> {
        let Array { address, shape, strides, .. } = &self.0;
        assert!(shape[D::AXES..].iter().product::<usize>() * self.0.item_bytes() == size_of::<T>());
        let x_first = |axis: usize| D::AXES.saturating_sub(axis + 1);
        let size = D::trim([0, 1, 2].map(|axis| shape[x_first(axis)]));
        let pitch = D::trim([0, 1, 2].map(|axis| strides[x_first(axis)] as usize));
        // SAFETY: the buffer covers only the array's elements. `Queue::run` keeps another library's memory alive until
        // the work is done, and cutex's own memory is freed in stream order.
        Ok(unsafe { Buffer::from_owner(queue.device(), *address, size, pitch, ()) }?)
    }
}

//! Arrays as the pitched buffers that the tuned kernels take. One that does not have such a layout is copied.

use cutex::{Buffer, Element, Rank};
use cutex_ops::data::DType;

use crate::array::Array;
use crate::copy::{allocate, copy, dense_copy};
use crate::error::Result;
use crate::queue::Queue;

/// The largest vector that a GPU loads.
const MAX_VECTOR_BYTES: usize = 16;

/// The layout of a buffer: the axes that are its own, of which any further ones make up an element, and their type.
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

    /// Has `work` fill the output. If that has another layout, or overlaps an input, the result is copied into it.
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
    /// The buffer is dropped before this array, and is written only if [`Layout::write`] gave that.
    pub unsafe fn buffer<D: Rank, T: Element>(&self, queue: &Queue) -> Result<Buffer<D, T>> {
        let Array { address, shape, strides, .. } = &self.0;
        assert!(shape[D::AXES..].iter().product::<usize>() * self.0.item_bytes() == size_of::<T>());
        let x_first = |axis: usize| D::AXES.saturating_sub(axis + 1);
        let size = D::trim([0, 1, 2].map(|axis| shape[x_first(axis)]));
        let pitch = D::trim([0, 1, 2].map(|axis| strides[x_first(axis)] as usize));
        // SAFETY: the elements are the array's. `Queue::run` keeps another library's memory until the work is done, and
        // cutex's own is freed in the order of its queue.
        Ok(unsafe { Buffer::from_owner(queue.device(), *address, size, pitch, ()) }?)
    }
}

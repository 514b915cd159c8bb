//! A view of some channels of an array on the host, for pixels with more channels than a kernel takes.

use std::ops::Range;

use crate::Result;
use crate::data::{ArraySink, ArraySource, BoxError, DType, DynArray, Part, Shape, zeros};

pub struct Channels<'a> {
    array: &'a DynArray,
    shape: Shape,
    first: usize,
}

impl<'a> Channels<'a> {
    pub fn new(array: &'a DynArray, channels: Range<usize>) -> Self {
        Self { array, shape: Shape::new(array.shape().axes(), channels.len()), first: channels.start }
    }

    /// Calls `visit` for each pixel of a part, with the bytes of these channels in the array and in `dense`.
    fn for_each_pixel(&self, part: &Part, dense: &mut [u8], visit: impl Fn(&mut [u8], &mut [u8])) {
        let whole = self.array.shape();
        let size = self.array.dtype().size();
        let own = self.shape.channels() * size;
        let (starts, length) = whole.runs(part);
        let mut dense = dense.chunks_mut(own);
        self.array.with_bytes(|bytes| {
            for start in starts {
                let pixels =
                    bytes[start as usize * size..][..length * size].chunks_mut(whole.channels() * size);
                pixels
                    .zip(&mut dense)
                    .for_each(|(pixel, dense)| visit(&mut pixel[self.first * size..][..own], dense));
            }
        });
    }
}

impl ArraySource for Channels<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn dtype(&self) -> DType {
        self.array.dtype()
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        self.for_each_pixel(part, out, |stored, dense| dense.copy_from_slice(stored));
        Ok(())
    }
}

impl ArraySink for Channels<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn write(&self, part: &Part, dtype: DType, values: &[u8]) -> Result<(), BoxError> {
        let mut converted = zeros(values.len() / dtype.size() * self.array.dtype().size())?;
        dtype.convert(values, self.array.dtype(), &mut converted)?;
        self.for_each_pixel(part, &mut converted, |stored, dense| stored.copy_from_slice(dense));
        Ok(())
    }
}

//! Moves a whole array between the host and a buffer, a piece at a time, so that the host never holds all of it.

use cutex::{Buffer, Device, Element, Rank};

use crate::data::{ArraySink, ArraySource, Chunking, DType, Part, Shape, read_as, zeros};
use crate::{Error, Result};

/// The size of the buffer for a shape. A 2D buffer holds the planes one below the other.
pub fn buffer_size<D: Rank>(shape: &Shape) -> D::Of<usize> {
    region::<D>(shape, &shape.whole()).1
}

/// The origin and the size of a part in that buffer.
pub fn region<D: Rank>(shape: &Shape, part: &Part) -> (D::Of<usize>, D::Of<usize>) {
    let [columns, rows, _] = shape.size();
    if D::AXES == 2 {
        (D::trim([0, part.planes.start * rows + part.rows.start, 0]), D::trim([columns, part.lines(), 1]))
    } else {
        (D::trim([0, part.rows.start, part.planes.start]), D::trim(part.size(columns)))
    }
}

/// Uploads a whole source into a new buffer, and converts its channels to `dtype`.
pub fn upload<D: Rank, T: Element>(
    device: &Device,
    source: &dyn ArraySource,
    dtype: DType,
) -> Result<Buffer<D, T>> {
    let shape = source.shape();
    let mut buffer = Buffer::for_overwrite(device, buffer_size::<D>(shape))?;
    for_each_piece(shape, dtype, source.chunking(), &mut |part, bytes| {
        read_as(source, part, dtype, bytes).map_err(Error::read)?;
        let (origin, size) = region::<D>(shape, part);
        Ok(buffer.region_mut(origin, size)?.upload(bytemuck::cast_slice(bytes))?)
    })?;
    Ok(buffer)
}

/// Downloads a whole buffer into a sink. The buffer's channels have the type `dtype`.
pub fn download<D: Rank, T: Element>(
    buffer: &Buffer<D, T>,
    dtype: DType,
    sink: &dyn ArraySink,
) -> Result<()> {
    for_each_piece(sink.shape(), dtype, None, &mut |part, bytes| {
        let (origin, size) = region::<D>(sink.shape(), part);
        buffer.region(origin, size)?.download(bytemuck::cast_slice_mut(bytes))?;
        sink.write(part, dtype, bytes).map_err(Error::write)
    })
}

/// Moves one piece. It is `dyn` so that the loop is compiled only once.
type Move<'a> = &'a mut dyn FnMut(&Part, &mut [u8]) -> Result<()>;

/// Calls `transfer` with each piece of an array, and with memory for it that is aligned for any type.
fn for_each_piece(shape: &Shape, dtype: DType, chunking: Option<Chunking>, transfer: Move) -> Result<()> {
    let mut words = Vec::<u64>::new();
    for part in shape.pieces(dtype, chunking) {
        let bytes = part.lines() * shape.row_length() * dtype.size();
        if size_of_val(&words[..]) < bytes {
            words = zeros(bytes.div_ceil(size_of::<u64>())).map_err(Error::data)?;
        }
        transfer(&part, &mut bytemuck::cast_slice_mut(&mut words)[..bytes])?;
    }
    Ok(())
}

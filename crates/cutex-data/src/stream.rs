//! The traits through which arrays are read and written a part at a time.

use crate::dtype::{DType, Native};
use crate::error::BoxError;
use crate::shape::{Part, Shape};
use crate::zeros;

/// The usual size of one piece. It is large enough to keep several threads busy.
const PIECE_BYTES: usize = 8 << 20;
/// The largest piece that is read to avoid decompressing a chunk twice.
const MAX_PIECE_BYTES: usize = 1 << 30;

/// An array whose parts can be read in any order, and more than once.
pub trait ArraySource: Sync {
    /// The shape of the array.
    fn shape(&self) -> &Shape;

    /// The type of its elements.
    fn dtype(&self) -> DType;

    /// Fills `out` with the elements of a part, in the byte order of this machine.
    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError>;

    /// What messages call it, such as the path of its file.
    fn name(&self) -> String {
        "the array".into()
    }

    /// How it is compressed, if reading one row means decoding a larger chunk.
    fn chunking(&self) -> Option<Chunking> {
        None
    }
}

/// An array whose parts can be written in any order. A job writes each element once.
pub trait ArraySink: Sync {
    /// The shape of the array.
    fn shape(&self) -> &Shape;

    /// Stores the elements of a part, which have the type `dtype` and the byte order of this machine.
    fn write(&self, part: &Part, dtype: DType, values: &[u8]) -> Result<(), BoxError>;
}

/// The extent of the chunks that a source decodes as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunking {
    /// The planes of a chunk.
    pub planes: usize,
    /// The rows of a chunk.
    pub rows: usize,
}

impl Chunking {
    /// Chunks of so many planes and rows. Zero counts as one.
    pub fn new(planes: usize, rows: usize) -> Self {
        Self { planes: planes.max(1), rows: rows.max(1) }
    }
}

impl Shape {
    /// Splits the array into parts that take little memory, and that consist of whole chunks where it has those.
    pub fn pieces(&self, dtype: DType, chunking: Option<Chunking>) -> impl Iterator<Item = Part> + use<> {
        let row_bytes = self.row_length().saturating_mul(dtype.size()).max(1);
        let all_rows = self.size()[1].max(1);
        let Chunking { planes, rows } = chunking.unwrap_or(Chunking::new(1, 1));
        let rows = rows.min(all_rows).min(MAX_PIECE_BYTES / row_bytes).max(1);
        let planes = planes.min(MAX_PIECE_BYTES / row_bytes / rows).max(1);
        let chunks = (PIECE_BYTES / row_bytes / rows / planes).max(1);
        self.parts(planes * (chunks / all_rows.div_ceil(rows)).max(1), rows * chunks)
    }
}

impl<S: ArraySource + ?Sized> ArraySource for &S {
    fn shape(&self) -> &Shape {
        S::shape(self)
    }

    fn dtype(&self) -> DType {
        S::dtype(self)
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        S::read(self, part, out)
    }

    fn name(&self) -> String {
        S::name(self)
    }

    fn chunking(&self) -> Option<Chunking> {
        S::chunking(self)
    }
}

/// Fills `out` with the elements of a part, [converted](DType::convert) to a type.
pub fn read_as(source: &dyn ArraySource, part: &Part, dtype: DType, out: &mut [u8]) -> Result<(), BoxError> {
    if dtype == source.dtype() {
        return source.read(part, out);
    }
    let mut stored = zeros(out.len() / dtype.size() * source.dtype().size())?;
    source.read(part, &mut stored)?;
    let converted = source.dtype().convert(&stored, dtype, out);
    Ok(converted.map_err(|error| format!("cannot read {}: {error}", source.name()))?)
}

/// The elements of a part, [converted](DType::convert) to `T`.
pub fn read_vec<T: Native>(source: &dyn ArraySource, part: &Part) -> Result<Vec<T>, BoxError> {
    let lines = part.planes.len().saturating_mul(part.rows.len());
    let mut values = zeros(lines.saturating_mul(source.shape().row_length()))?;
    read_as(source, part, T::DTYPE, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

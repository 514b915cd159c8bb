//! Inputs that are derived from another one: rescaled, with some of its planes, or with its axes in another order.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use cutex_data::{Chunking, DType, Part, Shape, zeros};

use crate::error::{reading, require};
use crate::input::{Channels, Input, Store};

/// A store that is a function of a part.
struct Derived<F>(F);

impl<F: Fn(&Part, &mut [u8]) -> Result<()> + Send + Sync> Store for Derived<F> {
    fn read(&self, _: &Shape, part: &Part, out: &mut [u8]) -> Result<()> {
        self.0(part, out)
    }
}

impl Input {
    /// An input with this one's metadata, whose values `read` takes from this one.
    fn derive(
        self,
        shape: Shape,
        dtype: DType,
        read: impl Fn(&Self, &Part, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let source = self.clone();
        let store = Arc::new(Derived(move |part: &Part, out: &mut [u8]| read(&source, part, out)));
        Self { shape, dtype, store, ..self }
    }

    fn read_to_bytes(&self, part: &Part) -> Result<Vec<u8>> {
        let mut bytes = zeros(part.lines() * self.shape.row_length() * self.dtype.size())?;
        self.read_stored(part, &mut bytes)?;
        Ok(bytes)
    }

    /// The values `slope * stored + intercept`, in a type.
    pub(crate) fn scaled(self, slope: f64, intercept: f64, dtype: DType) -> Self {
        let scale =
            move |values: &mut [f64]| values.iter_mut().for_each(|value| *value = *value * slope + intercept);
        let shape = self.shape.clone();
        self.derive(shape, dtype, move |source, part, out| {
            Ok(source.dtype.convert_with(&source.read_to_bytes(part)?, &scale, dtype, out)?)
        })
    }

    /// Some planes of a stack.
    pub(crate) fn planes(self, indices: Vec<usize>) -> Self {
        let [columns, rows, _] = self.shape.size();
        let (shape, dtype) = (self.shape.with_axes(&[indices.len(), rows, columns]), self.dtype);
        self.derive(shape, dtype, move |source, part, out| {
            let (plane_bytes, mut rest) = (out.len() / part.planes.len(), out);
            for run in indices[part.planes.clone()].chunk_by(|a, b| a + 1 == *b) {
                let out;
                (out, rest) = rest.split_at_mut(run.len() * plane_bytes);
                source.read_stored(&Part::new(run[0]..run[0] + run.len(), part.rows.clone()), out)?;
            }
            Ok(())
        })
    }

    /// An array of two or three axes without channels, whose axis `i` is this one's axis `order[i]`.
    pub(crate) fn transposed(self, order: &[usize]) -> Self {
        if order.is_sorted() {
            return self;
        }
        let axes: Vec<_> = order.iter().map(|&axis| self.shape.axes()[axis]).collect();
        let order = if let [a, b] = *order { [0, a + 1, b + 1] } else { [order[0], order[1], order[2]] };
        let [columns, rows, planes] = self.shape.size();
        // Rows are always read whole, so to the reader they are chunks even in a contiguous array.
        let chunking = self.chunking.or((order[2] != 2).then_some(Chunking::new(1, 1)));
        let chunking = chunking.map(|chunk| order.map(|axis| [chunk.planes, chunk.rows, columns][axis]));
        let dtype = self.dtype;
        let input = self.derive(Shape::new(&axes, 1), dtype, move |source, part, out| {
            let mut wanted = [0..planes, 0..rows, 0..columns];
            (wanted[order[0]], wanted[order[1]]) = (part.planes.clone(), part.rows.clone());
            let stored = source.read_to_bytes(&Part::new(wanted[0].clone(), wanted[1].clone()))?;
            let strides = [wanted[1].len() * columns, columns, 1];
            let axes = order.map(|axis| (wanted[axis].len(), strides[axis] as isize));
            gather(&stored, dtype.size(), wanted[2].start, axes, out);
            Ok(())
        });
        Self { chunking: chunking.map(|[planes, rows, _]| Chunking::new(planes, rows)), ..input }
    }

    /// Returns the array with one value for each pixel. Colour images are rejected. If a TIFF writer has labelled a few
    /// planes as channels, they become planes again.
    #[doc(hidden)]
    pub fn into_grey(self) -> crate::Result<Self> {
        let (planes, channels) = (self.shape.size()[2], self.shape.channels());
        if channels == 1 {
            return Ok(self);
        }
        reading(&self.path, || {
            require!(
                self.channels == Channels::MayBeFrames && planes == 1,
                Unsupported,
                "it has {channels} colour channels, and one number for each pixel is needed"
            );
            Ok(())
        })?;
        let mut input = self.channels_as_planes();
        input.note(format!("the {channels} channels of {} are taken for planes", input.path.display()));
        Ok(input)
    }

    /// The same array with its channels as an axis just before the rows.
    pub(crate) fn channels_as_planes(self) -> Self {
        let (mut axes, channels, dtype) = (self.shape.axes().to_vec(), self.shape.channels(), self.dtype);
        axes.insert(axes.len().saturating_sub(2), channels);
        let mut input = self.derive(Shape::new(&axes, 1), dtype, move |source, part, out| {
            let Range { start, end } = part.planes;
            let (pixels, mut pages) =
                (out.len() / (end - start) / dtype.size(), out.chunks_mut(out.len() / (end - start)));
            for plane in start / channels..end.div_ceil(channels) {
                let stored = source.read_to_bytes(&Part::new(plane..plane + 1, part.rows.clone()))?;
                for (page, out) in (start.max(plane * channels)..(plane + 1) * channels).zip(&mut pages) {
                    gather(
                        &stored,
                        dtype.size(),
                        page % channels,
                        [(1, 0), (1, 0), (pixels, channels as isize)],
                        out,
                    );
                }
            }
            Ok(())
        });
        input.metadata.letters = Default::default();
        input
    }
}

/// Copies a strided view of `source` into `out`, in row-major order. The view starts at the item `first`, and each of
/// its axes has a length and a stride in items.
pub fn gather(source: &[u8], item_bytes: usize, first: usize, axes: [(usize, isize); 3], out: &mut [u8]) {
    let [(_, plane_stride), (rows, row_stride), (columns, stride)] = axes;
    for (line, out) in out.chunks_mut(columns * item_bytes).enumerate() {
        let start =
            first as isize + (line / rows) as isize * plane_stride + (line % rows) as isize * row_stride;
        let run_bytes = if stride == 1 { out.len() } else { item_bytes };
        for (column, out) in (0..).zip(out.chunks_mut(run_bytes)) {
            out.copy_from_slice(&source[(start + column * stride) as usize * item_bytes..][..run_bytes]);
        }
    }
}

//! Views of one image or volume of a stack.

use crate::Result;
use crate::data::{ArraySink, ArraySource, BoxError, Chunking, DType, Part, Shape};
use crate::error::ensure;

/// An array as `[outer items][planes][inner items][rows][columns]`.
pub struct Stack {
    /// The shape of one image or volume.
    pub item: Shape,
    outer: usize,
    inner: usize,
}

impl Stack {
    /// The input and the output of a job. With no axis to carry, a map may give the output another rank.
    pub fn pair(name: &str, letters: &str, input: &Shape, output: &Shape) -> Result<[Self; 2]> {
        let is_spatial = |letter: &u8| b"zyx".contains(letter);
        let spatial: Vec<_> = letters.bytes().filter(is_spatial).collect();
        ensure!(
            letters.len() == input.axes().len()
                && b"zyx".ends_with(&spatial)
                && (letters.ends_with("yx") || letters == "x"),
            Shape,
            "{name} has the shape {input}, and a warp takes the axes x, yx or zyx, with any others before y. It was given '{letters}'"
        );
        if spatial.len() == letters.len() {
            return Ok([input, output].map(|shape| Self { item: shape.clone(), outer: 1, inner: 1 }));
        }
        let lengths = |shape: &Shape, wanted: bool| -> Vec<usize> {
            let axes = letters.bytes().zip(shape.axes());
            axes.filter(|(letter, _)| is_spatial(letter) == wanted).map(|(_, &length)| length).collect()
        };
        ensure!(
            output.axes().len() == letters.len() && lengths(input, false) == lengths(output, false),
            Shape,
            "{name} has the shape {input} with the axes {letters}, which a warp cannot turn into {output}"
        );
        let (carried, before) = (lengths(input, false), letters.find('z').unwrap_or(letters.len() - 2));
        let [outer, inner] = [&carried[..before], &carried[before..]].map(|lengths| lengths.iter().product());
        Ok([input, output].map(|shape| Self { item: shape.with_axes(&lengths(shape, true)), outer, inner }))
    }

    pub fn count(&self) -> usize {
        self.outer * self.inner
    }

    pub fn item<'a, T: ?Sized>(&'a self, array: &'a T, index: usize) -> Item<'a, T> {
        let first = index / self.inner * self.inner * self.item.size()[2] + index % self.inner;
        Item { array, stack: self, first }
    }
}

pub struct Item<'a, T: ?Sized> {
    array: &'a T,
    stack: &'a Stack,
    first: usize,
}

impl<T: ?Sized> Item<'_, T> {
    /// The parts of the whole array that make up one of this item. They have equal sizes.
    fn parts(&self, part: &Part) -> Vec<Part> {
        let run = if self.stack.inner == 1 { part.planes.len() } else { 1 };
        let starts = part.planes.clone().step_by(run).map(|plane| self.first + plane * self.stack.inner);
        starts.map(|start| Part::new(start..start + run, part.rows.clone())).collect()
    }
}

impl<'a> ArraySource for Item<'a, dyn ArraySource + 'a> {
    fn shape(&self) -> &Shape {
        &self.stack.item
    }

    fn dtype(&self) -> DType {
        self.array.dtype()
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        let parts = self.parts(part);
        parts
            .iter()
            .zip(out.chunks_mut(out.len() / parts.len()))
            .try_for_each(|(part, out)| self.array.read(part, out))
    }

    fn name(&self) -> String {
        self.array.name()
    }

    fn chunking(&self) -> Option<Chunking> {
        self.array.chunking()
    }
}

impl<'a> ArraySink for Item<'a, dyn ArraySink + 'a> {
    fn shape(&self) -> &Shape {
        &self.stack.item
    }

    fn write(&self, part: &Part, dtype: DType, values: &[u8]) -> Result<(), BoxError> {
        let parts = self.parts(part);
        parts
            .iter()
            .zip(values.chunks(values.len() / parts.len()))
            .try_for_each(|(part, values)| self.array.write(part, dtype, values))
    }
}

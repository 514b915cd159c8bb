//! The shapes of arrays, and the parts in which they are moved.

use std::ops::Range;

/// The size of the largest array that is read or written. A later release may raise it.
pub const MAX_BYTES: u64 = 1 << 44;

/// The lengths of an array's axes, slowest first as in NumPy, with an optional last axis of channels.
///
/// The last two spatial axes are its rows and columns. Any axes before those count its planes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    axes: Vec<usize>,
    channels: Option<usize>,
}

/// A range of whole rows within a range of planes, such as views or slices. Its values are in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The views or the slices.
    pub planes: Range<usize>,
    /// The rows of each.
    pub rows: Range<usize>,
}

impl Part {
    /// These rows of these planes.
    pub fn new(planes: Range<usize>, rows: Range<usize>) -> Self {
        Self { planes, rows }
    }

    /// The number of rows in all its planes together.
    pub fn lines(&self) -> usize {
        self.planes.len() * self.rows.len()
    }

    /// Its size as `[columns, rows, planes]`, in an array with so many columns.
    pub fn size(&self, columns: usize) -> [usize; 3] {
        [columns, self.rows.len(), self.planes.len()]
    }
}

impl Shape {
    /// The shape with these spatial axes. It has an axis of channels only if there is more than one.
    pub fn new(axes: &[usize], channels: usize) -> Self {
        Self { axes: axes.to_vec(), channels: (channels != 1).then_some(channels) }
    }

    /// The same channels, with other spatial axes.
    #[must_use]
    pub fn with_axes(&self, axes: &[usize]) -> Self {
        Self { axes: axes.to_vec(), channels: self.channels }
    }

    /// The same array with its last axis as channels, even if that has the length 1.
    #[must_use]
    #[doc(hidden)]
    pub fn last_axis_as_channels(&self) -> Self {
        let mut axes = self.to_vec();
        let channels = axes.pop();
        Self { axes, channels }
    }

    /// The spatial axes.
    pub fn axes(&self) -> &[usize] {
        &self.axes
    }

    /// The number of channels, which is 1 if there is no such axis.
    pub fn channels(&self) -> usize {
        self.channels.unwrap_or(1)
    }

    /// All axes, as NumPy would give them.
    pub fn to_vec(&self) -> Vec<usize> {
        self.axes.iter().copied().chain(self.channels).collect()
    }

    /// The columns, the rows and the planes.
    pub fn size(&self) -> [usize; 3] {
        let mut axes = self.axes.iter().rev().copied();
        [axes.next().unwrap_or(1), axes.next().unwrap_or(1), axes.fold(1, usize::saturating_mul)]
    }

    /// The number of elements in a row, counting every channel.
    pub fn row_length(&self) -> usize {
        self.size()[0].saturating_mul(self.channels())
    }

    /// The part that is the whole array.
    pub fn whole(&self) -> Part {
        Part::new(0..self.size()[2], 0..self.size()[1])
    }

    /// Splits the array into parts of at most so many planes and rows, in order.
    pub fn parts(&self, planes: usize, rows: usize) -> impl Iterator<Item = Part> + use<> {
        let [_, all_rows, all_planes] = self.size();
        let split = |count: usize, step: usize| {
            let step = step.clamp(1, count.max(1));
            (0..count).step_by(step).map(move |start| start..count.min(start + step))
        };
        split(all_planes, planes)
            .flat_map(move |planes| split(all_rows, rows).map(move |rows| Part::new(planes.clone(), rows)))
    }

    /// The contiguous runs of a part in the row-major array: the index of each one's first element, and their length.
    #[doc(hidden)]
    pub fn runs(&self, part: &Part) -> (Vec<u64>, usize) {
        let (row, rows) = (self.row_length(), self.size()[1]);
        let planes = if part.rows.len() == rows { part.planes.len().max(1) } else { 1 };
        let start = |plane: usize| ((plane * rows + part.rows.start) * row) as u64;
        (part.planes.clone().step_by(planes).map(start).collect(), planes * part.rows.len() * row)
    }
}

/// As people write it: `300 x 451 x 3`.
impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let axes: Vec<_> = self.to_vec().iter().map(usize::to_string).collect();
        f.write_str(&if axes.is_empty() { "() (a single number)".into() } else { axes.join(" x ") })
    }
}

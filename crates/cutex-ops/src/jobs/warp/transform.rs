//! The transform of a warp whose rank is known only at run time.

use crate::Result;
use crate::data::ArraySource;
use crate::error::{ensure, invalid};
use crate::jobs::note::Note;
use crate::jobs::resources::Observer;
use crate::jobs::stream::{check_single_channel, read_vec};
use crate::resample::{Affine3d, Perspective};

/// Inverting an affine matrix leaves a few units in the last place in its last row.
const AFFINE_TOLERANCE: f64 = 1e-14;

/// Where each output pixel of a [`warp`](super::warp) comes from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum WarpTransform<'a> {
    /// An affine map. An image counts as a volume of one plane, and a line as an image of one row.
    Affine(Affine3d),
    /// A perspective map of an image.
    Perspective(Perspective),
    /// An array of the output's shape for each axis of the input, slowest first, as in `scipy.ndimage.map_coordinates`.
    Coordinates(&'a dyn ArraySource),
}

impl WarpTransform<'_> {
    /// Reads a matrix for an input with `rank` spatial axes, as `scipy.ndimage.affine_transform` takes it: from output
    /// index to input index, slowest axis first. An image's may be a perspective.
    #[doc(hidden)]
    pub fn from_matrix(matrix: &dyn ArraySource, rank: usize, observer: &dyn Observer) -> Result<Self> {
        check_single_channel(matrix)?;
        ensure!((1..=3).contains(&rank), Shape, "a warp has 1 to 3 axes, not {rank}");
        let (name, shape, full) = (matrix.name(), matrix.shape(), rank + 1);
        let (rows, columns) = match *shape.axes() {
            [rows, columns] if (rank..=columns).contains(&rows) && (rank..=full).contains(&columns) => {
                (rows, columns)
            }
            [count] | [1, count] | [count, 1] if count == rank * full || count == full * full => {
                (count / full, full)
            }
            _ => {
                return Err(invalid!(
                    Shape,
                    "{name} has the shape {shape}, and the matrix for {rank} axes is {full} x {full}, {rank} x {full} or {rank} x {rank}"
                ));
            }
        };
        let values = read_vec::<f64>(matrix, &shape.whole())?;
        // The entries with x first. The array may lack the last row and column of the identity.
        let entry = |row: usize, column: usize| {
            let index = |axis: usize| if axis == 3 { Some(rank) } else { rank.checked_sub(axis + 1) };
            match (index(row), index(column)) {
                (Some(row), Some(column)) if row < rows && column < columns => values[row * columns + column],
                _ => f64::from(row == column),
            }
        };
        if (0..4).all(|column| (entry(3, column) - f64::from(column == 3)).abs() < AFFINE_TOLERANCE) {
            return Ok(Self::Affine(Affine3d::new(
                [0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| entry(row, column))),
            )));
        }
        ensure!(
            rank == 2,
            Argument,
            "the last row of {name} is {:?}, and must be zeros and a 1: only images take a perspective",
            &values[rank * columns..]
        );
        let has_header = values[..3] == [0.0, 1.0, 2.0];
        if has_header || [values[2], values[5], values[8]] == [0.0, 0.0, 1.0] {
            observer.note(&Note::DoubtfulPerspective { name, is_transposed: !has_header });
        }
        Ok(Self::Perspective(Perspective::new(
            [0, 1, 3].map(|row| [0, 1, 3].map(|column| entry(row, column))),
        )))
    }
}

impl std::fmt::Debug for WarpTransform<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Affine(affine) => affine.fmt(f),
            Self::Perspective(perspective) => perspective.fmt(f),
            Self::Coordinates(map) => write!(f, "Coordinates({})", map.shape()),
        }
    }
}

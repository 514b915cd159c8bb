//! What the flags and their files ask for.

use anyhow::{Result, bail, ensure};
use cutex_ops::resample::Affine3d;

use super::Args;
use crate::files::{self, Input};
use crate::shape::Shape;

/// Matrices have x first. An image is a volume of one plane, and a line an image of one row.
pub enum Transform {
    Affine([[f64; 4]; 3]),
    Perspective([[f64; 3]; 3]),
    Map(Box<Input>),
}

/// Settles whether the last axis of a bare array is channels: it is if it has at most four, unless the flags speak
/// of all three axes.
fn find_channels(input: &mut Input, wants_volume: bool) -> Result<()> {
    let Input { shape, path, is_plain, .. } = input;
    if let ([_, _, 1..=4], true, false) | ([_, _, _, 1..=4], true, _) =
        (&shape.axes[..], *is_plain, wants_volume)
    {
        shape.channels = shape.axes.pop();
    }
    let path = path.display();
    ensure!(!shape.axes.is_empty(), "{path} is a single number, not an image");
    ensure!(
        shape.axes.len() <= 3,
        "{path} has a fourth dimension: its shape is {shape}, and only a last axis of up to 4 is read as channels"
    );
    Ok(())
}

impl Transform {
    /// It gives the output's shape too.
    pub fn new(args: &Args, input: &mut Input) -> Result<(Self, Shape)> {
        let mut matrix = args.matrix.as_deref().map(|path| files::open_table(path)?.grey()).transpose()?;
        let map = args.map.as_deref().map(|path| files::open_table(path)?.grey()).transpose()?;
        let wants_volume = args.shape.as_ref().is_some_and(|shape| shape.0.len() == 3)
            || matrix.as_ref().is_some_and(|matrix| matrix.shape.axes.iter().product::<usize>() >= 12)
            || map.as_ref().is_some_and(|map| map.shape.axes.first() == Some(&3));
        find_channels(input, wants_volume)?;
        let (from, name) = (&input.shape, input.path.display());
        let (rank, with_axes) =
            (from.axes.len(), |axes: &[usize]| Shape { axes: axes.to_vec(), channels: from.channels });

        if let Some(map) = map {
            let axes = &map.shape.axes;
            ensure!(
                axes.first() == Some(&rank) && (2..=4).contains(&axes.len()),
                "{} has the shape {}, but {name} has {rank} axes, so a map's shape is {rank} x the output's",
                map.path.display(),
                map.shape
            );
            let shape = with_axes(&axes[1..]);
            return Ok((Self::Map(Box::new(map)), shape));
        }
        let zoom = |&length: &usize| (length as f64 * args.zoom.unwrap_or(1.0)).round_ties_even() as usize;
        let zoomed = with_axes(&from.axes.iter().map(zoom).collect::<Vec<_>>());
        ensure!(!zoomed.axes.contains(&0), "the output would be empty: its shape would be {zoomed}");
        let shape = args.shape.as_ref().map_or_else(|| zoomed.clone(), |shape| with_axes(&shape.0));
        ensure!(
            shape.axes.len() == rank,
            "--shape has {} numbers, but {name} ({from}) has {rank} axes in space",
            shape.axes.len()
        );
        let transform = match (args.rotate, &mut matrix) {
            (Some(_), _) if rank == 1 => bail!("{name} has one axis, and a rotation takes two"),
            (Some(degrees), _) => {
                Self::Affine(Affine3d::rotation(degrees, from.size(), shape.size()).matrix())
            }
            (_, Some(matrix)) => Self::read(matrix, rank)?,
            _ => Self::Affine(Affine3d::zoom(from.size(), zoomed.size()).matrix()),
        };
        Ok((transform, shape))
    }

    fn read(file: &mut Input, rank: usize) -> Result<Self> {
        let (name, full) = (file.path.display().to_string(), rank + 1);
        let (rows, columns) = match file.shape.axes[..] {
            [rows, columns] if (rank..=columns).contains(&rows) && (rank..=full).contains(&columns) => {
                (rows, columns)
            }
            [count] | [1, count] | [count, 1] if count == rank * full || count == full * full => {
                (count / full, full)
            }
            _ => bail!(
                "{name} has the shape {}, and the matrix for {rank} axes is {full} x {full}, {rank} x {full} or {rank} x {rank}",
                file.shape
            ),
        };
        let values = file.read_all::<f64>()?;
        // The file has the slowest axis first, and may lack the identity's last row and column.
        let entry = |row: usize, column: usize| {
            let place = |axis: usize| if axis == 3 { Some(rank) } else { rank.checked_sub(axis + 1) };
            match (place(row), place(column)) {
                (Some(row), Some(column)) if row < rows && column < columns => values[row * columns + column],
                _ => f64::from(row == column),
            }
        };
        // A few units in the last place are what inverting a matrix leaves behind.
        if (0..4).all(|column| (entry(3, column) - f64::from(column == 3)).abs() < 1e-14) {
            return Ok(Self::Affine([0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| entry(row, column)))));
        }
        ensure!(
            rank == 2,
            "the last row of {name} is {:?}, and must be zeros and a 1: only images take a perspective",
            &values[rank * columns..]
        );
        if values[..3] == [0.0, 1.0, 2.0] {
            eprintln!(
                "note: {name} is taken for a perspective, but its first row may be the numbers of its columns"
            );
        } else if [values[2], values[5], values[8]] == [0.0, 0.0, 1.0] {
            eprintln!("note: {name} is taken for a perspective; if its last row holds offsets, transpose it");
        }
        Ok(Self::Perspective([0, 1, 3].map(|row| [0, 1, 3].map(|column| entry(row, column)))))
    }

    pub fn affine(&self) -> Option<[[f64; 4]; 3]> {
        if let Self::Affine(matrix) = self { Some(*matrix) } else { None }
    }
}

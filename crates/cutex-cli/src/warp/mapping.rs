//! The map from output pixels to input positions that each kind of request describes.

use anyhow::{Context, Result, bail, ensure};
use cutex_io::data::{ArraySource, Shape};
use cutex_io::{IndexMap, Input, Unit};
use cutex_ops::jobs::{Observer, WarpTransform};
use cutex_ops::resample::Affine3d;

use super::Request;

#[derive(Debug)]
pub enum Mapping {
    Matrix(WarpTransform<'static>),
    Coordinates(Box<Input>),
}

impl From<Affine3d> for Mapping {
    fn from(affine: Affine3d) -> Self {
        Self::Matrix(WarpTransform::Affine(affine))
    }
}

pub fn by_map(map: &Input, input: &Input, rank: usize) -> Result<(Mapping, Vec<usize>)> {
    let axes = map.shape().axes();
    ensure!(
        axes.first() == Some(&rank) && (2..=4).contains(&axes.len()),
        "{} has the shape {}, but {} has {rank} axes, so a map's shape is {rank} x the output's",
        map.name(),
        map.shape(),
        input.name()
    );
    Ok((Mapping::Coordinates(Box::new(map.clone())), axes[1..].to_vec()))
}

pub fn by_world(request: &Request, input: &Input, reference: &Input) -> Result<(Mapping, Vec<usize>)> {
    let map = match (&request.flirt, &request.transforms[..]) {
        (Some(matrix), _) => IndexMap::flirt(input, reference, matrix),
        (None, []) => IndexMap::world(input, reference),
        (None, transforms) => IndexMap::itk(input, reference, transforms),
    };
    let mapping = match map? {
        IndexMap::Affine(matrix) => Affine3d::new(matrix).into(),
        IndexMap::Coordinates(map) => Mapping::Coordinates(map),
        other => bail!("cannot apply {other:?}"),
    };
    Ok((mapping, reference.spatial_axes()))
}

/// One number for each axis, slowest first, from one for all or from as many.
fn per_axis(flag: &str, numbers: &[f64], input: &Input, rank: usize) -> Result<Vec<f64>> {
    let (name, shape, count) = (input.name(), input.shape(), numbers.len());
    ensure!(
        count == 1 || count == rank,
        "{flag} has {count} numbers, but {name} ({shape}) has {rank} axes in space"
    );
    Ok(numbers.iter().copied().cycle().take(rank).collect())
}

/// The sizes of the new pixels over those of the old ones, slowest first.
fn spacing_ratios(wanted: &[f64], input: &Input, rank: usize) -> Result<Vec<f64>> {
    let recorded = input.metadata().spacing().filter(|spacing| spacing.unit != Some(Unit::Inch));
    // A NIfTI whose voxels have the size 1 and no unit still has that size.
    let steps = recorded.map(|spacing| spacing.step).or(input.metadata().affine().map(|_| [1.0; 3]));
    let steps = steps
        .with_context(|| format!("{} does not record the size of its pixels: give --zoom", input.name()))?;
    Ok(per_axis("--spacing", wanted, input, rank)?
        .iter()
        .zip(steps[..rank].iter().rev())
        .map(|(new, old)| new / old)
        .collect())
}

/// The transforms that count in pixels. `from` and `shape` are the lengths in space, slowest first.
pub fn by_indices(
    request: &Request,
    input: &Input,
    from: &[usize],
    shape: Option<Vec<usize>>,
    observer: &dyn Observer,
) -> Result<(Mapping, Vec<usize>)> {
    let (name, rank, size) = (input.name(), from.len(), |axes: &[usize]| Shape::new(axes, 1).size());
    let ratios = request.spacing.as_ref().map(|spacing| spacing_ratios(spacing, input, rank)).transpose()?;
    let factors = match &ratios {
        Some(ratios) => ratios.iter().map(|ratio| ratio.recip()).collect(),
        None => per_axis("--zoom", request.zoom.as_deref().unwrap_or(&[1.0]), input, rank)?,
    };
    let mut scaled: Vec<_> = from
        .iter()
        .zip(factors)
        // An axis of length 1 cannot shrink. NIfTI gives one to a time series of images.
        .map(|(&length, factor)| {
            ((length as f64 * factor).round_ties_even() as usize).max(usize::from(length == 1))
        })
        .collect();
    ensure!(!scaled.contains(&0), "the output would be empty: its shape would be {}", Shape::new(&scaled, 1));
    if let (Some(degrees), true, [.., rows, columns]) = (request.rotate, request.fit, &mut scaled[..]) {
        // This is SciPy's `reshape`.
        let ((sin, cos), [height, width]) =
            (degrees.to_radians().sin_cos(), [*rows, *columns].map(|length| length as f64));
        [*rows, *columns] =
            [[height, width], [width, height]].map(|[a, b]| (a * cos.abs() + b * sin.abs()).round() as usize);
    }
    let to = shape.unwrap_or_else(|| scaled.clone());
    let flag = if request.like.is_some() { "--like" } else { "--shape" };
    ensure!(
        to.len() == rank,
        "{flag} has {} numbers, but {name} ({}) has {rank} axes in space",
        to.len(),
        input.shape()
    );
    let mapping = match (request.rotate, &request.matrix, ratios) {
        (Some(_), ..) if rank == 1 => bail!("{name} has one axis, and a rotation takes two"),
        (Some(degrees), ..) => Affine3d::rotation(degrees, size(from), size(&to)).into(),
        (_, Some(matrix), _) => {
            let transform = WarpTransform::from_matrix(matrix, rank, observer)?;
            if request.fit {
                let (transform, size) = fitted(transform, size(from))
                    .context("--fit needs a matrix that has an inverse, and no horizon within the input")?;
                return Ok((Mapping::Matrix(transform), size[..rank].iter().rev().copied().collect()));
            }
            Mapping::Matrix(transform)
        }
        (.., Some(ratios)) => {
            let ratio = |axis: usize| ratios.iter().rev().nth(axis).copied().unwrap_or(1.0);
            let scale = [[ratio(0), 0.0, 0.0], [0.0, ratio(1), 0.0], [0.0, 0.0, ratio(2)]];
            Affine3d::centered(scale, size(from), size(&to)).into()
        }
        _ => Affine3d::zoom(size(from), size(&scaled)).into(),
    };
    Ok((mapping, to))
}

fn fitted(transform: WarpTransform, size: [usize; 3]) -> Option<(WarpTransform<'static>, [usize; 3])> {
    match transform {
        WarpTransform::Affine(affine) => {
            affine.fitted(size).map(|(affine, size)| (WarpTransform::Affine(affine), size))
        }
        WarpTransform::Perspective(perspective) => {
            let (perspective, [columns, rows]) = perspective.fitted([size[0], size[1]])?;
            Some((WarpTransform::Perspective(perspective), [columns, rows, 1]))
        }
        _ => None,
    }
}

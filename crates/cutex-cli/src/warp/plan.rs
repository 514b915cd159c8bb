//! The transform, the shape and the metadata that a request gives for an input.

use anyhow::{Context, Result, bail, ensure};
use cutex_io::data::{ArraySink, ArraySource, Shape};
use cutex_io::{IndexMap, Input, Metadata, Unit};
use cutex_ops::jobs::{self, Observer, Resources, WarpTransform, Warped};
use cutex_ops::resample::{Affine3d, Options};

use super::Request;

/// A warp that is ready to run.
#[derive(Debug)]
pub struct Plan {
    /// The output's shape.
    pub shape: Shape,
    /// The output's metadata.
    pub metadata: Metadata,
    /// What was assumed about the input.
    pub notes: Vec<String>,
    input: Input,
    axes: String,
    mapping: Mapping,
}

#[derive(Debug)]
enum Mapping {
    Matrix(WarpTransform<'static>),
    Coordinates(Box<Input>),
}

impl From<Affine3d> for Mapping {
    fn from(affine: Affine3d) -> Self {
        Self::Matrix(WarpTransform::Affine(affine))
    }
}

impl Plan {
    /// Checks the request against the input. It reads only the transforms.
    pub fn new(request: &Request, input: Input, observer: &dyn Observer) -> Result<Self> {
        request.check()?;
        let mut notes = Vec::new();
        let (input, axes) = name_axes(request, input, &mut notes)?;
        let is_spatial = |letter: char| "zyx".contains(letter);
        let lengths = || axes.chars().zip(input.shape().axes().iter().copied());
        let from: Vec<_> = lengths().filter(|axis| is_spatial(axis.0)).map(|axis| axis.1).collect();
        let reference = request.like.clone().map(|reference| {
            // A reference of the input's kind needs the same letters.
            let named = request.axes.as_ref().and_then(|letters| reference.clone().with_axes(letters).ok());
            let inferred = reference.infer_channels(from.len());
            named.filter(|_| inferred.spatial_axes().len() != from.len()).unwrap_or(inferred)
        });
        let (mapping, to) = match (&request.map, &reference) {
            (Some(map), _) => by_map(map, &input, from.len())?,
            (None, Some(reference)) if request.matrix.is_none() => by_world(request, &input, reference)?,
            _ => {
                let shape = reference.as_ref().map(Input::spatial_axes).or(request.shape.clone());
                by_indices(request, &input, &from, shape, observer)?
            }
        };
        if let Some(reference) = &reference {
            notes.extend(reference_notes(request, &input, reference, &mapping));
        }
        let metadata = match (&reference, &mapping) {
            (Some(reference), _) => {
                let (name, own) = (reference.name(), reference.spatial_axes());
                ensure!(own == to, "{name} has the lengths {own:?} in space, and the map gives {to:?}");
                input.metadata().like(reference.metadata())
            }
            (None, Mapping::Matrix(WarpTransform::Affine(affine))) => {
                input.metadata().resampled(Some(affine.matrix()))
            }
            _ => input.metadata().resampled(None),
        };
        let shape = if from.len() == axes.len() {
            to
        } else {
            ensure!(
                to.len() == from.len(),
                "{} has the axes {axes}, so a map must give {} axes in space",
                input.name(),
                from.len()
            );
            let mut to = to.into_iter();
            lengths()
                .filter_map(|(letter, length)| if is_spatial(letter) { to.next() } else { Some(length) })
                .collect()
        };
        Ok(Self { shape: input.shape().with_axes(&shape), metadata, notes, input, axes, mapping })
    }

    /// What the summary says of the transform.
    pub(super) fn describe(&self) -> String {
        let kind = if matches!(self.mapping, Mapping::Matrix(WarpTransform::Perspective(_))) {
            "a perspective, "
        } else {
            ""
        };
        if self.axes.contains(['t', 'c']) { format!("axes {}, {kind}", self.axes) } else { kind.into() }
    }

    /// Resamples into a sink of the plan's shape.
    pub fn run(
        self,
        resources: &Resources,
        options: &Options,
        sink: &dyn ArraySink,
    ) -> cutex_ops::Result<Warped> {
        let transform = match &self.mapping {
            Mapping::Matrix(transform) => *transform,
            Mapping::Coordinates(map) => WarpTransform::Coordinates(&**map),
        };
        jobs::warp_stack(resources, self.input, &self.axes, &transform, options, sink)
    }
}

/// The last axis of a bare array is channels if it has at most four, and a stack's planes are what its file says. Flags that
/// speak of three axes in space overrule both.
fn name_axes(request: &Request, input: Input, notes: &mut Vec<String>) -> Result<(Input, String)> {
    let input = match &request.axes {
        Some(letters) => input.with_axes(letters)?,
        None => input.infer_channels(if request.is_for_volume() { 3 } else { 2 }),
    };
    let (name, shape) = (input.name(), input.shape().clone());
    ensure!(!shape.axes().is_empty(), "{name} is a single number, not an image");
    let Some(axes) = input.axes() else {
        bail!(
            "{name} has a fourth dimension: its shape is {shape}. Say what each axis is with --axes, as in tzyx"
        )
    };
    if request.axes.is_none() && request.is_for_volume() && axes.len() == 3 && axes != "zyx" {
        // Time points stay time points in the output, at their new interval.
        let (kind, input) =
            if axes == "tyx" { ("time points", input) } else { ("channels", input.with_axes("zyx")?) };
        notes
            .push(format!("the {kind} of {name} are taken for slices, because the transform has three axes"));
        return Ok((input, "zyx".into()));
    }
    Ok((input, axes))
}

fn by_map(map: &Input, input: &Input, rank: usize) -> Result<(Mapping, Vec<usize>)> {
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

fn by_world(request: &Request, input: &Input, reference: &Input) -> Result<(Mapping, Vec<usize>)> {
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

/// What may surprise in a warp onto a reference.
fn reference_notes(request: &Request, input: &Input, reference: &Input, mapping: &Mapping) -> Vec<String> {
    let (name, mut notes) = (input.name(), Vec::new());
    if !request.transforms.is_empty() && input.metadata().affine().is_none() {
        let unit = match input.metadata().spacing().map(|spacing| spacing.unit) {
            None => "pixels",
            Some(Some(Unit::Inch)) => "mm, from its dots per inch",
            Some(unit) => unit.map_or("the unit of its spacing", Unit::symbol),
        };
        notes.push(format!("{name} is not NIfTI, so check that the transform counts as cutex does: in {unit}, from the first pixel"));
    }
    if let Mapping::Matrix(WarpTransform::Affine(affine)) = mapping {
        let [from, to] = [input, reference].map(|array| Shape::new(&array.spatial_axes(), 1).size());
        let misses = |(row, length): ([f64; 4], usize)| {
            let reach = |pick: fn(f64, f64) -> f64| {
                row[3] + (0..3).map(|axis| pick(row[axis] * (to[axis] - 1) as f64, 0.0)).sum::<f64>()
            };
            reach(f64::max) < -0.5 || reach(f64::min) > length as f64 - 0.5
        };
        if affine.matrix().into_iter().zip(from).take(input.spatial_axes().len()).any(misses) {
            notes.push(format!("no voxel of {} lies within {name}", reference.name()));
        }
    }
    notes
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
fn by_indices(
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
        .map(|(&length, factor)| (length as f64 * factor).round_ties_even() as usize)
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
            // The two grids share their centre.
            let row = |axis: usize| {
                let (ratio, mut row) = (ratios.iter().rev().nth(axis).copied().unwrap_or(1.0), [0.0; 4]);
                let [old, new] = [from, &to].map(|axes| (size(axes)[axis] as f64 - 1.0) / 2.0);
                (row[axis], row[3]) = (ratio, old - ratio * new);
                row
            };
            Affine3d::new([0, 1, 2].map(row)).into()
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

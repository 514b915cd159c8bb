//! The transform, the shape and the metadata that a request gives for an input.

use anyhow::{Result, bail, ensure};
use cutex_io::data::{ArraySink, ArraySource, Shape};
use cutex_io::{Input, Metadata, Unit};
use cutex_ops::jobs::{self, Observer, Resources, WarpTransform, Warped};
use cutex_ops::resample::Options;

use super::Request;
use super::mapping::{Mapping, by_indices, by_map, by_world};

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
            let named =
                request.axes.as_ref().and_then(|letters| reference.clone().with_axis_letters(letters).ok());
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
/// describe three axes in space overrule both.
fn name_axes(request: &Request, input: Input, notes: &mut Vec<String>) -> Result<(Input, String)> {
    let input = match &request.axes {
        Some(letters) => input.with_axis_letters(letters)?,
        None => input.infer_channels(if request.is_for_volume() { 3 } else { 2 }),
    };
    let (name, shape) = (input.name(), input.shape().clone());
    ensure!(!shape.axes().is_empty(), "{name} is a single number, not an image");
    let Some(axes) = input.axis_letters() else {
        bail!(
            "{name} has a fourth dimension: its shape is {shape}. Say what each axis is with --axes, as in tzyx"
        )
    };
    if request.axes.is_none() && request.is_for_volume() && axes.len() == 3 && axes != "zyx" {
        // Time points stay time points in the output, at their new interval.
        let (kind, input) = if axes == "tyx" {
            ("time points", input)
        } else {
            ("channels", input.with_axis_letters("zyx")?)
        };
        notes
            .push(format!("the {kind} of {name} are taken for slices, because the transform has three axes"));
        return Ok((input, "zyx".into()));
    }
    Ok((input, axes))
}

/// Warns of assumed units, and of a reference that lies outside the input.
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

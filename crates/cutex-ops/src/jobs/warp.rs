//! The job that resamples an image or a volume of any type.
//!
//! The functions that name every pixel type are generic, so that only a program which runs this job
//! compiles them.

use cutex::{Buffer, D2, D3, Device, Element, Rank, f16};

use super::resources::Resources;
use super::stream::{check_plain, read_vec};
use super::transfer::{buffer_size, download, region, upload};
use super::warp_transform::WarpTransform;
use crate::data::{ArraySink, ArraySource, DType, Native, Part, Shape};
use crate::error::ensure;
use crate::resample::{self, Affine2d, Options, Order, Pixel, Space};
use crate::{Error, Result, Weights};

/// With hardware weights, a cubic warp of a volume to this many values takes a CPU core a few seconds.
const LONG_CUBIC_JOB: usize = 1 << 24;
const MAX_CHANNELS: usize = 4;

/// How a [`warp`] was computed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warped {
    /// The weights that it used.
    pub weights: Weights,
    /// Whether values of a wider type were computed as `f32`.
    pub is_narrowed: bool,
}

/// Resamples a source of 1 to 3 axes and 1 to 4 channels into a sink with the same channels, as [`resample::warp`] does.
///
/// The input and the output must both fit the device. The source is dropped once it is there, because it may hold a whole
/// decoded picture.
pub fn warp(
    resources: &Resources,
    source: impl ArraySource,
    transform: &WarpTransform,
    options: &Options,
    sink: &dyn ArraySink,
) -> Result<Warped> {
    check(&source, transform, sink.shape())?;
    let (stored, channels, rank) = (source.dtype(), source.shape().channels(), source.shape().axes().len());
    let is_long = rank == 3 && sink.shape().whole().lines() * sink.shape().row_length() >= LONG_CUBIC_JOB;
    if is_long && (options.order, options.weights) == (Order::Cubic, Weights::Hardware) {
        resources.note_slow_weights();
    }
    let copies = options.order == Order::Nearest;
    let floats = channels * stored.size() / size_of::<f32>();
    let (dtype, by_rank) = match stored {
        DType::Bool | DType::U8 => (DType::U8, by_channels!(u8)[channels - 1]),
        DType::I8 | DType::I16 => (DType::I16, by_channels!(i16)[channels - 1]),
        DType::U16 => (stored, by_channels!(u16)[channels - 1]),
        DType::F16 => (stored, by_channels!(f16)[channels - 1]),
        // To be copied, a wide value passes for `f32` channels, which have the same bits for zero.
        _ if copies && options.fill == 0.0 && floats <= MAX_CHANNELS => {
            (stored, by_channels!(f32)[floats - 1])
        }
        _ => (DType::F32, by_channels!(f32)[channels - 1]),
    };
    let is_narrowed = dtype == DType::F32 && stored != dtype;
    if copies && is_narrowed && !stored.is_float() {
        check_labels(&source)?;
    }
    let arrays = Arrays { device: &resources.device, source: Box::new(source), dtype, options, sink };
    Ok(Warped { weights: apply_transform(by_rank, arrays, transform)?, is_narrowed })
}

fn check(source: &dyn ArraySource, transform: &WarpTransform, output: &Shape) -> Result<()> {
    let (name, input) = (source.name(), source.shape());
    input.bytes(source.dtype()).and(output.bytes(source.dtype())).map_err(Error::data)?;
    let rank = input.axes().len();
    ensure!(
        (1..=3).contains(&rank) && input.channels() <= MAX_CHANNELS,
        Shape,
        "{name} has the shape {input}, and a warp takes 1 to 3 axes and up to {MAX_CHANNELS} channels"
    );
    let fits = match transform {
        WarpTransform::Coordinates(map) => {
            check_plain(*map)?;
            let expected = Shape::new(&[&[rank], output.axes()].concat(), 1);
            let given = map.shape();
            ensure!(
                *given == expected,
                Shape,
                "{} has the shape {given}, and must have {expected}",
                map.name()
            );
            (1..=3).contains(&output.axes().len())
        }
        WarpTransform::Perspective(_) => (rank, output.axes().len()) == (2, 2),
        WarpTransform::Affine(_) => output.axes().len() == rank,
    };
    ensure!(
        fits && output.channels() == input.channels(),
        Shape,
        "{name} has the shape {input}, which this transform cannot turn into {output}"
    );
    Ok(())
}

/// Order 0 is for labels, which must come through unchanged.
fn check_labels(source: &dyn ArraySource) -> Result<()> {
    for part in source.shape().pieces(DType::F64, source.chunking()) {
        let label =
            read_vec::<f64>(source, &part)?.into_iter().find(|&label| f64::from(label as f32) != label);
        ensure!(
            label.is_none(),
            Data,
            "the value {} would change in float32, in which cutex computes: number the labels from 0",
            label.unwrap_or_default()
        );
    }
    Ok(())
}

struct Arrays<'a> {
    device: &'a Device,
    source: Box<dyn ArraySource + 'a>,
    /// The type that the pixels' channels hold on the device.
    dtype: DType,
    options: &'a Options,
    sink: &'a dyn ArraySink,
}

/// Resamples with the pixels of one type.
type Apply<D> = for<'a> fn(Arrays<'a>, resample::Transform<'a, D>) -> Result<Weights>;

/// [`apply`] for an image and for a volume. Only these are compiled for every pixel type.
#[derive(Clone, Copy)]
struct ByRank(Apply<D2>, Apply<D3>);

fn by_rank<P: Pixel<D2> + Pixel<D3>>() -> ByRank {
    ByRank(apply::<D2, P>, apply::<D3, P>)
}

macro_rules! by_channels {
    ($channel:ty) => {
        [
            by_rank::<$channel>(),
            by_rank::<[$channel; 2]>(),
            by_rank::<[$channel; 3]>(),
            by_rank::<[$channel; 4]>(),
        ]
    };
}
use by_channels;

fn apply<D: Space, P: Pixel<D>>(arrays: Arrays, transform: resample::Transform<D>) -> Result<Weights> {
    let Arrays { device, source, dtype, options, sink } = arrays;
    // An output that does not fit is refused before the input is read.
    let mut output = Buffer::for_overwrite(device, buffer_size::<D>(sink.shape()))?;
    let input = upload::<D, P>(device, &*source, dtype)?;
    drop(source);
    let weights = resample::warp(&input, transform, options, &mut output)?;
    drop(input);
    download(&output, dtype, sink)?;
    Ok(weights)
}

fn apply_transform(
    ByRank(image, volume): ByRank,
    arrays: Arrays,
    transform: &WarpTransform,
) -> Result<Weights> {
    let (device, is_volume) = (arrays.device, arrays.source.shape().axes().len() == 3);
    match *transform {
        WarpTransform::Affine(affine) if is_volume => volume(arrays, (&affine).into()),
        WarpTransform::Affine(affine) => {
            let [[a, b, _, c], [d, e, _, f], _] = affine.matrix();
            image(arrays, (&Affine2d::new([[a, b, c], [d, e, f]])).into())
        }
        WarpTransform::Perspective(perspective) => image(arrays, (&perspective).into()),
        WarpTransform::Coordinates(map) => match (is_volume, map.dtype() == DType::F32) {
            (false, true) => image(arrays, (&upload_map::<D2, f32, 2>(device, map)?).into()),
            (false, false) => image(arrays, (&upload_map::<D2, f64, 2>(device, map)?).into()),
            (true, true) => volume(arrays, (&upload_map::<D3, f32, 3>(device, map)?).into()),
            (true, false) => volume(arrays, (&upload_map::<D3, f64, 3>(device, map)?).into()),
        },
    }
}

/// The source has an array of the output's shape for each axis, slowest first. The buffer has points, x first.
fn upload_map<D: Rank, T: Native + Element, const N: usize>(
    device: &Device,
    map: &dyn ArraySource,
) -> Result<Buffer<D, [T; N]>> {
    let (axes, shape) = (map.shape().axes()[0], Shape::new(&map.shape().axes()[1..], 1));
    let [columns, _, planes] = shape.size();
    let mut buffer = Buffer::for_overwrite(device, buffer_size::<D>(&shape))?;
    for part in shape.pieces(T::DTYPE, None) {
        let mut points = vec![[T::zeroed(); N]; part.lines() * columns];
        for axis in 0..axes {
            let stored = match shape.axes().len() {
                1 => Part::new(0..1, axis..axis + 1),
                _ => Part::new(
                    axis * planes + part.planes.start..axis * planes + part.planes.end,
                    part.rows.clone(),
                ),
            };
            points
                .iter_mut()
                .zip(read_vec(map, &stored)?)
                .for_each(|(point, value)| point[axes - 1 - axis] = value);
        }
        let (origin, size) = region::<D>(&shape, &part);
        buffer.region_mut(origin, size)?.upload(&points)?;
    }
    Ok(buffer)
}

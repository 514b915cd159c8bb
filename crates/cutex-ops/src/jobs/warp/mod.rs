//! The job that resamples images and volumes of any type.

mod bits;
mod channels;
mod device;
mod item;
mod stack;
mod transform;

pub use transform::WarpTransform;

use self::device::OnDevice;
use self::item::ItemWarp;
use self::stack::Stack;
use super::resources::{Resources, report};
use super::stream::check_single_channel;
use crate::data::{ArraySink, ArraySource, DType, Shape};
use crate::error::ensure;
use crate::resample::{Options, Order, shrinks};
use crate::{Error, Result, Weights};

/// With hardware weights, a cubic warp of a volume to this many values takes a CPU core a few seconds.
const LONG_CUBIC_JOB: usize = 1 << 24;

/// How a [`warp`] was computed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warped {
    /// The weights that it used.
    pub weights: Weights,
    /// Whether values of a wider type were computed as `f32`.
    pub is_narrowed: bool,
}

/// Resamples a source of 1 to 3 axes into a sink with the same channels, as [`resample::warp`](crate::resample::warp) does.
///
/// At order 0, and wherever the transform lands on whole pixels, values of every type are copied unchanged. The input and
/// the output must both fit the device. With more than four channels they are held on the host too. The source is dropped
/// once it is on the device, because it may hold a whole decoded picture.
pub fn warp(
    resources: &Resources,
    source: impl ArraySource,
    transform: &WarpTransform,
    options: &Options,
    sink: &dyn ArraySink,
) -> Result<Warped> {
    let axes = &"zyx"[3usize.saturating_sub(source.shape().axes().len())..];
    warp_stack(resources, source, axes, transform, options, sink)
}

/// Applies one [`warp`] to each image or volume of a stack, such as a time series. It holds one of them at a time.
///
/// `axes` has a letter for each of the source's [axes](Shape::axes), slowest first, as in `tzcyx`. It ends in `yx`. With a `z`
/// the transform is a volume's. The axes with any other letter are carried through to the sink.
pub fn warp_stack(
    resources: &Resources,
    source: impl ArraySource,
    axes: &str,
    transform: &WarpTransform,
    options: &Options,
    sink: &dyn ArraySink,
) -> Result<Warped> {
    let name = source.name();
    let stored = source.dtype();
    source.shape().bytes(stored).and(sink.shape().bytes(stored)).map_err(Error::data)?;
    let [inputs, outputs] = Stack::pair(&name, axes, source.shape(), sink.shape())?;
    check(&name, &inputs.item, transform, &outputs.item)?;
    let (rank, size) = (inputs.item.axes().len(), outputs.item.size());
    let is_filtered =
        options.antialias && !matches!(transform, WarpTransform::Affine(affine) if !shrinks(affine));
    let on_device = OnDevice::new(&resources.device, transform, rank, size)?;
    let options = &if on_device.is_whole && !is_filtered {
        options.order(Order::Nearest).antialias(false)
    } else {
        *options
    };
    let is_long = rank == 3 && sink.shape().whole().lines() * sink.shape().row_length() >= LONG_CUBIC_JOB;
    if is_long && (options.order, options.weights) == (Order::Cubic, Weights::Hardware) {
        resources.note_slow_weights();
    }

    let dtype = item::device_type(stored, options.order);
    let item = ItemWarp {
        device: &resources.device,
        transform: on_device,
        functions: device::functions(dtype),
        dtype,
        options,
    };
    let mut weights = Weights::Exact;
    if inputs.count() == 1 && inputs.item == *source.shape() {
        weights = item.run(Box::new(source), sink)?;
    } else {
        for index in 0..inputs.count() {
            weights = item
                .run(Box::new(inputs.item(&source as &dyn ArraySource, index)), &outputs.item(sink, index))?;
            report(resources.observer, (index + 1) as f64 / inputs.count() as f64)?;
        }
    }
    Ok(Warped { weights, is_narrowed: dtype == DType::F32 && stored != dtype })
}

fn check(name: &str, input: &Shape, transform: &WarpTransform, output: &Shape) -> Result<()> {
    let rank = input.axes().len();
    let fits = match transform {
        WarpTransform::Coordinates(map) => {
            check_single_channel(*map)?;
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

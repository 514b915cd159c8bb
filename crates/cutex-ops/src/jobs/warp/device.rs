//! Resamples one image or volume on the device.
//!
//! The functions that name every pixel type are inline or generic, so that only a program which runs this job compiles them.

use cutex::{Buffer, D2, D3, Device, Element, Rank, f16};

use super::WarpTransform;
use crate::data::{ArraySink, ArraySource, DType, Native, Part, Shape};
use crate::jobs::stream::read_vec;
use crate::jobs::transfer::{buffer_size, download, region, upload};
use crate::resample::{self, Affine2d, Affine3d, Options, Perspective, Pixel, Space};
use crate::{Result, Weights};

pub struct Arrays<'a> {
    pub device: &'a Device,
    pub source: Box<dyn ArraySource + 'a>,
    /// The type that the pixels' channels hold on the device.
    pub dtype: DType,
    pub options: &'a Options,
    pub sink: &'a dyn ArraySink,
}

/// Resamples with the pixels of one type.
type Apply<D> = for<'a> fn(Arrays<'a>, resample::Transform<'a, D>) -> Result<Weights>;

/// [`apply`] for an image and for a volume. Only these are compiled for every pixel type.
#[derive(Clone, Copy)]
pub struct ByRank(Apply<D2>, Apply<D3>);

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

/// The functions for 1 to 4 channels. Types of 32 bits or more take those of `f32`.
#[inline]
pub fn functions(dtype: DType) -> [ByRank; 4] {
    match dtype {
        DType::U8 => by_channels!(u8),
        DType::I16 => by_channels!(i16),
        DType::U16 => by_channels!(u16),
        DType::F16 => by_channels!(f16),
        _ => by_channels!(f32),
    }
}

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

/// A transform in the form that the kernels take. A map is uploaded once for all of a stack.
pub struct OnDevice {
    kind: Kind,
    /// Whether it lands on whole pixels.
    pub is_whole: bool,
}

enum Kind {
    Image(Affine2d),
    Volume(Affine3d),
    Perspective(Perspective),
    ImageMap(Buffer<D2, [f32; 2]>),
    PreciseImageMap(Buffer<D2, [f64; 2]>),
    VolumeMap(Buffer<D3, [f32; 3]>),
    PreciseVolumeMap(Buffer<D3, [f64; 3]>),
}

impl OnDevice {
    pub fn new(
        device: &Device,
        transform: &WarpTransform,
        rank: usize,
        output_size: [usize; 3],
    ) -> Result<Self> {
        let mut is_whole = false;
        let kind = match *transform {
            WarpTransform::Affine(affine) if rank == 3 => {
                is_whole = affine.on_whole_pixels(output_size).is_some();
                Kind::Volume(affine)
            }
            WarpTransform::Affine(affine) => {
                let [[a, b, _, c], [d, e, _, f], _] = affine.matrix();
                let affine = Affine2d::new([[a, b, c], [d, e, f]]);
                is_whole = affine.on_whole_pixels(output_size).is_some();
                Kind::Image(affine)
            }
            WarpTransform::Perspective(perspective) => Kind::Perspective(perspective),
            WarpTransform::Coordinates(map) => match (rank == 3, map.dtype() == DType::F32) {
                (false, true) => Kind::ImageMap(upload_map(device, map, &mut is_whole)?),
                (false, false) => Kind::PreciseImageMap(upload_map(device, map, &mut is_whole)?),
                (true, true) => Kind::VolumeMap(upload_map(device, map, &mut is_whole)?),
                (true, false) => Kind::PreciseVolumeMap(upload_map(device, map, &mut is_whole)?),
            },
        };
        Ok(Self { kind, is_whole })
    }

    pub fn apply(&self, ByRank(image, volume): ByRank, arrays: Arrays) -> Result<Weights> {
        match &self.kind {
            Kind::Image(affine) => image(arrays, affine.into()),
            Kind::Volume(affine) => volume(arrays, affine.into()),
            Kind::Perspective(perspective) => image(arrays, perspective.into()),
            Kind::ImageMap(map) => image(arrays, map.into()),
            Kind::PreciseImageMap(map) => image(arrays, map.into()),
            Kind::VolumeMap(map) => volume(arrays, map.into()),
            Kind::PreciseVolumeMap(map) => volume(arrays, map.into()),
        }
    }
}

/// The source has an array of the output's shape for each axis, slowest first. The buffer has points, x first.
fn upload_map<D: Rank, T: Native + Element + Into<f64>, const N: usize>(
    device: &Device,
    map: &dyn ArraySource,
    is_whole: &mut bool,
) -> Result<Buffer<D, [T; N]>> {
    let (axes, shape) = (map.shape().axes()[0], Shape::new(&map.shape().axes()[1..], 1));
    let [columns, _, planes] = shape.size();
    let mut buffer = Buffer::for_overwrite(device, buffer_size::<D>(&shape))?;
    *is_whole = true;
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
        let has_fraction = |&coordinate: &T| coordinate.into().fract().abs() > 0.0;
        *is_whole = *is_whole && !points.as_flattened().iter().any(has_fraction);
        let (origin, size) = region::<D>(&shape, &part);
        buffer.region_mut(origin, size)?.upload(&points)?;
    }
    Ok(buffer)
}

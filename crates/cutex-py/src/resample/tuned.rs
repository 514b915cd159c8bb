//! The calls that the tuned kernels of `cutex_ops::resample` support.

use cutex::{D2, D3, f16};
use cutex_kernels::resample::edge::MAX_COORDINATE;
use cutex_ops::data::DType;
use cutex_ops::resample::{self, Affine2d, Affine3d, Options, Order, Pixel, Prepared, Space};

use super::matrix::Rows;
use super::settings::Settings;
use crate::array::Array;
use crate::borrow::{Layout, Pitched};
use crate::copy::dense_copy;
use crate::error::Result;
use crate::queue::Queue;

const MAX_CHANNELS: usize = 4;
/// The longest axis for which the tuned kernels are used, in 2D and in 3D. They accept more along some axes, but few
/// arrays are that long.
const MAX_LENGTH: [usize; 2] = [2_000_000, 65_535];

pub enum Transform {
    /// The matrix has x first.
    Affine([[f64; 4]; 3]),
    /// The points have x first, and the type `f32` or `f64`.
    Map(Pitched, DType),
}

impl Transform {
    /// The transform of the first `rank` axes.
    pub fn affine(rows: &Rows, rank: usize) -> Self {
        let mut matrix = [[0.0; 4]; 3];
        for (entries, row) in matrix.iter_mut().zip(rows[..rank].iter().rev()) {
            entries.iter_mut().zip(row[..rank].iter().rev()).for_each(|(entry, &factor)| *entry = factor);
            entries[3] = row[row.len() - 1];
        }
        Self::Affine(matrix)
    }

    /// Interleaves coordinates that have an array for each axis.
    pub fn map(queue: &Queue, coordinates: &Array) -> Result<Self> {
        let (rank, mut reversed) = (coordinates.shape[0], coordinates.clone());
        reversed.address = coordinates.item(rank - 1).address;
        reversed.strides[0] *= -1;
        let dtype = if coordinates.dtype == DType::F32 { DType::F32 } else { DType::F64 };
        let points = dense_copy(queue, &reversed.first_axis_last(), dtype)?;
        Ok(Self::Map(Layout { rank, dtype }.read(queue, &points)?, dtype))
    }
}

type Warp<'a, D> = &'a mut dyn FnMut(resample::Transform<D>) -> Result<()>;

/// A rank that can turn a [`Transform`] into its own.
trait Transformed: Space {
    fn with(queue: &Queue, transform: &Transform, warp: Warp<Self>) -> Result<()>;
}

macro_rules! transformed {
    ($rank:ty, $axes:literal, $matrix:pat => $affine:expr) => {
        impl Transformed for $rank {
            fn with(queue: &Queue, transform: &Transform, warp: Warp<Self>) -> Result<()> {
                match transform {
                    &Transform::Affine($matrix) => warp((&$affine).into()),
                    Transform::Map(points, DType::F32) => {
                        // SAFETY: the buffer is only read, and is dropped while the array is still borrowed.
                        warp((&unsafe { points.buffer::<Self, [f32; $axes]>(queue) }?).into())
                    }
                    Transform::Map(points, _) => {
                        // SAFETY: as above.
                        warp((&unsafe { points.buffer::<Self, [f64; $axes]>(queue) }?).into())
                    }
                }
            }
        }
    };
}
transformed!(D2, 2, [[a, b, _, c], [d, e, _, f], _] => Affine2d::new([[a, b, c], [d, e, f]]));
transformed!(D3, 3, matrix => Affine3d::new(matrix));

pub trait Source: Send {
    fn update(&mut self, queue: &Queue, input: &Pitched) -> Result<()>;
    fn warp(&self, queue: &Queue, transform: &Transform, output: &Pitched) -> Result<()>;
}

impl<D: Transformed, P: Pixel<D>> Source for Prepared<D, P> {
    fn update(&mut self, queue: &Queue, input: &Pitched) -> Result<()> {
        // SAFETY: the buffer is only read, and is dropped while the array is still borrowed.
        Ok(Self::update(self, &unsafe { input.buffer(queue) }?)?)
    }

    fn warp(&self, queue: &Queue, transform: &Transform, output: &Pitched) -> Result<()> {
        // SAFETY: the output comes from `Layout::write`, and outlives the buffer.
        let mut output = unsafe { output.buffer(queue) }?;
        D::with(queue, transform, &mut |transform| Ok(Self::warp(self, transform, &mut output).map(drop)?))
    }
}

/// The functions for one rank and one type of pixel.
#[derive(Clone, Copy)]
struct Functions {
    warp: fn(&Queue, &Pitched, &Transform, &Options, &Pitched) -> Result<()>,
    prepare: fn(&Queue, &Pitched, &Options) -> Result<Box<dyn Source>>,
}

fn functions<D: Transformed, P: Pixel<D>>() -> Functions {
    Functions {
        warp: |queue, input, transform, options, output| {
            // SAFETY: both arrays outlive their buffers. The input is only read, and the output comes from `Layout::write`.
            let (input, mut output) = unsafe { (input.buffer::<D, P>(queue)?, output.buffer(queue)?) };
            D::with(queue, transform, &mut |transform| {
                Ok(resample::warp(&input, transform, options, &mut output).map(drop)?)
            })
        },
        prepare: |queue, input, options| {
            // SAFETY: the buffer is only read, and is dropped while the array is still borrowed.
            let input = unsafe { input.buffer(queue) }?;
            Ok(Box::new(Prepared::<D, P>::new(&input, options)?))
        },
    }
}

/// The tuned kernels and the options that are selected for an input.
#[derive(Clone, Copy)]
pub struct TunedPlan {
    /// The number of spatial axes. A channel axis may follow them.
    pub rank: usize,
    all_axes: usize,
    dtype: DType,
    options: Options,
    functions: Functions,
}

impl TunedPlan {
    /// Returns `None` if the tuned kernels do not support the input. `may_have_channels` says that the transform leaves
    /// the last axis unchanged.
    pub fn new(input: &Array, may_have_channels: bool, settings: &Settings) -> Option<Self> {
        let Settings { spline, prefilter, weights } = *settings;
        let order = match spline.order {
            _ if spline.overlaps_ends => return None,
            0 => Order::Nearest,
            1 => Order::Linear,
            3 if prefilter => Order::Cubic,
            _ => return None,
        };
        let (rank, channels) = match input.shape[..] {
            [ref spatial @ .., channels @ 1..=MAX_CHANNELS] if may_have_channels && spatial.len() >= 2 => {
                (spatial.len(), channels)
            }
            _ => (input.shape.len(), 1),
        };
        macro_rules! by_pixel {
            ($channel:ty) => {
                match rank {
                    2 => by_pixel!(D2, $channel),
                    3 => by_pixel!(D3, $channel),
                    _ => return None,
                }
            };
            ($rank:ty, $channel:ty) => {
                match channels {
                    1 => functions::<$rank, $channel>(),
                    2 => functions::<$rank, [$channel; 2]>(),
                    3 => functions::<$rank, [$channel; 3]>(),
                    _ => functions::<$rank, [$channel; 4]>(),
                }
            };
        }
        let functions = match input.dtype {
            DType::U8 => by_pixel!(u8),
            DType::U16 => by_pixel!(u16),
            DType::I16 => by_pixel!(i16),
            DType::F16 => by_pixel!(f16),
            DType::F32 => by_pixel!(f32),
            _ => return None,
        };
        let options =
            Options::default().order(order).mode(spline.mode).fill(spline.fill as f32).weights(weights);
        Some(Self { rank, all_axes: input.shape.len(), dtype: input.dtype, options, functions })
            .filter(|route| route.fits(input))
    }

    pub fn antialiased(self) -> Self {
        Self { options: self.options.antialias(true), ..self }
    }

    /// Whether an array has the route's type and rank, and is not too large for it.
    pub fn fits(&self, array: &Array) -> bool {
        (array.dtype, array.shape.len()) == (self.dtype, self.all_axes)
            && array.shape.iter().all(|length| (1..=MAX_LENGTH[self.rank - 2]).contains(length))
    }

    /// Converts a matrix over all axes to a transform, or returns `None` if it could produce too large coordinates.
    pub fn affine(&self, rows: &Rows) -> Option<Transform> {
        let limit = MAX_COORDINATE / (4 * MAX_LENGTH[0]) as f64;
        rows.iter().flatten().all(|entry| entry.abs() < limit).then(|| Transform::affine(rows, self.rank))
    }

    pub fn layout(&self) -> Layout {
        Layout { rank: self.rank, dtype: self.dtype }
    }

    pub fn warp(&self, queue: &Queue, input: &Array, transform: &Transform, output: &Array) -> Result<()> {
        let source = self.layout().read(queue, input)?;
        self.layout().write(queue, output, &[input], &mut |output| {
            (self.functions.warp)(queue, &source, transform, &self.options, output)
        })
    }

    pub fn prepare(&self, queue: &Queue, input: &Array) -> Result<Box<dyn Source>> {
        (self.functions.prepare)(queue, &self.layout().read(queue, input)?, &self.options)
    }
}

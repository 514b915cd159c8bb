//! Resamples one image or volume of any type and any number of channels, with the pixel types that the kernels have.

use cutex::Device;

use super::bits::{self, XorWithFill};
use super::channels::Channels;
use super::device::{Arrays, ByRank, OnDevice};
use crate::data::{ArraySink, ArraySource, DType, DynArray};
use crate::resample::{Options, Order};
use crate::{Error, Result, Weights};

/// The most channels that a kernel's pixel has.
const MAX_CHANNELS: usize = 4;

/// The type in which values of the type `stored` go to the device.
pub fn device_type(stored: DType, order: Order) -> DType {
    match stored {
        DType::Bool | DType::U8 => DType::U8,
        DType::I8 | DType::I16 => DType::I16,
        DType::U16 | DType::F16 => stored,
        // Order 0 only copies bits, so a wide value goes through the kernels as one or two `f32` channels.
        _ if order == Order::Nearest => stored,
        _ => DType::F32,
    }
}

/// What the images or volumes of a stack have in common.
pub struct ItemWarp<'a> {
    pub device: &'a Device,
    pub transform: OnDevice,
    /// The functions for pixels of 1 to 4 channels.
    pub functions: [ByRank; MAX_CHANNELS],
    pub dtype: DType,
    pub options: &'a Options,
}

impl ItemWarp<'_> {
    /// If one pixel cannot hold all the channels, the input and the output are held on the host and resampled in groups.
    pub fn run(&self, source: Box<dyn ArraySource + '_>, sink: &dyn ArraySink) -> Result<Weights> {
        let channels = source.shape().channels();
        let group = MAX_CHANNELS / self.channels_per_value();
        if channels <= group {
            return self.run_group(source, sink);
        }
        let stored = source.dtype();
        let input = DynArray::zeroed(source.shape().clone(), stored).map_err(Error::data)?;
        input.with_bytes(|bytes| source.read(&source.shape().whole(), bytes)).map_err(Error::read)?;
        let output = DynArray::zeroed(sink.shape().clone(), stored).map_err(Error::data)?;
        let mut weights = Weights::Exact;
        for first in (0..channels).step_by(group) {
            let range = first..channels.min(first + group);
            let used = self
                .run_group(Box::new(Channels::new(&input, range.clone())), &Channels::new(&output, range))?;
            if used != Weights::Exact {
                weights = used;
            }
        }
        output.with_bytes(|bytes| sink.write(&sink.shape().whole(), stored, bytes)).map_err(Error::write)?;
        Ok(weights)
    }

    fn channels_per_value(&self) -> usize {
        self.dtype.size().div_ceil(size_of::<f32>())
    }

    fn run_group(&self, source: Box<dyn ArraySource + '_>, sink: &dyn ArraySink) -> Result<Weights> {
        let Self { device, dtype, options, .. } = *self;
        let functions = self.functions[source.shape().channels() * self.channels_per_value() - 1];
        if dtype.size() < size_of::<f32>() || dtype == DType::F32 {
            return self.transform.apply(functions, Arrays { device, source, dtype, options, sink });
        }
        let fill = bits::of_fill(options, dtype)?;
        let source = Box::new(XorWithFill(source, fill));
        let sink = &XorWithFill(sink, fill);
        self.transform.apply(functions, Arrays { device, source, dtype, options: &options.fill(0.0), sink })
    }
}

//! Lets order 0 copy values of 32 and 64 bits with any fill value.
//!
//! The kernels take the fill value as an `f32`, which cannot hold every label. So the values' bits are XORed with the fill
//! value's on the way in and on the way out, and the kernels fill with zeros.

use crate::data::{ArraySink, ArraySource, BoxError, Chunking, DType, Part, Shape};
use crate::resample::Options;
use crate::{Error, Result};

/// The bytes of the fill value, repeated to make eight. A value that the type cannot hold saturates.
pub fn of_fill(options: &Options, dtype: DType) -> Result<[u8; 8]> {
    macro_rules! saturated {
        ($type:ty, $label:expr) => {
            [$label.clamp(<$type>::MIN.into(), <$type>::MAX.into()) as $type; 8 / size_of::<$type>()]
        };
    }
    let mut bytes = [0; 8];
    match (dtype, options.label) {
        (DType::U32, Some(label)) => bytes = bytemuck::cast(saturated!(u32, label)),
        (DType::I32, Some(label)) => bytes = bytemuck::cast(saturated!(i32, label)),
        (DType::U64, Some(label)) => bytes = bytemuck::cast(saturated!(u64, label)),
        (DType::I64, Some(label)) => bytes = bytemuck::cast(saturated!(i64, label)),
        _ => {
            let fill = [options.double_fill; 2];
            let values = bytemuck::cast_slice(&fill[..8 / dtype.size()]);
            DType::F64.convert(values, dtype, &mut bytes).map_err(Error::data)?;
        }
    }
    Ok(bytes)
}

/// A source or a sink whose bytes are XORed with those of the fill value.
pub struct XorWithFill<T>(pub T, pub [u8; 8]);

impl<T> XorWithFill<T> {
    fn toggle(&self, bytes: &mut [u8]) {
        for value in bytes.chunks_mut(8) {
            value.iter_mut().zip(self.1).for_each(|(byte, fill)| *byte ^= fill);
        }
    }
}

impl ArraySource for XorWithFill<Box<dyn ArraySource + '_>> {
    fn shape(&self) -> &Shape {
        self.0.shape()
    }

    fn dtype(&self) -> DType {
        self.0.dtype()
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        self.0.read(part, out).map(|()| self.toggle(out))
    }

    fn chunking(&self) -> Option<Chunking> {
        self.0.chunking()
    }
}

impl ArraySink for XorWithFill<&dyn ArraySink> {
    fn shape(&self) -> &Shape {
        self.0.shape()
    }

    fn write(&self, part: &Part, dtype: DType, values: &[u8]) -> Result<(), BoxError> {
        let mut values = values.to_vec();
        self.toggle(&mut values);
        self.0.write(part, dtype, &values)
    }
}

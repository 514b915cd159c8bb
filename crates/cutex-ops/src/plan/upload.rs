//! Brings a batch to the device in the type that it is stored in, and converts it to `f32` there.

use cutex::{Buffer3d, Device, Pinned, Source, f16};
use cutex_kernels::tomo::counts::convert;

use crate::Result;
use crate::data::DType;

/// The type in which values of a stored type are uploaded. The host converts those that the device does not.
pub fn upload_dtype(stored: DType) -> DType {
    match stored {
        DType::U8 | DType::I8 | DType::U16 | DType::I16 | DType::U32 | DType::I32 | DType::F16 => stored,
        _ => DType::F32,
    }
}

/// The host's and the device's staging memory for the batches of a job.
pub enum Uploader {
    Floats(Pinned<f32>),
    Stored { dtype: DType, host: Pinned<u8>, device: Box<Buffer3d<u8>> },
}

impl Uploader {
    /// `size` is that of the largest batch.
    pub fn new(queue: &Device, stored: DType, size @ [columns, rows, planes]: [usize; 3]) -> Result<Self> {
        let (dtype, length) = (upload_dtype(stored), size.iter().product());
        if dtype == DType::F32 {
            return Ok(Self::Floats(Pinned::zeroed(queue, length)?));
        }
        let host = Pinned::zeroed(queue, length * dtype.size())?;
        let device = Buffer3d::for_overwrite(queue, [columns * dtype.size(), rows, planes])?;
        Ok(Self::Stored { dtype, host, device: Box::new(device) })
    }

    /// Has `read` fill the staging memory with a batch of this size, and queues its transfer into `output`.
    pub fn upload(
        &mut self,
        size @ [columns, rows, planes]: [usize; 3],
        read: &mut dyn FnMut(&mut [u8]) -> Result<()>,
        output: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (dtype, host, device) = match self {
            Self::Floats(host) => {
                read(bytemuck::cast_slice_mut(&mut host.as_mut_slice()?[..columns * rows * planes]))?;
                let source = Source::strided(&*host, columns, columns * rows);
                return Ok(output.region_mut([0; 3], size)?.upload(source)?);
            }
            Self::Stored { dtype, host, device } => (*dtype, host, device),
        };
        let width = columns * dtype.size();
        read(&mut host.as_mut_slice()?[..width * rows * planes])?;
        device.region_mut([0; 3], [width, rows, planes])?.upload(Source::strided(
            &*host,
            width,
            width * rows,
        ))?;
        macro_rules! convert {
            ($stored:ty) => {
                convert(device.device(), size, device.slice_as::<$stored>()?, output.out_at([0; 3], size)?)
            };
        }
        Ok(match dtype {
            DType::U8 => convert!(u8),
            DType::I8 => convert!(i8),
            DType::U16 => convert!(u16),
            DType::I16 => convert!(i16),
            DType::U32 => convert!(u32),
            DType::I32 => convert!(i32),
            _ => convert!(f16),
        }?)
    }
}

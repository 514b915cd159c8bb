//! Writes an array as the contiguous dataset `/exchange/data`.

use std::path::Path;

use anyhow::Result;
use cutex_data::{DType, Part, Shape, zeros};
use rust_hdf5::{DatatypeMessage, FillTime, H5Dataset, H5File, H5Type, LibverBound, VarLenUnicode};

use crate::metadata::{Metadata, Unit};

pub struct Hdf5Writer {
    file: H5File,
    dataset: H5Dataset,
    shape: Shape,
    dtype: DType,
}

fn datatype(dtype: DType) -> DatatypeMessage {
    match dtype {
        DType::I8 => i8::hdf5_type(),
        DType::U16 => u16::hdf5_type(),
        DType::I16 => i16::hdf5_type(),
        DType::U32 => u32::hdf5_type(),
        DType::I32 => i32::hdf5_type(),
        DType::U64 => u64::hdf5_type(),
        DType::I64 => i64::hdf5_type(),
        DType::F16 => DatatypeMessage::f16_type(),
        DType::F32 => f32::hdf5_type(),
        DType::F64 => f64::hdf5_type(),
        _ => u8::hdf5_type(),
    }
}

fn set_text(dataset: &H5Dataset, name: &str, text: &str) -> Result<()> {
    Ok(dataset.new_attr::<VarLenUnicode>().shape(()).create(name)?.write_string(text)?)
}

fn set_floats(dataset: &H5Dataset, name: &str, values: &[f64]) -> Result<()> {
    Ok(dataset.new_attr::<f64>().shape([values.len() as u64]).create(name)?.write_array(values)?)
}

impl Hdf5Writer {
    pub fn create(path: &Path, shape: &Shape, dtype: DType, metadata: &Metadata) -> Result<Self> {
        let file = H5File::options().no_locking().libver(LibverBound::Earliest).create(path)?;
        let group = file.create_group("exchange")?;
        let lengths: Vec<_> = shape.to_vec().into_iter().map(|length| length as u64).collect();
        let dataset = group
            .new_dataset::<u8>()
            .datatype(datatype(dtype))
            .shape(&lengths)
            .fill_time(FillTime::Never)
            .create("data")?;

        let rank = shape.axes().len().min(3);
        let mut axes = ["z", "y", "x"][3 - rank..].to_vec();
        if let Some(degrees) =
            metadata.degrees.as_ref().filter(|degrees| rank > 1 && degrees.len() == shape.axes()[0])
        {
            axes[0] = "theta";
            let theta = group.new_dataset::<f64>().shape([degrees.len() as u64]).create("theta")?;
            theta.write_raw(degrees)?;
            set_text(&theta, "units", "degrees")?;
        }
        axes.extend((lengths.len() > rank).then_some("c"));
        set_text(&dataset, "axes", &axes.join(":"))?;
        if let Some(spacing) = metadata.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch)) {
            let x_last = |[x, y, z]: [f64; 3]| [z, y, x];
            set_floats(&dataset, "pixel_size", &x_last(spacing.step)[3 - rank..])?;
            if let Some((unit, micrometres)) = spacing.unit.zip(spacing.in_unit(Unit::Micrometre)) {
                set_text(&dataset, "pixel_size_units", unit.symbol())?;
                set_floats(&dataset, "element_size_um", &x_last(micrometres))?;
            }
        }
        Ok(Self { file, dataset, shape: shape.clone(), dtype })
    }

    /// The values have the type of the dataset.
    pub fn write(&self, part: &Part, values: &[u8]) -> Result<()> {
        fn write<T: H5Type + bytemuck::Pod>(
            dataset: &H5Dataset,
            starts: &[u64],
            counts: &[u64],
            values: &[u8],
        ) -> Result<()> {
            if let Ok(values) = bytemuck::try_cast_slice::<u8, T>(values) {
                return Ok(dataset.write_slice(starts, counts, values)?);
            }
            let mut aligned = zeros::<T>(values.len() / size_of::<T>())?;
            bytemuck::cast_slice_mut(&mut aligned).copy_from_slice(values);
            Ok(dataset.write_slice(starts, counts, &aligned)?)
        }
        let mut region: Vec<_> = self.shape.to_vec().into_iter().map(|length| 0..length).collect();
        for (axis, range) in
            region[..self.shape.axes().len()].iter_mut().rev().skip(1).zip([&part.rows, &part.planes])
        {
            *axis = range.clone();
        }
        let (starts, counts): (Vec<_>, Vec<_>) =
            region.iter().map(|range| (range.start as u64, range.len() as u64)).unzip();
        match self.dtype.size() {
            1 => write::<u8>(&self.dataset, &starts, &counts, values),
            2 => write::<u16>(&self.dataset, &starts, &counts, values),
            4 => write::<u32>(&self.dataset, &starts, &counts, values),
            _ => write::<u64>(&self.dataset, &starts, &counts, values),
        }
    }

    pub fn finish(self) -> Result<()> {
        drop(self.dataset);
        Ok(self.file.close_no_sync()?)
    }
}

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
    write_region: WriteRegion,
}

/// The bits of an `f16`, for which the HDF5 crate has no type.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Half(u16);

// SAFETY: the datatype has the size of the struct, which has no padding and is valid with any bits.
unsafe impl H5Type for Half {
    fn hdf5_type() -> DatatypeMessage {
        DatatypeMessage::f16_type()
    }

    fn element_size() -> usize {
        size_of::<Self>()
    }
}

/// Writes values to the region with these starts and counts.
type WriteRegion = fn(&H5Dataset, &[u64], &[u64], &[u8]) -> Result<()>;

fn write_region<T: H5Type + bytemuck::Pod>(
    dataset: &H5Dataset,
    starts: &[u64],
    counts: &[u64],
    values: &[u8],
) -> Result<()> {
    let mut aligned;
    let values = if let Ok(values) = bytemuck::try_cast_slice(values) {
        values
    } else {
        aligned = zeros::<T>(values.len() / size_of::<T>())?;
        bytemuck::cast_slice_mut(&mut aligned).copy_from_slice(values);
        &aligned[..]
    };
    Ok(dataset.write_slice(starts, counts, values)?)
}

/// The HDF5 crate converts the values that it is given, so they must have exactly the dataset's type.
fn element_type(dtype: DType) -> (DatatypeMessage, WriteRegion) {
    fn of<T: H5Type + bytemuck::Pod>() -> (DatatypeMessage, WriteRegion) {
        (T::hdf5_type(), write_region::<T>)
    }
    match dtype {
        DType::I8 => of::<i8>(),
        DType::U16 => of::<u16>(),
        DType::I16 => of::<i16>(),
        DType::U32 => of::<u32>(),
        DType::I32 => of::<i32>(),
        DType::U64 => of::<u64>(),
        DType::I64 => of::<i64>(),
        DType::F16 => of::<Half>(),
        DType::F32 => of::<f32>(),
        DType::F64 => of::<f64>(),
        _ => of::<u8>(),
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
        let (datatype, write_region) = element_type(dtype);
        let dataset = group
            .new_dataset::<f64>()
            .datatype(datatype)
            .shape(&lengths)
            .fill_time(FillTime::Never)
            .create("data")?;

        let rank = shape.axes().len().min(3);
        let outer = metadata.letters.outer_of(shape).unwrap_or_default();
        let mut axes: Vec<_> = outer
            .split_inclusive(|_| true)
            .chain(["y", "x"].into_iter().skip(usize::from(rank < 2)))
            .collect();
        if let Some(degrees) =
            metadata.degrees.as_ref().filter(|degrees| rank > 1 && degrees.len() == shape.axes()[0])
        {
            axes[0] = "theta";
            let theta = group.new_dataset::<f64>().shape([degrees.len() as u64]).create("theta")?;
            theta.write_raw(degrees)?;
            set_text(&theta, "units", "degrees")?;
        }
        axes.extend((lengths.len() > axes.len()).then_some(if metadata.letters.last == Some('t') {
            "t"
        } else {
            "c"
        }));
        set_text(&dataset, "axes", &axes.join(":"))?;
        if metadata.letters.last == Some('c') {
            // Without this, three or four channels are read as the colours of a picture.
            set_text(&dataset, "channels", "separate")?;
        }
        if let Some(spacing) = metadata.spacing.filter(|spacing| spacing.unit != Some(Unit::Inch)) {
            let x_last = |[x, y, z]: [f64; 3]| [z, y, x];
            set_floats(&dataset, "pixel_size", &x_last(spacing.step)[3 - rank..])?;
            if let Some((unit, micrometres)) = spacing.unit.zip(spacing.in_unit(Unit::Micrometre)) {
                set_text(&dataset, "pixel_size_units", unit.symbol())?;
                set_floats(&dataset, "element_size_um", &x_last(micrometres))?;
            }
        }
        Ok(Self { file, dataset, shape: shape.clone(), write_region })
    }

    /// The values have the type of the dataset.
    pub fn write(&self, part: &Part, values: &[u8]) -> Result<()> {
        // With several axes before the rows, a range of planes may not be one hyperslab, so planes are written singly.
        let (axes, lengths) = (self.shape.axes(), self.shape.to_vec());
        let run = if axes.len() > 3 { 1 } else { part.planes.len() };
        for (mut plane, values) in
            part.planes.clone().step_by(run).zip(values.chunks(values.len() / part.planes.len() * run))
        {
            let (mut starts, mut counts): (Vec<_>, Vec<_>) =
                lengths.iter().map(|&length| (0, length as u64)).unzip();
            if let Some(rows) = axes.len().checked_sub(2) {
                (starts[rows], counts[rows]) = (part.rows.start as u64, part.rows.len() as u64);
                for axis in (0..rows).rev() {
                    (starts[axis], counts[axis], plane) =
                        ((plane % axes[axis]) as u64, run as u64, plane / axes[axis]);
                }
            }
            (self.write_region)(&self.dataset, &starts, &counts, values)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        drop(self.dataset);
        Ok(self.file.close_no_sync()?)
    }
}

//! NumPy's npy files: either byte order, either axis order, any real type.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use cutex::f16;
use npyz::{
    AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder,
};

use crate::array::{HostArray, Values, reserve, show};

/// NumPy itself refuses headers past 10,000 bytes.
const MAX_HEADER: usize = 1 << 16;

/// Refuses what the header's parser cannot take in its stride, and drops Python 2's `L` from integers.
fn clean_header(bytes: &[u8]) -> Result<(Vec<u8>, &[u8])> {
    let (start, length) = match *bytes {
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => bail!("it ends within its header"),
    };
    ensure!(length <= MAX_HEADER, "its header claims {length} bytes, and the limit is {MAX_HEADER}");
    let (header, data) = bytes.split_at_checked(start + length).context("it ends within its header")?;
    let mut header = header.to_vec();
    for i in start + 1..header.len() {
        if header[i] == b'L' && header[i - 1].is_ascii_digit() {
            header[i] = b' ';
        }
    }
    let text = String::from_utf8_lossy(&header[start..]);
    ensure!(text.matches(['(', '[', '{']).count() <= 2, "it holds records, not plain numbers");
    let numbers = text.split_once('(').map_or("", |(_, rest)| rest.split(')').next().unwrap_or(rest));
    let count = numbers
        .split(',')
        .filter_map(|number| number.trim().parse::<f64>().ok())
        .fold(1.0, |count, length| count * length.max(1.0));
    ensure!(count < 1e18, "its header claims the shape ({numbers}), which no file can hold");
    Ok((header, data))
}

pub fn decode(bytes: &[u8]) -> Result<HostArray> {
    let (header, data) = clean_header(bytes)?;
    let header = NpyHeader::from_reader(&header[..])
        .context("its header is not one of plain numbers, or is damaged")?;
    let DType::Plain(ty) = header.dtype() else { bail!("it holds records, not plain numbers") };
    let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
    let values = match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, 1) => read::<bool>(header, data, &shape)?.into(),
        (TypeChar::Uint, 1) => read::<u8>(header, data, &shape)?.into(),
        (TypeChar::Uint, 2) => read::<u16>(header, data, &shape)?.into(),
        (TypeChar::Uint, 4) => read::<u32>(header, data, &shape)?.into(),
        (TypeChar::Uint, 8) => read::<u64>(header, data, &shape)?.into(),
        (TypeChar::Int, 1) => read::<i8>(header, data, &shape)?.into(),
        (TypeChar::Int, 2) => read::<i16>(header, data, &shape)?.into(),
        (TypeChar::Int, 4) => read::<i32>(header, data, &shape)?.into(),
        (TypeChar::Int, 8) => read::<i64>(header, data, &shape)?.into(),
        (TypeChar::Float, 2) => read::<f16>(header, data, &shape)?.into(),
        (TypeChar::Float, 4) => read::<f32>(header, data, &shape)?.into(),
        (TypeChar::Float, 8) => read::<f64>(header, data, &shape)?.into(),
        (TypeChar::Complex, _) => {
            bail!("it holds complex numbers: save the real and the imaginary part as two arrays")
        }
        _ => bail!("its type is {ty}, and cutex reads booleans, integers, and floats of up to 64 bits"),
    };
    Ok(HostArray { shape, values })
}

fn read<T: Deserialize + Copy>(header: NpyHeader, data: &[u8], shape: &[usize]) -> Result<Vec<T>> {
    let needed = u128::from(header.len()) * size_of::<T>() as u128;
    ensure!(
        needed <= data.len() as u128,
        "it is cut short: the shape {} needs {needed} bytes, and it has {}",
        show(shape),
        data.len()
    );
    let (order, mut values) = (header.order(), reserve(shape)?);
    for value in NpyFile::with_header(header, data).data::<T>()? {
        values.push(value?);
    }
    if order == Order::C {
        return Ok(values);
    }
    // In Fortran order the first axis runs fastest.
    let stored = |index: usize| {
        shape
            .iter()
            .rev()
            .fold((index, 0), |(rest, offset), &length| (rest / length, offset * length + rest % length))
            .1
    };
    let mut reordered = reserve(shape)?;
    reordered.extend((0..values.len()).map(|index| values[stored(index)]));
    Ok(reordered)
}

pub fn encode(array: &HostArray, out: impl Write) -> Result<()> {
    fn write<T: AutoSerialize + Copy>(shape: &[usize], values: &[T], out: impl Write) -> Result<()> {
        let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
        let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
        writer.extend(values.iter().copied())?;
        Ok(writer.finish()?)
    }
    macro_rules! each {
        ($($variant:ident)*) => {
            match &array.values {
                $(Values::$variant(values) => write(&array.shape, values, out),)*
            }
        };
    }
    each!(Bool U8 I8 U16 I16 U32 I32 U64 I64 F16 F32 F64)
}

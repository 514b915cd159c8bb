//! NumPy's npy files, in either byte order and either axis order, of any real type.

use anyhow::{Context, Result, bail, ensure};
use cutex_data::{DType, Part, Shape, zeros};

use super::raw::{HOST_IS_BIG_ENDIAN, Raw};
use crate::bytes::{Bytes, unsigned};
use crate::error::{refuse, require};
use crate::input::{Channels, Input, Store};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses headers past 10,000 bytes.
const MAX_HEADER: u64 = 1 << 16;
/// The values start at a multiple of this.
const ALIGNMENT: usize = 64;

/// The text that follows a key in the header, which is a Python dictionary.
fn value<'a>(header: &'a str, key: &str) -> Result<&'a str> {
    let rest =
        header.split_once(&format!("'{key}'")).and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
    Ok(rest.with_context(|| format!("its header has no {key}"))?.trim_start())
}

/// The type, and whether it is big-endian.
fn parse_dtype(value: &str) -> Result<(DType, bool)> {
    require!(!value.starts_with('['), Unsupported, "it holds records, not plain numbers");
    let code = value.split('\'').nth(1).context("its header is damaged")?;
    let kind = code.trim_start_matches(['<', '>', '|', '=']);
    let size = kind.get(1..).and_then(|size| size.parse().ok()).unwrap_or(0);
    let dtype = match kind.chars().next() {
        Some('b') if size == 1 => Some(DType::Bool),
        Some('u') => DType::unsigned(size),
        Some('i') => DType::signed(size),
        Some('f') => DType::float(size),
        Some('c') => refuse!(
            Unsupported,
            "it holds complex numbers: save the real and the imaginary part as two arrays"
        ),
        _ => None,
    };
    let Some(dtype) = dtype else {
        refuse!(
            Unsupported,
            "its type is {code}, and cutex reads booleans, integers, and floats of up to 64 bits"
        )
    };
    Ok((dtype, if code.starts_with(['<', '>']) { code.starts_with('>') } else { HOST_IS_BIG_ENDIAN }))
}

fn parse_shape(value: &str) -> Result<Shape> {
    let (lengths, _) =
        value.strip_prefix('(').and_then(|rest| rest.split_once(')')).context("its header is damaged")?;
    // Python 2 wrote an `L` after long integers.
    let words = lengths.split_terminator(',').map(|word| word.trim().trim_end_matches('L'));
    let axes: Vec<usize> = words
        .filter(|word| !word.is_empty())
        .map(str::parse)
        .collect::<Result<_, _>>()
        .unwrap_or(vec![usize::MAX; 2]);
    let count = axes.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
    ensure!(count.is_some(), "its header claims the shape ({lengths}), which no file can hold");
    Ok(Shape::new(&axes, 1))
}

pub fn open(bytes: Bytes) -> Result<Input> {
    let start = bytes.up_to(0, MAX_HEADER + 12)?;
    ensure!(start.starts_with(MAGIC) && start.len() >= 12, "it ends within its header, or has none");
    // Version 1 has two bytes for the header's length, and later versions have four.
    let first = if start[MAGIC.len()] == 1 { 10 } else { 12 };
    let length = unsigned(&start[8..first], false);
    ensure!(length <= MAX_HEADER, "its header claims {length} bytes, and the limit is {MAX_HEADER}");
    let header = start[first..].get(..length as usize).context("it ends within its header")?;
    let header = String::from_utf8_lossy(header).replace('"', "'");

    let (dtype, is_big_endian) = parse_dtype(value(&header, "descr")?)?;
    let shape = parse_shape(value(&header, "shape")?)?;
    let mut input =
        Raw { bytes, offset: first as u64 + length, dtype, is_big_endian }.into_input(shape.clone())?;
    match value(&header, "fortran_order")? {
        order if order.starts_with("False") => {}
        order if order.starts_with("True") => {
            let mut bytes = zeros(shape.bytes(dtype)? as usize)?;
            input.read_stored(&shape.whole(), &mut bytes)?;
            input = Input::new(shape, dtype, Fortran { bytes, size: dtype.size() });
        }
        _ => bail!("its header is damaged"),
    }
    Ok(Input { channels: Channels::Undeclared, ..input })
}

/// A Fortran-order array, whose first axis varies fastest. Each row is spread over the whole file, so the array is held
/// in memory.
struct Fortran {
    bytes: Vec<u8>,
    size: usize,
}

impl Store for Fortran {
    fn read(&self, shape: &Shape, part: &Part, out: &mut [u8]) -> Result<()> {
        let (axes, (starts, length)) = (shape.axes(), shape.runs(part));
        let byte_offset = |row_major: usize| {
            let step = |(rest, offset): (usize, usize), &length: &usize| {
                (rest / length, offset * length + rest % length)
            };
            axes.iter().rev().fold((row_major, 0), step).1 * self.size
        };
        let row = shape.row_length();
        let rows =
            starts.into_iter().flat_map(|start| (start as usize..start as usize + length).step_by(row));
        for (start, out) in rows.zip(out.chunks_mut(row * self.size)) {
            let values = self.bytes[byte_offset(start)..].chunks(self.bytes.len() / row);
            out.chunks_mut(self.size)
                .zip(values)
                .for_each(|(out, value)| out.copy_from_slice(&value[..self.size]));
        }
        Ok(())
    }
}

/// Builds the header, for values in this machine's byte order.
pub fn header(shape: &Shape, dtype: DType) -> Result<Vec<u8>> {
    let order = if dtype.size() == 1 { "|" } else { ["<", ">"][usize::from(HOST_IS_BIG_ENDIAN)] };
    let (kind, size) = (&dtype.name()[..1], dtype.size());
    let lengths: String = shape.to_vec().iter().map(|length| format!("{length}, ")).collect();
    let text = format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({lengths}), }}");
    let width = (10 + text.len() + 1).next_multiple_of(ALIGNMENT) - 10 - 1;
    let text = format!("{text:width$}\n");
    Ok([MAGIC, &[1, 0], &u16::try_from(text.len())?.to_le_bytes(), text.as_bytes()].concat())
}

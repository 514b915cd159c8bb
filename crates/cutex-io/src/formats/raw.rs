//! Uncompressed row-major arrays, in a file or in memory.

use anyhow::{Result, ensure};
use cutex_data::{DType, Part, Shape};

use crate::bytes::Bytes;
use crate::error::reading;
use crate::input::{Channels, Input, Store};
use crate::metadata::Metadata;
use crate::parallel::{self, TASK_BYTES, Task};

/// Whether this machine is big-endian.
pub const HOST_IS_BIG_ENDIAN: bool = cfg!(target_endian = "big");

pub struct Raw {
    pub bytes: Bytes,
    pub offset: u64,
    pub dtype: DType,
    pub is_big_endian: bool,
}

impl Raw {
    /// The array of this shape. It is an error if the file is too short for it.
    pub fn into_input(self, shape: Shape) -> Result<Input> {
        let (needed, held) = (shape.bytes(self.dtype)?, self.bytes.length.saturating_sub(self.offset));
        ensure!(needed <= held, "it is cut short: the shape {shape} needs {needed} bytes, and it has {held}");
        Ok(Input::new(shape, self.dtype, self))
    }
}

impl Store for Raw {
    fn read(&self, shape: &Shape, part: &Part, out: &mut [u8]) -> Result<()> {
        let ((starts, length), size) = (shape.runs(part), self.dtype.size());
        let mut tasks = Vec::<Task>::new();
        for (start, run) in starts.into_iter().zip(out.chunks_mut(length * size)) {
            for (offset, out) in
                (self.offset + start * size as u64..).step_by(TASK_BYTES).zip(run.chunks_mut(TASK_BYTES))
            {
                tasks.push(Box::new(move || {
                    self.bytes.read_exact_at(offset, out)?;
                    if self.is_big_endian != HOST_IS_BIG_ENDIAN {
                        self.dtype.swap_bytes(out);
                    }
                    Ok(())
                }));
            }
        }
        parallel::run(tasks)
    }
}

/// An array that has been decoded whole.
pub fn in_memory(shape: Shape, dtype: DType, values: Vec<u8>, is_big_endian: bool) -> Result<Input> {
    Raw { bytes: values.into(), offset: 0, dtype, is_big_endian }.into_input(shape)
}

impl Input {
    /// Wraps an array in memory so that it can be used like one in a file. The values are in this machine's byte order,
    /// and `name` identifies the array in messages. Unless `declares_channels` is set, they [can be
    /// inferred](Self::infer_channels).
    #[doc(hidden)]
    pub fn from_bytes(
        name: &str,
        shape: Shape,
        declares_channels: bool,
        dtype: DType,
        values: Vec<u8>,
        metadata: Metadata,
    ) -> crate::Result<Self> {
        reading(name.as_ref(), || {
            shape.check_part(&shape.whole(), dtype, values.len())?;
            let channels = if declares_channels { Channels::Declared } else { Channels::Undeclared };
            Ok(Self {
                metadata,
                channels,
                path: name.into(),
                ..in_memory(shape, dtype, values, HOST_IS_BIG_ENDIAN)?
            })
        })
    }
}

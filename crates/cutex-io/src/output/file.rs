//! An output that is one file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::{Arc, Weak};

use anyhow::Result;
use cutex_data::{DType, Part, Shape};
use flate2::write::GzEncoder;

use super::destination::{Format, Output, check_replaceable};
use super::preview;
use super::row_major::RowMajor;
use super::temporary::TemporaryFile;
use crate::axes::PageOrder;
use crate::bytes::Bytes;
use crate::error::{Note, require};
use crate::formats::hdf5::Hdf5Writer;
use crate::formats::raw::{HOST_IS_BIG_ENDIAN, Raw};
use crate::formats::{jpeg, nifti, npy, png, tiff};
use crate::metadata::{Alpha, Metadata};

/// The space that is reserved at a time.
const RESERVATION_BYTES: u64 = 64 << 20;

pub struct FileWriter {
    temporary: TemporaryFile,
    /// The file that the values are written to. For a compressed format, this is a separate, unnamed temporary file.
    values: Arc<File>,
    layout: RowMajor,
    hdf5: Option<Hdf5Writer>,
    alpha: Alpha,
}

impl FileWriter {
    pub fn create(
        output: &Output,
        shape: &Shape,
        dtype: DType,
        metadata: &Metadata,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let header = match output.format {
            Format::Npy => npy::header(shape, dtype)?,
            Format::Tiff => tiff::header(shape, dtype, metadata)?,
            Format::Nifti | Format::NiftiGzip => nifti::header(shape, dtype, metadata, notes)?,
            Format::Jpeg => {
                let channels = preview::channels(shape, metadata.alpha);
                require!(matches!(channels, 1 | 3), Unsupported, "JPEG has no alpha channel: write a PNG");
                let fits = preview::size(shape).iter().all(|&side| side <= jpeg::MAX_SIDE);
                require!(fits, Unsupported, "a JPEG is at most {} pixels wide and high", jpeg::MAX_SIDE);
                Vec::new()
            }
            _ => Vec::new(),
        };
        let is_hdf5 = output.format == Format::Hdf5;
        let create = if is_hdf5 { TemporaryFile::named } else { TemporaryFile::new };
        let temporary = create(output.parent(), &output.path)?;
        let is_compressed = matches!(output.format, Format::NiftiGzip | Format::Png | Format::Jpeg);
        let mut values =
            if is_compressed { tempfile::tempfile_in(output.parent()) } else { temporary.file.try_clone() }?;
        values.write_all(&header)?;
        let hdf5 = temporary
            .name()
            .filter(|_| is_hdf5)
            .map(|name| Hdf5Writer::create(name, shape, dtype, metadata))
            .transpose()?;

        let (values, offset) = (Arc::new(values), header.len() as u64);
        reserve_in_background(Arc::downgrade(&values), offset + shape.bytes(dtype)?);
        let order = match output.format {
            Format::Tiff => PageOrder::new(shape, &metadata.letters, "tzc"),
            Format::Nifti | Format::NiftiGzip => {
                PageOrder::new(shape, &nifti::letters(shape, dtype, metadata), "ctz")
            }
            _ => PageOrder::plain(shape),
        };
        let layout = RowMajor { shape: shape.clone(), offset, order };
        Ok(Self { temporary, values, layout, hdf5, alpha: metadata.alpha })
    }

    pub fn write(&self, part: &Part, values: &[u8]) -> Result<()> {
        self.hdf5
            .as_ref()
            .map_or_else(|| self.layout.write(&self.values, part, values), |hdf5| hdf5.write(part, values))
    }

    pub fn finish(self, output: &Output, dtype: DType, notes: &mut Vec<Note>) -> Result<()> {
        self.hdf5.map_or(Ok(()), Hdf5Writer::finish)?;
        let bytes = Bytes::of_file(self.values.try_clone()?)?;
        let mut out = BufWriter::with_capacity(1 << 20, &self.temporary.file);
        if output.format == Format::NiftiGzip {
            let mut compressed = GzEncoder::new(&mut out, flate2::Compression::fast());
            std::io::copy(&mut bytes.reader(), &mut compressed)?;
            compressed.finish()?;
        } else if let format @ (Format::Png | Format::Jpeg) = output.format {
            let mut array = Raw { bytes, offset: 0, dtype, is_big_endian: HOST_IS_BIG_ENDIAN }
                .into_input(self.layout.shape)?;
            array.metadata.alpha = self.alpha;
            let dtypes: &[_] = if format == Format::Png { &[DType::U8, DType::U16] } else { &[DType::U8] };
            let picture = preview::picture(&array, dtypes, output.stretches, notes)?;
            if format == Format::Png {
                png::write(picture, &mut out)
            } else {
                jpeg::write(picture, &mut out)
            }?;
        }
        out.flush()?;
        drop(out);
        check_replaceable(&output.path)?;
        self.temporary.persist(&output.path)
    }
}

/// Preallocates a large file while the job starts. On a RAM disk, allocation is over a third of the cost of writing.
/// The thread stops when the writer is dropped, or if the file system does not support preallocation.
fn reserve_in_background(file: Weak<File>, bytes: u64) {
    #[cfg(target_os = "linux")]
    if bytes >= RESERVATION_BYTES {
        let _ = std::thread::Builder::new().spawn(move || {
            (0..bytes).step_by(RESERVATION_BYTES as usize).try_for_each(|offset| {
                let length = RESERVATION_BYTES.min(bytes - offset);
                rustix::fs::fallocate(
                    &*file.upgrade()?,
                    rustix::fs::FallocateFlags::KEEP_SIZE,
                    offset,
                    length,
                )
                .ok()
            })
        });
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (file, bytes, RESERVATION_BYTES);
}

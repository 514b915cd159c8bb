//! The bytes of a file, which several threads can read at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use positioned_io::ReadAt;
use tempfile::SpooledData;

use crate::error::require;

/// The most bytes that are read from a pipe, whose contents must be held in memory.
const MAX_PIPE: u64 = 1 << 32;
/// Unpacked data that is larger than this goes into a temporary file.
const MAX_UNPACKED_IN_MEMORY: usize = 4 << 20;

#[derive(Clone)]
pub struct Bytes {
    data: Arc<dyn ReadAt + Send + Sync>,
    pub length: u64,
}

impl Bytes {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Self::of_file(file);
        }
        let mut all = Vec::new();
        let length = file.take(MAX_PIPE + 1).read_to_end(&mut all)? as u64;
        require!(length <= MAX_PIPE, TooLarge, "it is a pipe of over {MAX_PIPE} bytes: save it as a file");
        Ok(all.into())
    }

    pub fn of_file(file: File) -> Result<Self> {
        Ok(Self { length: file.metadata()?.len(), data: Arc::new(file) })
    }

    /// Stores the output of a decompressor, so that it can be read in any order.
    pub fn unpack(packed: &mut dyn Read) -> Result<Self> {
        let mut unpacked = tempfile::spooled_tempfile(MAX_UNPACKED_IN_MEMORY);
        io::copy(packed, &mut unpacked).context("it cannot be unpacked")?;
        match unpacked.into_inner() {
            SpooledData::InMemory(cursor) => Ok(cursor.into_inner().into()),
            SpooledData::OnDisk(file) => Self::of_file(file),
        }
    }

    pub fn read_exact_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        anyhow::ensure!(offset.saturating_add(out.len() as u64) <= self.length, "the file is cut short");
        Ok(self.data.read_exact_at(offset, out)?)
    }

    /// Reads `length` bytes at an offset, or fewer if the file ends first.
    pub fn up_to(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let offset = offset.min(self.length);
        let mut bytes = cutex_data::zeros(length.min(self.length - offset) as usize)?;
        self.read_exact_at(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// A reader with a position of its own, which starts at 0.
    pub fn reader(&self) -> Reader {
        Reader { bytes: self.clone(), position: 0 }
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, data: Arc::new(bytes) }
    }
}

pub struct Reader {
    bytes: Bytes,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.data.read_at(self.position.min(self.bytes.length), buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.bytes.length.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The unsigned integer that up to eight bytes encode.
pub fn unsigned(bytes: &[u8], is_big_endian: bool) -> u64 {
    let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}

//! Image file directories, whose values are read when they are asked for.
//!
//! The `tiff` crate's decoder refuses a whole page for one tag that it does not expect, and drops text that is not
//! UTF-8. So the tags are read here.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use crate::bytes::{Bytes, unsigned};

/// The bytes of one value of each field type. Unknown types have 0.
const TYPE_BYTES: [u64; 19] = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
const RATIONAL: usize = 5;
const BIG_TIFF: u64 = 43;
const MAX_VALUE_BYTES: u64 = 1 << 28;

#[derive(Clone, Copy)]
pub struct Field {
    tag: u16,
    kind: usize,
    pub count: u64,
    /// The offset of the entry, which starts with its tag.
    pub entry: u64,
    /// The offset of the values.
    pub offset: u64,
    /// The bytes of each value.
    pub width: usize,
    /// The values, if they fit into the entry.
    inline: Option<[u8; 8]>,
}

#[derive(Clone)]
pub struct Directory {
    pub file: Bytes,
    pub is_big_endian: bool,
    /// The size of an offset in bytes: 4, or 8 in BigTIFF. It is also the position of the first directory's offset.
    pub word: usize,
    pub offset: u64,
    fields: Vec<Field>,
    next: u64,
}

impl Directory {
    pub fn first(file: &Bytes) -> Result<Self> {
        let mut header = [0; 16];
        file.read_exact_at(0, &mut header)?;
        let is_big_endian = header[0] == b'M';
        let word = if unsigned(&header[2..4], is_big_endian) == BIG_TIFF { 8 } else { 4 };
        let next = unsigned(&header[word..2 * word], is_big_endian);
        Self { file: file.clone(), is_big_endian, word, offset: 0, fields: Vec::new(), next }.following()
    }

    pub fn all(file: &Bytes) -> Result<Vec<Self>> {
        let mut last = Self::first(file).context("it is a damaged TIFF")?;
        let (mut all, mut seen) = (Vec::new(), HashSet::from([last.offset]));
        while last.next != 0 {
            let damaged = || format!("it is damaged after its page {}", all.len() + 1);
            ensure!(seen.insert(last.next), damaged());
            let next = last.following().with_context(damaged)?;
            all.push(std::mem::replace(&mut last, next));
        }
        all.push(last);
        Ok(all)
    }

    fn following(&self) -> Result<Self> {
        let Self { word, is_big_endian, next: offset, .. } = *self;
        let (count_bytes, entry_bytes) = (if word == 8 { 8 } else { 2 }, 4 + 2 * word);
        let mut count = [0; 8];
        self.file.read_exact_at(offset, &mut count[..count_bytes])?;
        let count = unsigned(&count[..count_bytes], is_big_endian);
        ensure!(
            offset > 0 && count <= u16::MAX.into(),
            "a directory claims {count} tags at the offset {offset}"
        );
        let mut entries = vec![0; count as usize * entry_bytes + word];
        let start = offset + count_bytes as u64;
        self.file.read_exact_at(start, &mut entries)?;

        let number = |bytes: &[u8]| unsigned(bytes, is_big_endian);
        let field = |(entry, bytes): (u64, &[u8])| {
            let (kind, count, value) =
                (number(&bytes[2..4]) as usize, number(&bytes[4..4 + word]), &bytes[4 + word..]);
            let width = TYPE_BYTES.get(kind).copied().unwrap_or(0);
            let inline = (count.saturating_mul(width) <= word as u64)
                .then(|| std::array::from_fn(|i| value[i % word]));
            let offset = if inline.is_some() { entry + 4 + word as u64 } else { number(value) };
            Field {
                tag: number(&bytes[..2]) as u16,
                kind,
                count,
                entry,
                offset,
                width: width as usize,
                inline,
            }
        };
        let fields =
            (start..).step_by(entry_bytes).zip(entries.chunks_exact(entry_bytes)).map(field).collect();
        let next = number(&entries[entries.len() - word..]);
        Ok(Self { file: self.file.clone(), is_big_endian, word, offset, fields, next })
    }

    pub fn field(&self, tag: u16) -> Option<Field> {
        self.fields.iter().find(|field| field.tag == tag && field.width > 0).copied()
    }

    /// The bytes of a tag's first values.
    fn bytes(&self, field: Field, count: u64) -> Result<Vec<u8>> {
        let length = field.count.min(count).saturating_mul(field.width as u64);
        if let Some(inline) = field.inline {
            return Ok(inline[..length as usize].to_vec());
        }
        let is_within = length <= MAX_VALUE_BYTES && field.offset.saturating_add(length) <= self.file.length;
        ensure!(is_within, "the file is cut short, or its tag {} is damaged", field.tag);
        self.file.up_to(field.offset, length)
    }

    fn first_numbers(&self, tag: u16, count: u64) -> Result<Vec<u64>> {
        let Some(field) = self.field(tag) else { return Ok(Vec::new()) };
        Ok(self
            .bytes(field, count)?
            .chunks(field.width)
            .map(|bytes| unsigned(bytes, self.is_big_endian))
            .collect())
    }

    /// The unsigned integers of a tag. There are none if it is absent.
    pub fn numbers(&self, tag: u16) -> Result<Vec<u64>> {
        self.first_numbers(tag, u64::MAX)
    }

    pub fn number(&self, tag: u16) -> Result<Option<u64>> {
        Ok(self.first_numbers(tag, 1)?.pop())
    }

    /// The text of a tag, which is empty if it is absent.
    pub fn text(&self, tag: u16) -> Result<String> {
        let bytes = self.field(tag).map_or(Ok(Vec::new()), |field| self.bytes(field, u64::MAX))?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
    }

    pub fn rational(&self, tag: u16) -> Option<f64> {
        let bytes = self.bytes(self.field(tag).filter(|field| field.kind == RATIONAL)?, 1).ok()?;
        let (numerator, denominator) = bytes.split_at_checked(4)?;
        Some(
            unsigned(numerator, self.is_big_endian) as f64 / unsigned(denominator, self.is_big_endian) as f64,
        )
    }
}

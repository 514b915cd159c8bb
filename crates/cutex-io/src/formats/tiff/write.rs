//! Starts a file with all of its directories, so that the values can follow in one run and be written in any order.

use std::fmt::Write;
use std::io::Cursor;

use anyhow::Result;
use cutex_data::{DType, Shape};
use tiff::encoder::{Rational, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::Tag;

use crate::error::Note;
use crate::metadata::{Metadata, Spacing, Unit};

/// Builds the header and the directories, for values in this machine's byte order. BigTIFF is used only if the file
/// needs it. The pages are in ImageJ's order: time points, then slices, then channels.
pub fn header(shape: &Shape, dtype: DType, metadata: &Metadata) -> Result<Vec<u8>> {
    let start = directories::<TiffKindBig>(shape, dtype, metadata, 0)?.len().next_multiple_of(16);
    let is_big = start as u64 + shape.bytes(dtype)? > u32::MAX.into();
    let write = if is_big { directories::<TiffKindBig> } else { directories::<TiffKindStandard> };
    let mut bytes = write(shape, dtype, metadata, start as u64)?;
    bytes.resize(start, 0);
    Ok(bytes)
}

/// The description from which ImageJ takes the axes, the unit and the spacing of the slices.
fn imagej_description(shape: &Shape, pages: usize, metadata: &Metadata) -> Result<String> {
    let stack = metadata.hyperstack.clone().unwrap_or_default();
    let mut text = format!("ImageJ=1.11a\nimages={pages}\n");
    let [channels, slices, frames] = ['c', 'z', 't'].map(|letter| metadata.letters.length(shape, letter));
    if channels > 1 {
        writeln!(
            text,
            "channels={channels}\nhyperstack=true\nmode={}",
            stack.mode.as_deref().unwrap_or("composite")
        )?;
    }
    for (key, count) in [("slices", slices), ("frames", frames)].into_iter().filter(|&(_, count)| count > 1) {
        writeln!(text, "{key}={count}")?;
    }
    if channels == 1 && slices > 1 && frames > 1 {
        writeln!(text, "hyperstack=true")?;
    }
    if let Some(spacing) = metadata.spacing {
        spacing.unit.map_or(Ok(()), |unit| writeln!(text, "unit={}", unit.symbol()))?;
        writeln!(text, "spacing={}", spacing.step[2])?;
    }
    stack.frame_interval.map_or(Ok(()), |interval| writeln!(text, "finterval={interval}"))?;
    stack.time_unit.map_or(Ok(()), |unit| writeln!(text, "tunit={unit}"))?;
    Ok(text)
}

/// A resolution is a fraction of 32-bit numbers, so a pixel size far from 1 is converted to a unit that suits it. If there is
/// no such unit, the size is left out.
pub fn storable(spacing: Spacing, notes: &mut Vec<Note>) -> Option<Spacing> {
    let converted = |unit| Some(Spacing::new(spacing.in_unit(unit)?, Some(unit)));
    let mut candidates =
        [Some(spacing), converted(Unit::Nanometre), converted(Unit::Metre)].into_iter().flatten();
    let fitting = candidates.find(|spacing| spacing.step[..2].iter().all(|step| (1e-9..=1e9).contains(step)));
    if fitting.is_none() {
        notes.push(Note(format!(
            "a TIFF cannot record a pixel size of {:e}, so it is left out",
            spacing.step[0]
        )));
    }
    fitting
}

/// The resolution in pixels per unit length, as the closest fraction whose terms fit into 32 bits.
fn resolution(step: f64) -> Rational {
    // These are the convergents of the continued fraction.
    let (mut previous, mut current, mut rest) = ([0.0, 1.0], [1.0, 0.0], step.recip());
    loop {
        let next = [0, 1].map(|term| rest.floor() * current[term] + previous[term]);
        if !next.iter().all(|&term| term <= u32::MAX.into()) {
            return Rational { n: (current[0] as u32).max(1), d: (current[1] as u32).max(1) };
        }
        (previous, current, rest) = (current, next, rest.fract().recip());
    }
}

fn directories<K: TiffKind>(shape: &Shape, dtype: DType, metadata: &Metadata, start: u64) -> Result<Vec<u8>> {
    let [columns, rows, planes] = shape.size();
    let (channels, samples) =
        if metadata.letters.last.is_some() { (shape.channels(), 1) } else { (1, shape.channels()) };
    let page_bytes = (rows * columns * samples * dtype.size()) as u64;
    let format: u16 = if dtype.is_float() { 3 } else { 1 + u16::from(dtype.is_signed()) };
    let step = metadata.spacing.map_or([1.0; 3], |spacing| spacing.step);
    let unit: u16 = match metadata.spacing.and_then(|spacing| spacing.unit) {
        Some(Unit::Inch) => 2,
        Some(Unit::Centimetre) => 3,
        _ => 1,
    };
    let is_hyperstack = metadata.hyperstack.is_some()
        || ['c', 't'].iter().any(|&letter| metadata.letters.length(shape, letter) > 1);
    // Dots per inch need no description, unless the slices have a spacing of their own.
    let is_described =
        is_hyperstack || (metadata.spacing.is_some() && (unit != 2 || (planes > 1 && step[2] != step[0])));

    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::<_, K>::new_generic(&mut bytes)?;
    for page in 0..(planes * channels) as u64 {
        let mut directory = encoder.image_directory()?;
        directory.write_tag(Tag::ImageWidth, u32::try_from(columns)?)?;
        directory.write_tag(Tag::ImageLength, u32::try_from(rows)?)?;
        directory.write_tag(Tag::RowsPerStrip, u32::try_from(rows)?)?;
        directory.write_tag(Tag::SamplesPerPixel, samples as u16)?;
        directory.write_tag(Tag::BitsPerSample, &vec![8 * dtype.size() as u16; samples][..])?;
        directory.write_tag(Tag::SampleFormat, &vec![format; samples][..])?;
        // The page is uncompressed, and grey or RGB.
        directory.write_tag(Tag::Compression, 1u16)?;
        directory.write_tag(Tag::PhotometricInterpretation, if samples < 3 { 1u16 } else { 2 })?;
        directory.write_tag(Tag::XResolution, resolution(step[0]))?;
        directory.write_tag(Tag::YResolution, resolution(step[1]))?;
        directory.write_tag(Tag::ResolutionUnit, unit)?;
        if samples.is_multiple_of(2) {
            directory.write_tag(Tag::ExtraSamples, metadata.alpha as u16)?;
        }
        if let Some(orientation) = metadata.orientation {
            directory.write_tag(Tag::Orientation, orientation)?;
        }
        if page == 0 && is_described {
            directory.write_tag(
                Tag::ImageDescription,
                &imagej_description(shape, planes * channels, metadata)?[..],
            )?;
        }
        directory.write_tag(Tag::StripOffsets, K::convert_offset(start + page * page_bytes)?)?;
        directory.write_tag(Tag::StripByteCounts, K::convert_offset(page_bytes)?)?;
        directory.finish()?;
    }
    Ok(bytes.into_inner())
}

//! Reads the pages of a file as one array.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use cutex_data::{Chunking, Part, Shape, zeros};

use super::axes::{Axes, Pages, letters_with_last_axis};
use super::description::Description;
use super::directory::Directory;
use super::page::{Page, interleave};
use super::{calibration, tags};
use crate::bytes::Bytes;
use crate::error::require;
use crate::input::{Channels, Input, Store};
use crate::parallel::{self, TASK_BYTES, Task};

/// The highest compression ratio that is accepted as plausible. Only blank images reach it.
const MAX_RATIO: u64 = 4096;
/// A compressed array of up to this many bytes is accepted whatever the size of its file.
const ALWAYS_PLAUSIBLE: u64 = 1 << 28;

/// The pages that are not thumbnails. They must all have the same size and type.
fn pages(bytes: &Bytes) -> Result<(Vec<Page>, Description)> {
    let directories = Directory::all(bytes)?;
    let description = Description::new(directories[0].text(tags::IMAGE_DESCRIPTION)?);
    let (last, mut pages) = (directories.len() - 1, Vec::<Page>::new());
    for (index, directory) in directories.into_iter().enumerate() {
        let is_thumbnail = directory.number(tags::NEW_SUBFILE_TYPE)?.is_some_and(|kind| kind & 1 == 1);
        if is_thumbnail && (!pages.is_empty() || index < last) {
            continue;
        }
        let page = Page::new(directory, matches!(description, Description::ImageJ(_)))?;
        let (kind, first) = (page.to_string(), pages.first().unwrap_or(&page).to_string());
        require!(
            kind == first,
            Unsupported,
            "its page {} is {kind}, and its first is {first}",
            pages.len() + 1
        );
        pages.push(page);
    }
    Ok((pages, description))
}

pub fn open(bytes: Bytes) -> Result<Input> {
    let (pages, description) = pages(&bytes)?;
    let (first, mut notes) = (&pages[0], Vec::new());
    let metamorph_planes =
        first.directory.field(tags::METAMORPH_UIC2).filter(|_| pages.len() == 1).map(|field| field.count);
    let samples = first.directory.number(tags::SAMPLES_PER_PIXEL)?.unwrap_or(1) as usize;
    let stored = Pages {
        directories: pages.len(),
        samples,
        page_axes: [first.rows, first.columns, samples].iter().filter(|&&length| length > 1).count(),
        depth: first.directory.number(tags::IMAGE_DEPTH)?.or(metamorph_planes).unwrap_or(1).max(1) as usize,
        is_contiguous: first.is_contiguous(),
    };
    let axes = Axes::new(&description, &stored, &mut notes)?;
    let shape =
        Shape::new(&[&axes.outer[..], &[first.rows, first.columns]].concat(), first.channels * axes.channels);
    let plausible =
        if first.is_direct() { bytes.length } else { (bytes.length * MAX_RATIO).max(ALWAYS_PLAUSIBLE) };
    ensure!(
        shape.bytes(first.dtype)? <= plausible,
        "it is cut short: it claims the shape {shape}, which its {} bytes cannot hold",
        bytes.length
    );

    let metadata = calibration::metadata(&first.directory, &description, &axes)?;
    let chunking = (!first.is_direct()).then(|| Chunking::new(1, first.band_rows));
    // tifffile writes a stack of three or four planes as planar RGB, and in ImageJ mode it labels any planes as
    // channels.
    let may_be_frames =
        axes.channels > 1 || (first.is_planar && matches!(description, Description::Shaped(_)));
    let channels = if may_be_frames { Channels::MayBeFrames } else { Channels::Declared };
    let (dtype, page_axes) = (first.dtype, axes.page_axes.clone());
    let mut input = Input {
        chunking,
        metadata,
        notes,
        channels,
        page_axes,
        ..Input::new(shape, dtype, Stack { pages, axes })
    };
    let lacks = |key: &str| description.get::<f64>(key).is_none();
    if input.metadata.letters.outer.contains('z') && !lacks("PhysicalSizeX") && lacks("PhysicalSizeZ") {
        input.note("the OME description has no spacing for the slices, so it is taken to be 1");
    }
    if input.metadata.orientation.is_some() {
        input.note("some viewers turn this TIFF by its Orientation tag; cutex takes it as it is stored");
    }
    if let Some(letters) = letters_with_last_axis(&description).filter(|_| samples == 1) {
        // A description that does not fit the pages is ignored.
        input = input.clone().with_axis_letters(&letters).unwrap_or(input);
    }
    Ok(calibration::calibrate(input, &description))
}

struct Stack {
    pages: Vec<Page>,
    axes: Axes,
}

impl Stack {
    fn read_page(&self, page: usize, rows: Range<usize>, out: &mut [u8]) -> Result<()> {
        // ImageJ (past 4 GB), MetaMorph and tifffile can write one directory, with the other planes stored after the
        // first.
        let (index, further) = if self.pages.len() == 1 { (0, page) } else { (page, 0) };
        self.pages[index]
            .read(further, rows, out)
            .with_context(|| format!("its page {} cannot be decoded", page + 1))
    }

    fn read_plane(&self, plane: usize, rows: Range<usize>, out: &mut [u8]) -> Result<()> {
        let (channels, size) = (self.axes.channels, self.pages[0].dtype.size());
        if channels == 1 {
            return self.read_page(self.axes.page(plane, 0), rows, out);
        }
        let mut values = zeros(out.len() / channels)?;
        for channel in 0..channels {
            self.read_page(self.axes.page(plane, channel), rows.clone(), &mut values)?;
            interleave(&values, size, &mut out[channel * size..], channels * size);
        }
        Ok(())
    }
}

impl Store for Stack {
    fn read(&self, _: &Shape, part: &Part, mut out: &mut [u8]) -> Result<()> {
        let (first, all_bytes, mut tasks) = (&self.pages[0], out.len(), Vec::<Task>::new());
        let row_bytes = all_bytes / part.lines();
        let band_rows = if first.is_direct() { 1 } else { first.band_rows };
        let task_rows = (TASK_BYTES / row_bytes).max(1).next_multiple_of(band_rows);
        for plane in part.planes.clone() {
            for task in part.rows.start / task_rows..part.rows.end.div_ceil(task_rows) {
                let rows = part.rows.start.max(task * task_rows)..part.rows.end.min((task + 1) * task_rows);
                let own;
                (own, out) = out.split_at_mut(rows.len() * row_bytes);
                tasks.push(Box::new(move || self.read_plane(plane, rows, own)));
            }
        }
        parallel::run_at_most(parallel::decoders(band_rows * row_bytes, all_bytes), tasks)
    }
}

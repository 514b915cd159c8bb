//! Which planes and channels a file's pages are, according to its description.

use anyhow::{Result, ensure};

use super::description::Description;
use crate::error::{Note, require};

/// The most channels of a pixel.
pub const MAX_CHANNELS: usize = 4;

pub struct Axes {
    pub planes: usize,
    /// The channels that have a page each.
    pub channels: usize,
    pub is_time_series: bool,
    channel_is_fastest: bool,
    /// The page of each channel of each plane, if the description lists those.
    listed: Vec<usize>,
}

/// The pages that a file has.
pub struct Pages {
    pub directories: usize,
    /// The samples of a pixel in one page.
    pub samples: usize,
    /// How many of a page's rows, columns and samples number more than one.
    pub page_axes: usize,
    /// The planes that the tags of the first directory claim.
    pub depth: usize,
    /// Whether the first page is one uncompressed run of bytes, which more pages can follow without a directory.
    pub is_contiguous: bool,
}

/// OME's `TiffData` elements, each of which gives a run of pages to the planes from one on.
fn listed_pages(
    description: &Description,
    channels: usize,
    pages: usize,
    channel_is_fastest: bool,
) -> Result<Vec<usize>> {
    let (runs, planes) = (description.elements("TiffData"), pages / channels);
    let mut listed = vec![usize::MAX; if runs.is_empty() { 0 } else { pages }];
    for run in runs {
        let [page, z, time, channel] =
            ["IFD", "FirstZ", "FirstT", "FirstC"].map(|key| run.get(key).unwrap_or(0).min(pages));
        let count = run
            .get("PlaneCount")
            .or(run.get("NumPlanes"))
            .unwrap_or(if run.get::<usize>("IFD").is_some() { 1 } else { pages });
        let first =
            if channel_is_fastest { (z + time) * channels + channel } else { channel * planes + z + time };
        for (index, page) in (first..pages).zip(page..pages).take(count) {
            listed[if channel_is_fastest { index } else { index % planes * channels + index / planes }] =
                page;
        }
    }
    ensure!(!listed.contains(&usize::MAX), "its OME description gives no page to some of its planes");
    Ok(listed)
}

impl Axes {
    pub fn new(description: &Description, stored: &Pages, notes: &mut Vec<Note>) -> Result<Self> {
        let counts = |keys: [&str; 3]| keys.map(|key| description.get(key).unwrap_or(1));
        let (mut pages, mut channel_is_fastest) = (stored.directories.saturating_mul(stored.depth), true);
        let mut claimed = [1, pages, 1];
        match description {
            Description::ImageJ(_) => {
                pages = pages.max(description.get("images").unwrap_or(0));
                claimed = counts(["channels", "slices", "frames"]);
            }
            Description::Ome(text) => {
                let series = text.matches("Image ID=").count().max(text.matches("<Image ").count());
                require!(
                    series < 2 || pages == 1,
                    Unsupported,
                    "it has a fourth dimension ({series} OME series): save one of them"
                );
                claimed = counts(["SizeC", "SizeZ", "SizeT"]);
                claimed[0] = (claimed[0] / stored.samples).max(1);
                // With one of Z and T absent, C is the faster unless the other one comes before it.
                let order: String = description.get("DimensionOrder").unwrap_or_default();
                channel_is_fastest = order.find('C') < order.find(if claimed[1] > 1 { 'Z' } else { 'T' });
            }
            Description::Shaped(json) => {
                let axes: Vec<usize> = serde_json::from_value(json["shape"].clone()).unwrap_or_default();
                let axes: Vec<_> = axes.into_iter().filter(|&length| length > 1).collect();
                let outer = &axes[..axes.len().saturating_sub(stored.page_axes)];
                if let [outer @ .., inner] = outer {
                    claimed =
                        [1, *inner, outer.iter().fold(1, |all: usize, &length| all.saturating_mul(length))];
                }
                if json["truncated"] == true {
                    pages = pages.max(claimed[1].saturating_mul(claimed[2]));
                }
            }
            Description::Other => {}
        }
        if pages > stored.directories {
            let directories = stored.directories;
            ensure!(
                directories == 1 || stored.depth > 1,
                "it is cut short: it has {directories} of its {pages} pages"
            );
            require!(
                directories == 1 && stored.is_contiguous,
                Unsupported,
                "its {pages} planes are tiled or compressed volumes within a page, or are missing: save it with a page for each plane"
            );
        }

        // A description that does not fit the pages belongs to another file, or to a set of files.
        let described = claimed.iter().fold(1, |all: usize, &count| all.saturating_mul(count));
        if described > pages {
            notes.push(Note(format!(
                "the TIFF's description speaks of {described} pages, and the file has {pages}"
            )));
        }
        let [channels, slices, frames] = if described == pages { claimed } else { [1, pages, 1] };
        require!(
            slices == 1 || frames == 1,
            Unsupported,
            "it has a fourth dimension ({frames} stacks of {slices} slices): save one of them"
        );
        let listed = if described == pages {
            listed_pages(description, channels, pages, channel_is_fastest)?
        } else {
            Vec::new()
        };
        let is_time_series = frames > 1 && !matches!(description, Description::Shaped(_));
        if channels > MAX_CHANNELS || stored.samples > 1 {
            require!(
                channels == 1 || channels == pages,
                Unsupported,
                "it has a fourth dimension ({channels} channels of a stack): save one of them"
            );
            if channels > 1 {
                notes.push(Note(format!(
                    "the TIFF calls its {pages} pages channels; they are taken for slices"
                )));
            }
            return Ok(Self { planes: pages, channels: 1, is_time_series, channel_is_fastest, listed });
        }
        Ok(Self { planes: slices * frames, channels, is_time_series, channel_is_fastest, listed })
    }

    pub fn page(&self, plane: usize, channel: usize) -> usize {
        if let Some(&page) = self.listed.get(plane * self.channels + channel) {
            return page;
        }
        if self.channel_is_fastest { plane * self.channels + channel } else { channel * self.planes + plane }
    }
}

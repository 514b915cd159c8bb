//! Maps a file's pages to planes and channels, according to its description.

use std::cmp::Reverse;

use anyhow::{Result, ensure};

use super::description::Description;
use crate::axes::AxisLetters;
use crate::error::{Note, require};

/// The most channels of a pixel.
pub const MAX_CHANNELS: usize = 4;

pub struct Axes {
    /// The lengths of the axes before the rows. Those of the length 1 are left out.
    pub outer: Vec<usize>,
    /// The number of channels that are stored as separate pages and read as the last axis.
    pub channels: usize,
    pub letters: AxisLetters,
    /// The axes of the pages, slowest first.
    pub page_axes: String,
    /// The page number of each channel of each plane. It is empty if the pages are already in that order.
    listed: Vec<usize>,
}

/// The letter and the length of each axis of the pages, slowest first. The letter is `?` if the file does not say.
type PageAxes = Vec<(char, usize)>;

/// The number of pages that these axes describe.
fn count(claim: &[(char, usize)]) -> usize {
    claim.iter().fold(1, |all, axis| all.saturating_mul(axis.1))
}

/// The stride of an axis, in pages.
fn stride(claim: &PageAxes, letter: char) -> usize {
    claim.iter().position(|axis| axis.0 == letter).map_or(0, |axis| count(&claim[axis + 1..]))
}

/// The pages that a file has.
pub struct Pages {
    pub directories: usize,
    /// The samples of a pixel in one page.
    pub samples: usize,
    /// How many of a page's dimensions (rows, columns and samples) are longer than 1.
    pub page_axes: usize,
    /// The planes that the tags of the first directory claim.
    pub depth: usize,
    /// Whether the first page is one uncompressed run of bytes, which more pages can follow without a directory.
    pub is_contiguous: bool,
}

/// Lists each plane's page from OME's `TiffData` elements, each of which maps a run of pages to consecutive planes.
fn listed_pages(description: &Description, claim: &PageAxes) -> Result<Vec<usize>> {
    let (runs, pages) = (description.elements("TiffData"), count(claim));
    if runs.is_empty() {
        return Ok((0..pages).collect());
    }
    let mut listed = vec![usize::MAX; pages];
    for run in runs {
        let number = |key: &str| run.get(key).unwrap_or(0).min(pages);
        let count = run
            .get("PlaneCount")
            .or(run.get("NumPlanes"))
            .unwrap_or(if run.get::<usize>("IFD").is_some() { 1 } else { pages });
        let axes = [('z', "FirstZ"), ('t', "FirstT"), ('c', "FirstC")];
        let first = axes.iter().fold(0, |first: usize, &(letter, key)| {
            first.saturating_add(number(key).saturating_mul(stride(claim, letter)))
        });
        for (index, page) in (first..pages).zip(number("IFD")..pages).take(count) {
            listed[index] = page;
        }
    }
    ensure!(!listed.contains(&usize::MAX), "its OME description gives no page to some of its planes");
    Ok(listed)
}

/// The axes that tifffile records, without those of a page.
fn shaped_claim(json: &serde_json::Value, stored: &Pages) -> PageAxes {
    let lengths: Vec<usize> = serde_json::from_value(json["shape"].clone()).unwrap_or_default();
    let letters = json["axes"]
        .as_str()
        .filter(|letters| letters.len() == lengths.len())
        .unwrap_or("")
        .to_ascii_lowercase();
    let mut claim: PageAxes =
        letters.chars().chain(std::iter::repeat('?')).zip(lengths).filter(|axis| axis.1 > 1).collect();
    claim.truncate(claim.len().saturating_sub(stored.page_axes));
    if !claim.iter().all(|axis| "tzc".contains(axis.0) && letters.matches(axis.0).count() == 1) {
        claim.iter_mut().for_each(|axis| axis.0 = '?');
    }
    claim
}

/// The letters of tifffile's array, if it has channels or time points after `yx`. Unless those are colours, tifffile stores
/// them as the columns of a page, with a page for each row.
pub fn letters_with_last_axis(description: &Description) -> Option<String> {
    let Description::Shaped(json) = description else { return None };
    let axes = json["axes"].as_str()?.to_ascii_lowercase();
    let named = axes.chars().zip(json["shape"].as_array()?).filter(|(_, length)| **length != 1);
    let letters: String = named.map(|(letter, _)| if letter == 's' { 'c' } else { letter }).collect();
    AxisLetters::parse(&letters)?.last.map(|_| letters)
}

impl Axes {
    pub fn new(description: &Description, stored: &Pages, notes: &mut Vec<Note>) -> Result<Self> {
        let length = |key: &str| description.get(key).unwrap_or(1);
        let mut pages = stored.directories.saturating_mul(stored.depth);
        let mut claim = match description {
            Description::ImageJ(_) => {
                pages = pages.max(description.get("images").unwrap_or(0));
                vec![('t', length("frames")), ('z', length("slices")), ('c', length("channels"))]
            }
            Description::Ome(text) => {
                let series = text.matches("Image ID=").count().max(text.matches("<Image ").count());
                require!(
                    series < 2 || pages == 1,
                    Unsupported,
                    "it has {series} OME series: save one of them"
                );
                let order: String = description.get("DimensionOrder").unwrap_or_default();
                let mut claim = vec![
                    ('c', (length("SizeC") / stored.samples).max(1)),
                    ('t', length("SizeT")),
                    ('z', length("SizeZ")),
                ];
                claim.sort_by_key(|axis| Reverse(order.find(axis.0.to_ascii_uppercase())));
                claim
            }
            Description::Shaped(json) => {
                let claim = shaped_claim(json, stored);
                if json["truncated"] == true {
                    pages = pages.max(count(&claim));
                }
                claim
            }
            Description::Other => Vec::new(),
        };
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
        let described = count(&claim);
        if described > pages {
            notes.push(Note(format!(
                "the TIFF's description speaks of {described} pages, and the file has {pages}"
            )));
        }
        if described != pages {
            claim = vec![('?', pages)];
        }
        claim.retain(|axis| axis.1 > 1);
        let mut axes = Self {
            outer: Vec::new(),
            channels: 1,
            letters: AxisLetters::default(),
            page_axes: String::new(),
            listed: Vec::new(),
        };
        if claim.iter().any(|axis| axis.0 == '?') {
            axes.outer = claim.iter().map(|axis| axis.1).collect();
            return Ok(axes);
        }
        axes.page_axes = claim.iter().map(|axis| axis.0).collect();
        // A tifffile "shaped" file holds an array, whose axis order is kept. A hyperstack is read in ImageJ's order.
        let mut wanted = claim.clone();
        if !matches!(description, Description::Shaped(_)) {
            wanted.sort_by_key(|axis| "tzc".find(axis.0));
            if matches!(description, Description::Ome(_)) && pages <= stored.directories {
                let listed = listed_pages(description, &claim)?;
                let place = |index: usize| -> usize {
                    wanted
                        .iter()
                        .map(|&(letter, length)| {
                            index / stride(&wanted, letter) % length * stride(&claim, letter)
                        })
                        .sum()
                };
                axes.listed = (0..pages).map(|index| listed[place(index)]).collect();
            }
            if let Some(&('c', channels)) =
                wanted.last().filter(|axis| axis.1 <= MAX_CHANNELS && stored.samples == 1)
            {
                (axes.channels, axes.letters.last) = (channels, Some('c'));
                wanted.pop();
            }
        }
        (axes.letters.outer, axes.outer) = wanted.into_iter().unzip();
        Ok(axes)
    }

    pub fn page(&self, plane: usize, channel: usize) -> usize {
        let index = plane * self.channels + channel;
        self.listed.get(index).copied().unwrap_or(index)
    }
}

//! The scratch memory of the kernels with half weights, and its sizes.

use cutex::{Buffer1d, Buffer3d, D1, Device, Half2, Slice};
use cutex_kernels::tomo::half::fragments::{
    BLOCK_WIDTH, CHUNK, Fragment, LINES, QUADS, WINDOW, block_height,
};
use cutex_kernels::tomo::half::images::ImageLayout;
use cutex_kernels::tomo::half::peak::{Peak, find_peak};
use cutex_kernels::tomo::view::{Projections, Rays};

use crate::Result;
use crate::error::ensure;
use crate::plan::row_bytes;
use crate::tomo::scratch::Scratch;

/// With a pitch that is an odd multiple of this, neighbouring rows of the widest texels use different banks of the cache.
const PITCH_TEXELS: usize = 4;

#[derive(Debug, Default)]
pub struct HalfScratch {
    pub(super) peak: PeakScratch,
    pub(super) texels: Scratch<Buffer1d<Half2>>,
    pub(super) fragments: Scratch<Buffer3d<Fragment>>,
}

#[derive(Debug, Default)]
pub(super) struct PeakScratch(Scratch<Buffer1d<u32>>);

impl PeakScratch {
    /// Queues the search for the largest magnitude in some batches. If `rays` is given, the adjoint's weights are applied.
    pub fn find(
        &mut self,
        device: &Device,
        batches: &[Projections],
        rays: Slice<D1, Rays>,
    ) -> Result<Peak<'_>> {
        let peak = self.0.at_least(device, [1; 3])?;
        peak.fill(0)?;
        for &from in batches {
            let extent = [from.data.size()[0], from.rows, from.views].map(|length| length as usize);
            find_peak(device, extent, from, rays, peak.atomics())?;
        }
        Ok(Peak(peak.slice()))
    }
}

/// The pitch and the height of an image of this size.
fn padded(size: [usize; 2]) -> [usize; 2] {
    let [width, height] = size.map(|length| ImageLayout::padded(length as u32) as usize);
    [(width + PITCH_TEXELS).next_multiple_of(2 * PITCH_TEXELS) - PITCH_TEXELS, height]
}

pub fn image_bytes(turns: usize, size: [usize; 2]) -> usize {
    padded(size).iter().product::<usize>() * turns.max(2) * size_of::<Half2>()
}

/// The layout of some images, and the extent of the launch that packs them.
pub(super) fn image_layout(
    first: [usize; 2],
    size: [usize; 2],
    layers: usize,
) -> Result<(ImageLayout, [usize; 3])> {
    let [pitch, height] = padded(size);
    ensure!(
        u32::try_from(4 * pitch * height * layers).is_ok(),
        Limit,
        "{layers} images of the size {size:?} are too many for half weights: give the job less memory"
    );
    let [first, size] = [first, size].map(|pair| pair.map(|length| length as u32));
    Ok((ImageLayout::new(first, size, pitch as u32, layers as u32), [pitch, height, layers]))
}

/// How the fragments of some slices are divided among the blocks.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    /// The number of chunks that a warp takes.
    pub per_warp: usize,
    count: usize,
}

impl Chunks {
    /// A warp takes `most` chunks, unless that would leave some of them empty.
    pub fn new(slices: usize, most: usize) -> Self {
        let count = slices.div_ceil(CHUNK as usize);
        Self { per_warp: if count.is_multiple_of(most) { most } else { 1 }, count }
    }

    /// The size of the fragments of `cells` cells in each of `lines` lines.
    pub fn size(self, cells: usize, lines: usize) -> [usize; 3] {
        [
            cells.next_multiple_of(WINDOW as usize) * QUADS as usize,
            self.count,
            lines.next_multiple_of(LINES as usize),
        ]
    }

    pub fn bytes(self, device: &Device, cells: usize, lines: usize) -> usize {
        let [width, height, depth] = self.size(cells, lines);
        row_bytes(device, width * size_of::<Fragment>()) * height * depth
    }

    /// The extent of a launch with `width` x `height` outputs in each slice.
    pub fn extent(self, threads: u32, [width, height]: [usize; 2]) -> [usize; 3] {
        let [x, y] = [width.div_ceil(BLOCK_WIDTH as usize), height.div_ceil(block_height(threads) as usize)];
        [x * threads as usize, y, self.count / self.per_warp]
    }
}

impl Scratch<Buffer1d<Half2>> {
    /// Storage for images with `turns` channels, which are packed by a launch of this extent.
    pub(super) fn for_images(
        &mut self,
        device: &Device,
        turns: usize,
        extent: [usize; 3],
    ) -> Result<&mut Buffer1d<Half2>> {
        self.at_least(device, [extent.iter().product::<usize>() * turns.max(2), 1, 1])
    }
}

/// Evaluates an expression with `$name` bound to the `Turns` type for a number of rotations that is known only at run
/// time.
macro_rules! with_turns {
    ($turns:expr, $name:ident => $body:expr) => {
        with_turns!($turns, $name => $body; 1 => Whole, 2 => Halves, _ => Quarters)
    };
    ($turns:expr, $name:ident => $body:expr; $($count:pat => $turn:ident),*) => {
        match $turns {
            $($count => {
                type $name = cutex_kernels::tomo::half::images::$turn;
                $body
            })*
        }
    };
}
pub(super) use with_turns;

//! The scratch memory of the kernels with half weights, and its sizes.

use cutex::{Buffer1d, Buffer3d, D1, Device, Slice};
use cutex_kernels::tomo::half::fragments::{BLOCK, CHUNK, Fragment, LINES, QUADS, THREADS, WINDOW};
use cutex_kernels::tomo::half::images::{Corners, ImageLayout, Texel};
use cutex_kernels::tomo::half::peak::{Peak, find_peak};
use cutex_kernels::tomo::view::{Projections, Rays};

use crate::Result;
use crate::error::ensure;
use crate::plan::row_bytes;
use crate::tomo::scratch::Scratch;

/// The texels of a cache line. With a pitch of an odd number of half lines, neighbouring rows use different banks.
const LINE_TEXELS: usize = 16;

#[derive(Debug, Default)]
pub struct HalfScratch {
    pub(super) peak: PeakScratch,
    pub(super) texels: Scratch<Buffer1d<Texel>>,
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
    [(width + LINE_TEXELS / 2).next_multiple_of(LINE_TEXELS) - LINE_TEXELS / 2, height]
}

pub fn image_bytes(size: [usize; 2]) -> usize {
    padded(size).iter().product::<usize>() * size_of::<Texel>()
}

/// The layout of some images, and the extent of the launch that packs them.
pub(super) fn image_layout(
    first: [usize; 2],
    size: [usize; 2],
    layers: usize,
) -> Result<(ImageLayout, [usize; 3])> {
    let [pitch, height] = padded(size);
    ensure!(
        u32::try_from(pitch * height * layers).is_ok(),
        Limit,
        "{layers} images of the size {size:?} are too many for half weights: give the job less memory"
    );
    let [first, size] = [first, size].map(|pair| pair.map(|length| length as u32));
    Ok((ImageLayout { first, size, pitch: pitch as u32, layers: layers as u32 }, [pitch, height, layers]))
}

pub(super) fn corners(
    texels: &Buffer1d<Texel>,
    ImageLayout { pitch, .. }: ImageLayout,
) -> Result<Corners<'_>> {
    let from = |first: u32| texels.slice_at(first as usize, texels.size() - first as usize);
    Ok([from(0)?, from(1)?, from(pitch)?, from(pitch + 1)?])
}

/// How the fragments of some slices are divided among the blocks.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    /// The chunks that a warp takes.
    pub per_warp: usize,
    count: usize,
}

impl Chunks {
    /// A warp takes `most` chunks, unless that would leave some of them empty.
    pub fn new(slices: usize, most: usize) -> Self {
        let count = slices.div_ceil(CHUNK as usize);
        Self { per_warp: if count.is_multiple_of(most) { most } else { 1 }, count }
    }

    /// The size of the fragments of so many cells in so many lines.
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

    /// The extent of a launch with so many outputs in each slice.
    pub fn extent(self, outputs: [usize; 2]) -> [usize; 3] {
        let [x, y] = [0, 1].map(|axis| outputs[axis].div_ceil(BLOCK[axis] as usize));
        [x * THREADS as usize, y, self.count / self.per_warp]
    }
}

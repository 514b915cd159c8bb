//! Packs a batch of views, and back-projects it with half weights.

use std::ops::Range;

use cutex::Buffer3d;
use cutex_kernels::tomo::half::back::{RUN, SIDE, half_back, pack_half_views, part_of_slice};
use cutex_kernels::tomo::half::fragments::{LINES, WINDOW};
use cutex_kernels::tomo::half::tensor_back::{Footprint, THREADS, pack_view_fragments, tensor_back};
use cutex_kernels::tomo::stack_back::BackprojectParams;
use cutex_kernels::tomo::view::{AxialMap, Projections};

use super::method::Images;
use super::storage::{Chunks, HalfScratch, image_layout, with_turns};
use crate::Result;
use crate::tomo::beam::Beam;
use crate::tomo::setup::{Setup, Views};

fn cells(footprint: Footprint, columns: usize) -> usize {
    columns.div_ceil(2).max((footprint.windows * WINDOW) as usize)
}

/// The scratch memory that one view takes, for this number of columns and slices. It is doubled, because the number of
/// views in a batch is rounded up to a multiple of `LINES`.
pub fn view_fragment_bytes(setup: &Setup, footprint: Footprint, [columns, slices]: [usize; 2]) -> usize {
    2 * Chunks::new(slices, 1).bytes(&setup.device, cells(footprint, columns), 1) / LINES as usize
}

pub fn back_stack(
    Setup { device, layout, .. }: &Setup,
    scratch: &mut HalfScratch,
    (to_rows, footprint): (AxialMap, Footprint),
    Views { runs, rays, matrices }: Views,
    (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
) -> Result<()> {
    let from @ Projections { first_view, margin, .. } = runs[0];
    let (chunks, slab, [nx, ny, _]) = (Chunks::new(slices.len(), 4), layout.slab(slices), layout.grid.size());
    let size = chunks.size(cells(footprint, from.data.size()[0] as usize), from.views as usize);
    let (peak, fragments) =
        (scratch.peak.find(device, runs, rays)?, scratch.fragments.at_least(device, size)?);
    pack_view_fragments(device, size, from, rays, (slab, to_rows), peak, fragments.out_at([0; 3], size)?)?;
    let kernel = match (chunks.per_warp, layout.beam) {
        (1, Beam::Parallel) => tensor_back::<4, 4, false, _>,
        (1, _) => tensor_back::<4, 4, true, _>,
        (_, Beam::Parallel) => tensor_back::<16, 2, false, _>,
        _ => tensor_back::<16, 2, true, _>,
    };
    let params = (BackprojectParams { first_view, margin, squared: rays.is_empty() }, footprint);
    let input = (fragments.slice_at([0; 3], size)?, peak);
    Ok(kernel(device, chunks.extent(THREADS, [nx, ny]), input, params, matrices, slab, volume.scatter())?)
}

/// `rows` are the detector's rows that the slab projects onto.
pub fn back(
    Setup { device, layout, .. }: &Setup,
    scratch: &mut HalfScratch,
    (Images { turns, is_clockwise, is_tilted }, rows): (Images, &Range<usize>),
    Views { runs, rays, matrices }: Views,
    (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
) -> Result<()> {
    let (Projections { data, first_view, views, margin, .. }, slab) = (runs[0], layout.slab(slices));
    let (images, whole) =
        image_layout([0, rows.start], [data.size()[0] as usize, rows.len()], views as usize)?;
    let peak = scratch.peak.find(device, runs, rays)?;
    let texels = scratch.texels.for_images(device, turns, whole)?;
    let channels = [0, 1, 2, 3].map(|channel| runs[if is_clockwise { 4 - channel } else { channel } % turns]);
    let [width, height] = part_of_slice(turns, [slab.size[0], slab.size[1]])
        .map(|length| length.next_multiple_of(SIDE) as usize);
    let (extent, views) =
        ([width, height, slices.len().div_ceil(RUN as usize)], (matrices, first_view, margin));
    with_turns!(turns, T => {
        // SAFETY: `image_layout` returned this extent with this layout, and checked the number of texels.
        unsafe { pack_half_views::<T, _>(device, whole, channels, rays, (images, peak), texels.scatter_as()?) }?;
        let kernel = if is_tilted { half_back::<T, true, _> } else { half_back::<T, false, _> };
        Ok(kernel(device, extent, (texels.slice_as()?, images, peak), views, slab, volume.scatter())?)
    })
}

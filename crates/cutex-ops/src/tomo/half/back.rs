//! Packs a batch of views, and back-projects it with half weights.

use std::ops::Range;

use cutex::Buffer3d;
use cutex_kernels::tomo::half::back::{RUN, half_back, pack_half_views};
use cutex_kernels::tomo::half::fragments::{LINES, WINDOW};
use cutex_kernels::tomo::half::tensor_back::{Footprint, pack_view_fragments, tensor_back};
use cutex_kernels::tomo::stack_back::BackprojectParams;
use cutex_kernels::tomo::view::{AxialMap, Projections};

use super::method::Images;
use super::storage::{Chunks, HalfScratch, corners, image_layout};
use crate::Result;
use crate::tomo::beam::Beam;
use crate::tomo::setup::{Setup, Views};

fn cells(footprint: Footprint, columns: usize) -> usize {
    columns.div_ceil(2).max((footprint.windows * WINDOW) as usize)
}

/// The scratch memory that a view takes, with so many columns and slices. It is doubled, because a batch is rounded up to whole rounds of views.
pub fn view_fragment_bytes(setup: &Setup, footprint: Footprint, [columns, slices]: [usize; 2]) -> usize {
    2 * Chunks::new(slices, 1).bytes(&setup.device, cells(footprint, columns), 1) / LINES as usize
}

pub fn back_stack(
    Setup { device, layout, matrices, .. }: &Setup,
    scratch: &mut HalfScratch,
    (to_rows, footprint): (AxialMap, Footprint),
    Views { runs, rays }: Views,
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
    Ok(kernel(device, chunks.extent([nx, ny]), input, params, matrices.slice(), slab, volume.scatter())?)
}

/// `rows` are the detector's rows that the slab projects onto.
pub fn back(
    Setup { device, layout, matrices, .. }: &Setup,
    scratch: &mut HalfScratch,
    (Images { turns, is_clockwise, is_tilted }, rows): (Images, &Range<usize>),
    Views { runs, rays }: Views,
    (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
) -> Result<()> {
    let (Projections { data, first_view, views, margin, .. }, [nx, ny, _]) = (runs[0], layout.grid.size());
    let (images, extent) =
        image_layout([0, rows.start], [data.size()[0] as usize, rows.len()], views as usize)?;
    let peak = scratch.peak.find(device, runs, rays)?;
    let texels = scratch.texels.at_least(device, [extent.iter().product(), 1, 1])?;
    let channels = [0, 1, 2, 3].map(|channel| runs[if is_clockwise { 4 - channel } else { channel } % turns]);
    let pack = match turns {
        1 => pack_half_views::<1, _>,
        2 => pack_half_views::<2, _>,
        _ => pack_half_views::<4, _>,
    };
    let kernel = match (turns, is_tilted) {
        (1, false) => half_back::<1, false, _>,
        (1, true) => half_back::<1, true, _>,
        (2, false) => half_back::<2, false, _>,
        (2, true) => half_back::<2, true, _>,
        (_, false) => half_back::<4, false, _>,
        (_, true) => half_back::<4, true, _>,
    };
    // SAFETY: the extent is the layout's own.
    unsafe { pack(device, extent, channels, rays, (images, peak), texels.scatter()) }?;
    let [width, height] =
        [(nx, 4), (ny, 2)].map(|(length, least)| if turns >= least { length.div_ceil(2) } else { length });
    let extent = [width, height, slices.end.div_ceil(RUN as usize) - slices.start / RUN as usize];
    let input = (corners(texels, images)?, images, peak);
    Ok(kernel(
        device,
        extent,
        input,
        (matrices.slice(), first_view, margin),
        layout.slab(slices),
        volume.scatter(),
    )?)
}

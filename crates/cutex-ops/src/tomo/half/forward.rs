//! Packs a slab in batches that fit the scratch, and projects it with half weights.

use std::ops::Range;

use cutex::{Buffer3d, D3, Slice};
use cutex_kernels::tomo::forward::{Origin, Planes, axis_last};
use cutex_kernels::tomo::half::forward::{Band, ROWS, STEPS, half_forward, pack_half_planes};
use cutex_kernels::tomo::half::fragments::CHUNK;
use cutex_kernels::tomo::half::tensor_forward::{THREADS, pack_slice_fragments, tensor_forward};
use cutex_kernels::tomo::view::Projections;

use super::method::{Images, MIN_SLICES};
use super::storage::{Chunks, HalfScratch, image_bytes, image_layout, with_turns};
use crate::Result;
use crate::data::Part;
use crate::plan::steps;
use crate::tomo::layout::{Symmetry, axial_map};
use crate::tomo::setup::Setup;

/// The minimum scratch memory for the images, for slabs that are no thicker than they are wide.
pub fn min_plane_bytes(Setup { layout, turns, .. }: &Setup) -> usize {
    let [nx, ny, _] = layout.grid.size();
    STEPS as usize * image_bytes(*turns, [nx.max(ny); 2])
}

/// The contribution of a slab to some rows of a part of a scan.
pub struct Projection<'a> {
    pub setup: &'a Setup,
    pub volume: Slice<'a, D3, f32>,
    pub slices: &'a Range<usize>,
    pub part: &'a Part,
    pub rows: &'a Range<usize>,
    pub scratch_bytes: usize,
}

impl Projection<'_> {
    /// The slab, wrapped as [`Projections`] so that `find_peak` can search it.
    fn values(&self) -> [Projections<'_>; 1] {
        let [_, rows, views] = self.volume.size();
        [Projections { data: self.volume, first_row: 0, rows, views, first_view: 0, margin: 0 }]
    }

    fn band(&self, rows: &Range<usize>) -> Band {
        let [first_row, rows, views] =
            [rows.start - self.part.rows.start, rows.len(), self.part.planes.len()]
                .map(|length| length as u32);
        Band { first_row, rows, views }
    }

    /// The number of rows of a stack whose fragments fit the scratch memory. It is a multiple of `CHUNK`.
    fn fitting_rows(&self) -> usize {
        let [nx, ny, _] = self.setup.layout.grid.size();
        let chunk_bytes = Chunks::new(1, 1).bytes(&self.setup.device, nx.max(ny), nx.max(ny).div_ceil(2));
        self.scratch_bytes / chunk_bytes * CHUNK as usize
    }

    pub fn suits_tensor_cores(&self) -> bool {
        self.rows.len().min(self.fitting_rows()) >= MIN_SLICES
    }

    pub fn add_stack(&self, scratch: &mut HalfScratch, output: &mut Buffer3d<f32>) -> Result<()> {
        let (Setup { device, layout, rays, .. }, views) = (self.setup, &self.part.planes);
        let Symmetry::Stack { first, step, .. } = layout.symmetry else {
            unreachable!("only a stack takes the tensor cores")
        };
        let ([nx, ny, _], slab, voxel) =
            (layout.grid.size(), layout.slab(self.slices), layout.grid.voxel() as f32);
        let peak = scratch.peak.find(device, &self.values(), Slice::default())?;
        for rows in steps(self.rows, 1 << self.fitting_rows().ilog2()) {
            let chunks = Chunks::new(rows.len(), 2);
            let kernel = if chunks.per_warp == 2 { tensor_forward::<8, _> } else { tensor_forward::<4, _> };
            for (is_along_y, cells, planes) in [(false, ny, nx), (true, nx, ny)] {
                let size = chunks.size(cells, planes.div_ceil(2));
                let fragments = scratch.fragments.at_least(device, size)?;
                let (heights, out) = ((slab, axial_map(step, first)), fragments.out_at([0; 3], size)?);
                pack_slice_fragments(
                    device,
                    size,
                    self.volume,
                    heights,
                    (rows.start as u32, is_along_y),
                    peak,
                    out,
                )?;
                let (extent, input) = (
                    chunks.extent(THREADS, [layout.scan[0], views.len()]),
                    (fragments.slice_at([0; 3], size)?, peak),
                );
                let (from, to) = ((rays.slice(), views.start as u32), (output.scatter(), self.band(&rows)));
                kernel(device, extent, input, (slab, is_along_y), from, voxel, to)?;
            }
        }
        Ok(())
    }

    pub fn add_images(
        &self,
        scratch: &mut HalfScratch,
        Images { turns, is_clockwise, .. }: Images,
        output: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (Setup { device, layout, rays, .. }, views) = (self.setup, &self.part.planes);
        let ([nx, ny, _], [columns, _, all]) = (layout.grid.size(), layout.scan);
        let (slab, voxel) = (layout.slab(self.slices), layout.grid.voxel() as f32);
        let peak = scratch.peak.find(device, &self.values(), Slice::default())?;
        let from =
            (rays.slice(), Origin { row: self.rows.start as u32, view: views.start as u32 }, is_clockwise);
        let extent =
            [columns * ROWS as usize, views.len().min(all / turns), self.rows.len().div_ceil(ROWS as usize)];
        // With quarter turns, the planes perpendicular to y also serve the rays whose main axis is x.
        let is_needed = |&axis: &u32| match (turns, axis) {
            (4, 0 | 1) => axis == 1,
            _ => layout.may_be_main_axis(axis as usize, views, self.rows),
        };
        for axis in (0..3).filter(is_needed) {
            let [across, down, depth] = axis_last(axis, [nx, ny, self.slices.len()]);
            let top = axis_last(axis, [0, 0, self.slices.start])[1];
            let fitting = (self.scratch_bytes / image_bytes(turns, [down, across]) / STEPS as usize).max(1)
                * STEPS as usize;
            for planes in steps(&(0..depth), fitting) {
                let (images, whole) =
                    image_layout([top, 0], [down, across], planes.len().next_multiple_of(STEPS as usize))?;
                let planes = Planes { axis, first: planes.start as u32, count: planes.len() as u32 };
                let texels = scratch.texels.for_images(device, turns, whole)?;
                let to = (output.scatter(), self.band(self.rows));
                with_turns!(turns, T => {
                    // SAFETY: `image_layout` returned this extent with this layout, and checked the number of texels.
                    unsafe { pack_half_planes::<T, _>(device, whole, self.volume, planes, (images, peak), texels.scatter_as()?) }?;
                    let input = (texels.slice_as()?, images, peak);
                    half_forward::<T, _>(device, extent, input, (slab, planes), from, voxel, to)?;
                });
            }
        }
        Ok(())
    }
}

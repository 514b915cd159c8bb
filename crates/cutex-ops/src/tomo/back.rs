//! Back-projection of a part of a scan into a slab. The views are packed and back-projected in batches that fit the scratch.

use std::ops::Range;

use cutex::{Buffer3d, Slice};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::back::{
    BackKernelType, Mirror, PackViewsKernelType, PackedViews, back, back_mirrored, back_paired,
    pack_mirrored, pack_paired, pack_views,
};
use cutex_kernels::tomo::slice_back::{TILES, pack_windows, slice_back};
use cutex_kernels::tomo::stack_back::{BackprojectParams, Pixels, WINDOW, pack_rows, stack_back};
use cutex_kernels::tomo::view::Projections;

use super::filter::Filtering;
use super::half::{self, HalfScratch};
use super::layers::{LayerScratch, LayerStorage, sampler};
use super::route::{Kernel, Route};
use super::scratch::Scratch;
use super::setup::{Setup, Views, batch_of};
use crate::data::Part;
use crate::plan::{overlap, pieces};
use crate::{Result, Weights};

#[derive(Debug, Default)]
pub struct Back {
    /// The limit on the scratch memory, in bytes.
    scratch_bytes: usize,
    rows: Scratch<Buffer3d<Quad>>,
    layers: LayerScratch,
    half: HalfScratch,
}

impl Back {
    pub fn new(scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..Self::default() }
    }

    /// Adds the input's contribution to the output. Each buffer holds its part at the origin, and may be larger than it.
    pub fn add(
        &mut self,
        setup: &Setup,
        mut filtering: Option<&mut Filtering>,
        (input, part): (&Buffer3d<f32>, &Part),
        (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
    ) -> Result<()> {
        let runs = setup.back_runs();
        let planes = part.planes.start..part.planes.start + part.planes.len() / runs;
        let route = Route::new(setup, &planes, slices);
        let batch = self.scratch_bytes / route.bytes_for_view(setup, filtering.as_deref()) / runs;
        let rows = overlap(&route.seen, &part.rows);
        if rows.is_empty() {
            return Ok(());
        }
        for views in pieces(&planes, batch.min(setup.device.limits().layers)) {
            let of_run = |run: usize| -> Result<_> {
                let held = views.start + run * planes.len()..views.end + run * planes.len();
                let first_view = (views.start + run * setup.layout.scan[2] / runs) as u32;
                Ok(Projections { first_view, ..batch_of(setup, (input, part), &rows, &held)? })
            };
            let batches: Vec<_> = (0..runs).map(of_run).collect::<Result<_>>()?;
            let ((batches, matrices), rays) = match &mut filtering {
                Some(filtering) => (filtering.apply(setup, &batches)?, Slice::default()),
                None => ((batches, setup.matrices.slice()), setup.rays.slice()),
            };
            self.launch(setup, &route, Views { runs: &batches, rays, matrices }, (volume, slices))?;
        }
        Ok(())
    }

    fn launch(
        &mut self,
        setup @ Setup { device, layout, weights, .. }: &Setup,
        route: &Route,
        views @ Views { runs, rays, matrices }: Views,
        (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
    ) -> Result<()> {
        let from @ Projections { first_view, margin, .. } = runs[0];
        let (slab, [nx, ny, _]) = (layout.slab(slices), layout.grid.size());
        let size = [from.data.size()[0].max(WINDOW) as usize, route.packed.len(), from.views as usize];
        let packed =
            PackedViews { first_view, views: from.views, first_row: route.packed.start as u32, margin };
        let params = BackprojectParams { first_view, margin, squared: rays.is_empty() };
        // A thin slab may use the exact kernels after thicker ones used the tensor cores. The budget covers only one
        // kind of scratch memory, so the other is freed.
        if matches!(route.kernel, Kernel::Slices { .. } | Kernel::Stack { .. }) {
            self.half = HalfScratch::default();
        } else {
            self.rows = Scratch::default();
        }
        match route.kernel {
            Kernel::Tensor { to_rows, footprint } => {
                half::back_stack(setup, &mut self.half, (to_rows, footprint), views, (volume, slices))
            }
            Kernel::Images(images) => {
                half::back(setup, &mut self.half, (images, &route.packed), views, (volume, slices))
            }
            Kernel::Slices { to_rows } => {
                let rows = self.rows.at_least(device, size)?;
                pack_windows(device, size, from, rays, (slab, to_rows), rows.out_at([0; 3], size)?)?;
                let extent = [nx.div_ceil(2 * TILES as usize), ny.div_ceil(2), slices.len()];
                Ok(slice_back(
                    device,
                    extent,
                    rows.slice_at([0; 3], size)?,
                    params,
                    matrices,
                    slab,
                    volume.scatter(),
                )?)
            }
            Kernel::Stack { to_rows, side, quads } => {
                let rows = self.rows.at_least(device, size)?;
                pack_rows(device, size, from, rays, (slab, to_rows), rows.out_at([0; 3], size)?)?;
                let kernel = match (side, quads) {
                    (1, 1) => stack_back::<Pixels<1, 1>, _>,
                    (1, _) => stack_back::<Pixels<1, 4>, _>,
                    (_, 1) => stack_back::<Pixels<2, 1>, _>,
                    _ => stack_back::<Pixels<2, 4>, _>,
                };
                let extent = [nx.div_ceil(side), ny.div_ceil(side), size[1] / quads];
                Ok(kernel(
                    device,
                    extent,
                    rows.slice_at([0; 3], size)?,
                    params,
                    matrices,
                    slab,
                    volume.scatter(),
                )?)
            }
            Kernel::Mirrored { row_sum, ref upper } => {
                let mirror = Mirror { row_sum: row_sum as i32, first_slice: upper.start as u32 };
                let (layers, whole) = self.layers.paired.layers(device, size, size[2])?;
                pack_mirrored(device, whole, from, rays, (packed.first_row, mirror), layers.surface()?)?;
                let (extent, layers) = ([nx, ny, upper.len()], layers.texture(sampler())?);
                Ok(back_mirrored(device, extent, layers, (packed, mirror), matrices, slab, volume.scatter())?)
            }
            Kernel::General if let &[_, opposite] = runs => {
                let (layers, whole) = self.layers.paired.layers(device, size, size[2])?;
                pack_paired(device, whole, (from, opposite), rays, packed.first_row, layers.surface()?)?;
                let (extent, layers) = ([nx, ny.div_ceil(2), slices.len()], layers.texture(sampler())?);
                Ok(back_paired(device, extent, layers, packed, matrices, slab, volume.scatter())?)
            }
            Kernel::General if *weights == Weights::Hardware => general(
                setup,
                self.layers.hardware.layers(device, size, size[2])?,
                (views, packed),
                (volume, slices),
            ),
            Kernel::General => general(
                setup,
                self.layers.exact.layers(device, size, size[2])?,
                (views, packed),
                (volume, slices),
            ),
        }
    }
}

fn general<S: LayerStorage<Kind: PackViewsKernelType + BackKernelType>>(
    Setup { device, layout, .. }: &Setup,
    (layers, whole): (&mut S, [usize; 3]),
    (Views { runs, rays, matrices }, packed): (Views, PackedViews),
    (volume, slices): (&mut Buffer3d<f32>, &Range<usize>),
) -> Result<()> {
    pack_views::<S::Kind, _>(device, whole, runs[0], rays, packed.first_row, layers.write()?)?;
    let ([nx, ny, _], slab) = (layout.grid.size(), layout.slab(slices));
    let extent = [nx, ny, slices.len()];
    let volume = volume.out_at([0; 3], extent)?;
    Ok(back::<S::Kind, _>(device, extent, layers.read()?, packed, matrices, slab, volume)?)
}

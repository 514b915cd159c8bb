//! Forward projection of a slab into a part of a scan. The slab is packed and projected in batches that fit the scratch.

use std::ops::Range;

use cutex::{Buffer1d, Buffer3d, D1, D3, Device, Out, Slice};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::forward::{
    ForwardKernelType, Origin, PackPlanesKernelType, Planes, SIDE, axis_last, forward, forward_paired,
    pack_opposite_planes, pack_planes,
};
use cutex_kernels::tomo::slice_forward::{pack_slice, slice_forward};
use cutex_kernels::tomo::stack_forward::{Packing, pack_slices, stack_forward};
use cutex_kernels::tomo::view::{Rays, Slab};

use super::half::{self, HalfMethod, HalfScratch};
use super::layers::{LayerScratch, LayerStorage, sampler};
use super::layout::{Layout, Symmetry, axial_map};
use super::scratch::Scratch;
use super::setup::Setup;
use crate::data::Part;
use crate::plan::{overlap, pieces};
use crate::{Result, Weights};

/// Up to this many rows of a stack are projected one at a time.
const MAX_SINGLE_ROWS: usize = 3;

#[derive(Debug, Default)]
pub struct Forward {
    /// The limit on the scratch memory, in bytes.
    scratch_bytes: usize,
    slices: Scratch<Buffer1d<Quad>>,
    general: LayerScratch,
    half: HalfScratch,
}

/// The number of pixels in a slice, including its border.
fn padded_slice(layout: &Layout) -> usize {
    layout.grid.size()[..2].iter().map(|&length| Packing::padded(length as u32) as usize).product()
}

fn texel_bytes(setup: &Setup) -> usize {
    match setup.layout.symmetry {
        Symmetry::Stack { .. } => size_of::<Quad>(),
        _ if setup.turns == 2 => size_of::<[f32; 2]>(),
        _ => size_of::<f32>(),
    }
}

impl Forward {
    pub fn new(scratch_bytes: usize) -> Self {
        Self { scratch_bytes, ..Self::default() }
    }

    /// The minimum of scratch memory, for slabs that are no thicker than they are wide.
    pub fn min_scratch_bytes(setup: &Setup) -> usize {
        match setup.half {
            Some(HalfMethod::Images(_)) => half::min_plane_bytes(setup),
            _ => padded_slice(&setup.layout) * texel_bytes(setup),
        }
    }

    /// Adds the input's contribution to the output. Each buffer holds its part at the origin, and may be larger than it.
    pub fn add(
        &mut self,
        setup @ Setup { device, layout, weights, rays, .. }: &Setup,
        (volume, slices): (&Buffer3d<f32>, &Range<usize>),
        (output, part): (&mut Buffer3d<f32>, &Part),
    ) -> Result<()> {
        let rows = overlap(&layout.rows(&part.planes, slices), &part.rows);
        if rows.is_empty() {
            return Ok(());
        }
        let ([nx, ny, _], [columns, ..], views) = (layout.grid.size(), layout.scan, part.planes.len());
        let (size, slab, voxel) = ([nx, ny, slices.len()], layout.slab(slices), layout.grid.voxel() as f32);
        let volume = volume.slice_at([0; 3], size)?;
        if let Some(method) = setup.half {
            let job = half::Projection {
                setup,
                volume,
                slices,
                part,
                rows: &rows,
                scratch_bytes: self.scratch_bytes,
            };
            match method {
                HalfMethod::Images(images) => return job.add_images(&mut self.half, images, output),
                HalfMethod::Tensor { projects: true, .. } if job.suits_tensor_cores() => {
                    self.slices = Scratch::default();
                    return job.add_stack(&mut self.half, output);
                }
                HalfMethod::Tensor { .. } => self.half = HalfScratch::default(),
            }
        }
        let from = |row: usize| (rays.slice(), Origin { row: row as u32, view: part.planes.start as u32 });

        if let Symmetry::Stack { first, step, .. } = layout.symmetry {
            let heights = (slab, axial_map(step, first));
            if rows.len() <= MAX_SINGLE_ROWS {
                let (area, rays) = (padded_slice(layout), (rays.slice(), part.planes.start as u32));
                let packed = self.slices.at_least(device, [area, 1, 1])?;
                for row in rows {
                    pack_slice(device, 2 * area, volume, heights, row as u32, packed.scatter_as()?)?;
                    let out = output.out_at([0, row - part.rows.start, 0], [columns, 1, views])?;
                    slice_forward(device, [columns, 1, views], packed.slice_as()?, slab, rays, voxel, out)?;
                }
                return Ok(());
            }
            let quads = (self.scratch_bytes / Self::min_scratch_bytes(setup)).max(1);
            let lanes = if rows.len() >= 24 && quads >= 8 { 8 } else { 1 };
            for start in rows.clone().step_by(quads / lanes * lanes * 4) {
                let count = (rows.end - start).min(quads / lanes * lanes * 4);
                let packing =
                    Packing { lane_bits: lanes.ilog2(), first_row: start as u32, rows: count as u32 };
                let groups = count.div_ceil(4 * lanes);
                let length = groups * lanes * padded_slice(layout);
                let packed = self.slices.at_least(device, [length, 1, 1])?;
                pack_slices(device, length, volume, heights, packing, packed.out_at(0, length)?)?;
                let (extent, from) = ([columns * lanes, views, groups], from(part.rows.start));
                stack_forward(
                    device,
                    extent,
                    packed.slice(),
                    (slab, packing),
                    from,
                    voxel,
                    output.scatter(),
                )?;
            }
            return Ok(());
        }

        // One layered allocation is large enough for all axes.
        let axes: Vec<_> =
            (0..3).filter(|&axis| layout.may_be_main_axis(axis as usize, &part.planes, &rows)).collect();
        let [width, height, depth] =
            [0, 1, 2].map(|i| axes.iter().map(|&axis| axis_last(axis, size)[i]).max().unwrap_or(1));
        let batch =
            (self.scratch_bytes / (width * height * texel_bytes(setup))).clamp(1, device.limits().layers);
        let capacity = [width, height, depth.min(batch)];
        let (extent, from) = ([columns, rows.len(), views], from(rows.start));
        let first_row = rows.start - part.rows.start;
        for axis in axes {
            for planes in pieces(&(0..axis_last(axis, size)[2]), batch) {
                let count = planes.len();
                let planes = Planes { axis, first: planes.start as u32, count: count as u32 };
                if setup.turns == 2 {
                    let (layers, whole) = self.general.paired.layers(device, capacity, count)?;
                    pack_opposite_planes(device, whole, volume, planes, layers.surface()?)?;
                    let [pairs, lines] = [views.min(layout.scan[2] / 2), rows.len()]
                        .map(|count| count.next_multiple_of(SIDE as usize));
                    let (extent, layers) = ([columns, pairs, lines], layers.texture(sampler())?);
                    let to = (output.scatter(), [first_row as u32, rows.len() as u32], views as u32);
                    forward_paired(device, extent, layers, (slab, planes), from, voxel, to)?;
                    continue;
                }
                let out = output.out_at([0, first_row, 0], extent)?;
                let pass = Pass { device, volume, slab, extent, from, voxel, out };
                if *weights == Weights::Hardware {
                    pass.add(self.general.hardware.layers(device, capacity, count)?, planes)?;
                } else {
                    pass.add(self.general.exact.layers(device, capacity, count)?, planes)?;
                }
            }
        }
        Ok(())
    }
}

/// A slab, and the projections that its planes are added to.
struct Pass<'a> {
    device: &'a Device,
    volume: Slice<'a, D3, f32>,
    slab: Slab,
    extent: [usize; 3],
    from: (Slice<'a, D1, Rays>, Origin),
    voxel: f32,
    out: Out<'a, D3, f32>,
}

impl Pass<'_> {
    fn add<S: LayerStorage<Kind: PackPlanesKernelType + ForwardKernelType>>(
        &self,
        (layers, whole): (&mut S, [usize; 3]),
        planes: Planes,
    ) -> cutex::Result<()> {
        let &Self { device, volume, slab, extent, from, voxel, out } = self;
        pack_planes::<S::Kind, _>(device, whole, volume, planes, layers.write()?)?;
        forward::<S::Kind, _>(device, extent, layers.read()?, (slab, planes), from, voxel, out)
    }
}

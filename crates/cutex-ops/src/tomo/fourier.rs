//! Gridding reconstruction of a parallel beam. It filters as FBP does, and back-projects in the Fourier domain.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use cutex::{Buffer1d, Buffer3d, Device, Element, Slice};
use cutex_kernels::fft::{Complex, transform_rows};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::fourier::{
    MAX_SLICES, REACH, Spokes, gather, pseudo_angle, real_rows, view_spectra, window,
};
use cutex_kernels::tomo::view::AxialMap;
use glam::{DVec2, DVec3};

use super::beam::Beam;
use super::filter::{Filter, Filtering, Padding};
use super::layout::{Layout, Symmetry, slices_to_rows};
use super::scratch::Scratch;
use super::setup::{Setup, batch_of};
use crate::Result;
use crate::data::Part;
use crate::error::{ensure, invalid};
use crate::fft::{Fft, MAX_LENGTH};
use crate::plan::{overlap, pieces};

/// The minimum oversampling factor of the grid along each axis.
const MIN_OVERSAMPLING: f64 = 1.6;
/// The zero padding that keeps the two ends of a row apart in its periodic transform.
const GUARD_COLUMNS: f64 = 16.0;
/// The central region of the grid extends `CENTER_CELLS` cells from the origin, and its spokes are divided among
/// `CENTER_PARTS` threads.
const CENTER_CELLS: usize = 64;
const CENTER_PARTS: usize = 32;
/// With fewer slices than this, each is gridded alone.
const MIN_SHARED_SLICES: usize = 3;
/// The number of samples with which half of the window is integrated.
const WINDOW_SAMPLES: usize = 64;

fn upload<T: Element>(device: &Device, values: impl Iterator<Item = T>) -> Result<Buffer1d<T>> {
    let values: Vec<_> = values.collect();
    Ok(Buffer1d::from_slice(device, values.len(), &values)?)
}

/// The Fourier transform of the window, at a frequency in cycles per cell.
fn window_transform(frequency: f64) -> f64 {
    let step = f64::from(REACH) / WINDOW_SAMPLES as f64;
    let distances = (0..WINDOW_SAMPLES).map(|n| (n as f64 + 0.5) * step);
    distances.map(|at| f64::from(window(at as f32)) * (TAU * frequency * at).cos()).sum::<f64>() * 2.0 * step
}

/// The transform along one axis of a slice.
#[derive(Debug)]
struct Axis {
    fft: Fft,
    /// The voxel at the transform's origin.
    origin: usize,
    /// The deapodization factor of each voxel, which is 1 over the window's transform.
    factors: Buffer1d<f32>,
}

impl Axis {
    /// `is_centered` says that the frequency 0 lies in the middle of the grid, which negates every other voxel.
    fn new(device: &Device, voxels: usize, is_centered: bool) -> Result<Self> {
        let (fft, origin) = (Fft::at_least(device, (voxels as f64 * MIN_OVERSAMPLING) as usize)?, voxels / 2);
        let factor = |index: usize| {
            let offset = index.abs_diff(origin);
            let sign = if is_centered && offset % 2 == 1 { -1.0 } else { 1.0 };
            (sign / window_transform(offset as f64 / fft.length() as f64)) as f32
        };
        Ok(Self { factors: upload(device, (0..voxels).map(factor))?, fft, origin })
    }

    fn output(&self) -> (u32, Slice<'_, cutex::D1, f32>) {
        (self.origin as u32, self.factors.slice())
    }
}

/// The storage behind [`Spokes`].
#[derive(Debug)]
struct SpokeTables {
    angles: Buffer1d<f32>,
    steps: Buffer1d<Quad>,
    sources: Buffer1d<u32>,
}

impl SpokeTables {
    /// `scale` is the grid's length along each axis, divided by the length of a row's transform.
    fn new(device: &Device, layout: &Layout, scale: DVec2) -> Result<Self> {
        let spoke = |source: usize| {
            let step = (layout.projections[source / 2].column.truncate().truncate() * scale).as_vec2();
            let step = if source.is_multiple_of(2) { step } else { -step };
            let inverse = step.recip().clamp(glam::Vec2::splat(-1e30), glam::Vec2::splat(1e30));
            (pseudo_angle(step.x, step.y), [step.x, step.y, inverse.x, inverse.y], source as u32)
        };
        let mut spokes: Vec<_> = (0..2 * layout.scan[2]).map(spoke).collect();
        spokes.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(Self {
            angles: upload(device, spokes.iter().map(|spoke| spoke.0))?,
            steps: upload(device, spokes.iter().map(|spoke| spoke.1))?,
            sources: upload(device, spokes.iter().map(|spoke| spoke.2))?,
        })
    }

    fn spokes(&self) -> Spokes<'_> {
        Spokes { angles: self.angles.slice(), steps: self.steps.slice(), sources: self.sources.slice() }
    }
}

/// The state of a gridding reconstruction. [`add`](Self::add) transforms the views of a slab, and then
/// [`finish`](Self::finish) computes its slices.
#[derive(Debug)]
pub struct Gridding {
    pub filtering: Filtering,
    /// The map from slices to rows.
    rows: AxialMap,
    radial: Fft,
    centers: Buffer1d<u32>,
    response: Buffer1d<f32>,
    spokes: SpokeTables,
    axes: [Axis; 2],
    /// The number of slices whose spectra are held. It is 0 if the slab projects onto no detector row.
    held: usize,
    spectra: Scratch<Buffer3d<Complex>>,
    center: Scratch<Buffer3d<Quad>>,
    grid: Scratch<Buffer3d<Quad>>,
    transformed: Scratch<Buffer3d<Complex>>,
}

impl Gridding {
    pub fn new(setup @ Setup { device, layout, .. }: &Setup, filter: (Filter, Padding)) -> Result<Self> {
        let (Beam::Parallel, Symmetry::Stack { first, step, .. }) = (layout.beam, layout.symmetry) else {
            return Err(invalid!(
                Method,
                "Fourier reconstruction needs a parallel beam whose rays and detector rows are level: use FBP"
            ));
        };
        let (filtering, [nx, ny, _]) = (Filtering::new(setup, filter)?, layout.grid.size());
        let margin = filtering.margin() as f64;
        let [low, high] = layout.span(0, &(0..layout.scan[2]), layout.corners(&(0..1), 1.0));
        let period = (high + margin).max(filtering.width() as f64) - (low + margin).min(0.0) + GUARD_COLUMNS;
        ensure!(
            period <= MAX_LENGTH as f64,
            Method,
            "the volume and the detector span {period:.0} pixels, and Fourier reconstruction takes {MAX_LENGTH}: use FBP"
        );
        let (radial, axes) = (
            Fft::at_least(device, period as usize)?,
            [Axis::new(device, nx, false)?, Axis::new(device, ny, true)?],
        );
        let length = radial.length() as f64;

        let offset = |axis: usize, voxels: usize| axes[axis].origin as f64 - (voxels as f64 - 1.0) / 2.0;
        let origin = DVec3::new(offset(0, nx), offset(1, ny), 0.0);
        let centers = filtering
            .projections
            .iter()
            .map(|view| ((view.of(origin)[0] + margin) / length * (1u64 << 32) as f64).round() as i64 as u32);
        // This is the response of FBP's linear interpolation. The DC term is halved, since both spokes of a view have it.
        let response = (0..radial.length() / 2).map(|frequency| {
            let angle = PI * frequency as f64 / length;
            (if frequency == 0 { 0.5 } else { (angle.sin() / angle).powi(2) } / length) as f32
        });
        let cells = DVec2::from(axes.each_ref().map(|axis| axis.fft.length() as f64));
        Ok(Self {
            rows: slices_to_rows(first, step),
            centers: upload(device, centers)?,
            response: upload(device, response)?,
            spokes: SpokeTables::new(device, layout, cells / length)?,
            filtering,
            radial,
            axes,
            held: 0,
            spectra: Scratch::default(),
            center: Scratch::default(),
            grid: Scratch::default(),
            transformed: Scratch::default(),
        })
    }

    /// The memory that a slab of `slices` slices takes, apart from the filtered views.
    pub fn bytes(&self, setup: &Setup, slices: usize) -> usize {
        let ([width, height], [nx, ny, _]) = (self.half_grid(), setup.layout.grid.size());
        let spectra = setup.row_bytes(self.radial.length()) * setup.layout.scan[2];
        let center = setup.row_bytes(4 * CENTER_CELLS) * CENTER_CELLS * CENTER_PARTS;
        let grids = (setup.row_bytes(2 * height) + setup.row_bytes(2 * ny.next_multiple_of(2))) * width;
        let transforms = self.radial.bytes() + self.axes.iter().map(|axis| axis.fft.bytes()).sum::<usize>();
        let tables =
            self.filtering.table_bytes() + transforms + size_of::<f32>() * (self.response.size() + nx + ny);
        tables + spectra * slices + (center + grids) * slices.min(MAX_SLICES)
    }

    /// The number of cells along x and y in the half of the grid that is stored.
    fn half_grid(&self) -> [usize; 2] {
        [self.axes[0].fft.length() / 2, self.axes[1].fft.length()]
    }

    /// Filters and transforms some views, at most `batch` at a time. The buffer holds its part at the origin.
    pub fn add(
        &mut self,
        setup @ Setup { device, layout, .. }: &Setup,
        input @ (_, part): (&Buffer3d<f32>, &Part),
        slices: &Range<usize>,
        batch: usize,
    ) -> Result<()> {
        let rows = overlap(&layout.rows(&part.planes, slices), &part.rows);
        if rows.is_empty() {
            return Ok(());
        }
        self.held = slices.len();
        let spectra = self.spectra.at_least(device, [self.response.size(), layout.scan[2], slices.len()])?;
        for views in pieces(&part.planes, batch) {
            let from = self.filtering.apply(setup, &[batch_of(setup, input, &rows, &views)?])?.0[0];
            let (extent, plan) = (self.radial.extent(views.len(), slices.len()), self.radial.plan());
            let (rows, tables) =
                ((slices.start as u32, self.rows), (self.centers.slice(), self.response.slice()));
            // SAFETY: the extent comes from `Fft::extent`, so it has one block for each part of the plan.
            unsafe { view_spectra(device, extent, plan, from, rows, tables, spectra.scatter()) }?;
        }
        Ok(())
    }

    /// Writes the slab's slices into a volume of zeros, from its slice `first` on.
    pub fn finish(&mut self, setup: &Setup, volume: &mut Buffer3d<f32>, first: usize) -> Result<()> {
        for group in pieces(&(0..std::mem::take(&mut self.held)), MAX_SLICES) {
            let shared = if group.len() < MIN_SHARED_SLICES { 1 } else { group.len() };
            for slices in pieces(&group, shared) {
                self.grid_slices(setup, &slices)?;
                self.transform_slices(setup, slices.len(), (volume, first + slices.start))?;
            }
        }
        Ok(())
    }

    fn grid_slices(&mut self, Setup { device, layout, .. }: &Setup, slices: &Range<usize>) -> Result<()> {
        let ([width, height], count, spokes) = (self.half_grid(), slices.len(), self.spokes.spokes());
        let size = [self.response.size(), layout.scan[2], count];
        let spectra = self.spectra.at_least(device, [size[0], size[1], slices.end])?;
        let spectra = spectra.slice_at([0, 0, slices.start], size)?;
        let kernel = if count == 1 { gather::<1, _> } else { gather::<MAX_SLICES, _> };

        let center_size = [CENTER_CELLS, CENTER_CELLS, CENTER_PARTS * count];
        let (center, extent) =
            (self.center.at_least(device, center_size)?, [CENTER_CELLS, CENTER_CELLS / 2, CENTER_PARTS]);
        kernel(device, extent, spectra, spokes, Slice::default(), center.scatter())?;
        let (center, grid) =
            (center.slice_at([0; 3], center_size)?, self.grid.at_least(device, [height / 2, width, count])?);
        Ok(kernel(device, [height / 2, width / 2, 1], spectra, spokes, center, grid.scatter())?)
    }

    fn transform_slices(
        &mut self,
        Setup { device, layout, .. }: &Setup,
        count: usize,
        (volume, first): (&mut Buffer3d<f32>, usize),
    ) -> Result<()> {
        let ([width, height], [_, ny, _], [x, y]) = (self.half_grid(), layout.grid.size(), &self.axes);
        let grid = self.grid.at_least(device, [height / 2, width, count])?.slice_as()?;
        let transformed = self.transformed.at_least(device, [ny.next_multiple_of(2), width, count])?;
        let (columns, rows) = (y.fft.extent(width, count), x.fft.extent(ny.div_ceil(2), count));
        // SAFETY: each extent comes from `Fft::extent` for its plan, and each origin is below the length of its
        // transform.
        unsafe {
            transform_rows(device, columns, y.fft.plan(), grid, y.output(), transformed.scatter())?;
            let (input, output) = ((transformed.slice_as()?, ny as u32), (volume.scatter(), first as u32));
            Ok(real_rows(device, rows, x.fft.plan(), input, x.output(), output)?)
        }
    }
}

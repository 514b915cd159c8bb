//! Times safe Rust kernels against their CUDA C++ equivalents in twins.cu.

use anyhow::Result;
use bytemuck::{cast_slice, pod_collect_to_vec};
use cutex::{Array2d, Array3d, Buffer1d, Buffer2d, Element, Handle, Sampler, Wrap};
use particles_kernels::{CELLS, Fluid};

use crate::harness::{Harness, check, random};

/// `Job` of twins.cu.
#[derive(Default)]
#[repr(C)]
struct Job {
    handles: [u64; 4],
    size: [usize; 2],
    values: [f32; 10],
}

impl Job {
    fn new(handles: &[u64], size: [usize; 2], values: &[f32]) -> Self {
        let mut job = Self { size, ..Self::default() };
        job.handles[..handles.len()].copy_from_slice(handles);
        job.values[..values.len()].copy_from_slice(values);
        job
    }
}

fn object(handle: impl Handle) -> u64 {
    handle.cuda_object().unwrap_or_default()
}

impl Harness {
    fn beside_twin(
        &self,
        twin: &'static str,
        job: Job,
        mut ours: impl FnMut() -> cutex::Result<()>,
    ) -> Result<[f64; 2]> {
        // SAFETY: each caller gives its twin the handles of dense storage that outlives this call.
        self.race(10, || Ok(ours()?), unsafe { self.peer(twin, job) }?)
    }

    fn conclude<T: Element>(
        &self,
        name: &str,
        times: [f64; 2],
        [ours, theirs]: [Vec<T>; 2],
        tolerance: f32,
    ) -> Result<()> {
        check(
            name,
            cast_slice::<T, f32>(&ours).iter().copied().zip(cast_slice(&theirs).iter().copied()),
            tolerance,
        )?;
        self.report(name, "nvcc -O3", times, 1.05);
        Ok(())
    }
}

pub fn all(harness: &Harness) -> Result<()> {
    projections(harness)?;
    microstructure(harness)?;
    particles(harness)?;
    images(harness)?;
    collectives(harness)?;
    waves(harness)
}

/// Stacks 32 projections vertically, because a single one would measure only the launch overhead.
fn projections(harness: &Harness) -> Result<()> {
    let (device, size) = (&harness.device, [1024, 768 * 32]);
    let raw = Buffer2d::from_slice(device, size, &random(size[0] * size[1]))?;
    let (mut ours, theirs) = (Buffer2d::zeroed(device, size)?, Buffer2d::zeroed(device, size)?);
    let (texture, centre, tilt) = (raw.texture(Sampler::linear())?, [512.0, 12_288.0], [0.999_998, 0.002]);
    let job = Job::new(&[object(texture), theirs.address()], size, &[centre, tilt].concat());
    let times = harness.beside_twin("twin_straighten", job, || {
        projections_kernels::straighten(device, size, texture, centre, tilt, ours.out())
    })?;
    harness.conclude("Pitched projections, 32 x 1024 x 768", times, [ours.to_vec()?, theirs.to_vec()?], 1e-6)
}

fn microstructure(harness: &Harness) -> Result<()> {
    let (device, size, step) = (&harness.device, [256; 3], 1.0 / 256.0);
    let field = Array3d::from_slice(device, size, &pod_collect_to_vec::<_, [f32; 4]>(&random(4 << 24)))?;
    let (mut ours, mut theirs) = (Array3d::zeroed(device, size)?, Array3d::zeroed(device, size)?);
    let periodic = field.texture(Sampler::point().normalized().address(Wrap))?;
    let job = Job::new(&[object(periodic), object(theirs.surface()?)], [256; 2], &[step]);
    let times = harness.beside_twin("twin_grow", job, || {
        microstructure_kernels::grow(device, size, periodic, step, ours.surface()?)
    })?;
    harness.conclude("Grain growth step, 256^3 float4", times, [ours.to_vec()?, theirs.to_vec()?], 1e-5)?;

    let (size, smooth) = ([1024; 2], field.texture(Sampler::linear().normalized())?);
    let (mut ours, theirs) = (Buffer2d::zeroed(device, size)?, Buffer2d::zeroed(device, size)?);
    let job = Job::new(&[object(smooth), theirs.address()], size, &[]);
    let times = harness
        .beside_twin("twin_view", job, || microstructure_kernels::view(device, size, smooth, ours.out()))?;
    harness.conclude("Ray-marched view, 1024^2", times, [ours.to_vec()?, theirs.to_vec()?], 1e-5)
}

fn particles(harness: &Harness) -> Result<()> {
    let (device, count) = (&harness.device, 1_000_000);
    let particles: Vec<[f32; 4]> =
        random(4 * count).chunks(4).map(|r| [r[0], r[1], r[2], r[3]].map(|value| value * 0.9999)).collect();
    let cell = |&i: &u32| {
        particles[i as usize][..3].iter().rfold(0, |cell, place| cell * CELLS + (place * CELLS as f32) as i32)
    };
    let mut sorted: Vec<u32> = (0..count as u32).collect();
    sorted.sort_by_cached_key(cell);
    let starts: Vec<u32> =
        (0..=CELLS.pow(3)).map(|c| sorted.partition_point(|i| cell(i) < c) as u32).collect();

    let (particles, sorted) =
        (Buffer1d::from_slice(device, count, &particles)?, Buffer1d::from_slice(device, count, &sorted)?);
    let starts = Buffer1d::from_slice(device, starts.len(), &starts)?;
    let fluid = Fluid {
        particles: particles.texture()?,
        sorted: sorted.texture()?,
        starts: starts.texture()?,
        reach_squared: 4e-4,
        normalization: 1e10,
    };
    let (mut ours, theirs) = (Buffer1d::zeroed(device, count)?, Buffer1d::zeroed(device, count)?);
    let handles = [object(fluid.particles), object(fluid.sorted), object(fluid.starts), theirs.address()];
    let job = Job::new(&handles, [count, 1], &[fluid.reach_squared, fluid.normalization]);
    let times = harness
        .beside_twin("twin_density", job, || particles_kernels::density(device, count, fluid, ours.out()))?;
    harness.conclude("SPH density, 10^6 particles", times, [ours.to_vec()?, theirs.to_vec()?], 1e-6)
}

fn images(harness: &Harness) -> Result<()> {
    let (device, size, pixels) = (&harness.device, [8192; 2], random(8192 * 8192));
    let (array, buffer) =
        (Array2d::from_slice(device, size, &pixels)?, Buffer2d::from_slice(device, size, &pixels)?);
    let (mut ours, theirs) = (Buffer2d::zeroed(device, size)?, Buffer2d::zeroed(device, size)?);

    let (texture, matrix) =
        (array.texture(Sampler::linear())?, [[0.866, -0.5, 2597.0], [0.5, 0.866, -1499.0]]);
    let job = Job::new(&[object(texture), theirs.address()], size, &matrix.concat());
    let times = harness.beside_twin("twin_cubic", job, || {
        cutex_bench_kernels::cubic(device, size, texture, matrix, ours.out())
    })?;
    // Where nvcc fuses a multiply and an add, a fetch's position may differ by one step of 1/256.
    harness.conclude("Cubic sampler, 8192^2", times, [ours.to_vec()?, theirs.to_vec()?], 0.01)?;

    let weights = [1.0, 8.0, 28.0, 56.0, 70.0, 56.0, 28.0, 8.0, 1.0].map(|weight| weight / 256.0);
    let job = Job::new(&[buffer.address(), theirs.address()], size, &weights);
    let times = harness.beside_twin("twin_smooth", job, || {
        cutex_bench_kernels::smooth(device, size, buffer.slice(), weights, ours.out())
    })?;
    harness.conclude("Shared-memory 9 x 9 filter, 8192^2", times, [ours.to_vec()?, theirs.to_vec()?], 1e-6)
}

fn collectives(harness: &Harness) -> Result<()> {
    let (device, count) = (&harness.device, 1 << 26);
    let input = Buffer1d::from_slice(device, count, &random(count))?;
    let blocks = count / (256 * cutex_bench_kernels::ITEMS as usize);
    let (mut ours, theirs) = (Buffer1d::zeroed(device, blocks)?, Buffer1d::zeroed(device, blocks)?);
    let job = Job::new(&[input.address(), theirs.address()], [count, 1], &[]);
    let times = harness.beside_twin("twin_block_sums", job, || {
        cutex_bench_kernels::block_sums(device, count, input.slice(), ours.block_out())
    })?;
    harness.conclude("Block sums, 2^26", times, [ours.to_vec()?, theirs.to_vec()?], 0.0)?;

    let (mut ours, theirs) = (Buffer1d::<f32>::zeroed(device, count)?, Buffer1d::zeroed(device, count)?);
    let job = Job::new(&[input.address(), theirs.address()], [count / 4, 1], &[]);
    let times = harness.beside_twin("twin_block_scans", job, || {
        cutex_bench_kernels::block_scans(device, count / 4, input.slice_as()?, ours.out_as()?)
    })?;
    harness.conclude("Block scans, 2^26", times, [ours.to_vec()?, theirs.to_vec()?], 0.0)
}

fn waves(harness: &Harness) -> Result<()> {
    let (device, size, count) = (&harness.device, [2048; 2], 64u16);
    let (mut ours, theirs) = (Buffer2d::zeroed(device, size)?, Buffer2d::zeroed(device, size)?);
    let job = Job::new(&[theirs.address()], size, &[count.into()]);
    let times = harness.beside_twin("twin_waves", job, || {
        cutex_bench_kernels::waves(device, size, count.into(), ours.out())
    })?;
    harness.conclude("64 sines and cosines, 2048^2", times, [ours.to_vec()?, theirs.to_vec()?], 1e-5)
}

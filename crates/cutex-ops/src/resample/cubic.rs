//! Cubic resampling. The B-spline coefficients of each channel are stored separately.

use cutex::{Array3d, Buffer, Buffer2d, Buffer3d, D2, D3, Device, Sampler, Scatter, Slice};
use cutex_kernels::resample::channel::Channel;
use cutex_kernels::resample::mapping::Mapping;
use cutex_kernels::resample::pixel::Pixel;
use cutex_kernels::resample::prefilter::{
    ArrayPlanesKernelType, Boundary, PlanesKernelType, THREADS, TILE, array_depth, array_planes, depth,
    planes,
};
use cutex_kernels::resample::warp::{CubicFilteredKernelType, CubicKernelType, cubic, cubic_filtered};

use super::source::{Source, suits_textures};
use super::{Options, Space};
use crate::{Result, Weights};

/// Storage for the coefficients of one channel of the type `C`.
pub trait Plane<D: Space, C: Pixel>: Send + Sync {
    fn prefilter(&mut self, input: (Slice<D, C>, Channel), boundary: Boundary) -> Result<()>;
    fn warp(&self, launch: Launch<D, C>, options: &Options) -> Result<Weights>;
}

pub struct Launch<'a, D: Space, C: Pixel> {
    size: D::Of<usize>,
    mapping: Mapping<'a, D>,
    channel: Channel,
    out: Scatter<'a, D, C>,
}

pub struct Coefficients<T>(Vec<T>);

impl<T> Coefficients<T> {
    pub fn new<P: Pixel>(plane: impl Fn() -> cutex::Result<T>) -> Result<Self> {
        let mut planes = Vec::new();
        for _ in 0..size_of::<P>() / size_of::<P::Channel>() {
            planes.push(plane()?);
        }
        Ok(Self(planes))
    }
}

impl<D: Space, P: Pixel, T: Plane<D, P::Channel>> Source<D, P> for Coefficients<T> {
    fn update(&mut self, input: &Buffer<D, P>, options: &Options) -> Result<()> {
        let (count, boundary) = (self.0.len() as u32, Boundary { mode: options.mode, fill: options.fill });
        for (index, plane) in (0..).zip(&mut self.0) {
            plane.prefilter((input.slice_as()?, Channel { index, count }), boundary)?;
        }
        Ok(())
    }

    fn warp(&self, mapping: Mapping<D>, options: &Options, output: &mut Buffer<D, P>) -> Result<Weights> {
        let (size, count, out) = (output.size(), self.0.len() as u32, output.scatter_as()?);
        let mut weights = Weights::Exact;
        for (index, plane) in (0..).zip(&self.0) {
            weights =
                plane.warp(Launch { size, mapping, channel: Channel { index, count }, out }, options)?;
        }
        Ok(weights)
    }
}

/// The launch extent that gives a block to each tile of each plane.
fn tiles([width, height, depth]: [usize; 3]) -> [usize; 3] {
    [width.div_ceil(TILE[0]) * THREADS, height.div_ceil(TILE[1]), depth]
}

impl<D: Space, C: Pixel<Floats = f32>> Launch<'_, D, C>
where
    (D, C): CubicKernelType + CubicFilteredKernelType,
{
    fn load(self, coefficients: &Buffer<D, f32>) -> Result<Weights> {
        cubic(coefficients.device(), self.size, self.mapping, coefficients.slice(), self.channel, self.out)?;
        Ok(Weights::Exact)
    }

    fn filter(self, device: &Device, coefficients: cutex::Texture<D, f32>) -> Result<Weights> {
        cubic_filtered(device, self.size, self.mapping, coefficients, self.channel, self.out)?;
        Ok(Weights::Hardware)
    }
}

impl<C: Pixel<Floats = f32>> Plane<D2, C> for Buffer2d<f32>
where
    (D2, C): PlanesKernelType + CubicKernelType + CubicFilteredKernelType,
{
    fn prefilter(&mut self, input: (Slice<D2, C>, Channel), boundary: Boundary) -> Result<()> {
        let (device, [width, height]) = (self.device().clone(), self.size());
        Ok(planes(&device, tiles([width, height, 1]), input, boundary, self.scatter())?)
    }

    fn warp(&self, launch: Launch<D2, C>, options: &Options) -> Result<Weights> {
        if suits_textures::<D2>(options, self.size()) {
            launch.filter(self.device(), self.texture(Sampler::linear())?)
        } else {
            launch.load(self)
        }
    }
}

impl<C: Pixel<Floats = f32>> Plane<D3, C> for Buffer3d<f32>
where
    (D3, C): PlanesKernelType + CubicKernelType + CubicFilteredKernelType,
{
    fn prefilter(&mut self, input: (Slice<D3, C>, Channel), boundary: Boundary) -> Result<()> {
        let (device, size) = (self.device().clone(), self.size());
        planes(&device, tiles(size), input, boundary, self.scatter())?;
        Ok(depth(&device, [size[0], size[1]], boundary, self.scatter())?)
    }

    fn warp(&self, launch: Launch<D3, C>, _: &Options) -> Result<Weights> {
        launch.load(self)
    }
}

impl<C: Pixel<Floats = f32> + ArrayPlanesKernelType> Plane<D3, C> for Array3d<f32>
where
    (D3, C): CubicKernelType + CubicFilteredKernelType,
{
    fn prefilter(&mut self, input: (Slice<D3, C>, Channel), boundary: Boundary) -> Result<()> {
        let (device, size) = (self.device().clone(), self.size());
        array_planes(&device, tiles(size), input, boundary, self.surface()?)?;
        Ok(array_depth(&device, [size[0], size[1]], boundary, self.surface()?)?)
    }

    fn warp(&self, launch: Launch<D3, C>, _: &Options) -> Result<Weights> {
        launch.filter(self.device(), self.texture(Sampler::linear())?)
    }
}

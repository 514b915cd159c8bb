//! A texture's values at listed coordinates.

use cutex::{Buffer1d, Coordinates, Kind, Rank, Texel, Texture};
use cutex_kernels::sample::{self as kernel, SampleKernelType};

use crate::Result;
use crate::error::ensure;

/// The textures that [`sample`] takes: 1D, 2D and 3D, with one channel of `f32`, `f16` or
/// [`Norm`](cutex::Norm) texels.
#[diagnostic::on_unimplemented(
    message = "`sample` does not take a `{Self}`",
    note = "it takes 1D, 2D and 3D textures with one channel of f32, f16 or `Norm`: for others, write a kernel"
)]
pub trait Sampled: Copy + sealed::Launch {}

mod sealed {
    use super::Buffer1d;

    pub trait Launch {
        const AXES: usize;
        fn launch(self, coordinates: &Buffer1d<f32>, out: &mut Buffer1d<f32>) -> cutex::Result<()>;
    }
}

impl<K, T, C> sealed::Launch for Texture<'_, K, T, C>
where
    K: Rank + Kind<Coordinate = <K as Rank>::Of<f32>>,
    T: Texel<Value = f32>,
    C: Coordinates,
    (K, T, C): SampleKernelType,
{
    const AXES: usize = K::AXES;

    fn launch(self, coordinates: &Buffer1d<f32>, out: &mut Buffer1d<f32>) -> cutex::Result<()> {
        kernel::sample(coordinates.device(), out.size(), self, coordinates.slice(), out.out())
    }
}

#[diagnostic::do_not_recommend]
impl<S: Copy + sealed::Launch> Sampled for S {}

/// Queues a sample of `texture` for each element of `out`. `coordinates` holds the position of each sample in turn,
/// with one value per axis and x first.
pub fn sample<S: Sampled>(texture: S, coordinates: &Buffer1d<f32>, out: &mut Buffer1d<f32>) -> Result<()> {
    let (given, samples, axes) = (coordinates.size(), out.size(), S::AXES);
    ensure!(
        given == samples * axes,
        Shape,
        "{samples} samples of {axes} axes need {} coordinates, not {given}",
        samples * axes
    );
    Ok(texture.launch(coordinates, out)?)
}

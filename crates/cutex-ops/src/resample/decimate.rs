//! The launches that filter an input onto a coarser grid.

use cutex::{Buffer, Buffer2d, Element};
use cutex_kernels::resample::antialias::{
    DecimateColumnsKernelType, DecimateImageKernelType, DecimateRowsKernelType, Decimation, Runs, SPAN,
    decimate_columns, decimate_image, decimate_rows,
};
use cutex_kernels::resample::mapping::RUN;
use cutex_kernels::resample::pixel;

use super::Space;
use crate::Result;

/// With fewer pixels than this in each row of a block, two passes are faster than one.
const MIN_BLOCK_PIXELS: u32 = 8;

/// The coarser grid along one axis of the input. Its sample `i` is at `start + step * i`.
#[derive(Clone, Copy)]
pub struct Axis {
    pub start: f64,
    pub step: f64,
    pub radius: f64,
    pub length: usize,
}

impl Axis {
    fn filter(self) -> Decimation {
        Decimation {
            start: self.start,
            step: self.step,
            radius: self.radius as f32,
            slope: self.radius.recip() as f32,
        }
    }
}

/// Filters an image in one pass, unless the filter is too wide for that. The bits are those of [`decimate_axes`].
pub fn decimate_at_once<P: Element, C: pixel::Pixel<Floats = f32> + DecimateImageKernelType>(
    input: &Buffer2d<P>,
    [along_x, along_y, _]: [Axis; 3],
    output: &mut Buffer2d<P>,
) -> Result<bool> {
    let (channels, [width, height]) = ((size_of::<P>() / size_of::<C>()) as u32, output.size());
    // Rounding the first and the last tap takes up to three more pixels.
    let room = f64::from(SPAN / channels) - 2.0 * along_x.radius - 3.0;
    let pixels = (room / along_x.step.abs().max(1.0)) as u32;
    let blocks = [width.div_ceil(pixels.max(1) as usize), height.div_ceil(RUN as usize)];
    if pixels < MIN_BLOCK_PIXELS || blocks[0] > 1 << 20 || blocks[1] > 65_535 {
        return Ok(false);
    }
    let (extent, filters) = ([blocks[0] * SPAN as usize, blocks[1], 1], (along_x.filter(), along_y.filter()));
    decimate_image::<C, _>(
        input.device(),
        extent,
        filters,
        [channels, pixels],
        input.slice_as()?,
        output.scatter_as()?,
    )?;
    Ok(true)
}

/// Filters each axis in turn, from the slowest. The values stay `f32` between the passes.
pub fn decimate_axes<D: Space + Runs, P: Element, C: pixel::Pixel<Floats = f32>>(
    input: &Buffer<D, P>,
    axes: [Axis; 3],
    output: &mut Buffer<D, P>,
) -> Result<()>
where
    (D, C): DecimateColumnsKernelType + DecimateRowsKernelType,
    (D, f32): DecimateColumnsKernelType,
{
    let (device, channels) = (input.device(), size_of::<P>() / size_of::<C>());
    let [along_x, along_y, along_z] = axes.map(Axis::filter);
    let mut size = D::pad(input.size(), 1);
    size[0] *= channels;
    let mut next = |axis: usize| {
        size[axis] = axes[axis].length;
        Buffer::<D, f32>::for_overwrite(device, D::trim(size))
    };
    let (mut floats, slowest) =
        (next(D::AXES - 1)?, if D::AXES == 3 { (along_z, true) } else { (along_y, false) });
    decimate_columns::<D, C, _>(device, floats.size(), slowest, input.slice_as()?, floats.out())?;
    if D::AXES == 3 {
        let mut rows = next(1)?;
        decimate_columns::<D, f32, _>(device, rows.size(), (along_y, false), floats.slice(), rows.out())?;
        floats = rows;
    }
    size[0] = axes[0].length * channels;
    Ok(decimate_rows::<D, C, _>(
        device,
        D::trim(size),
        (along_x, channels as u32),
        floats.slice(),
        output.out_as()?,
    )?)
}

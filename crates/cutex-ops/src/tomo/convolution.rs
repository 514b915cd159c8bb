//! The linear convolution of rows with a filter, through the fast Fourier transform.
//!
//! A row is real, and the filter's real and imaginary parts give the two halves of the result. That costs as little as
//! packing two rows into one transform would, and keeps each row's rounding errors independent of the other rows.

use std::ops::Range;

use cutex::{Buffer1d, Buffer3d, D1, D3, Device, Slice};
use cutex_kernels::fft::Complex;
use cutex_kernels::tomo::filter::{Segment, convolve};
use glam::DVec2;

use crate::Result;
use crate::fft::Fft;
use crate::plan::{even_length, pieces};

/// The longest transform that one block can do.
const MAX_POINTS: usize = cutex_kernels::fft::POINTS as usize;
/// A longer row is convolved by overlap-add, so that each transform has room for enough of the result.
const MAX_INPUTS: usize = 2688;

#[derive(Debug)]
pub struct Convolution {
    fft: Fft,
    /// A launch for each piece of the input and each piece of the output.
    launches: Vec<(Segment, Buffer1d<Complex>)>,
}

impl Convolution {
    /// `tap` is the impulse response as a function of the lag: the output's index minus the input's.
    pub fn new(device: &Device, [inputs, outputs]: [usize; 2], tap: &dyn Fn(f64) -> f64) -> Result<Self> {
        let input_length = even_length(inputs, MAX_INPUTS);
        let half = even_length(outputs, 2 * (MAX_POINTS + 1 - input_length)).div_ceil(2);
        let fft = Fft::at_least(device, input_length + half - 1)?;
        let launch = |from: &Range<usize>, to: &Range<usize>| -> Result<_> {
            let spectrum = fft.spectrum(|index| {
                let lag = if index < half { index as f64 } else { index as f64 - fft.length() as f64 };
                let distance = lag + to.start as f64 - from.start as f64;
                DVec2::new(tap(distance), tap(distance + half as f64))
            });
            let [first_input, input_end, first_output, output_end, half] =
                [from.start, from.end, to.start, to.end, half].map(|index| index as u32);
            let segment = Segment { first_input, input_end, first_output, output_end, half };
            Ok((segment, Buffer1d::from_slice(device, spectrum.len(), &spectrum)?))
        };
        let mut launches = Vec::new();
        for from in pieces(&(0..inputs), input_length) {
            for to in pieces(&(0..outputs), 2 * half) {
                launches.push(launch(&from, &to)?);
            }
        }
        Ok(Self { fft, launches })
    }

    /// The device memory that the tables take, in bytes.
    pub fn bytes(&self) -> usize {
        self.fft.bytes() + self.launches.len() * self.fft.length() * size_of::<Complex>()
    }

    /// Convolves `rows` rows of `views` views. Unless `gains` is empty, it has a factor for each view.
    pub fn apply(
        &self,
        (input, gains): (Slice<D3, f32>, Slice<D1, f32>),
        [rows, views]: [usize; 2],
        output: &mut Buffer3d<f32>,
    ) -> Result<()> {
        let (device, extent) = (output.device().clone(), self.fft.extent(views, rows));
        for (segment, spectrum) in &self.launches {
            let (filter, from) = ((self.fft.plan(), spectrum.slice()), (input, gains, views as u32));
            // SAFETY: the plan has one part, so the extent has one block along z.
            unsafe { convolve(&device, extent, filter, from, *segment, output.scatter()) }?;
        }
        Ok(())
    }
}

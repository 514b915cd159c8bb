//! The weights and the filter of FBP and FDK.

use std::f64::consts::{FRAC_PI_2, PI};

use cutex::{Buffer1d, Buffer3d, D1, Slice};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::filter::{Redundancy, ViewWeight, add_edge_responses, apply_weights};
use cutex_kernels::tomo::view::{ProjectionMatrix, Projections};
use glam::Vec3;
use rayon::prelude::*;

use super::beam::Beam;
use super::convolution::Convolution;
use super::frame::Projection;
use super::geometry::MAX_SIDE;
use super::redundancy::Weighting;
use super::scratch::Scratch;
use super::setup::Setup;
use crate::Result;

/// The ramp filter, with a window that trades sharpness for less noise. The windows are those of scikit-image, and are
/// listed from the sharpest to the smoothest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// No window.
    #[default]
    #[doc(alias = "Ram-Lak")]
    Ramp,
    /// `sin(pi f) / (pi f)`, for `f` in cycles per pixel.
    SheppLogan,
    /// `cos(pi f)`.
    Cosine,
    /// `cos(pi f)` squared.
    Hann,
}

impl Filter {
    /// The impulse response at a distance in pixels.
    fn tap(self, distance: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let ramp = |shift: f64| sinc(distance + shift) / 2.0 - sinc((distance + shift) / 2.0).powi(2) / 4.0;
        match self {
            Self::Ramp => ramp(0.0),
            Self::SheppLogan => 2.0 / (PI * PI * (1.0 - 4.0 * distance * distance)),
            Self::Cosine => (ramp(-0.5) + ramp(0.5)) / 2.0,
            Self::Hann => (ramp(-1.0) + 2.0 * ramp(0.0) + ramp(1.0)) / 4.0,
        }
    }
}

/// How each row is padded beyond its ends before it is filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Padding {
    /// Zeros, which stand for air. An object that is wider than the field of view then gets a bright rim.
    #[default]
    None,
    /// The row's first and last values, which fade to zero as a squared cosine over two fifths of the detector's width.
    Edge,
}

/// The padding fades out over this fraction of the detector's width. That is most accurate for an object that is about
/// twice as wide as the detector, and a longer padding darkens the whole slice.
const PADDING_FRACTION: f64 = 0.4;
/// In a full turn with an offset detector, the filtered rows are far from zero beyond the projection of the volume.
/// They are extended by this many columns, because cutting them off sooner would cause ringing in gridding.
const OFFSET_CLEARANCE: f64 = 48.0;

/// The filter's response at each output to the padding before a row, and to that after it.
fn edge_responses(tap: &dyn Fn(f64) -> f64, [columns, outputs]: [usize; 2]) -> Vec<[f32; 2]> {
    let length = (PADDING_FRACTION * columns as f64).ceil() as usize;
    let fade: Vec<_> =
        (1..=length).map(|step| (FRAC_PI_2 * step as f64 / length as f64).cos().powi(2)).collect();
    let first_lag = 1.0 - (columns + length) as f64;
    let taps: Vec<_> =
        (0..outputs + columns + 2 * length).map(|index| tap(first_lag + index as f64)).collect();
    let sum = |taps: &mut dyn Iterator<Item = &f64>| {
        taps.zip(&fade).map(|(tap, fade)| tap * fade).sum::<f64>() as f32
    };
    let response = |output: usize| {
        [sum(&mut taps[output + columns + length..].iter()), sum(&mut taps[..output + length].iter().rev())]
    };
    (0..outputs).into_par_iter().map(response).collect()
}

#[derive(Debug)]
pub struct Filtering {
    pub kind: (Filter, Padding),
    /// The views' projection matrices onto the filtered rows, without the margin.
    pub projections: Vec<Projection>,
    matrices: Buffer1d<ProjectionMatrix>,
    edge_responses: Option<Buffer1d<[f32; 2]>>,
    weights: Buffer1d<ViewWeight>,
    redundancy: (Redundancy, f32),
    /// A filtered row extends past the detector, and voxels that project there need those values. These are the numbers
    /// of quads that are kept before the detector, on it, and after it.
    quads: [usize; 3],
    /// The total weight of each view, if it is the same for all its pixels. The convolution then applies it.
    gains: Option<Buffer1d<f32>>,
    convolution: Convolution,
    weighted: Scratch<Buffer3d<Quad>>,
    filtered: [Scratch<Buffer3d<f32>>; 4],
}

impl Filtering {
    pub fn new(Setup { device, layout, .. }: &Setup, (filter, padding): (Filter, Padding)) -> Result<Self> {
        let [columns, _, views] = layout.scan;
        let Weighting { views: weights, redundancy, is_offset_turn, .. } = Weighting::new(layout)?;
        let moved = |(&projection, weight): (&Projection, &ViewWeight)| Projection {
            column: projection.column - projection.depth * f64::from(weight.shift),
            ..projection
        };
        let projections: Vec<_> = layout.projections.iter().zip(&weights).map(moved).collect();
        let matrices: Vec<_> = projections.iter().map(Projection::matrix).collect();

        let [low, high] = layout.span(0, &(0..views), layout.corners(&(0..layout.grid.size()[2]), 1.0));
        let clearance = if is_offset_turn { OFFSET_CLEARANCE } else { 0.0 };
        let on = columns.div_ceil(4);
        let beyond = |columns: f64| {
            (((columns + clearance) / 4.0).ceil() as usize).min(2 * on).min((MAX_SIDE / 4 - on) / 2)
        };
        let quads = [beyond(-low), on, beyond(high + 1.0 - 4.0 * on as f64)];
        let tap = |lag: f64| filter.tap(lag - 4.0 * quads[0] as f64);
        let is_uniform = layout.beam == Beam::Parallel && redundancy.0 == Redundancy::None;
        let gain = |weight: &ViewWeight| weight.gain * Vec3::from(weight.central).length();
        let gains: Option<Vec<_>> = is_uniform.then(|| weights.iter().map(gain).collect());
        let lengths = [columns, 4 * quads.iter().sum::<usize>()];
        let responses = (padding == Padding::Edge).then(|| edge_responses(&tap, lengths));
        Ok(Self {
            kind: (filter, padding),
            projections,
            matrices: Buffer1d::from_slice(device, views, &matrices)?,
            edge_responses: responses
                .map(|table| Buffer1d::from_slice(device, table.len(), &table))
                .transpose()?,
            weights: Buffer1d::from_slice(device, views, &weights)?,
            redundancy,
            quads,
            gains: gains.map(|gains| Buffer1d::from_slice(device, views, &gains)).transpose()?,
            convolution: Convolution::new(device, lengths, &tap)?,
            weighted: Scratch::default(),
            filtered: Default::default(),
        })
    }

    /// The number of columns of a filtered row.
    pub fn width(&self) -> usize {
        4 * self.quads.iter().sum::<usize>()
    }

    /// The number of columns of a filtered row that lie before the detector's first.
    pub fn margin(&self) -> usize {
        4 * self.quads[0]
    }

    /// The memory of the transform's tables.
    pub fn table_bytes(&self) -> usize {
        self.convolution.bytes()
    }

    /// The scratch memory that each row of each view takes.
    pub fn bytes_for_row(&self, setup: &Setup) -> usize {
        let weighted = if self.gains.is_some() { 0 } else { setup.row_bytes(4 * self.quads[1]) };
        weighted + setup.row_bytes(self.width())
    }

    /// Filters up to four batches of views. It also returns the matrices that project onto the results.
    pub fn apply(
        &mut self,
        Setup { device, layout, rays, .. }: &Setup,
        batches: &[Projections],
    ) -> Result<(Vec<Projections<'_>>, Slice<'_, D1, ProjectionMatrix>)> {
        let (width, margin, mut results) = (self.width(), self.margin() as u32, Vec::new());
        for (&from, filtered) in batches.iter().zip(&mut self.filtered) {
            let Projections { first_row, rows, first_view, views, .. } = from;
            let lines = [rows as usize, views as usize];
            let input = if let Some(gains) = &self.gains {
                (from.data, gains.slice_at(first_view as usize, lines[1])?)
            } else {
                let size = [self.quads[1], lines[0], lines[1]];
                let (weighted, tables) =
                    (self.weighted.at_least(device, size)?, (rays.slice(), self.weights.slice()));
                apply_weights(device, size, from, tables, self.redundancy, weighted.out_at([0; 3], size)?)?;
                (weighted.slice_as()?, Slice::default())
            };
            let filtered = filtered.at_least(device, [width, lines[0], lines[1]])?;
            self.convolution.apply(input, lines, filtered)?;
            if let Some(responses) = &self.edge_responses {
                let (size, from) = ([width, lines[0], lines[1]], (input.0, input.1, layout.scan[0] as u32));
                add_edge_responses(device, size, from, responses.slice(), filtered.out_at([0; 3], size)?)?;
            }
            results.push(Projections { data: filtered.slice(), first_row, rows, first_view, views, margin });
        }
        Ok((results, self.matrices.slice()))
    }
}

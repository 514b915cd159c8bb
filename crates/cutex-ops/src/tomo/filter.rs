//! The weights and the filter of FBP and FDK.

use std::f64::consts::{PI, TAU};

use cutex::{Buffer1d, Buffer3d, Slice};
use cutex_kernels::tomo::Quad;
use cutex_kernels::tomo::filter::{Redundancy, ViewWeight, apply_weights};
use cutex_kernels::tomo::view::Projections;
use glam::DVec3;

use super::beam::Beam;
use super::convolution::Convolution;
use super::coverage::Coverage;
use super::geometry::MAX_SIDE;
use super::scratch::Scratch;
use super::setup::Setup;
use crate::Result;
use crate::error::ensure;

/// The ramp filter, with a window that trades sharpness for less noise. They are scikit-image's, from the sharpest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// No window.
    #[default]
    #[doc(alias = "Ram-Lak")]
    Ramp,
    /// `sin(pi f) / (pi f)`, for `f` in cycles to a pixel.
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

/// The sine of the largest tilt of the central ray or of the detector's rows, which is about 10 degrees.
const MAX_TILT: f64 = 0.175;

#[derive(Debug)]
pub struct Filtering {
    pub filter: Filter,
    weights: Buffer1d<ViewWeight>,
    redundancy: (Redundancy, f32),
    /// A filtered row extends past the detector, and voxels that project there need those values. These are the numbers
    /// of quads that are kept before the detector, on it, and after it.
    quads: [usize; 3],
    /// The whole weight of each view, if it is the same for all its pixels. The convolution then applies it.
    gains: Option<Buffer1d<f32>>,
    convolution: Convolution,
    weighted: Scratch<Buffer3d<Quad>>,
    filtered: [Scratch<Buffer3d<f32>>; 4],
}

impl Filtering {
    pub fn new(Setup { device, layout, .. }: &Setup, filter: Filter) -> Result<Self> {
        let [columns, _, views] = layout.scan;
        let central = |view: usize| {
            let [column, row] = layout.projections[view].of(DVec3::ZERO);
            layout.frames[view].direction_at(column, row)
        };
        // Each source's height above the volume's centre, which is 0 for a parallel beam.
        let source_height =
            |view: usize| central(view).z / layout.projections[view].depth.truncate().length().max(1e-9);
        let max_height_change = (layout.frames[0].pixel()[1] * layout.scan[1] as f64 / 4.0).max(1.0);
        for (view, frame) in layout.frames.iter().enumerate() {
            let is_level =
                central(view).normalize().z.abs() < MAX_TILT && frame.point[1].normalize().z.abs() < MAX_TILT;
            ensure!(
                is_level
                    && (layout.beam != Beam::Cone
                        || (source_height(view) - source_height(0)).abs() < max_height_change),
                Method,
                "filtered back-projection needs a circle about z with level detector rows, and view {view} leaves \
                 it: use SIRT or CGLS"
            );
        }
        let angles: Vec<_> = (0..views).map(|view| central(view).truncate().to_angle()).collect();
        let turn = Coverage::new(&angles, TAU);
        let (wedges, overscan) = (turn.wedges, ((turn.arc - PI) / 2.0) as f32);
        ensure!(
            wedges < 2 || layout.beam == Beam::Parallel,
            Method,
            "the angles have {wedges} wide gaps, and FBP of a fan or a cone needs one arc: use SIRT or CGLS"
        );
        let (coverage, redundancy) = match (wedges, layout.beam) {
            (0, _) => (turn, (Redundancy::FullTurn, 0.0)),
            (_, Beam::Parallel) => (Coverage::new(&angles, PI), (Redundancy::None, 0.0)),
            _ => (turn, (Redundancy::Parker, overscan)),
        };
        let weight = |view: usize| ViewWeight {
            central: central(view).to_array().map(|value| value as f32),
            gain: (coverage.intervals[view] / (layout.frames[view].pixel()[0] * layout.grid.voxel())) as f32,
            angle: coverage.offsets[view] as f32,
            axis: layout.projections[view].column.w as f32,
        };
        let weights: Vec<_> = (0..views).map(weight).collect();

        let [low, high] = layout.span(0, &(0..views), layout.corners(&(0..layout.grid.size()[2]), 1.0));
        let on = columns.div_ceil(4);
        let beyond =
            |columns: f64| ((columns / 4.0).ceil() as usize).min(2 * on).min((MAX_SIDE / 4 - on) / 2);
        let quads = [beyond(-low), on, beyond(high + 1.0 - 4.0 * on as f64)];
        let tap = |lag: f64| filter.tap(lag - 4.0 * quads[0] as f64);
        let is_uniform = layout.beam == Beam::Parallel && redundancy.0 == Redundancy::None;
        let gain = |view: usize| weights[view].gain * central(view).length() as f32;
        let gains: Option<Vec<_>> = is_uniform.then(|| (0..views).map(gain).collect());
        Ok(Self {
            filter,
            weights: Buffer1d::from_slice(device, views, &weights)?,
            redundancy,
            quads,
            gains: gains.map(|gains| Buffer1d::from_slice(device, views, &gains)).transpose()?,
            convolution: Convolution::new(device, [columns, 4 * quads.iter().sum::<usize>()], &tap)?,
            weighted: Scratch::default(),
            filtered: Default::default(),
        })
    }

    /// The columns of a filtered row.
    pub fn width(&self) -> usize {
        4 * self.quads.iter().sum::<usize>()
    }

    /// The columns of a filtered row that lie before the detector's first.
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

    /// Filters up to four batches of views.
    pub fn apply(
        &mut self,
        Setup { device, rays, .. }: &Setup,
        batches: &[Projections],
    ) -> Result<Vec<Projections<'_>>> {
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
            results.push(Projections { data: filtered.slice(), first_row, rows, first_view, views, margin });
        }
        Ok(results)
    }
}

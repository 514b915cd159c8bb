//! The spline and the boundary of a resampling call.

use cutex_kernels::strided::interpolate::{MAX_ORDER, Spline};
use cutex_ops::Weights;
use cutex_ops::resample::Mode;
use pyo3::prelude::*;

use crate::error::{Error, choose, ensure};

/// Each of SciPy's modes, and whether it first wraps a coordinate so that the two ends coincide.
pub const MODES: [(&str, (Mode, bool)); 8] = [
    ("constant", (Mode::Constant, false)),
    ("grid-constant", (Mode::GridConstant, false)),
    ("nearest", (Mode::Nearest, false)),
    ("mirror", (Mode::Mirror, false)),
    ("reflect", (Mode::Reflect, false)),
    ("grid-mirror", (Mode::Reflect, false)),
    ("grid-wrap", (Mode::GridWrap, false)),
    ("wrap", (Mode::Mirror, true)),
];

pub fn weights(name: &str) -> Result<Weights, Error> {
    choose("weights", name, &[("exact", Weights::Exact), ("hardware", Weights::Hardware)])
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub spline: Spline,
    pub prefilter: bool,
    pub weights: Weights,
}

impl Settings {
    /// Whether the spline passes through the samples.
    pub fn interpolates(&self) -> bool {
        self.prefilter || self.spline.order <= 1
    }
}

/// Python passes the settings as the tuple `(order, mode, cval, prefilter, weights)`.
impl FromPyObject<'_, '_> for Settings {
    type Error = Error;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self, Error> {
        let (order, mode, fill, prefilter, name): (u32, String, f64, bool, String) = object.extract()?;
        ensure!(order <= MAX_ORDER, "the order is {order}, and must be 0 to {MAX_ORDER}");
        let (mode, overlaps_ends) = choose("the mode", &mode, &MODES)?;
        Ok(Self { spline: Spline { order, mode, overlaps_ends, fill }, prefilter, weights: weights(&name)? })
    }
}

//! The command's whole warp, from files or arrays on the host.

use std::path::PathBuf;

use cutex_cli::warp::{Plan, Request};
use cutex_io::{Input, Output};
use cutex_ops::data::{ArraySource, DynArray};
use cutex_ops::jobs::Resources;
use cutex_ops::resample::{Mode, Options, Order};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{Error, Result, choose};
use crate::files::{Metadata, Source};
use crate::queue::Queue;
use crate::recorder::Recorder;
use crate::resample::settings::{MODES, weights};
use crate::threads;

const FLAGS: [&str; 11] =
    ["rotate", "zoom", "spacing", "matrix", "map", "shape", "fit", "like", "transform", "flirt", "axes"];

#[derive(FromPyObject)]
pub struct Keywords<'py> {
    rotate: Option<f64>,
    zoom: Option<Vec<f64>>,
    spacing: Option<Vec<f64>>,
    matrix: Option<PyRef<'py, Source>>,
    map: Option<PyRef<'py, Source>>,
    shape: Option<Vec<usize>>,
    fit: bool,
    like: Option<PyRef<'py, Source>>,
    transform: Vec<PathBuf>,
    flirt: Option<PathBuf>,
    axes: Option<String>,
    antialias: bool,
    order: i64,
    mode: Option<String>,
    cval: f64,
    label: Option<i128>,
    weights: String,
}

impl Keywords<'_> {
    fn split(self) -> Result<(Request, Options)> {
        let [matrix, map, like] = [self.matrix, self.map, self.like].map(|source| source?.file().cloned());
        let Self { rotate, zoom, spacing, shape, fit, transform: transforms, flirt, axes, .. } = self;
        let request =
            Request { rotate, zoom, spacing, matrix, map, shape, fit, like, transforms, flirt, axes };
        let modes =
            MODES.iter().filter(|(_, (_, overlaps))| !overlaps).map(|&(name, (mode, _))| (name, mode));
        let modes: Vec<_> = modes.chain([("itk", Mode::Itk)]).collect();
        let mode = self.mode.map_or(Ok(request.default_mode()), |mode| choose("the mode", &mode, &modes))?;
        let order = choose(
            "the order",
            &self.order.to_string(),
            &[("0", Order::Nearest), ("1", Order::Linear), ("3", Order::Cubic)],
        )?;
        let options = Options::default()
            .order(order)
            .mode(mode)
            .fill_double(self.cval)
            .antialias(self.antialias)
            .weights(weights(&self.weights)?);
        Ok((request, self.label.into_iter().fold(options, Options::fill_label)))
    }
}

/// The command's messages name flags, which are keywords here.
fn with_keywords(text: String) -> String {
    FLAGS.iter().fold(text, |text, flag| text.replace(&format!("--{flag}"), &format!("{flag}=")))
}

fn of_command(error: anyhow::Error) -> Error {
    match error.downcast::<cutex_io::Error>().map_err(anyhow::Error::downcast::<cutex_ops::Error>) {
        Ok(error) => error.into(),
        Err(Ok(error)) => error.into(),
        Err(Err(error)) => PyValueError::new_err(with_keywords(format!("{error:#}"))).into(),
    }
}

/// The result unless it went to a file, its metadata, its number of axes without channels, and the notes.
type Outcome = (Option<Array>, Metadata, usize, Vec<String>);

#[pyfunction]
pub fn warp(
    py: Python<'_>,
    queue: &Queue,
    input: &Source,
    keywords: Keywords,
    output: Option<PathBuf>,
) -> Result<Outcome> {
    queue.check_usable()?;
    let (request, options) = keywords.split()?;
    let input: Input =
        input.file().cloned().ok_or_else(|| PyValueError::new_err("the input has no metadata"))?;
    threads::run(py, Some(queue.device()), |is_cancelled| {
        let (recorder, dtype) = (Recorder::new(is_cancelled), input.dtype());
        let output =
            output.map(|path| request.protect(Output::new(path)?, &input)).transpose().map_err(of_command)?;
        let plan = Plan::new(&request, input, &recorder).map_err(of_command)?;
        let (shape, metadata, mut notes) = (plan.shape.clone(), plan.metadata.clone(), plan.notes.clone());
        let resources = Resources::new(queue.device()).observer(&recorder);
        let array = if let Some(output) = output {
            let writer = output.create(shape.clone(), dtype, metadata.clone())?;
            plan.run(&resources, &options, &writer)?;
            notes.extend(writer.finish()?.notes.iter().map(|note| with_keywords(note.to_string())));
            None
        } else {
            let sink = DynArray::zeroed(shape.clone(), dtype)?;
            plan.run(&resources, &options, &sink)?;
            Some(Array::from_vec(sink.into_words(), shape.to_vec(), dtype))
        };
        notes.extend(recorder.take_notes());
        Ok((array, Metadata(metadata), shape.axes().len(), notes))
    })
}

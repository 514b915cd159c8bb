//! The whole job that turns a scan into a volume.

use std::path::PathBuf;

use cutex_io::{Input, Metadata, Output};
use cutex_ops::data::{DType, HostArray};
use cutex_ops::jobs::{Method, ReconstructOptions, Reconstruction, Resources, Scan};
use cutex_ops::tomo::Paganin;
use pyo3::prelude::*;

use crate::array::Array;
use crate::error::{Result, choose};
use crate::files::Source;
use crate::projector::{Trajectory, filter, padding, weights};
use crate::queue::Queue;
use crate::recorder::Recorder;
use crate::threads;

const METHODS: [(&str, Method); 5] = [
    ("fbp", Method::Fbp),
    ("fdk", Method::Fbp),
    ("fourier", Method::Fourier),
    ("sirt", Method::Sirt),
    ("cgls", Method::Cgls),
];

#[derive(FromPyObject)]
pub struct Options {
    method: String,
    filter: String,
    iterations: Option<usize>,
    non_negative: bool,
    matched: bool,
    size: Option<usize>,
    voxel: Option<f64>,
    slices: Option<[usize; 2]>,
    finds_center: bool,
    weights: String,
    pad: String,
    rings: bool,
    zingers: bool,
    /// The ratio of delta to beta, the energy and the propagation distance.
    paganin: Option<[f64; 3]>,
    bin: usize,
    height: Option<usize>,
    offset: Option<[f64; 3]>,
    trial_centers: Option<Vec<f64>>,
    /// The constant flat and the constant dark.
    levels: [Option<f32>; 2],
    memory: Option<u64>,
    pixel: Option<f64>,
    /// Whether the pixel's size is the geometry's only length.
    has_no_other_lengths: bool,
}

impl Options {
    fn of_job(&self) -> Result<ReconstructOptions> {
        let mut options = ReconstructOptions::default()
            .method(choose("the method", &self.method, &METHODS)?)
            .filter(filter(&self.filter)?)
            .non_negative(self.non_negative)
            .padding(padding(&self.pad)?)
            .rings(self.rings)
            .zingers(self.zingers)
            .bin(self.bin)
            .matched(self.matched)
            .find_center(self.finds_center)
            .weights(weights(&self.weights)?);
        options = self.iterations.into_iter().fold(options, ReconstructOptions::iterations);
        if let Some([ratio, energy, distance]) = self.paganin {
            options = options.paganin(Paganin::new(ratio, energy, distance)?);
        }
        options = self.height.into_iter().fold(options, ReconstructOptions::height);
        options = self.offset.into_iter().fold(options, ReconstructOptions::offset);
        options = self.trial_centers.clone().into_iter().fold(options, ReconstructOptions::trial_centers);
        options = self.size.into_iter().fold(options, ReconstructOptions::size);
        options = self.voxel.into_iter().fold(options, ReconstructOptions::voxel);
        Ok(self.slices.map(|[start, stop]| start..stop).into_iter().fold(options, ReconstructOptions::slices))
    }
}

#[pyclass(frozen, get_all)]
pub struct Outcome {
    /// `None` if the volume was written to a file or was not computed.
    volume: Option<Array>,
    shape: Vec<usize>,
    first_slice: usize,
    center: Option<f64>,
    notes: Vec<String>,
}

/// `arrays` holds the projections, the flats and the darks. Without `runs` or an `output`, the job is only validated.
#[pyfunction]
pub fn reconstruct(
    py: Python<'_>,
    queue: &Queue,
    arrays: (PyRef<Source>, Option<PyRef<Source>>, Option<PyRef<Source>>),
    trajectory: &Trajectory,
    options: Options,
    output: Option<PathBuf>,
    runs: bool,
) -> Result<Outcome> {
    queue.check_usable()?;
    let (projections, flats, darks) = (&*arrays.0, arrays.1.as_deref(), arrays.2.as_deref());
    threads::run(py, Some(queue.device()), |is_cancelled| {
        let files = [Some(projections), flats, darks]
            .into_iter()
            .flatten()
            .filter_map(Source::file)
            .flat_map(Input::files);
        let output = output.map(|path| Output::new(path)?.stretch(true).apart_from(files)).transpose()?;
        let mut scan = Scan::new(projections.get())?;
        scan = flats.map(Source::get).into_iter().fold(scan, Scan::flats);
        scan = darks.map(Source::get).into_iter().fold(scan, Scan::darks);
        scan = options.levels[0].into_iter().fold(scan, Scan::flat_level);
        scan = options.levels[1].into_iter().fold(scan, Scan::dark_level);
        let recorder = Recorder::new(is_cancelled);
        let resources = options
            .memory
            .into_iter()
            .fold(Resources::new(queue.device()).observer(&recorder), Resources::memory);
        let job = Reconstruction::new(&resources, scan, &trajectory.0, &options.of_job()?)?;

        let mut volume = None;
        if let Some(output) = output {
            let recorded = projections.file().map(Input::metadata).cloned().unwrap_or_default();
            let (scale, unit) = recorded.unit_length(options.pixel, options.has_no_other_lengths);
            let metadata = Metadata::upright(
                job.grid().voxel() * scale,
                job.origin().map(|position| position * scale),
                unit,
            );
            let output = options
                .slices
                .filter(|_| options.trial_centers.is_none())
                .map(|_| job.slices().start)
                .into_iter()
                .fold(output, Output::first_plane);
            let writer = output.create(job.shape(), DType::F32, metadata)?;
            job.run(&writer)?;
            writer.finish()?.notes.iter().for_each(|note| recorder.push(note.to_string()));
        } else if runs {
            let values = HostArray::<f32>::zeroed(job.shape())?;
            job.run(&values)?;
            volume = Some(Array::from_vec(values.into_vec(), job.shape().to_vec(), DType::F32));
        }
        let (shape, notes) = (job.shape().to_vec(), recorder.take_notes());
        Ok(Outcome { volume, shape, first_slice: job.slices().start, center: job.center(), notes })
    })
}

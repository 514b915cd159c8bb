//! Files, and arrays on the host, as the sources of jobs.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use cutex_io::{Input, OpenOptions, Output, Spacing, Unit};
use cutex_ops::data::{ArraySink, ArraySource, BoxError, DType, Part, Shape};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::array::Array;
use crate::error::{Result, ensure};
use crate::threads;

#[pyclass(frozen)]
pub struct Metadata(pub cutex_io::Metadata);

#[pymethods]
impl Metadata {
    #[new]
    fn new() -> Self {
        Self(cutex_io::Metadata::default())
    }

    /// The steps along x, y and z, and their unit.
    #[getter]
    fn spacing(&self) -> Option<([f64; 3], Option<&'static str>)> {
        self.0.spacing().map(|spacing| (spacing.step, spacing.unit.map(Unit::symbol)))
    }

    #[getter]
    fn affine(&self) -> Option<[[f64; 4]; 3]> {
        self.0.affine()
    }

    fn with_spacing(&self, step: [f64; 3], unit: Option<&str>) -> Result<Self> {
        let parsed = unit.and_then(Unit::parse);
        ensure!(
            parsed.is_some() == unit.is_some(),
            "'{}' is not a unit of length that cutex knows",
            unit.unwrap_or_default()
        );
        ensure!(step.iter().all(|step| step.is_normal() && *step > 0.0), "the spacing must be above 0");
        Ok(Self(self.0.clone().with_spacing(Spacing::new(step, parsed))))
    }
}

/// A dense array on the host.
pub struct InMemory {
    array: Array,
    shape: Shape,
}

impl InMemory {
    fn new(array: &Array, shape: Shape) -> Result<Self> {
        array.check_real("the array")?;
        array.host_bytes()?;
        Ok(Self { array: array.clone(), shape })
    }
}

impl ArraySource for InMemory {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn dtype(&self) -> DType {
        self.array.dtype
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        self.shape.check_part(part, self.dtype(), out.len())?;
        let ((starts, length), size) = (self.shape.runs(part), self.dtype().size());
        // SAFETY: `new` has checked that the array is dense and on the host, and its owner keeps it allocated.
        let bytes =
            unsafe { std::slice::from_raw_parts(self.array.address as *const u8, self.array.count() * size) };
        let runs = out.par_chunks_mut(length * size).zip(starts);
        runs.for_each(|(run, start)| run.copy_from_slice(&bytes[start as usize * size..][..run.len()]));
        Ok(())
    }
}

#[pyclass(frozen)]
pub struct Source(Kind);

enum Kind {
    File(Box<Input>),
    Memory(Box<InMemory>),
}

impl Source {
    pub fn get(&self) -> &dyn ArraySource {
        match &self.0 {
            Kind::File(input) => &**input,
            Kind::Memory(array) => &**array,
        }
    }

    pub fn file(&self) -> Option<&Input> {
        if let Kind::File(input) = &self.0 { Some(input) } else { None }
    }

    fn of_file(input: &Input) -> Self {
        Self(Kind::File(Box::new(input.clone())))
    }
}

#[pymethods]
impl Source {
    /// Opens an input. With `is_table`, the file may be text and is read without channels.
    #[staticmethod]
    fn open(py: Python<'_>, paths: Vec<PathBuf>, dataset: Option<&str>, is_table: bool) -> Result<Self> {
        threads::run(py, None, |_| {
            let input = OpenOptions::default().dataset(dataset).text(is_table).open_all(&paths)?;
            Ok(Self::of_file(&if is_table { input.into_grey()? } else { input }))
        })
    }

    /// Opens the flats or the darks for a scan that is an array in memory.
    #[staticmethod]
    fn open_frames(py: Python<'_>, path: PathBuf, is_flat: bool, scan: &Self) -> Result<Self> {
        threads::run(py, None, |_| {
            Ok(Self::of_file(&OpenOptions::default().open_frames_for(&path, is_flat, scan.get().shape())?))
        })
    }

    #[staticmethod]
    fn from_array(array: &Array) -> Result<Self> {
        Ok(Self(Kind::Memory(Box::new(InMemory::new(array, Shape::new(&array.shape, 1))?))))
    }

    /// Copies an array into a source that behaves like an opened file, with a name and metadata. If `has_channels` is `None`,
    /// channels are inferred as for an npy.
    #[staticmethod]
    fn like_file(name: &str, array: &Array, has_channels: Option<bool>, metadata: &Metadata) -> Result<Self> {
        let source = InMemory::new(array, shape_of(array, has_channels == Some(true)))?;
        let mut bytes = cutex_ops::data::zeros(source.shape.bytes(array.dtype)? as usize)?;
        // SAFETY: `InMemory::new` has checked that the array is dense and on the host, and its owner keeps it allocated.
        bytes.copy_from_slice(unsafe { &*array.host_bytes()? });
        Ok(Self::of_file(&Input::from_bytes(
            name,
            source.shape,
            has_channels.is_some(),
            array.dtype,
            bytes,
            metadata.0.clone(),
        )?))
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.get().shape().to_vec()
    }

    /// The number of axes, not counting a channel axis.
    #[getter]
    fn rank(&self) -> usize {
        self.get().shape().axes().len()
    }

    /// Whether the file's format records if the last axis holds channels.
    #[getter]
    fn declares_channels(&self) -> bool {
        self.file().is_some_and(|input| input.clone().infer_channels(2).shape() == input.shape())
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.file().into_iter().flat_map(Input::notes).map(ToString::to_string).collect()
    }

    #[getter]
    fn metadata(&self) -> Metadata {
        Metadata(self.file().map(|input| input.metadata().clone()).unwrap_or_default())
    }

    fn read(&self, py: Python<'_>) -> Result<Array> {
        threads::run(py, None, |is_cancelled| {
            let source = self.get();
            let (shape, dtype) = (source.shape(), source.dtype());
            let array = Array::on_host(shape.to_vec(), dtype)?;
            // SAFETY: the array is new, and nothing else has it.
            let mut rest = unsafe { &mut *array.host_bytes()? };
            let plane_bytes = rest.len() / shape.size()[2];
            let planes = (STEP_BYTES / plane_bytes)
                .max(1)
                .next_multiple_of(source.chunking().map_or(1, |chunk| chunk.planes));
            for part in shape.parts(planes, usize::MAX).take_while(|_| !is_cancelled.load(Relaxed)) {
                let out;
                (out, rest) = rest.split_at_mut(part.planes.len() * plane_bytes);
                source.read(&part, out)?;
            }
            Ok(array)
        })
    }
}

/// The number of bytes that are read between two checks for Ctrl-C.
const STEP_BYTES: usize = 256 << 20;

type Arrays = (Source, Option<Source>, Option<Source>, Option<Vec<f64>>);

/// Opens the projections, the flats and the darks of a scan. With `wants_angles`, it also returns any stored angles.
#[pyfunction]
pub fn open_scan(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    frames: [Option<PathBuf>; 2],
    has_flats: bool,
    dataset: Option<&str>,
    wants_angles: bool,
) -> Result<Arrays> {
    threads::run(py, None, |_| {
        let scan = OpenOptions::default().dataset(dataset).has_other_flats(has_flats).open_scan(
            &paths,
            frames[0].as_deref(),
            frames[1].as_deref(),
        )?;
        let degrees = if wants_angles { scan.degrees()? } else { None };
        Ok((
            Source::of_file(scan.projections()),
            scan.flats().map(Source::of_file),
            scan.darks().map(Source::of_file),
            degrees,
        ))
    })
}

fn shape_of(array: &Array, has_channels: bool) -> Shape {
    match array.shape[..] {
        [ref axes @ .., channels] if has_channels && channels > 1 => Shape::new(axes, channels),
        _ => Shape::new(&array.shape, 1),
    }
}

/// Writes a dense array on the host, and returns the notes.
#[pyfunction]
pub fn write(
    py: Python<'_>,
    path: PathBuf,
    array: &Array,
    has_channels: bool,
    metadata: &Metadata,
) -> Result<Vec<String>> {
    let shape = shape_of(array, has_channels);
    let source = InMemory::new(array, shape.clone())?;
    threads::run(py, None, |is_cancelled| {
        let writer = Output::new(&path)?.create(shape.clone(), array.dtype, metadata.0.clone())?;
        let mut bytes = Vec::new();
        for part in shape.pieces(array.dtype, None).take_while(|_| !is_cancelled.load(Relaxed)) {
            bytes.resize(part.lines() * shape.row_length() * array.dtype.size(), 0);
            source.read(&part, &mut bytes)?;
            writer.write(&part, array.dtype, &bytes)?;
        }
        Ok(writer.finish()?.notes.iter().map(ToString::to_string).collect())
    })
}

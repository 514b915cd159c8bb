//! Whole jobs from Rust: files, errors that can be matched, observers, and solvers on other operators.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cutex::{Buffer3d, Device};
use cutex_io::{Metadata, OpenOptions, Output};
use cutex_ops::data::{ArraySink, ArraySource, BoxError, DType, HostArray, Native, Part, Shape};
use cutex_ops::jobs::{Note, Observer, ReconstructOptions, Reconstruction, Resources, Scan, Trajectory};
use cutex_ops::tomo::{Cgls, Operator, Orbit, Sirt};
use cutex_ops::{Error, ErrorKind};

use crate::support::{Result, assert_same_bits, random, tests};

const VIEWS: usize = 60;
const ROWS: usize = 9;
const COLUMNS: usize = 45;

fn scan_shape() -> Shape {
    Shape::new(&[VIEWS, ROWS, COLUMNS], 1)
}

fn half_turn() -> Trajectory {
    Trajectory::circular(Orbit::parallel(), (0..VIEWS).map(|view| 3.0 * view as f64).collect())
}

fn reconstruct(resources: &Resources, scan: Scan, sink: &dyn ArraySink) -> cutex_ops::Result<()> {
    Reconstruction::new(resources, scan, &half_turn(), &ReconstructOptions::default())?.run(sink)
}

fn volume() -> HostArray<f32> {
    HostArray::zeroed(Shape::new(&[ROWS, COLUMNS, COLUMNS], 1)).unwrap()
}

/// Reconstructs a scan of random integers of at least `lowest`, which `store` converts to the scan's type.
fn from_integers<T: Native>(device: &Device, lowest: f32, store: fn(f32) -> T) -> Result<Vec<f32>> {
    let values =
        random(VIEWS * ROWS * COLUMNS, 1).into_iter().map(|value| (value.abs() * 99.0).floor() + lowest);
    let (scan, result) = (HostArray::new(scan_shape(), values.map(store).collect())?, volume());
    reconstruct(&Resources::new(device).memory(1 << 20), Scan::new(&scan)?, &result)?;
    Ok(result.into_vec())
}

/// An array whose reads and writes fail from a given plane onwards, like a failing disk.
struct Failing(Shape, usize);

impl Failing {
    fn access(&self, part: &Part) -> Result<(), BoxError> {
        if part.planes.end > self.1 { Err(io::Error::from(io::ErrorKind::TimedOut).into()) } else { Ok(()) }
    }
}

impl ArraySource for Failing {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn dtype(&self) -> DType {
        DType::F32
    }

    fn read(&self, part: &Part, out: &mut [u8]) -> Result<(), BoxError> {
        out.fill(0);
        self.access(part)
    }
}

impl ArraySink for Failing {
    fn shape(&self) -> &Shape {
        &self.0
    }

    fn write(&self, part: &Part, _: DType, _: &[u8]) -> Result<(), BoxError> {
        self.access(part)
    }
}

#[derive(Default)]
struct Recorder {
    fractions: Mutex<Vec<f64>>,
    saw_counts: AtomicBool,
    cancels: bool,
}

impl Observer for Recorder {
    fn progress(&self, fraction: f64) {
        self.fractions.lock().unwrap().push(fraction);
    }

    fn note(&self, note: &Note) {
        self.saw_counts.fetch_or(matches!(note, Note::LooksLikeCounts { .. }), Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.cancels
    }
}

/// A matrix of three rows and two columns.
struct Dense([[f32; 2]; 3]);

impl Operator for Dense {
    fn domain(&self) -> [usize; 3] {
        [2, 1, 1]
    }

    fn forward(&mut self, volume: &Buffer3d<f32>, data: &mut Buffer3d<f32>) -> cutex_ops::Result<()> {
        let x = volume.to_vec()?;
        Ok(data.upload(&self.0.map(|row| row[0] * x[0] + row[1] * x[1]))?)
    }

    fn adjoint(&mut self, data: &Buffer3d<f32>, volume: &mut Buffer3d<f32>) -> cutex_ops::Result<()> {
        let y = data.to_vec()?;
        Ok(volume
            .upload(&[0, 1].map(|column| (0..3).map(|row| self.0[row][column] * y[row]).sum::<f32>()))?)
    }
}

tests! {
    fn a_job_runs_from_file_to_file(device) {
        let folder = tempfile::tempdir()?;
        let [scan_path, volume_path] = ["scan.h5", "volume.tif"].map(|name| folder.path().join(name));
        // A disc with the attenuation 0.5 and the radius 15 lies on the axis.
        let chord = |index: usize| (225.0 - ((index % COLUMNS) as f32 - 22.0).powi(2)).max(0.0).sqrt();
        let integrals: Vec<_> = (0..VIEWS * ROWS * COLUMNS).map(chord).collect();
        let metadata = Metadata::default().with_degrees(half_turn().degrees().unwrap().to_vec());
        let writer = Output::new(&scan_path)?.create(scan_shape(), DType::F32, metadata)?;
        writer.write(&scan_shape().whole(), DType::F32, bytemuck::cast_slice(&integrals)).unwrap();
        writer.finish()?;

        let files = OpenOptions::default().open_scan(&[scan_path], None, None)?;
        let trajectory = Trajectory::circular(Orbit::parallel(), files.degrees()?.unwrap());
        let options = ReconstructOptions::default().slices(2..4);
        let job = Reconstruction::new(&Resources::new(device), Scan::new(files.projections())?, &trajectory, &options)?;
        let writer = Output::new(&volume_path)?.create(job.shape(), DType::F32, Metadata::default())?;
        job.run(&writer)?;
        assert!(!volume_path.exists());
        writer.finish()?;
        let values = cutex_io::open(&volume_path)?.to_vec::<f32>()?;
        assert_eq!(values.len(), 2 * COLUMNS * COLUMNS);
        assert!((values[22 * COLUMNS + 22] - 0.5).abs() < 0.005);
    }

    fn the_device_converts_each_type_exactly(device) {
        let expected = from_integers(device, 28.0, |value| value)?;
        assert_same_bits(&from_integers(device, 28.0, |value| value as u8)?, &expected);
        assert_same_bits(&from_integers(device, 28.0, |value| value as u16)?, &expected);
        assert_same_bits(&from_integers(device, 28.0, |value| value as u32)?, &expected);
        let expected = from_integers(device, -50.0, |value| value)?;
        assert_same_bits(&from_integers(device, -50.0, |value| value as i8)?, &expected);
        assert_same_bits(&from_integers(device, -50.0, |value| value as i16)?, &expected);
        assert_same_bits(&from_integers(device, -50.0, |value| value as i32)?, &expected);
        assert_same_bits(&from_integers(device, -50.0, cutex::f16::from_f32)?, &expected);
        assert_same_bits(&from_integers(device, -50.0, f64::from)?, &expected);
    }

    fn the_error_of_a_source_or_a_sink_comes_back(device) {
        let (resources, sound) = (Resources::new(device).memory(200_000), Failing(scan_shape(), VIEWS));
        let read = reconstruct(&resources, Scan::new(&Failing(scan_shape(), 50))?, &volume());
        let written = reconstruct(&resources, Scan::new(&sound)?, &Failing(ArraySink::shape(&volume()).clone(), 5));
        let (Err(Error::Read(read)), Err(Error::Write(written))) = (read, written) else { panic!("a kind is wrong") };
        for cause in [read, written] {
            assert_eq!(cause.downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::TimedOut);
        }
    }

    fn mistakes_have_kinds(device) {
        let (resources, zeros) = (Resources::new(device), HostArray::<f32>::zeroed(scan_shape())?);
        let kind = |resources, scan, sink: &dyn ArraySink| reconstruct(resources, scan, sink).unwrap_err().kind();
        let (scan, starved) = (Scan::new(&zeros)?, resources.clone().memory(100));
        let not_finite = HostArray::new(scan_shape(), vec![f32::NAN; VIEWS * ROWS * COLUMNS])?;
        assert_eq!(kind(&resources, scan, &zeros), ErrorKind::Shape);
        assert_eq!(kind(&resources, scan.darks(&zeros), &volume()), ErrorKind::FlatField);
        assert_eq!(kind(&resources, Scan::new(&not_finite)?, &volume()), ErrorKind::Data);
        assert_eq!(kind(&starved, scan, &volume()), ErrorKind::Memory);
        let missing = cutex_io::open("no such file.tif").unwrap_err();
        assert_eq!(missing.kind(), cutex_io::ErrorKind::Io(io::ErrorKind::NotFound));
    }

    fn an_observer_follows_a_job_and_can_cancel_it(device) {
        let counts = HostArray::<u16>::zeroed(scan_shape())?;
        let run = |recorder| {
            reconstruct(&Resources::new(device).memory(200_000).observer(recorder), Scan::new(&counts)?, &volume())
        };
        let (patient, impatient) = (Recorder::default(), Recorder { cancels: true, ..Recorder::default() });
        run(&patient)?;
        let fractions = patient.fractions.lock().unwrap();
        assert!(fractions.len() > 2 && fractions.is_sorted() && fractions.last() == Some(&1.0));
        assert!(patient.saw_counts.load(Relaxed));
        assert_eq!(run(&impatient).unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(impatient.fractions.lock().unwrap().len(), 1);
    }

    fn the_solvers_take_any_operator(device) {
        let mut matrix = Dense([[2.0, 1.0], [1.0, 3.0], [0.0, 1.0]]);
        let data = Buffer3d::from_slice(device, [3, 1, 1], &[5.0, -5.0, -3.0])?;
        let is_solution = |x: Vec<f32>| (x[0] - 4.0).abs() < 1e-3 && (x[1] + 3.0).abs() < 1e-3;
        let mut x = Buffer3d::zeroed(device, [2, 1, 1])?;
        let mut cgls = Cgls::with_operator(&mut matrix, &data, &mut x)?;
        // Conjugate gradients converge in one step for each unknown.
        (0..2).try_for_each(|_| cgls.step().map(drop))?;
        assert!(is_solution(cgls.volume().to_vec()?));
        let mut x = Buffer3d::zeroed(device, [2, 1, 1])?;
        let mut sirt = Sirt::with_operator(&mut matrix as &mut dyn Operator, &data)?;
        (0..60).try_for_each(|_| sirt.step(&mut x))?;
        assert!(is_solution(x.to_vec()?));
    }
}

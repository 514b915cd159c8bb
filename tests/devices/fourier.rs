//! The Fourier transform against `rustfft`, FBP's filter against its definition, and gridding against closed forms.

use std::f64::consts::PI;

use cutex::{Buffer3d, Device};
use cutex_kernels::fft::{Complex, transform_rows};
use cutex_ops::Weights::Exact;
use cutex_ops::data::{HostArray, Shape};
use cutex_ops::fft::Fft;
use cutex_ops::jobs::{Method, ReconstructOptions, Reconstruction, Resources, Scan, Trajectory};
use cutex_ops::tomo::{Filter, Geometry, Grid, Orbit};
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use crate::ellipsoids::{self, Rig, degrees, distance, interior_error, scans, tilted};
use crate::support::{Result, assert_fails, assert_same_bits, quick, random, tests, upload};

/// Transforms two planes of rows, which are padded with zeros to the length.
fn transform(device: &Device, length: usize, width: usize, values: &[Complex]) -> Result<Vec<f32>> {
    let (fft, rows) = (Fft::at_least(device, length)?, values.len() / width / 2);
    let input = Buffer3d::from_slice(device, [width, rows, 2], values)?;
    let (ones, mut output) =
        (upload(device, &vec![1.0; length])?, Buffer3d::zeroed(device, [length, rows, 2])?);
    // SAFETY: the extent is the plan's own, and there is no shift.
    unsafe {
        transform_rows(
            device,
            fft.extent(rows, 2),
            fft.plan(),
            input.slice(),
            (0, ones.slice()),
            output.scatter(),
        )
    }?;
    Ok(output.to_vec()?.concat())
}

/// Gaussian blobs as their x, their y and their standard deviation, in widths of the slice.
const BLOBS: [[f64; 3]; 3] = [[0.21, -0.13, 0.05], [-0.3, 0.2, 0.04], [0.02, 0.05, 0.1]];

/// The analytic sinogram and slice of the blobs, for a parallel beam with one row.
fn blobs(geometry: &Geometry, grid: &Grid) -> [Vec<f32>; 2] {
    let ([columns, ..], [nx, ny, _]) = (geometry.size(), grid.size());
    let blobs = BLOBS.map(|blob| blob.map(|length| length * nx.min(ny) as f64 * grid.voxel()));
    let middle = |count: usize| (count as f64 - 1.0) / 2.0;
    let scan = geometry.vectors().iter().flat_map(|v| {
        (0..columns).map(move |column| {
            let [x, y] = [0, 1].map(|axis| v[3 + axis] + v[6 + axis] * (column as f64 - middle(columns)));
            let distance = |a: f64, b: f64| ((x - a) * v[1] - (y - b) * v[0]) / v[0].hypot(v[1]);
            blobs
                .iter()
                .map(|&[a, b, s]| s * (2.0 * PI).sqrt() * (-0.5 * (distance(a, b) / s).powi(2)).exp())
                .sum::<f64>() as f32
        })
    });
    let slice = (0..nx * ny).map(|n| {
        let [x, y] = [(n % nx) as f64 - middle(nx), (n / nx) as f64 - middle(ny)].map(|at| at * grid.voxel());
        blobs.iter().map(|&[a, b, s]| (-0.5 * ((x - a).hypot(y - b) / s).powi(2)).exp()).sum::<f64>() as f32
    });
    [scan.collect(), slice.collect()]
}

tests! {
    fn the_transform_agrees_with_rustfft(device) {
        for (length, width, rows) in [(256, 256, 17), (512, 300, 9), (1024, 1024, 3), (2048, 1, 3), (4096, 4096, 2), (8192, 8192, 1), (12288, 5000, 2)] {
            let noise = random(4 * width * rows, length as u64);
            let values: &[Complex] = bytemuck::cast_slice(&noise);
            let mut expected = Vec::new();
            for row in values.chunks(width) {
                let mut row: Vec<_> = row.iter().map(|&[a, b]| Complex64::new(a.into(), b.into())).collect();
                row.resize(length, Complex64::ZERO);
                FftPlanner::new().plan_fft_forward(length).process(&mut row);
                expected.extend(row.iter().flat_map(|value| [value.re as f32, value.im as f32]));
            }
            let actual = transform(device, length, width, values)?;
            let error = distance(&actual, &expected);
            assert!(error < 3e-7, "{length} points: {error}");
            if device.is_gpu() {
                assert_same_bits(&actual, &transform(&Device::cpu(), length, width, values)?);
            }
        }
    }

    /// With one view along the rows of a slice that is wider than the detector, FBP gives the filtered row times pi.
    fn the_filter_is_the_convolution_at_any_width(device) {
        for columns in [1, 2, 7, 128, 129, 700, 2049, 2688, 2689, 6001] {
            let (margin, row) = (columns / 3, random(columns, 1));
            let geometry = Geometry::circular(&Orbit::parallel(), [columns, 1], &[0.0])?;
            let mut rig = Rig::new(device, &geometry, &Grid::new([columns + 2 * margin, 1, 1], 1.0)?, Exact)?;
            let tap = |lag: usize| if lag == 0 { 0.25 } else { -((lag % 2) as f64) / (PI * lag as f64).powi(2) };
            let filtered = |x: usize| (0..columns).map(|column| f64::from(row[column]) * tap(x.abs_diff(column + margin))).sum::<f64>();
            let expected: Vec<_> = (0..columns + 2 * margin).map(|x| (PI * filtered(x)) as f32).collect();
            let error = distance(&rig.fbp(&row)?, &expected);
            assert!(error < 2e-6, "{columns} columns: {error}");
        }
    }

    fn gridding_is_as_close_to_closed_forms_as_fbp(device) {
        let (parallel, half_turn) = (Orbit::parallel(), degrees(0.0, 180.0, 150));
        let golden: Vec<_> = (0..400).map(|view| f64::from(view) * 137.507_764).collect();
        let mut cases = vec![
            ("even", parallel, 128, half_turn.clone(), [128, 128], 1.0),
            ("odd, and with the least oversampling", parallel, 159, degrees(-90.0, 90.0, 200), [159, 160], 1.0),
        ];
        if !quick() {
            cases.extend([
                ("oblong", parallel.center(70.3), 150, degrees(200.0, 20.0, 150), [300, 101], 1.0),
                ("coarse voxels", parallel.pixel(0.5), 256, half_turn.clone(), [64, 64], 2.0),
                ("fine voxels", parallel.pixel(3.0), 100, half_turn, [400, 400], 0.7),
                ("golden", parallel, 128, golden, [128, 128], 1.0),
                ("an axis near the edge", parallel.center(20.0), 100, degrees(0.0, 360.0, 400), [128, 128], 1.0),
                ("a long transform", parallel.pixel(0.04), 3300, degrees(0.0, 180.0, 120), [2600, 120], 1.0),
                ("a long second transform", parallel, 130, degrees(0.0, 180.0, 120), [120, 2600], 1.0),
            ]);
        }
        for (name, orbit, columns, angles, [nx, ny], voxel) in cases {
            let (geometry, grid) = (Geometry::circular(&orbit, [columns, 1], &angles)?, Grid::new([nx, ny, 1], voxel)?);
            let ([scan, slice], mut rig) = (blobs(&geometry, &grid), Rig::new(device, &geometry, &grid, Exact)?);
            let (gridded, fbp) = (rig.fourier(&scan, Filter::Ramp)?, rig.fbp(&scan)?);
            let errors = [distance(&gridded, &slice), distance(&fbp, &slice), distance(&gridded, &fbp)];
            assert!(errors[0] < 1.1 * errors[1] + 1e-3 && errors[2] < 3e-3, "{name}: {errors:?}");
            if device.is_gpu() {
                assert_same_bits(&gridded, &Rig::new(&Device::cpu(), &geometry, &grid, Exact)?.fourier(&scan, Filter::Ramp)?);
            }
        }
    }

    fn gridding_makes_volumes_and_has_the_filters(device) {
        let grid = Grid::new([48; 3], 1.0)?;
        for (name, geometry) in scans(48, 90)?.into_iter().filter(|(name, _)| name.ends_with("parallel")).take(if quick() { 1 } else { 2 }) {
            let (scan, mut rig) = (ellipsoids::projections(&geometry, &grid), Rig::new(device, &geometry, &grid, Exact)?);
            let error = interior_error(&grid, &rig.fourier(&scan, Filter::Ramp)?);
            assert!(error < 0.015, "{name}: {error}");
            let smooth = rig.fourier(&scan, Filter::Hann)?;
            rig.projector.fbp(&rig.scan, Filter::Hann, &mut rig.volume)?;
            let difference = distance(&smooth, &rig.volume.to_vec()?);
            assert!(difference < 0.01, "{name}: {difference}");
        }
    }

    fn gridding_keeps_slices_apart_however_a_job_is_cut(device) {
        let ([columns, rows, views], angles) = ([45, 11, 40], degrees(0.0, 180.0, 40));
        let (geometry, grid) = (Geometry::circular(&Orbit::parallel(), [columns, rows], &angles)?, Grid::new([columns, columns, rows], 1.0)?);
        let (mut values, mut rig) = (random(columns * rows * views, 1), Rig::new(device, &geometry, &grid, Exact)?);
        let whole = rig.fourier(&values, Filter::Ramp)?;
        let (scan, area) = (HostArray::new(Shape::new(&[views, rows, columns], 1), values.clone())?, columns * columns);
        for (slices, memory) in [(0..11, 1 << 30), (0..11, 9 << 20), (3..4, 1 << 30), (1..10, 20 << 20)] {
            let options = ReconstructOptions::default().method(Method::Fourier).slices(slices.clone());
            let (resources, trajectory) = (Resources::new(device).memory(memory), Trajectory::circular(Orbit::parallel(), angles.clone()));
            let job = Reconstruction::new(&resources, Scan::new(&scan)?, &trajectory, &options)?;
            let result = HostArray::<f32>::zeroed(job.shape())?;
            job.run(&result)?;
            assert_same_bits(&result.into_vec(), &whole[slices.start * area..slices.end * area]);
        }
        values[7] = f32::NAN;
        assert_same_bits(&rig.fourier(&values, Filter::Ramp)?[area..], &whole[area..]);
    }

    fn gridding_leaves_unseen_slices_empty_and_refuses_other_beams(device) {
        let (angles, grid) = (degrees(0.0, 180.0, 20), Grid::new([1, 1, 30], 1.0)?);
        let parallel = Geometry::circular(&Orbit::parallel(), [9, 2], &angles)?;
        let volume = Rig::new(device, &parallel, &grid, Exact)?.fourier(&[1.0; 360], Filter::Ramp)?;
        assert!(volume.iter().enumerate().all(|(slice, &value)| (value != 0.0) == (14..16).contains(&slice)), "{volume:?}");
        for geometry in [tilted(&parallel, 0.0, 0.02)?, Geometry::circular(&Orbit::cone(50.0, 0.0), [9, 2], &angles)?] {
            assert_fails(Rig::new(device, &geometry, &grid, Exact)?.fourier(&[1.0; 360], Filter::Ramp), &["parallel beam", "use FBP"]);
        }
    }
}

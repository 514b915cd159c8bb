//! Projection and reconstruction, against closed forms and ASTRA's recorded results.

use cutex::{Buffer3d, Device};
use cutex_ops::Weights::{self, Exact, Hardware};
use cutex_ops::tomo::{Beam, Cgls, Filter, FlatField, Geometry, Grid, Orbit, Projector, Sirt, find_center};

use crate::ellipsoids::{self, Rig, degrees, distance, dot, interior_error, scans, tilted};
use crate::support::{Npz, Result, assert_fails, assert_same_bits, quick, random, tests};

/// The error of FBP from exact projections.
fn fbp_error(device: &Device, geometry: &Geometry, grid: &Grid, weights: Weights) -> Result<f64> {
    let volume = Rig::new(device, geometry, grid, weights)?.fbp(&ellipsoids::projections(geometry, grid))?;
    Ok(interior_error(grid, &volume))
}

tests! {
    fn projections_have_the_closed_form(device) {
        let (side, bound) = if quick() { (32, 0.05) } else { (256, 0.01) };
        let grid = Grid::new([side; 3], 1.0)?;
        let volume = ellipsoids::volume(&grid);
        for (name, geometry) in scans(side, 3)? {
            let expected = ellipsoids::projections(&geometry, &grid);
            for weights in [Hardware, Exact] {
                let mut rig = Rig::new(device, &geometry, &grid, weights)?;
                if rig.projector.weights() == weights {
                    let error = distance(&rig.forward(&volume)?, &expected);
                    assert!(error < bound, "{name}, {weights:?}: {error}");
                }
            }
        }
    }

    fn interiors_come_back(device) {
        let grid = Grid::new([48; 3], 1.0)?;
        let mut all = scans(48, 90)?;
        all.retain(|(name, _)| !name.contains("vectors"));
        all.extend([("askew parallel", tilted(&all[0].1, 0.0, 0.02)?), ("askew cone", tilted(&all[3].1, 0.0, 0.02)?)]);
        for (name, geometry) in all {
            for weights in [Hardware, Exact] {
                let error = fbp_error(device, &geometry, &grid, weights)?;
                assert!(error < 0.01, "{name}, {weights:?}: {error}");
            }
        }
    }

    fn any_set_of_angles_is_weighted_rightly(device) {
        let grid = Grid::new([96, 96, 1], 1.0)?;
        let (parallel, fan) = (Orbit::parallel(), Orbit::fan(150.0, 0.0));
        let uneven = |stop: f64| [degrees(0.0, 50.0, 150), degrees(50.0, stop, stop as usize - 50)].concat();
        let shuffled: Vec<_> = (0..360).map(|view| f64::from(view) * 137.507_764).collect();
        for (name, orbit, angles) in [
            ("a repeated last view", parallel, degrees(0.0, 182.0, 91)),
            ("a turn and a repeated view", parallel, degrees(0.0, 363.0, 121)),
            ("three quarters", parallel, degrees(-100.0, 170.0, 200)),
            ("a stray view", parallel, [degrees(0.0, 180.0, 180), vec![270.0]].concat()),
            ("three arcs", parallel, [0.0, 120.0, 240.0].map(|start| degrees(start, start + 60.0, 60)).concat()),
            ("uneven", parallel, uneven(180.0)),
            ("golden", parallel, shuffled.clone()),
            ("an axis near the edge", parallel.center(20.0), degrees(0.0, 360.0, 400)),
            ("a fan with a repeated view", fan, degrees(0.0, 362.0, 181)),
            ("an uneven fan", fan, uneven(360.0)),
            ("a golden fan", fan, shuffled),
            ("a short scan", fan, degrees(30.0, 255.0, 225)),
            ("a short scan backwards", fan, degrees(100.0, -150.0, 200)),
            ("an uneven short scan", fan, uneven(230.0)),
            ("a fan's axis near the edge", fan.center(90.0), degrees(0.0, 360.0, 400)),
        ] {
            let error = fbp_error(device, &Geometry::circular(&orbit, [112, 1], &angles)?, &grid, Hardware)?;
            assert!(error < 0.01, "{name}: {error}");
        }
        let short = Geometry::circular(&Orbit::cone(300.0, 0.0), [56, 48], &degrees(10.0, 210.0, 100))?;
        assert!(fbp_error(device, &short, &Grid::new([48; 3], 1.0)?, Hardware)? < 0.01);
    }

    /// FBP of one view of a cosine returns the cosine, times pi and the filter's frequency response.
    fn filters_have_their_responses(device) {
        let (geometry, grid) = (Geometry::circular(&Orbit::parallel(), [801, 1], &[0.0])?, Grid::new([1, 1, 1], 1.0)?);
        let mut rig = Rig::new(device, &geometry, &grid, Exact)?;
        for f in [0.05, 0.2, 0.4] {
            let (angle, pi) = (std::f64::consts::PI * f, std::f64::consts::PI);
            rig.scan.upload(&(-400..=400).map(|column| (2.0 * angle * f64::from(column)).cos() as f32).collect::<Vec<_>>())?;
            for (filter, window) in [(Filter::Ramp, 1.0), (Filter::SheppLogan, angle.sin() / angle), (Filter::Cosine, angle.cos()), (Filter::Hann, angle.cos().powi(2))] {
                rig.projector.fbp(&rig.scan, filter, &mut rig.volume)?;
                assert!((f64::from(rig.volume.to_vec()?[0]) - pi * f * window).abs() < 1e-4, "{filter:?} at {f}");
            }
        }
    }

    /// docs/tomography.md has these bounds.
    fn the_pair_is_nearly_adjoint_and_the_same_on_every_device(device) {
        let grid = Grid::new([37, 32, 32], 1.0)?;
        let noise = |count: usize, seed: u64| random(count, seed).iter().map(|value| value - 0.5).collect::<Vec<_>>();
        for (name, geometry) in scans(32, 24)? {
            for weights in [Hardware, Exact] {
                let mut rig = Rig::new(device, &geometry, &grid, weights)?;
                let rough = if name == "fine parallel" { 0.45 } else { 0.2 };
 for (x, bound) in [(ellipsoids::volume(&grid), 0.005), (noise(37 * 32 * 32, 1), rough)] {
                    let y = rig.forward(&x)?;
                    let back = rig.back(&y)?;
                    let mismatch = dot(&x, &back) / dot(&y, &y) - 1.0;
                    assert!(mismatch.abs() < bound, "{name}, {weights:?}: {mismatch}");
                    if device.is_gpu() {
                        let mut cpu = Rig::new(&Device::cpu(), &geometry, &grid, weights)?;
                        assert_same_bits(&[y.clone(), back].concat(), &[cpu.forward(&x)?, cpu.back(&y)?].concat());
                        if !name.contains("vectors") {
                            assert_same_bits(&rig.fbp(&y)?, &cpu.fbp(&y)?);
                        }
                    }
                }
            }
        }
    }

    /// Swapping two views breaks the pairing of opposite views, so that scan uses the general kernels.
    fn opposite_views_give_what_single_ones_do(device) {
        let cone = Geometry::circular(&Orbit::cone(90.0, 40.0).center(17.3), [41, 30], &degrees(11.0, 371.0, 14))?;
        let shifted: Vec<_> = tilted(&cone, 0.0, 0.05)?.vectors().iter().map(|&(mut vector)| {
            vector[5] += 3.3;
            vector
        }).collect();
        let mut unpaired = shifted.clone();
        unpaired.swap(0, 1);
        let [paired, unpaired] = [shifted, unpaired].map(|vectors| Geometry::from_vectors(Beam::Cone, [41, 30], &vectors));
        let swapped = |scan: &[f32]| [&scan[1230..2460], &scan[..1230], &scan[2460..]].concat();
        let (paired, unpaired) = (paired?, unpaired?);
        for size in [[24, 24, 17], [23, 19, 9], [20, 21, 3], [1, 1, 1]] {
            let grid = Grid::new(size, 1.0)?;
            let (volume, scan) = (random(size.iter().product(), 1), random(41 * 30 * 14, 2));
            let run = |device: &Device, geometry: &Geometry, scan: &[f32]| -> Result<_> {
                let mut rig = Rig::new(device, geometry, &grid, Hardware)?;
                Ok([rig.forward(&volume)?, rig.back(scan)?, rig.fbp(scan)?])
            };
            let (actual, mut expected) = (run(device, &paired, &scan)?, run(device, &unpaired, &swapped(&scan))?);
            expected[0] = swapped(&expected[0]);
            for (actual, expected) in actual.iter().zip(&expected) {
                assert!(distance(actual, expected) < 2e-3, "{size:?}: {}", distance(actual, expected));
            }
            if device.is_gpu() {
                assert_same_bits(&actual.concat(), &run(&Device::cpu(), &paired, &scan)?.concat());
            }
        }
    }

    fn few_slices_have_the_bits_of_a_stack(device) {
        let ([nx, ny], columns, angles) = ([27, 21], 23, degrees(-5.0, 175.0, 19));
        let (volume, scan) = (random(nx * ny * 5, 1), random(columns * 5 * 19, 2));
        for orbit in [Orbit::parallel().center(9.6), Orbit::fan(60.0, 0.0)] {
            let run = |rows: usize| -> Result<_> {
                let geometry = Geometry::circular(&orbit, [columns, rows], &angles)?;
                let mut rig = Rig::new(device, &geometry, &Grid::new([nx, ny, rows], 1.0)?, Exact)?;
                let scan: Vec<_> = scan.chunks(columns * 5).flat_map(|view| &view[..columns * rows]).copied().collect();
                let first_rows: Vec<_> = rig.forward(&volume[..nx * ny * rows])?.chunks(columns * rows).flat_map(|view| view[..columns].to_vec()).collect();
                Ok([&first_rows, &rig.back(&scan)?[..nx * ny], &rig.fbp(&scan)?[..nx * ny]].concat())
            };
            for rows in 1..4 {
                assert_same_bits(&run(rows)?, &run(5)?);
            }
        }
    }

    fn the_adjoint_is_the_transpose(device) {
        let noise = |count: usize, seed: u64| random(count, seed).iter().map(|value| value - 0.5).collect::<Vec<_>>();
        for (name, geometry) in scans(16, 13)? {
            for (size, voxel) in [([31, 28, 16], 0.5), ([19, 16, 16], 1.0), ([7, 6, 16], 3.0), ([12, 13, 3], 1.3)] {
                let depth = if geometry.beam() == Beam::Fan { 16 } else if voxel == 3.0 { 6 } else { size[2] };
                let grid = Grid::new([size[0], size[1], depth], voxel * geometry.pixel_at_axis())?;
                let (x, y) = (noise(grid.size().iter().product(), 1), noise(geometry.size().iter().product(), 2));
                let mut rig = Rig::new(device, &geometry, &grid, Exact)?;
                let (forward, adjoint) = (rig.forward(&x)?, rig.adjoint(&y)?);
                // The typical magnitude of either inner product.
                let scale = (dot(&forward, &forward) * dot(&y, &y) / y.len() as f64).sqrt();
                let mismatch = (dot(&forward, &y) - dot(&x, &adjoint)) / scale;
                assert!(mismatch.abs() < 1e-6, "{name}, voxels of {voxel}: {mismatch}");
                let mut cpu = Rig::new(&Device::cpu(), &geometry, &grid, Exact)?;
                cpu.projector = cpu.projector.scratch_limit(30_000);
                assert!(distance(&adjoint, &cpu.adjoint(&y)?) < 1e-6);
                if device.is_gpu() {
                    assert_same_bits(&adjoint, &Rig::new(&Device::cpu(), &geometry, &grid, Exact)?.adjoint(&y)?);
                }
            }
        }
    }

    fn results_agree_with_astra(device) {
        let mut npz = Npz::new(include_bytes!("../data/astra.npz"))?;
        let (size, volume) = npz.get::<f32>("volume")?;
        for (name, orbit) in [("parallel", Orbit::parallel()), ("cone", Orbit::cone(120.0, 60.0).pixel(1.5))] {
            let mut get = |what: &str| npz.get::<f32>(&format!("{name}.{what}")).map(|(_, values)| values);
            let (scan, back, fdk) = (get("forward")?, get("back")?, get("fdk"));
            let geometry = Geometry::circular(&orbit, [44, 30], &degrees(0.0, 360.0, 36))?;
            let vectors = npz.get::<f64>(&format!("{name}.vectors"))?.1;
            assert!(geometry.vectors().as_flattened().iter().zip(vectors).all(|(ours, theirs)| (ours - theirs).abs() < 1e-4));
            let mut rig = Rig::new(device, &geometry, &Grid::new(size, 1.0)?, Hardware)?;
            assert!(distance(&rig.forward(&volume)?, &scan) < 0.003 && distance(&rig.back(&scan)?, &back) < 0.005, "{name}");
            assert!(name == "parallel" || distance(&rig.fbp(&scan)?, &fdk?) < 0.005);
        }
    }

    fn solvers_converge(device) {
        let grid = Grid::new([24; 3], 0.01)?;
        let cone = Geometry::circular(&Orbit::cone(1.0, 0.0).pixel(0.01), [32, 28], &degrees(0.0, 360.0, 30))?;
        let (truth, fan) = (ellipsoids::volume(&grid), Geometry::circular(&Orbit::fan(1.0, 0.0).pixel(0.01), [32, 24], &degrees(0.0, 360.0, 30))?);
        for geometry in [tilted(&cone, 30.0, 0.0)?, fan] {
            let mut rig = Rig::new(device, &geometry, &grid, Exact)?;
            rig.forward(&truth)?;
            let (mut by_cgls, mut by_sirt) = (Buffer3d::zeroed(device, grid.size())?, Buffer3d::zeroed(device, grid.size())?);
            let mut cgls = Cgls::new(&mut rig.projector, &rig.scan, &mut by_cgls)?;
            let residuals = (0..20).map(|_| cgls.step()).collect::<Result<Vec<_>, _>>()?;
            assert!(residuals.is_sorted_by(|a, b| a >= b) && residuals[19] < residuals[0] / 50.0, "{residuals:?}");
            let mut sirt = Sirt::new(&mut rig.projector, &rig.scan)?.non_negative(true);
            (0..60).try_for_each(|_| sirt.step(&mut by_sirt))?;
            let (by_cgls, by_sirt) = (by_cgls.to_vec()?, by_sirt.to_vec()?);
            assert!(by_cgls.iter().any(|&value| value < 0.0) && by_sirt.iter().all(|&value| value >= 0.0));
            let errors = [distance(&by_cgls, &truth), distance(&by_sirt, &truth)];
            assert!(errors.iter().all(|&error| error < 0.12), "{errors:?}");
        }
    }

    fn dead_pixels_take_their_neighbours(device) {
        let (mut flat, dark) = ([110.0; 40], [10.0; 40]);
        let mut counts = [60.0; 40];
        (flat[0], flat[5], counts[8], counts[9], counts[12]) = (10.0, f32::NAN, f32::NAN, 0.0, f32::INFINITY);
        counts[20..].fill(3.0);
        let (field, mut out) = (FlatField::new(device, [40, 1], &flat, Some(&dark))?, Buffer3d::zeroed(device, [40, 1, 1])?);
        field.correct(&Buffer3d::from_slice(device, [40, 1, 1], &counts)?, 0, &mut out)?;
        for (column, value) in out.to_vec()?.into_iter().enumerate() {
            assert!((value - if column < 28 { 2f32.ln() } else { 1e6f32.ln() }).abs() < 1e-5, "column {column}: {value}");
        }
        assert_fails(FlatField::new(device, [40, 1], &dark, Some(&flat)), &["swapped"]);
        assert_fails(field.correct(&Buffer3d::zeroed(device, [40, 1, 1])?, 1, &mut out), &["from row 1"]);
    }

    [cpu] fn the_axis_is_found(_device) {
        let grid = Grid::new([150, 150, 3], 1.0)?;
        for (center, angles) in [(99.5, degrees(0.0, 180.0, 120)), (87.3, degrees(90.0, -90.0, 180)), (112.8, degrees(300.0, 481.0, 181)), (40.1, degrees(0.0, 360.0, 101)), (95.2, degrees(0.0, 176.0, 1760))] {
            let scan = ellipsoids::projections(&Geometry::circular(&Orbit::parallel().center(center), [200, 3], &angles)?, &grid);
            let noisy = |view: usize| Result::<_>::Ok(scan[view * 600..][..600].iter().zip(random(600, view as u64)).map(|(value, noise)| value + 3.0 * noise).collect());
            let found = find_center(&angles, 200, noisy)?;
            assert!((found - center).abs() < 0.15, "{found} for {center}");
        }
        let noise = |view: usize| Result::<_>::Ok(random(600, view as u64));
        assert_fails(find_center(&degrees(0.0, 120.0, 120), 200, noise), &["half a turn", "119.0"]);
        assert_fails(find_center(&degrees(0.0, 180.0, 120), 200, noise), &["do not match"]);
    }

    fn impossible_geometry_names_its_cause(device) {
        let (turn, grid) = (degrees(0.0, 360.0, 8), Grid::new([16; 3], 1.0)?);
        let circular = |orbit: Orbit| Geometry::circular(&orbit, [16, 16], &turn);
        assert_fails(circular(Orbit::cone(0.0, 5.0)), &["source's distance is 0"]);
        assert_fails(circular(Orbit::cone(50.0, -5.0)), &["detector's distance is -5"]);
        assert_fails(circular(Orbit::parallel().center(16.0)), &["column 16", "0 to 15"]);
        assert_fails(circular(Orbit::parallel().pixel(f64::NAN)), &["pixel's size is NaN"]);
        assert_fails(Geometry::circular(&Orbit::parallel(), [16, 16], &[0.0, f64::NAN]), &["view 1 is NaN"]);
        assert_fails(Geometry::from_vectors(Beam::Cone, [4, 4], &[[1.0; 12]]), &["view 0", "parallel"]);
        assert_fails(Grid::new([16, 0, 16], 1.0), &["[16, 0, 16]"]);
        let projector = |geometry: &Geometry, grid: &Grid| Projector::new(device, geometry, grid, Hardware);
        assert_fails(projector(&circular(Orbit::cone(10.0, 5.0))?, &grid), &["source is not clear", "10.0000"]);
        assert_fails(projector(&circular(Orbit::parallel().pixel(1e-6))?, &grid), &["one unit"]);
        assert_fails(projector(&circular(Orbit::fan(50.0, 5.0))?, &Grid::new([16, 16, 3], 1.0)?), &["16 rows", "3 slices"]);
        let arcs = Geometry::circular(&Orbit::cone(50.0, 5.0), [16, 16], &[degrees(0.0, 220.0, 220), vec![290.0]].concat())?;
        assert_fails(Rig::new(device, &arcs, &grid, Hardware)?.fbp(&vec![0.0; 256 * 221]), &["2 wide gaps"]);
        let mut rig = Rig::new(device, &tilted(&circular(Orbit::cone(50.0, 5.0))?, 40.0, 0.0)?, &grid, Hardware)?;
        assert_fails(rig.fbp(&[0.0; 2048]), &["circle about z", "SIRT"]);
        assert_fails(rig.projector.forward(&rig.scan, &mut rig.volume), &["[16, 16, 16]", "[16, 16, 8]"]);
    }

    fn more_views_than_a_texture_holds(device) {
        let grid = Grid::new([6, 6, 2], 1.0)?;
        let volume = random(72, 1);
        for orbit in [Orbit::parallel(), Orbit::cone(40.0, 0.0)] {
            let rig = |angles: &[f64]| Rig::new(device, &Geometry::circular(&orbit, [9, 4], angles)?, &grid, Hardware);
            // Every angle is repeated many times, which changes neither a projection nor the reconstruction. The second
            // scan is processed in pairs of opposite views, whose hardware weights may round differently.
            for (views, turns, is_paired) in [(89, 200, false), (90, 201, true)] {
                let angles = degrees(0.0, 360.0, views);
                let (mut few, mut many) = (rig(&angles)?, rig(&angles.repeat(turns))?);
                let scan = few.forward(&volume)?;
                if is_paired {
                    assert!(distance(&many.forward(&volume)?, &scan.repeat(turns)) < 2e-3);
                } else {
                    assert_same_bits(&many.forward(&volume)?, &scan.repeat(turns));
                }
                assert!(distance(&many.fbp(&scan.repeat(turns))?, &few.fbp(&scan)?) < 1e-3);
            }
        }
    }

    [gpu, alone] fn a_huge_volume_is_indexed_in_64_bits(device) {
        let size = [2048, 2048, 1040];
        let (grid, mut volume) = (Grid::new(size, 1.0)?, Buffer3d::zeroed(device, size)?);
        for (orbit, skew) in [(Orbit::parallel(), 0.0), (Orbit::cone(1e8, 0.0), 0.0), (Orbit::cone(1e8, 0.0), 2e-6)] {
            let geometry = tilted(&Geometry::circular(&orbit, [2048, 1040], &[0.0, 90.0])?, 0.0, skew)?;
            // Each detector row holds its index, so two views back-project to `2 z` in slice `z`, and each ray sums
            // 2048 such voxels.
            let rows: Vec<_> = (0..2 * 1040 * 2048).map(|index| (index / 2048 % 1040) as f32).collect();
            let (mut projector, mut scan) = (Projector::new(device, &geometry, &grid, Hardware)?, Buffer3d::from_slice(device, geometry.size(), &rows)?);
            projector.back(&scan, &mut volume)?;
            projector.forward(&volume, &mut scan)?;
            for z in [5, 1030] {
                assert!(distance(&volume.region([100, 2000, z], [64, 1, 1])?.to_vec()?, &[2.0 * z as f32; 64]) < 2e-3, "{orbit:?}");
                assert!(distance(&scan.region([100, z, 0], [32, 1, 2])?.to_vec()?, &[4096.0 * z as f32; 64]) < 2e-3, "{orbit:?}");
            }
        }
    }

    fn odd_detectors_tiny_voxels_and_a_shifted_axis(device) {
        let turn = degrees(0.0, 360.0, 120);
        for orbit in [|_| Orbit::parallel(), |unit| Orbit::fan(300.0 * unit, 0.0), |unit| Orbit::cone(300.0 * unit, 0.0)] {
            let mut results = Vec::new();
            for unit in [1.0, 1e-4] {
                let geometry = Geometry::circular(&(orbit as fn(f64) -> Orbit)(unit).pixel(unit).center(31.3), [57, 41], &turn)?;
                let grid = Grid::new([47, 47, 41], unit)?;
                let (scan, mut rig) = (ellipsoids::projections(&geometry, &grid), Rig::new(device, &geometry, &grid, Hardware)?);
                assert!(distance(&rig.forward(&ellipsoids::volume(&grid))?, &scan) < 0.03);
                results.push(rig.fbp(&scan)?);
                assert!(interior_error(&grid, &results[results.len() - 1]) < 0.01);
            }
            assert!(distance(&results[1], &results[0]) < 1e-4);
        }
    }
}

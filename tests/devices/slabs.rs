//! Jobs that run in slabs, against the same jobs in one piece.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cutex::{Buffer1d, Buffer3d, Device};
use cutex_ops::Weights::{Exact, Half, Hardware};
use cutex_ops::tomo::{Filter, FlatField, Geometry, Grid, Orbit, Part, Projector, Slabs};
use rand::{Rng, SeedableRng};

use crate::ellipsoids::{Rig, degrees, distance, scans, tilted};
use crate::support::{Result, assert_fails, assert_same_bits, quick, random, tests};

/// The index range of each of a part's rows within the whole array.
fn lines(part: &Part, [width, height, _]: [usize; 3]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let starts = part
        .planes
        .clone()
        .flat_map(move |plane| part.rows.clone().map(move |row| (plane * height + row) * width));
    starts.map(move |start| start..start + width)
}

fn reader(whole: &[f32], size: [usize; 3]) -> impl FnMut(&Part, &mut [f32]) -> Result<()> {
    move |part, values| {
        lines(part, size)
            .zip(values.chunks_mut(size[0]))
            .for_each(|(line, values)| values.copy_from_slice(&whole[line]));
        Ok(())
    }
}

/// Returns a callback that writes parts into `whole`, and checks that no row is written twice.
fn writer(whole: &mut Vec<f32>, size: [usize; 3]) -> impl FnMut(&Part, &[f32]) -> Result<()> {
    *whole = vec![f32::NAN; size.iter().product()];
    move |part, values| {
        for (line, values) in lines(part, size).zip(values.chunks(size[0])) {
            assert!(whole[line.start].is_nan());
            whole[line].copy_from_slice(values);
        }
        Ok(())
    }
}

tests! {
    [own] fn a_tenth_of_the_memory_gives_the_same(device) {
        let (grid, peak) = (Grid::new([40, 37, 48], 1.0)?, AtomicUsize::new(0));
        let (size, volume) = (grid.size(), random(40 * 37 * 48, 1));
        let mut all = scans(48, if device.is_gpu() { 60 } else { 30 })?;
        all.push(("askew cone", tilted(&all[5].1, 0.0, 0.02)?));
        for (name, geometry) in all {
            for weights in [Hardware, Exact] {
                let mut rig = Rig::new(device, &geometry, &grid, weights)?;
                if rig.projector.weights() != weights {
                    continue;
                }
                let (scan, mut result) = (rig.forward(&volume)?, Vec::new());
                let whole = if name.contains("vectors") { None } else { Some(rig.fbp(&scan)?) };
                let (budget, before) = (4 * (scan.len() + volume.len()) / 10, device.usage().bytes);
                let watch = |_| _ = peak.fetch_max((device.usage().bytes - before) as usize, Relaxed);
                let slabs = Slabs::default().memory(budget as u64).progress(&watch);
                slabs.forward(&rig.projector, reader(&volume, size), writer(&mut result, geometry.size()))?;
                assert!(distance(&result, &scan) < 1e-6, "{name}, {weights:?}");
                if let Some(whole) = whole {
                    slabs.fbp(&rig.projector, Filter::Ramp, None, reader(&scan, geometry.size()), writer(&mut result, size))?;
                    assert_same_bits(&result, &whole);
                    slabs.planes(20..27).fbp(&rig.projector, Filter::Ramp, None, reader(&scan, geometry.size()), writer(&mut result, size))?;
                    result.retain(|value| !value.is_nan());
                    assert_same_bits(&result, &whole[20 * 40 * 37..27 * 40 * 37]);
                }
                assert!((1..=budget).contains(&peak.swap(0, Relaxed)), "{name}");
            }
        }
    }

    [gpu, alone] fn a_huge_job_runs_in_what_the_gpu_has_left(device) {
        let (geometry, grid) = (Geometry::circular(&Orbit::cone(2000.0, 0.0), [512, 512], &degrees(0.0, 360.0, 64))?, Grid::new([512; 3], 1.0)?);
        let (scan, mut result) = (random(512 * 512 * 64, 1), Vec::new());
        let whole = Rig::new(device, &geometry, &grid, Hardware)?.fbp(&scan)?;
        let (projector, mut ballast) = (Projector::new(device, &geometry, &grid, Hardware)?, Vec::new());
        while let Some(spare @ 16_000_000..) = device.free_memory()?.checked_sub(300 << 20) {
            ballast.push(Buffer1d::<u8>::zeroed(device, spare.min(1 << 30) as usize)?);
        }
        assert_fails(Buffer3d::<f32>::zeroed(device, grid.size()), &["out of memory"]);
        Slabs::default().fbp(&projector, Filter::Ramp, None, reader(&scan, geometry.size()), writer(&mut result, grid.size()))?;
        assert_same_bits(&result, &whole);
    }

    fn any_scan_in_any_budget_gives_the_same(device) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        for case in 0..if quick() { 6 } else { 90 } {
            let [nx, ny, nz, columns, rows, views] = [(); 6].map(|()| rng.random_range(1..20));
            let orbit = [Orbit::parallel(), Orbit::fan(60.0, 9.0), Orbit::cone(60.0, 9.0)][case % 3];
            let orbit = orbit.pixel(rng.random_range(0.5..2.0)).center(rng.random_range(0.0..1.0) * (columns - 1) as f64);
            let start = rng.random_range(-400.0..0.0);
            // A 360-degree scan with an even number of views is processed in pairs of opposite views.
            let angles = degrees(start, if rng.random() { start + 360.0 } else { rng.random_range(0.0..400.0) }, views);
            let mut geometry = Geometry::circular(&orbit, [columns, if case % 3 == 1 { nz } else { rows }], &angles)?;
            if case % 3 != 1 && rng.random() {
                geometry = tilted(&geometry, 0.0, 0.05)?;
            }
            let (size, weights) = ([nx, ny, nz], if rng.random() { Hardware } else { Exact });
            let (mut rig, volume, mut result) = (Rig::new(device, &geometry, &Grid::new(size, 1.0)?, weights)?, random(nx * ny * nz, 1), Vec::new());
            let (scan, slabs) = (rig.forward(&volume)?, Slabs::default().memory(rng.random_range(24_000..60_000)));
            slabs.forward(&rig.projector, reader(&volume, size), writer(&mut result, geometry.size()))?;
            assert!(result.iter().zip(&scan).all(|(a, b)| (a - b).abs() < 1e-4), "case {case}");
            slabs.fbp(&rig.projector, Filter::Ramp, None, reader(&scan, geometry.size()), writer(&mut result, size))?;
            assert_same_bits(&result, &rig.fbp(&scan)?);
        }
    }

    fn half_weights_in_slabs_differ_only_by_rounding(device) {
        let (grid, mut result) = (Grid::new([24, 24, 70], 1.0)?, Vec::new());
        let (size, volume, turn) = (grid.size(), random(24 * 24 * 70, 1), degrees(0.0, 360.0, if quick() { 8 } else if device.is_gpu() { 40 } else { 20 }));
        for orbit in [Orbit::parallel(), Orbit::fan(90.0, 0.0), Orbit::cone(90.0, 0.0)] {
            let geometry = Geometry::circular(&orbit, [31, 70], &turn)?;
            let mut rig = Rig::new(device, &geometry, &grid, Half)?;
            let scan = rig.forward(&volume)?;
            let whole = rig.fbp(&scan)?;
            for slabs in [100_000, 900_000].map(|bytes| Slabs::default().memory(bytes)) {
                slabs.forward(&rig.projector, reader(&volume, size), writer(&mut result, geometry.size()))?;
                assert!(distance(&result, &scan) < 1e-3, "{orbit:?}");
                slabs.fbp(&rig.projector, Filter::Ramp, None, reader(&scan, geometry.size()), writer(&mut result, size))?;
                assert!(distance(&result, &whole) < 1e-3, "{orbit:?}");
            }
        }
    }

    fn counts_are_corrected_row_by_row(device) {
        let (geometry, grid) = (Geometry::circular(&Orbit::parallel(), [20, 30], &degrees(0.0, 180.0, 20))?, Grid::new([20, 20, 30], 1.0)?);
        let (integrals, flat) = (random(20 * 30 * 20, 1), random(600, 2).iter().map(|value| 500.0 + 500.0 * value).collect::<Vec<_>>());
        let counts: Vec<_> = integrals.iter().zip(flat.iter().cycle()).map(|(value, flat)| 100.0 + (flat - 100.0) * (-value).exp()).collect();
        let (mut rig, field, mut result) = (Rig::new(device, &geometry, &grid, Exact)?, FlatField::new(device, [20, 30], &flat, Some(&[100.0; 600]))?, Vec::new());
        Slabs::default().memory(40_000).fbp(&rig.projector, Filter::Ramp, Some(&field), reader(&counts, geometry.size()), writer(&mut result, grid.size()))?;
        assert!(distance(&result, &rig.fbp(&integrals)?) < 1e-5);
    }

    fn a_failure_on_any_thread_ends_the_job(device) {
        let (geometry, grid) = (Geometry::circular(&Orbit::parallel(), [20, 30], &degrees(0.0, 180.0, 20))?, Grid::new([20, 20, 30], 1.0)?);
        let projector = Projector::new(device, &geometry, &grid, Exact)?;
        let run = |slabs: Slabs, reads: usize, writes: usize| {
            let countdown = |mut left: usize, what: &'static str| move || left.checked_sub(1).map(|fewer| left = fewer).ok_or_else(|| anyhow::anyhow!(what));
            let (mut read, mut write) = (countdown(reads, "no more to read"), countdown(writes, "the disk is full"));
            slabs.fbp(&projector, Filter::Ramp, None, |_, _| read(), |_, _| write())
        };
        let small = Slabs::default().memory(30_000);
        for count in [0, 3] {
            assert_fails(run(small.clone(), count, usize::MAX), &["no more to read"]);
            assert_fails(run(small.clone(), usize::MAX, count), &["the disk is full"]);
        }
        assert_fails(run(small.planes(25..31), 0, 0), &["25..31", "30"]);
        let message = run(Slabs::default().memory(100), 0, 0).unwrap_err().to_string();
        run(Slabs::default().memory(message.rsplit(' ').next().unwrap().parse()?), usize::MAX, usize::MAX)?;
    }

    [own] fn a_buffer_moves_between_queues(device) {
        let (other, mut buffer) = (device.new_queue()?, Buffer1d::from_slice(device, 3, &[1u32, 2, 3])?);
        buffer.texture()?;
        buffer.move_to(&other)?;
        assert_eq!((device.usage().bytes, device.usage().objects, other.usage().bytes, other.usage().objects), (0, 0, 12, 1));
        assert_fails(Buffer1d::zeroed(device, 3)?.copy_from(&buffer), &["another device"]);
        let mut copy = Buffer1d::zeroed(&other, 3)?;
        copy.copy_from(&buffer)?;
        assert_eq!(copy.to_vec()?, [1, 2, 3]);
        if device.is_gpu() {
            assert_fails(buffer.move_to(&Device::cpu()), &["move to cpu", "download and upload"]);
        }
    }
}

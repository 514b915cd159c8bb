//! The stages that clean a scan. These tests check that all devices agree; tests/python checks the quality.

use cutex::{Buffer3d, Device};
use cutex_ops::data::{HostArray, Shape};
use cutex_ops::jobs::{ReconstructOptions, Reconstruction, Resources, Scan, Trajectory};
use cutex_ops::tomo::{Orbit, Padding, Paganin, bin_pixels, binned_size, remove_rings, remove_zingers};

use crate::ellipsoids::{degrees, distance};
use crate::support::{Result, assert_same_bits, quick, random, tests};

/// Noise with stripes on all columns, wide and dead ones too, and with zingers.
fn raw([columns, rows, views]: [usize; 3]) -> Vec<f32> {
    let (noise, pattern) = (random(columns * rows * views, 1), random(columns * rows + 9, 2));
    let value = |(index, noise): (usize, &f32)| {
        let stripe = pattern[index % (columns * rows)..][..9].iter().sum::<f32>() * 0.02;
        if index % columns == 11 { 0.7 } else { 0.02 * noise + stripe - f32::from(*noise < 0.003) }
    };
    noise.iter().enumerate().map(value).collect()
}

tests! {
    fn stages_give_the_same_bits_on_every_device(device) {
        let sizes = [[45, 5, 37], [3, 1, 8], [1300, 2, 70], [20, 1, 2500], [4200, 3, 9]];
        for size @ [columns, rows, _] in sizes.into_iter().take(if quick() { 2 } else { 5 }) {
            let values = raw(size);
            let run = |device: &Device| -> Result<_> {
                let mut scan = Buffer3d::from_slice(device, size, &values)?;
                let (mut zingers, mut phase) = (Buffer3d::zeroed(device, size)?, Buffer3d::zeroed(device, size)?);
                let mut binned = Buffer3d::zeroed(device, binned_size(size, 3)?)?;
                remove_zingers(&scan, &mut zingers)?;
                bin_pixels(&scan, 3, &mut binned)?;
                Paganin::new(100.0, 20.0, 0.1)?.apply(&scan, 1e-6, &mut phase)?;
                remove_rings(&mut scan, None)?;
                Ok([zingers.to_vec()?, binned.to_vec()?, phase.to_vec()?, scan.to_vec()?])
            };
            let results = run(device)?;
            assert_same_bits(&results.concat(), &run(&Device::cpu())?.concat());
            if columns > 40 {
                // Stripes are measured by the squared differences between the sums of neighbouring columns.
                let stripes = |values: &[f32]| {
                    let sums: Vec<f32> = (0..columns).map(|column| values[column..].iter().step_by(columns * rows).sum()).collect();
                    sums.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f32>()
                };
                let hits = |values: &[f32]| values.iter().filter(|&&value| value < -0.5).count();
                assert!(stripes(&results[3]) < 0.7 * stripes(&values), "{size:?}: {}", stripes(&results[3]) / stripes(&values));
                assert!(10 * hits(&results[0]) < hits(&values), "{size:?}: {} of {}", hits(&results[0]), hits(&values));
            }
        }
    }

    fn a_raw_scan_in_slabs_gives_the_same(device) {
        let [columns, rows, views] = [40, if quick() { 12 } else { 90 }, 24];
        let counts = raw([columns, rows, views]).iter().map(|value| ((-value).exp() * 9000.0) as u16).collect();
        let counts = HostArray::new(Shape::new(&[views, rows, columns], 1), counts)?;
        let options = ReconstructOptions::default().zingers(true).bin(2).rings(true).padding(Padding::Edge);
        for orbit in [Orbit::parallel().center(7.3), Orbit::cone(400.0, 0.0).roll(0.5)] {
            let trajectory = Trajectory::circular(orbit, degrees(0.0, 360.0, views));
            let run = |device: &Device, memory: u64, options: &ReconstructOptions| -> Result<_> {
                let job = Reconstruction::new(&Resources::new(device).memory(memory), Scan::new(&counts)?.flat_level(9000.0), &trajectory, options)?;
                let volume = HostArray::<f32>::zeroed(job.shape())?;
                job.run(&volume)?;
                Ok(volume.into_vec())
            };
            assert_same_bits(&run(device, 1_500_000, &options)?, &run(&Device::cpu(), 1 << 30, &options)?);
            // With these units, Paganin's filter is two binned pixels wide.
            let options = options.clone().paganin(Paganin::new(1e9, 1.0, 160.0)?);
            assert!(distance(&run(device, 1_800_000, &options)?, &run(&Device::cpu(), 1 << 30, &options)?) < 1e-3);
        }
    }
}

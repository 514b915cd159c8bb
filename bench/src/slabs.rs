//! Times FDK in slabs, from host memory to host memory, against the same job with all its data on the device.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cutex::{Buffer3d, Device};
use cutex_ops::Weights;
use cutex_ops::tomo::{Filter, Geometry, Grid, Orbit, Part, Projector, Slabs};

use crate::harness::random;

const SIDE: usize = 1024;

/// The index range of each of a part's planes within a `SIDE`^3 array.
fn runs(part: &Part) -> impl Iterator<Item = std::ops::Range<usize>> {
    part.planes
        .clone()
        .map(|plane| (plane * SIDE + part.rows.start) * SIDE..(plane * SIDE + part.rows.end) * SIDE)
}

pub fn run(device: &Device) -> Result<()> {
    let degrees: Vec<_> = (0..SIDE).map(|view| view as f64 * 360.0 / SIDE as f64).collect();
    let geometry = Geometry::circular(&Orbit::cone(4.0 * SIDE as f64, 0.0), [SIDE; 2], &degrees)?;
    let mut projector = Projector::new(device, &geometry, &Grid::new([SIDE; 3], 1.0)?, Weights::Hardware)?;
    let (scan, mut result) = (random(SIDE.pow(3)), vec![1.0; SIDE.pow(3)]);
    let (on_device, mut volume) =
        (Buffer3d::from_slice(device, [SIDE; 3], &scan)?, Buffer3d::zeroed(device, [SIDE; 3])?);
    projector.fbp(&on_device, Filter::Ramp, &mut volume)?;
    let start = device.record()?;
    projector.fbp(&on_device, Filter::Ramp, &mut volume)?;
    let whole = device.record()?.elapsed_since(&start)?;

    let (start, mut reading, mut writing) = (Instant::now(), Duration::ZERO, Duration::ZERO);
    let read = |part: &Part, values: &mut [f32]| -> Result<()> {
        let start = Instant::now();
        runs(part)
            .zip(values.chunks_mut(part.rows.len() * SIDE))
            .for_each(|(run, to)| to.copy_from_slice(&scan[run]));
        reading += start.elapsed();
        Ok(())
    };
    let write = |part: &Part, values: &[f32]| {
        let start = Instant::now();
        runs(part)
            .zip(values.chunks(part.rows.len() * SIDE))
            .for_each(|(run, from)| result[run].copy_from_slice(from));
        writing += start.elapsed();
        Ok(())
    };
    Slabs::default().memory(2 * size_of_val(&scan[..]) as u64 / 10).fbp(
        &projector,
        Filter::Ramp,
        None,
        read,
        write,
    )?;
    let total = start.elapsed();
    ensure!(result == volume.to_vec()?, "the slabs differ from the whole");
    println!(
        "\nFDK of {SIDE}^3 from {SIDE} views takes {whole:.2?} on the device. From host to host, in a tenth of its \
         size, it takes {total:.2?}, within which reading takes {reading:.2?} and writing {writing:.2?}."
    );
    Ok(())
}

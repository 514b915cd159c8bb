//! Times the large rotations from Rust. `package.py` compares these times with those from Python.

use anyhow::Result;
use cutex::{Buffer, Device, Element, Rank};
use cutex_ops::Weights;
use cutex_ops::resample::{Affine, Affine2d, Affine3d, Options, Order, Pixel, Space, warp};

use crate::harness::{median, random};

const ROUNDS: usize = 10;
const CALLS: usize = 5;

/// The milliseconds of one call.
fn time<D: Space, P: Pixel<D>>(
    device: &Device,
    size: D::Of<usize>,
    affine: Affine<D>,
    options: Options,
) -> Result<f64> {
    let input = filled::<D, P>(device, size)?;
    let (mut output, mut times) = (Buffer::zeroed(device, size)?, Vec::new());
    for _ in 0..ROUNDS {
        let start = device.record()?;
        (0..CALLS).try_for_each(|_| warp(&input, &affine, &options, &mut output).map(drop))?;
        times.push(device.record()?.elapsed_since(&start)?.as_secs_f64() * 1e3 / CALLS as f64);
    }
    Ok(median(times[1..].to_vec()))
}

fn filled<D: Rank, P: Element>(device: &Device, size: D::Of<usize>) -> Result<Buffer<D, P>> {
    let bytes = D::pad(size, 1).iter().product::<usize>() * size_of::<P>();
    Ok(Buffer::from_slice(device, size, bytemuck::cast_slice(&random(bytes / size_of::<f32>())))?)
}

/// Prints a JSON list of `[side, rank, pixel, order, weights, milliseconds]`.
pub fn run(device: &Device) -> Result<()> {
    let (image, volume, mut rows) = ([8192; 2], [512; 3], Vec::new());
    let (turn, oblique) = (
        Affine2d::rotation(30.0, image, image),
        Affine3d::rotation_about([1.0, 2.0, 3.0], 30.0, volume, volume),
    );
    for (weights, name) in [(Weights::Hardware, "hardware"), (Weights::Exact, "exact")] {
        for (order, degree) in [(Order::Linear, 1), (Order::Cubic, 3)] {
            let options = Options::default().order(order).weights(weights);
            rows.push((8192, 2, "float32", degree, name, time::<_, f32>(device, image, turn, options)?));
            rows.push((512, 3, "float32", degree, name, time::<_, f32>(device, volume, oblique, options)?));
        }
    }
    rows.push((8192, 2, "uint8x3", 1, "exact", time::<_, [u8; 3]>(device, image, turn, Options::default())?));
    println!("{}", serde_json::to_string(&rows)?);
    Ok(())
}

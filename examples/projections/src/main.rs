//! A projection from a tilted 1024 x 768 detector is filtered in pitched memory: no copy into an array, and no pitch
//! arithmetic. It writes `projections.png`.

use anyhow::{Result, ensure};
use cutex::{Buffer2d, Device, Sampler};
use projections_kernels::straighten;

const SIZE: [usize; 2] = [1024, 768];
const TILT: f32 = 0.2;

/// Line integrals through three Gaussian blobs, at an offset `[x, y]` from the detector's centre.
fn projection([x, y]: [f32; 2]) -> f32 {
    let bodies = [
        ([0.0, 0.0], [170.0, 90.0], 0.55),
        ([-90.0, 0.0], [25.0, 60.0], 0.4),
        ([120.0, -40.0], [30.0, 30.0], 0.45),
    ];
    let through = |([cx, cy], [sx, sy], peak): ([f32; 2], [f32; 2], f32)| {
        peak * (-0.5 * (((x - cx) / sx).powi(2) + ((y - cy) / sy).powi(2))).exp()
    };
    bodies.into_iter().map(through).sum()
}

fn main() -> Result<()> {
    let device = Device::best();
    let (centre, (sin, cos)) = (SIZE.map(|length| length as f32 / 2.0), TILT.sin_cos());
    let places = || {
        (0..SIZE[0] * SIZE[1])
            .map(|i| [(i % SIZE[0]) as f32 + 0.5 - centre[0], (i / SIZE[0]) as f32 + 0.5 - centre[1]])
    };
    // The tilted detector also has fixed-pattern noise, which the filter removes.
    let pattern = |[x, y]: [f32; 2]| if (x + y).rem_euclid(2.0) < 1.0 { 0.05 } else { -0.05 };
    let measured: Vec<_> =
        places().map(|[x, y]| projection([cos * x + sin * y, cos * y - sin * x]) + pattern([x, y])).collect();

    let raw = Buffer2d::from_slice(&device, SIZE, &measured)?;
    let mut straight = Buffer2d::zeroed(&device, SIZE)?;
    straighten(&device, SIZE, raw.texture(Sampler::linear())?, centre, [cos, sin], straight.out())?;
    let values = straight.to_vec()?;

    let seen = places().zip(&values).filter(|([x, y], _)| x.hypot(*y) < 380.0);
    let worst = seen
        .map(|(place, value)| (value - projection(place)).abs())
        .max_by(f32::total_cmp)
        .unwrap_or(f32::NAN);
    ensure!(
        worst < 2e-3 && values.iter().all(|value| value.is_finite()),
        "the result is {worst} from the closed form"
    );

    let bytes: Vec<u8> = values.iter().map(|value| (value * 255.0).round() as u8).collect();
    let encoder =
        png::Encoder::new(std::fs::File::create("projections.png")?, SIZE[0] as u32, SIZE[1] as u32);
    encoder.write_header()?.write_image_data(&bytes)?;
    println!("projections.png: within {worst:.4} of the closed form, on {device}");
    Ok(())
}

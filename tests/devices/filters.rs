//! Exact linear and cubic sampling, against their definitions in `f64`.

use cutex::*;
use cutex_test_kernels::probe::{self, Probed, Query};

use crate::support::{Result, assert_same_bits, random, tests, upload};

fn tent(distance: f64) -> f64 {
    (1.0 - distance.abs()).max(0.0)
}

fn b_spline(distance: f64) -> f64 {
    let cube = |x: f64| x.max(0.0).powi(3);
    (cube(2.0 - distance.abs()) - 4.0 * cube(1.0 - distance.abs())) / 6.0
}

/// `fold` maps an index to its texel as the address mode does, or to `None` for the border, whose value is 0.5.
fn check<K, F, C>(
    device: &Device,
    size: [usize; 3],
    sampler: Sampler<F, C>,
    fold: fn(i64, i64) -> Option<i64>,
) -> Result<()>
where
    K: Probed + Flat,
    F: FilterFor<f32> + Copy,
    C: CoordinatesFor<K>,
    (K, C): probe::FiltersKernelType,
{
    let (axes, texels) = (K::Vector::AXES, random(size.iter().product(), 1));
    let scale = size
        .map(|length| if std::any::type_name::<C>().ends_with("Normalized") { length as f32 } else { 1.0 });
    let query = |r: &[f32]| Query {
        place: [0, 1, 2].map(|axis| (r[axis] * (size[axis] + 6) as f32 - 3.0) / scale[axis]),
        layer: size[2] as u32 - 1,
        ..Query::default()
    };
    let queries: Vec<_> = random(3 * 3000, 2).chunks(3).map(query).collect();
    let run = |device: &Device| -> Result<_> {
        let (array, mut out) = (
            Array::<K, f32>::from_slice(device, K::Rank::trim(size), &texels)?,
            Buffer1d::zeroed(device, queries.len())?,
        );
        probe::filters(
            device,
            queries.len(),
            array.texture(sampler)?,
            upload(device, &queries)?.slice(),
            out.out(),
        )?;
        Ok(out.to_vec()?)
    };
    let results = run(device)?;
    if device.is_gpu() {
        assert_same_bits(&results, &run(&Device::cpu())?);
    }

    for (query, result) in queries.iter().zip(results) {
        for (actual, (kernel, bound)) in
            result.into_iter().zip([(tent as fn(f64) -> f64, 3e-6), (b_spline, 8e-3)])
        {
            let taps = |axis: usize| -> Vec<(Option<i64>, f64)> {
                if axis >= axes {
                    return vec![(Some(size[axis] as i64 - 1), 1.0)];
                }
                let x = f64::from(query.place[axis]) * f64::from(scale[axis]) - 0.5;
                (x.floor() as i64 - 1..=x.floor() as i64 + 2)
                    .map(|i| (fold(i, size[axis] as i64), kernel(x - i as f64)))
                    .collect()
            };
            let mut expected = 0.0;
            for (z, c) in taps(2) {
                for (y, b) in taps(1) {
                    for (x, a) in taps(0) {
                        let texel = x.zip(y).zip(z).map_or(0.5, |((x, y), z)| {
                            texels[(z as usize * size[1] + y as usize) * size[0] + x as usize]
                        });
                        expected += a * b * c * f64::from(texel);
                    }
                }
            }
            assert!(
                (f64::from(actual) - expected).abs() < bound,
                "{actual} is not {expected} at {:?}",
                query.place
            );
        }
    }
    Ok(())
}

tests! {
    fn exact_and_cubic_follow_their_definitions(device) {
        let (clamp, border) = (|i: i64, n: i64| Some(i.clamp(0, n - 1)), |i, n| (0..n).contains(&i).then_some(i));
        check::<D1, _, _>(device, [17, 1, 1], Sampler::linear().border(0.5), border)?;
        check::<D2, _, _>(device, [9, 7, 1], Sampler::point(), clamp)?;
        check::<D2, _, _>(device, [9, 7, 1], Sampler::linear().normalized().address(Wrap), |i, n| Some(i.rem_euclid(n)))?;
        check::<D3, _, _>(device, [5, 6, 4], Sampler::linear().border(0.5), border)?;
        check::<Layered2d, _, _>(device, [5, 6, 3], Sampler::linear(), clamp)?;
    }
}

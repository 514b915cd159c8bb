//! Results that CUDA C++ got from real hardware.

use cutex::*;
use cutex_test_kernels::probe::{Answer, Query};
use cutex_tests::case::{Operation, Series, Setup};
use cutex_tests::witness;

use crate::support::{Npz, Result, tests, upload};

/// The largest difference from CUDA C++ in a level of detail computed from gradients, in 1/256 of a level
/// (docs/sampling.md).
const GRADIENT_BOUND: f32 = 3.0;

/// The same, with an anisotropic sampler.
const ANISOTROPIC_LEVEL_BOUND: f32 = 4.0;
/// Bounds on the difference from CUDA C++ in an anisotropic sample of white noise, relative to the noise's range: the
/// median, the 99th percentile and the maximum.
const ANISOTROPIC_VALUE_BOUNDS: [f32; 3] = [0.003, 0.03, 0.08];

#[derive(Debug)]
struct Compared {
    setup: Setup,
    query: Query,
    actual: Answer,
    expected: Answer,
}

/// Runs the witness's cases, and pairs each answer with the recorded one.
fn compare(device: &Device, series: Series, recording: &[u8]) -> Result<Vec<Compared>> {
    let (header, answers) = recording.split_at(witness::HEADER_BYTES);
    assert_eq!(
        header[..8],
        witness::encode(witness::cases(series))[..8],
        "the cases have changed: run `cargo xtask record`"
    );
    let mut answers = bytemuck::pod_collect_to_vec::<u8, Answer>(answers).into_iter();
    let mut compared = Vec::new();
    for case in witness::cases(series) {
        for (actual, &query) in case.run(device)?.into_iter().zip(&case.queries) {
            compared.push(Compared { setup: case.setup, query, actual, expected: answers.next().unwrap() });
        }
    }
    assert_eq!(answers.len(), 0);
    Ok(compared)
}

fn difference(actual: Answer, expected: Answer) -> f32 {
    (f32::from_bits(actual[0]) - f32::from_bits(expected[0])).abs()
}

/// Whether both gradients stay on the cubemap face of the query's direction, whose largest component has magnitude 1.
fn on_one_face(query: &Query) -> bool {
    let stays = |step: [f32; 3]| {
        let moved = [0, 1, 2].map(|axis| query.place[axis] + step[axis]);
        let outward = (0..3)
            .filter(|&axis| query.place[axis].abs() == 1.0)
            .map(|axis| moved[axis] * query.place[axis])
            .sum::<f32>();
        moved.iter().all(|component| component.abs() <= outward)
    };
    stays(query.dx) && stays(query.dy)
}

fn sample_as_recorded(device: &Device, npz: &mut Npz, name: &str) -> Result<Vec<f32>> {
    let ["result", rank, format, space, address, filter] = name.split('.').collect::<Vec<_>>()[..] else {
        panic!("{name}")
    };
    let coordinates = upload(device, &npz.get::<f32>(&format!("coords.{rank}.{space}"))?.1)?;
    let mut out = Buffer1d::zeroed(device, npz.get::<f32>(name)?.1.len())?;
    let sampler = Sampler::with_filter(if filter == "linear" { Filter::Linear } else { Filter::Point });
    let sampler = if address == "border" { sampler.address(Border) } else { sampler };
    let normalized = match address {
        "wrap" => sampler.normalized().address(Wrap),
        "mirror" => sampler.normalized().address(Mirror),
        _ => sampler.normalized(),
    };
    macro_rules! sample {
        ($texel:ty) => {
            match rank {
                "1d" => sample!($texel, D1),
                "2d" => sample!($texel, D2),
                _ => sample!($texel, D3),
            }
        };
        ($texel:ty, $kind:ty) => {{
            let (size, texels) = npz.get(&format!("texels.{rank}.{format}"))?;
            let array =
                Array::<$kind, <$texel as Texel>::Stored>::from_slice(device, <$kind>::trim(size), &texels)?;
            match space {
                "texel" => {
                    cutex_ops::sample(array.texture_as::<$texel, _>(sampler)?, &coordinates, &mut out)?
                }
                _ => cutex_ops::sample(array.texture_as::<$texel, _>(normalized)?, &coordinates, &mut out)?,
            }
        }};
    }
    match format {
        "f32" | "f32wide" => sample!(f32),
        "f16" => sample!(f16),
        "unorm8" => sample!(Norm<u8>),
        "snorm8" => sample!(Norm<i8>),
        "unorm16" => sample!(Norm<u16>),
        _ => sample!(Norm<i16>),
    }
    Ok(out.to_vec()?)
}

tests! {
    fn every_recorded_sample_matches_bit_for_bit(device) {
        let other = std::env::var_os("CUTEX_RECORDING").map(std::fs::read).transpose()?;
        let mut npz = Npz::new(other.as_deref().unwrap_or(include_bytes!("../data/h200.npz")))?;
        // CUDA C++ blends half of the border value into every linear 1D sample with a border, so those are skipped.
        // `one_axis_with_a_border` checks the correct values.
        let names: Vec<_> = npz.names("result.").into_iter().filter(|name| !(name.contains(".1d.") && name.ends_with("border.linear"))).collect();
        assert_eq!(names.len(), 238);
        for name in names {
            let (actual, expected) = (sample_as_recorded(device, &mut npz, &name)?, npz.get::<f32>(&name)?.1);
            let wrong = actual.iter().zip(&expected).filter(|(a, b)| a.to_bits() != b.to_bits()).count();
            assert_eq!(wrong, 0, "{name}");
        }
    }

    fn one_axis_with_a_border(device) {
        let (row, mut out) = (Array1d::from_slice(device, 4, &[1f32, 2.0, 3.0, 4.0])?, Buffer1d::zeroed(device, 4)?);
        cutex_ops::sample(row.texture(Sampler::linear().border(10))?, &upload(device, &[1.5, 0.0, 3.75, -1.0])?, &mut out)?;
        assert_eq!(out.to_vec()?, [2.0, 5.5, 5.5, 10.0]);
    }

    fn the_witness_agrees_on_every_kind_and_operation(device) {
        let (mut wrong, mut gradients) = (Vec::new(), 0);
        for Compared { setup, query, actual, expected } in compare(device, Series::Plain, include_bytes!("../data/witness.bin"))? {
            let agrees = match setup.operation {
                Operation::Gradients if setup.geometry.is_cube() && !on_one_face(&query) => continue,
                Operation::Gradients => {
                    gradients += 1;
                    difference(actual, expected) * 256.0 <= GRADIENT_BOUND
                }
                _ => actual == expected,
            };
            if !agrees {
                wrong.push(format!("{setup:?}\n{query:?}: {actual:08x?} is not {expected:08x?}"));
            }
        }
        assert!(wrong.is_empty(), "{} answers differ:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
        assert!(gradients > 1500);
    }

    fn the_witness_agrees_on_every_compressed_format(device) {
        let mut wrong = compare(device, Series::Compressed, include_bytes!("../data/compressed.bin"))?;
        wrong.retain(|answer| answer.actual != answer.expected);
        assert!(wrong.is_empty(), "{} answers differ:\n{:x?}", wrong.len(), &wrong[..wrong.len().min(20)]);
    }

    fn anisotropic_samples_lie_within_their_bounds_of_the_witness(device) {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        for Compared { setup, query, actual, expected } in compare(device, Series::Anisotropic, include_bytes!("../data/anisotropic.bin"))? {
            if !setup.geometry.is_cube() || on_one_face(&query) {
                if setup.holds_noise() { values.push(difference(actual, expected) / 2.0) } else { levels.push(difference(actual, expected) * 256.0) }
            }
        }
        levels.sort_by(f32::total_cmp);
        values.sort_by(f32::total_cmp);
        assert!(levels.len() > 4000 && values.len() > 4000);
        let worst_level = levels[levels.len() - 1];
        let values = [values[values.len() / 2], values[values.len() * 99 / 100], values[values.len() - 1]];
        let is_within = values.iter().zip(ANISOTROPIC_VALUE_BOUNDS).all(|(value, bound)| *value <= bound);
        assert!(is_within && worst_level <= ANISOTROPIC_LEVEL_BOUND, "{values:?}, and {worst_level}/256 of a level");
    }
}

//! The CPU model against the GPU, on random cases.

use cutex::Device;
use cutex_tests::case::{Case, Purpose};
use rayon::prelude::*;

use crate::support::{Result, quick, tests};

const CASES: u64 = 12_500;
const QUERIES: usize = 8192;

/// Seeds that show what few do: z keeps fewer bits than x and y in a wide volume.
const RARE: [u64; 3] = [502_380, 508_755, 509_120];

fn compare(seed: u64, gpu: &Device, cpu: &Device) -> Result<Option<String>> {
    let case = Case::draw(seed, QUERIES, Purpose::Devices);
    let (hardware, model) = match (case.run(gpu), case.run(cpu)) {
        (Ok(hardware), Ok(model)) => (hardware, model),
        (hardware, model) => {
            return Ok(Some(format!("{:?}\n  {:?} and {:?}", case.setup, hardware.err(), model.err())));
        }
    };
    let wrong: Vec<_> = (0..QUERIES).filter(|&i| hardware[i] != model[i]).collect();
    let show =
        |&i: &usize| format!("\n  {:?}: GPU {:08x?}, CPU {:08x?}", case.queries[i], hardware[i], model[i]);
    Ok((!wrong.is_empty()).then(|| {
        format!(
            "{} differ in {:?}{}",
            wrong.len(),
            case.setup,
            wrong.iter().take(3).map(show).collect::<String>()
        )
    }))
}

tests! {
    /// 102.4 million samples.
    [gpu] fn the_model_equals_the_hardware(gpu) {
        let first = std::env::var("CUTEX_SEED").map_or(Ok(0), |seed| seed.parse::<u64>())?;
        let (cpu, count) = (Device::cpu(), if quick() { 400 } else { CASES });
        let outcomes: Result<Vec<_>> = (first..first + count).into_par_iter().chain(RARE).map(|seed| compare(seed, gpu, &cpu)).collect();
        let wrong: Vec<_> = outcomes?.into_iter().flatten().collect();
        assert!(wrong.is_empty(), "{} of {count} cases differ:\n{}", wrong.len(), wrong.join("\n"));
    }
}

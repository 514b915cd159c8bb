//! Times cutex against its peers. Usage: `cutex-bench [PEERS_LIBRARY LABEL | rotations]`. With no arguments, it prints
//! only the CPU's table.

mod algorithms;
mod cpu;
mod harness;
mod launch;
mod rotations;
mod slabs;
mod twins;

use anyhow::Result;
use cutex::Device;

use crate::harness::Harness;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let Some(library) = arguments.next() else { return cpu::samples(None) };
    if library == "rotations" {
        return rotations::run(&Device::cuda(0)?);
    }
    let harness = Harness::new(Device::cuda(0)?, &library, arguments.next().unwrap_or_default())?;
    println!("\nOn {}\n", harness.device.name());
    println!(
        "| Benchmark | Compiler | cutex | Peer | Peer's time | Ratio | Target |\n|---|---|---|---|---|---|---|"
    );
    launch::run(&harness)?;
    twins::all(&harness)?;
    algorithms::all(&harness)?;
    slabs::run(&harness.device)?;
    cpu::samples(Some(&harness.device))
}

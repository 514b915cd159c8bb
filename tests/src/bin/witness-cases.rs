//! Writes the cases for the CUDA C++ witness to the file that its argument names.

use anyhow::Context;
use cutex_tests::witness;

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1).context("usage: witness-cases FILE")?;
    Ok(std::fs::write(path, witness::encode(witness::cases()))?)
}

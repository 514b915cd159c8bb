//! Writes the cases for the CUDA C++ reference program (the witness) into the given folder, one file per recording.

use std::path::PathBuf;

use anyhow::Context;
use cutex_tests::witness;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: witness-cases FOLDER")?);
    for (series, name, _) in witness::RECORDINGS {
        std::fs::write(folder.join(format!("{name}.cases")), witness::encode(witness::cases(series)))?;
    }
    Ok(())
}

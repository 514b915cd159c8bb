//! `cargo xtask record`.

use anyhow::Result;

use crate::bundle::{Bundle, build};
use crate::compiler::Compiler;
use crate::gpu_tests::TARGETS;

pub fn run() -> Result<()> {
    let bundle = Bundle::new("record")?;
    for (name, path) in build(TARGETS, Compiler::Rustc)?.iter().filter(|(name, _)| name == "witness-cases") {
        bundle.add(path, name)?;
    }
    bundle.add("tests/witness/witness.cu", "witness.cu")?;
    bundle.add("tests/witness/run.sh", "run.sh")?;
    bundle.announce();
    println!("then copy the .bin files that it writes to tests/data");
    Ok(())
}

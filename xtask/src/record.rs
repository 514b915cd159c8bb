//! `cargo xtask record`.

use anyhow::Result;

use crate::bundle::Bundle;
use crate::shell::{Run, cargo_with_ptx};

pub fn run() -> Result<()> {
    let bundle = Bundle::new("record")?;
    cargo_with_ptx("run --package cutex-tests --all-features --bin witness-cases --")?
        .arg(bundle.0.join("cases.bin"))
        .run()?;
    bundle.add("tests/witness/witness.cu", "witness.cu")?;
    bundle.add("tests/witness/run.sh", "run.sh")?;
    bundle.announce();
    println!("then copy the witness.bin that it writes to tests/data");
    Ok(())
}

//! `cargo xtask bench`.

use anyhow::Result;
use clap::ValueEnum;

use crate::Compiler;
use crate::bundle::{Bundle, build};

pub fn run(compilers: &[Compiler]) -> Result<()> {
    let bundle = Bundle::new("bench")?;
    for compiler in compilers {
        let label = compiler.to_possible_value().unwrap_or_default();
        for (name, path) in build("--release --package cutex-bench", *compiler)? {
            let kind = if name == "cutex-bench" { "bench" } else { "ops" };
            bundle.add(path, &format!("{kind}-{}", label.get_name()))?;
        }
    }
    for (name, path) in build("--release --package cutex-cli", Compiler::Rustc)? {
        bundle.add(path, &name)?;
    }
    for file in [
        "run.sh",
        "peers.cu",
        "twins.cu",
        "cub.cu",
        "harness.py",
        "resample.py",
        "tomo.py",
        "compilers.py",
        "files.py",
    ] {
        bundle.add(format!("bench/{file}"), file)?;
    }
    bundle.announce();
    Ok(())
}

//! `cargo xtask gpu-tests`.

use anyhow::Result;

use crate::bundle::{Bundle, PYTHON_MODULE, build};
use crate::compiler::Compiler;

/// The same packages as in `cargo xtask test`, so that Cargo picks the same features and rebuilds nothing.
pub const TARGETS: &str = "--workspace --exclude xtask --lib --bins --test devices";

pub fn run(compiler: Compiler) -> Result<()> {
    let programs = build(TARGETS, compiler)?;
    let bundle =
        Bundle::new(if compiler == Compiler::Rustc { "gpu-tests" } else { "gpu-tests-cuda-builder" })?;
    for (name, path) in programs.iter().filter(|(name, _)| !name.contains("bench") && name != "witness-cases")
    {
        if name == PYTHON_MODULE {
            bundle.add_package(path.clone(), "python")
        } else {
            bundle.add(path, name)
        }?;
    }
    // The Python tests locate their input files by repository path, so the bundle reproduces that layout.
    bundle.add_files("crates/cutex-py/tests", "source/crates/cutex-py/tests", &["py"])?;
    bundle.add_files("docs", "source/docs", &["md"])?;
    bundle.add_files("tests/data", "source/tests/data", &["npz"])?;
    bundle.add("tests/run.sh", "run.sh")?;
    bundle.announce();
    Ok(())
}

//! The Python tests of `cargo xtask test`: those of the command, and those of the package.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::bundle::{Bundle, PYTHON_MODULE, build};
use crate::compiler::Compiler;
use crate::gpu_tests::TARGETS;
use crate::shell::{Run, root, target};

/// Each suite's folder, and the modules that it cannot do without.
const SUITES: [(&str, &str); 2] = [
    (
        "tests/python",
        "pytest, h5py, hdf5plugin, imagecodecs, nibabel, PIL, scipy, SimpleITK, skimage, tifffile",
    ),
    ("crates/cutex-py/tests", "pytest, h5py, PIL, scipy, tifffile"),
];

/// A suite whose modules are missing is skipped with a message, unless it is `required`.
pub fn run(required: bool) -> Result<()> {
    for (folder, modules) in SUITES {
        let mut import = Command::new("python3");
        import.args(["-c", &format!("import {modules}")]).stderr(Stdio::null());
        if !cfg!(target_os = "linux") || !import.status().is_ok_and(|status| status.success()) {
            let reason = format!("{folder} needs Linux, and `pip install -r tests/python/requirements.txt`");
            ensure!(!required, reason);
            eprintln!("Some Python tests are skipped: {reason}");
            continue;
        }
        let module = build(TARGETS, Compiler::Rustc)?.into_iter().find(|(name, _)| name == PYTHON_MODULE);
        let package = Bundle::new("python")?;
        package.add_package(module.context("the native module was not built")?.1, ".")?;
        Command::new("python3")
            .current_dir(root())
            .args(["-m", "pytest", "-p", "no:cacheprovider", folder])
            .env("PYTHONPATH", &package.0)
            .env("CUTEX", target().join("debug/cutex"))
            .run()?;
    }
    Ok(())
}

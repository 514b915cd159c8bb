//! `cargo xtask build-ptx`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use cutex_build::__private::{Build, Invocation, Project, global_reference};

use crate::compiler::Compiler;
use crate::shell::{Run, ptx_build_dir, root};
use crate::{cuda_builder, tools};

pub fn run(check: bool, compiler: Compiler) -> Result<()> {
    if compiler == Compiler::CudaBuilder {
        let module = cuda_builder::build(&["kernels-gpu"])?.join("cutex-kernels.ptx");
        println!("wrote {}", module.display());
        return if check { verify(&module) } else { Ok(()) };
    }
    let committed = root().join("kernels-gpu/cutex-kernels.ptx");
    let build = Build {
        name: "cutex-kernels",
        folder: &root().join("kernels-gpu"),
        features: &["operators"],
        project: &Project::at(&root().join("Cargo.toml")),
        invocation: &Invocation::in_directory(root()),
        build_dir: &ptx_build_dir(),
        rust_src: &tools::rust_src()?,
    };
    let ptx = build.run()?.ptx;
    let fresh = fs::read_to_string(&committed).is_ok_and(|text| text == ptx);
    if check {
        verify(&committed)?;
        ensure!(fresh, "{} is stale: run `cargo xtask build-ptx`", committed.display());
    } else if !fresh {
        fs::write(&committed, &ptx)?;
    }
    println!("{} is up to date, with {} kernels", committed.display(), ptx.matches(".entry ").count());
    Ok(())
}

/// Fails if the module has a global texture or surface reference, or if ptxas rejects it for the oldest supported
/// architecture (sm_75) or the benchmarked one (sm_90).
fn verify(module: &Path) -> Result<()> {
    let text = fs::read_to_string(module).with_context(|| format!("cannot read {}", module.display()))?;
    if let Some(line) = global_reference(&text) {
        bail!("{} has a global texture or surface reference: {line}", module.display());
    }
    let (ptxas, scratch) = (tools::ptxas()?, tempfile::tempdir()?);
    for architecture in ["sm_75", "sm_90"] {
        Command::new(&ptxas)
            .args(["--gpu-name", architecture, "--output-file"])
            .arg(scratch.path().join("cubin"))
            .arg(module)
            .run()?;
    }
    Ok(())
}

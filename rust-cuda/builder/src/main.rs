//! Usage: `cutex-cuda-builder OUT LIBM CRATE..` writes `OUT/PACKAGE.ptx` for each kernel crate's folder.
//!
//! Each kernel crate is linked with `cuda_std` through a wrapper crate that is generated under `OUT`, so no crate of
//! the workspace depends on rust-cuda. `LIBM` is the folder of a `libm` crate patched to use the GPU's instructions.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cuda_builder::{CudaBuilder, NvvmArch};

const LIBRARY: &str = "extern crate cuda_std;\nextern crate kernels;\n";

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    let (out, libm) =
        arguments.next().zip(arguments.next()).ok_or("usage: cutex-cuda-builder OUT LIBM CRATE..")?;
    for folder in arguments {
        let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
        let name = manifest.lines().find_map(|line| line.strip_prefix("name = \"")?.strip_suffix('"'));
        let name = name.ok_or_else(|| format!("{} names no package", folder.display()))?;
        CudaBuilder::new(link_crate(&out, name, &folder, &libm)?)
            .arch(NvvmArch::Compute75)
            .generate_line_info(false)
            // Either option, if enabled, would make the GPU's arithmetic differ from the CPU's.
            .fma_contraction(false)
            .override_libm(false)
            .copy_to(out.join(format!("{name}.ptx")))
            .build()
            .map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}

fn link_crate(out: &Path, name: &str, kernels: &Path, libm: &Path) -> std::io::Result<PathBuf> {
    let folder = out.join("link").join(name);
    fs::create_dir_all(folder.join("src"))?;
    let [path, libm] =
        [kernels, libm].map(|path| path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""));
    let manifest = format!(
        "[package]\nname = \"{name}-module\"\nedition = \"2024\"\n\n[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n\n\
         [dependencies]\ncuda_std = \"0.2.2\"\nkernels = {{ package = \"{name}\", path = \"{path}\" }}\n\n\
         [patch.crates-io]\nlibm.path = \"{libm}\"\n\n[workspace]\n"
    );
    for (file, text) in [("Cargo.toml", manifest.as_str()), ("src/lib.rs", LIBRARY)] {
        // Leave an unchanged file alone, so that Cargo does not link again.
        if fs::read_to_string(folder.join(file)).ok().as_deref() != Some(text) {
            fs::write(folder.join(file), text)?;
        }
    }
    Ok(folder)
}

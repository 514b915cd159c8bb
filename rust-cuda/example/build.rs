//! Builds the kernels as any rust-cuda project does. The two options keep `cutex_device::math` bit-identical to the
//! CPU.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let ptx = Path::new(&std::env::var("OUT_DIR")?).join("kernels.ptx");
    cuda_builder::CudaBuilder::new("kernels")
        .fma_contraction(false)
        .override_libm(false)
        .copy_to(ptx)
        .build()
        .map_err(|error| error.to_string())?;
    Ok(())
}

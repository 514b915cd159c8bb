//! cust links against `libcuda`. If no CUDA toolkit provides that library, this script supplies an empty stub, which is
//! enough because cutex loads the driver at run time.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=CUDA_LIBRARY_PATH");
    #[cfg(feature = "cuda")]
    if !find_cuda_helper::find_cuda_lib_dirs().iter().any(|dir| dir.join("libcuda.so").is_file()) {
        let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
        std::fs::write(out.join("libcuda.so"), "/* An empty linker script. */\n")?;
        println!("cargo::rustc-link-search=native={}", out.display());
    }
    Ok(())
}

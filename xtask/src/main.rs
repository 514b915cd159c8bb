//! The repository's own commands: `cargo xtask VERB`.

mod api;
mod bench;
mod build_ptx;
mod bundle;
mod compiler;
mod cuda_builder;
mod gpu_tests;
mod lint;
mod outside;
mod python_tests;
mod record;
mod shell;
mod test;
mod tools;

use clap::Parser;

use self::compiler::Compiler;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Verb {
    /// Build kernels-gpu into its one PTX module
    BuildPtx {
        /// Fail if the module has a global reference or is rejected by ptxas. With rustc, also fail if the committed
        /// module is stale, and leave it as it is. With cuda-builder, check the module that is written under target
        #[arg(long)]
        check: bool,
        #[arg(long, value_enum, default_value_t)]
        compiler: Compiler,
    },
    /// Run the tests, on the CPU and on a GPU if there is one. The Python tests run if their packages are installed
    Test {
        /// Fail if the Python tests cannot run
        #[arg(long)]
        require_python: bool,
    },
    /// Run rustfmt, clippy and rustdoc on all code, with warnings denied, and check the listings of the public API
    Lint,
    /// Renew the listings of the public API and of the command's flags
    Api,
    /// Build the tests into dist/gpu-tests, for a GPU machine that has no Rust
    GpuTests {
        #[arg(long, value_enum, default_value_t)]
        compiler: Compiler,
    },
    /// Build the benchmarks into dist/bench, for a GPU machine that has no Rust
    Bench {
        /// Repeat it for a row for each compiler
        #[arg(long, value_enum, default_values_t = [Compiler::Rustc])]
        compiler: Vec<Compiler>,
    },
    /// Build dist/record, which records the hardware's results through CUDA C++
    Record,
    /// Use the packaged crates from outside the checkout: `cutex new`, and `cargo install --git`
    Outside {
        /// The `bin` folder of another Rust toolchain to build the starter with as well
        #[arg(long, value_name = "DIR")]
        also_with: Option<std::path::PathBuf>,
    },
}

fn main() -> anyhow::Result<()> {
    match Verb::parse() {
        Verb::BuildPtx { check, compiler } => build_ptx::run(check, compiler),
        Verb::Test { require_python } => test::run().and_then(|()| python_tests::run(require_python)),
        Verb::Lint => lint::run(),
        Verb::Api => api::renew(),
        Verb::GpuTests { compiler } => gpu_tests::run(compiler),
        Verb::Bench { compiler } => bench::run(&compiler),
        Verb::Record => record::run(),
        Verb::Outside { also_with } => outside::run(also_with.as_deref()),
    }
}

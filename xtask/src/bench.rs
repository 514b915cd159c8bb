//! `cargo xtask bench`.

use anyhow::Result;
use clap::ValueEnum;

use crate::bundle::{Bundle, PYTHON_MODULE, build};
use crate::compiler::Compiler;

pub fn run(compilers: &[Compiler]) -> Result<()> {
    let bundle = Bundle::new("bench")?;
    for compiler in compilers {
        let label = compiler.to_possible_value().unwrap_or_default();
        for (name, path) in
            build("--release --package cutex-bench --package cutex-cli --package cutex-py", *compiler)?
        {
            match &name[..] {
                "cutex-bench" => bundle.add(path, &format!("bench-{}", label.get_name()))?,
                PYTHON_MODULE => bundle.add_package(path, &format!("python-{}", label.get_name()))?,
                _ if *compiler == compilers[0] => bundle.add(path, &name)?,
                _ => {}
            }
        }
    }
    bundle.add_files("bench", "", &["cu", "py", "sh"])?;
    bundle.announce();
    Ok(())
}

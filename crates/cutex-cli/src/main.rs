//! The `cutex` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    cutex_cli::run(std::env::args_os().collect()).into()
}

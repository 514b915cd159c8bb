//! The `cutex` command.

mod array;
mod files;
mod info;
mod new;
mod sample;
mod warp;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use cutex::{Device, DeviceChoice};

/// Typed CUDA textures for Rust: warps pictures and samples textures, on the GPU or the CPU
#[derive(Parser)]
#[command(name = "cutex", version)]
struct Cli {
    /// auto, cpu, cuda or cuda:N. Only auto falls back to the CPU
    #[arg(long, global = true, default_value_t)]
    device: DeviceChoice,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices and their limits
    Info(info::Args),
    /// Show what the texture unit returns at given coordinates
    Sample(sample::Args),
    /// Rotate, zoom or transform a picture, as scipy.ndimage does
    Warp(warp::Args),
    /// Write a starter project with a kernel of its own
    New(new::Args),
}

/// Opens the chosen device, and says why if `auto` gave the CPU.
fn open(choice: DeviceChoice) -> Result<Device> {
    let device = Device::open(choice)?;
    if let Some(reason) = device.fallback_reason() {
        eprintln!("note: using the CPU. {reason}");
    }
    Ok(device)
}

fn main() -> ExitCode {
    let Cli { device, command } = Cli::parse();
    let summary = match command {
        Command::Info(args) => info::run(&args, device),
        Command::Sample(args) => sample::run(&args, device),
        Command::Warp(args) => warp::run(&args, device),
        Command::New(args) => new::run(&args),
    };
    match summary {
        Ok(summary) => {
            // The work is done, whether or not anyone still reads.
            let _ = writeln!(std::io::stdout(), "{summary}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

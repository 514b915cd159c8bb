//! The `cutex` command. This crate is a library only so that the Python package can install the command and share its
//! planning code. It has no stable interface.

mod args;
mod files;
mod info;
#[cfg(test)]
mod listing;
mod messages;
mod new;
mod sample;
mod signals;
mod tomo;
#[doc(hidden)]
pub mod warp;

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use clap::{Parser, Subcommand};
use cutex::{Device, DeviceChoice};

/// Typed CUDA textures for Rust: resampling and tomography, on the GPU or the CPU
#[derive(Parser)]
#[command(name = "cutex", version)]
struct Cli {
    /// The device to run on: auto, cpu, cuda or cuda:N. Only auto falls back to the CPU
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
    /// Rotate, zoom or transform an image or a volume, as scipy.ndimage does
    Warp(warp::Args),
    /// Write the Shepp-Logan head phantom, a test volume for tomography
    Phantom(tomo::phantom::Args),
    /// Compute the line integrals of a volume, as a scanner would measure them
    Project(tomo::project::Args),
    /// Reconstruct a volume from a parallel-, fan- or cone-beam scan
    Reconstruct(tomo::reconstruct::Args),
    /// Write a starter project with a kernel of its own
    New(new::Args),
}

/// Opens the chosen device, and prints the reason if `auto` fell back to the CPU.
fn open(choice: DeviceChoice) -> Result<Device> {
    let device = Device::open(choice)?;
    if let Some(reason) = device.fallback_reason() {
        messages::note(&format!("using the CPU. {reason}"));
    }
    Ok(device)
}

/// Runs the command, and returns its exit status. If the arguments cannot be parsed, the process exits here.
#[doc(hidden)]
pub fn run(arguments: Vec<OsString>) -> u8 {
    let Cli { device, command } = Cli::parse_from(arguments);
    signals::watch();
    let summary = match command {
        Command::Info(args) => info::run(&args, device),
        Command::Sample(args) => sample::run(&args, device),
        Command::Warp(args) => warp::run(&args, device),
        Command::Phantom(args) => tomo::phantom::run(&args),
        Command::Project(args) => tomo::project::run(&args, device),
        Command::Reconstruct(args) => tomo::reconstruct::run(&args, device),
        Command::New(args) => new::run(&args),
    };
    match summary {
        Ok(summary) => {
            // The work has succeeded even if standard output is closed.
            let _ = writeln!(std::io::stdout(), "{summary}");
            0
        }
        Err(error) => {
            messages::error(&error);
            if error.is::<args::Usage>() { 2 } else { 1 }
        }
    }
}

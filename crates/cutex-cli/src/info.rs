//! `cutex info`.

use std::fmt::Write;

use anyhow::Result;
use cutex::{Device, DeviceChoice};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    let chosen = Device::open(choice)?;
    let gpus = (0..Device::cuda_count()).filter_map(|number| Device::cuda(number).ok());
    let devices: Vec<_> = gpus.chain([Device::cpu()]).collect();
    let (version, reason) = (env!("CARGO_PKG_VERSION"), chosen.fallback_reason().map(ToString::to_string));
    if args.json {
        let devices: Vec<_> = devices.iter().map(describe).collect();
        let selected = chosen.choice().to_string();
        let report = json!({"version": version, "cuda_feature": cfg!(feature = "cuda"), "selected": selected, "fallback_reason": reason, "devices": devices});
        return Ok(format!("{report:#}"));
    }

    let mut text = format!("cutex {version}\n");
    for device in &devices {
        write!(text, "{} {device}", if device.choice() == chosen.choice() { '*' } else { ' ' })?;
        if let Some((major, minor)) = device.compute_capability() {
            write!(text, ", compute capability {major}.{minor}")?;
        }
        if device.total_memory() < u64::MAX {
            write!(text, ", {:.1} GiB", device.total_memory() as f64 / f64::from(1 << 30))?;
        }
        text.push('\n');
    }
    if let Some(reason) = reason {
        writeln!(text, "Using the CPU. {reason}")?;
    }
    write!(text, "\nLimits of {}:", chosen.choice())?;
    for (name, limit) in describe(&chosen)["limits"].as_object().into_iter().flatten() {
        write!(
            text,
            "\n  {:<24}{}",
            name.replace('_', " "),
            limit.to_string().trim_matches(['[', ']']).replace(',', " x ")
        )?;
    }
    Ok(text)
}

fn describe(device: &Device) -> Value {
    let limits = device.limits();
    json!({
        "device": device.choice().to_string(),
        "name": device.name(),
        "compute_capability": device.compute_capability(),
        "memory_bytes": Some(device.total_memory()).filter(|&bytes| bytes < u64::MAX),
        "limits": {
            "array_1d": limits.array_1d,
            "array_2d": limits.array_2d,
            "array_3d": limits.array_3d,
            "cubemap": limits.cubemap,
            "layered": [limits.layered, limits.layered, limits.layers],
            "linear_texture": limits.linear_texture,
            "mipmap": limits.mipmap,
            "pitched_texture": limits.pitched_texture,
            "shared_memory_bytes": limits.shared_memory,
            "surface_1d": limits.surface_1d,
        },
    })
}

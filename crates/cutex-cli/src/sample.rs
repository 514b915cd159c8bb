//! `cutex sample`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use cutex::DeviceChoice;
use cutex_io::data::{ArraySource, DType, Shape};
use cutex_io::{Metadata, Output};
use cutex_ops::jobs::{self, Addressing, Resources, SampleOptions};

use crate::files::{self, Dataset};

#[derive(clap::Args)]
pub struct Args {
    /// The texture: an array or a greyscale image with 1 to 3 axes. 8- and 16-bit integers are read as normalized
    /// floats
    texels: PathBuf,
    /// The coordinates: an .npy or a text table with one row per sample, x first. Texel i spans i to i + 1
    coords: PathBuf,
    /// The .npy file to write, with one float32 per sample
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The filter mode: the nearest texel, or linear interpolation
    #[arg(long, value_enum, default_value = "linear", ignore_case = true)]
    filter: Filter,
    /// The address mode, for coordinates outside the texture. wrap and mirror need --normalized
    #[arg(long, value_enum, default_value = "clamp", ignore_case = true, requires_ifs = [("wrap", "normalized"), ("mirror", "normalized")])]
    address: Address,
    /// Use normalized coordinates, which span 0 to 1
    #[arg(long)]
    normalized: bool,
    #[command(flatten)]
    dataset: Dataset,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Filter {
    Point,
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum Address {
    Clamp,
    Border,
    Wrap,
    Mirror,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    let name = args.output.display();
    ensure!(
        name.to_string().to_lowercase().ends_with(".npy"),
        "cannot write {name}: its name must end in .npy"
    );
    let output = Output::new(&args.output)?;
    let texels = args.dataset.options().text(true).open(&args.texels)?.into_grey()?;
    files::print_notes(&texels);
    let coordinates = files::open_table(&args.coords)?;
    let output = output.apart_from(texels.files().iter().chain(coordinates.files()))?;

    let (filter, weights) = match args.filter {
        Filter::Point => (cutex::Filter::Point, "no weights"),
        Filter::Linear => (cutex::Filter::Linear, "hardware weights"),
    };
    let addressing = match args.address {
        Address::Clamp => Addressing::Clamp,
        Address::Border => Addressing::Border,
        Address::Wrap => Addressing::Wrap,
        Address::Mirror => Addressing::Mirror,
    };
    let options = SampleOptions::default().filter(filter).address(addressing).normalized(args.normalized);
    let count = coordinates.shape().axes().first().copied().unwrap_or(1);
    let writer = output.create(Shape::new(&[count], 1), DType::F32, Metadata::default())?;
    let device = crate::open(choice)?;
    let dtype = jobs::sample(&Resources::new(&device), &texels, &coordinates, &options, &writer)?.texel_type;
    writer.finish()?;
    Ok(format!("{name}: {count} samples of {} {dtype}, {weights}, on {device}", texels.shape()))
}

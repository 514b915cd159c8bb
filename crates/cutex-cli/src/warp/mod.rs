//! `cutex warp`.

mod transform;

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, ValueEnum};
use cutex::DeviceChoice;
use cutex_io::Output;
use cutex_io::data::ArraySource;
use cutex_ops::jobs::{self, Resources, WarpTransform};
use cutex_ops::resample::{self, Options};

use self::transform::Tables;
use crate::args::{self, Lengths};
use crate::files::{self, Dataset};
use crate::messages::Terminal;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("transform").required(true))]
pub struct Args {
    /// An image or a volume: npy, PNG, JPEG, TIFF, NIfTI, HDF5, or numbered TIFFs as a folder or a pattern
    #[arg(value_name = "IN", required = true)]
    input: Vec<PathBuf>,
    /// An .npy, .tif, .nii, .nii.gz, .h5, .png, .jpg or FOLDER/. A picture shows a volume's three middle slices
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Turn counter-clockwise about the centre, in the plane of the last two axes
    #[arg(long, value_name = "DEG", group = "transform", allow_hyphen_values = true, value_parser = args::finite)]
    rotate: Option<f64>,
    /// Scale all axes by a factor, from the first pixel on. For a factor for each axis, give a --matrix
    #[arg(long, value_name = "F", group = "transform", allow_hyphen_values = true, value_parser = args::positive)]
    zoom: Option<f64>,
    /// The homogeneous matrix (npy or text) from output index to input index, slowest axis first. An image's may
    /// be a perspective
    #[arg(long, value_name = "FILE", group = "transform")]
    matrix: Option<PathBuf>,
    /// The input's coordinates for each output pixel: an array whose first axis counts the input's axes
    #[arg(long, value_name = "FILE", group = "transform", conflicts_with = "shape")]
    map: Option<PathBuf>,
    /// The output's shape, slowest axis first and without channels
    #[arg(long, value_name = "N,N[,N]", value_parser = args::lengths)]
    shape: Option<Lengths>,
    /// The degree of the spline
    #[arg(long, value_enum, default_value = "1")]
    order: Order,
    /// What lies beyond the edges
    #[arg(long, value_enum, default_value = "constant", ignore_case = true)]
    mode: Mode,
    /// The value of the constant modes
    #[arg(long, value_name = "V", default_value_t = 0.0, allow_hyphen_values = true)]
    cval: f32,
    /// Use f32 weights, not the hardware's steps of 1/256
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    dataset: Dataset,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    #[value(name = "0")]
    Nearest = 0,
    #[value(name = "1")]
    Linear = 1,
    #[value(name = "3")]
    Cubic = 3,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Constant,
    GridConstant,
    Nearest,
    Mirror,
    #[value(alias = "grid-mirror")]
    Reflect,
    GridWrap,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    let output = Output::new(&args.output)?.apart_from(args.matrix.iter().chain(&args.map))?;
    let input = args.dataset.options().open_all(&args.input)?;
    files::print_notes(&input);
    // A file that holds only the input may be replaced by its new version.
    let output = output.apart_from(input.files().iter().filter(|_| !input.is_whole_file()))?;
    let (tables, terminal) = (Tables::open(args)?, Terminal::default());
    let input = tables.settle_channels(args, input)?;
    let (transform, shape) = tables.transform(args, &input, &terminal)?;
    let affine = if let WarpTransform::Affine(affine) = transform { Some(affine.matrix()) } else { None };
    let writer = output.create(shape, input.dtype(), input.metadata().resampled(affine))?;

    let device = crate::open(choice)?;
    let warped = jobs::warp(
        &Resources::new(&device).observer(&terminal),
        input,
        &transform,
        &args.options(),
        &writer,
    )?;
    let narrowed = if warped.is_narrowed { " (computed as float32)" } else { "" };
    let kind = if matches!(transform, WarpTransform::Perspective(_)) { "a perspective, " } else { "" };
    let weights =
        if args.order == Order::Nearest { "no weights" } else { args::name_weights(warped.weights) };
    let written = files::finish(writer, &args.output)?;
    Ok(format!("{written}{narrowed}, {kind}order {}, {weights}, on {device}", args.order as u8))
}

impl Args {
    fn options(&self) -> Options {
        let mode = match self.mode {
            Mode::Constant => resample::Mode::Constant,
            Mode::GridConstant => resample::Mode::GridConstant,
            Mode::Nearest => resample::Mode::Nearest,
            Mode::Mirror => resample::Mode::Mirror,
            Mode::Reflect => resample::Mode::Reflect,
            Mode::GridWrap => resample::Mode::GridWrap,
        };
        let order = match self.order {
            Order::Nearest => resample::Order::Nearest,
            Order::Linear => resample::Order::Linear,
            Order::Cubic => resample::Order::Cubic,
        };
        Options::default().order(order).mode(mode).fill(self.cval).weights(args::weights(self.exact))
    }
}

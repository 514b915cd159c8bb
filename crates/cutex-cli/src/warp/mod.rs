//! `cutex warp`.

mod mapping;
mod plan;
mod request;

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, ValueEnum};
use cutex::DeviceChoice;
use cutex_io::Output;
use cutex_io::data::ArraySource;
use cutex_ops::jobs::Resources;
use cutex_ops::resample::{self, Options};
pub use plan::Plan;
pub use request::Request;

use crate::args::{self, Lengths};
use crate::files::{self, Dataset};
use crate::messages::{self, Terminal};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("motion"), group = ArgGroup::new("any").required(true).multiple(true).args(["rotate", "zoom", "matrix", "map", "spacing", "like"]))]
pub(crate) struct Args {
    /// An image or a volume: npy, PNG, JPEG, TIFF, NIfTI, HDF5, or numbered TIFFs as a folder or a pattern
    #[arg(value_name = "IN", required = true)]
    input: Vec<PathBuf>,
    /// An .npy, .tif, .nii, .nii.gz, .h5, .png, .jpg or FOLDER/. A picture shows a volume's three middle slices
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Rotate counter-clockwise about the centre, in the plane of the last two axes
    #[arg(long, value_name = "DEG", group = "motion", allow_hyphen_values = true, value_parser = args::finite)]
    rotate: Option<f64>,
    /// Scale all axes in space by a factor, or each by its own, slowest first. The corner pixels keep their places
    #[arg(long, value_name = "F", group = "motion", allow_hyphen_values = true, value_parser = factors)]
    zoom: Option<Factors>,
    /// The size that the pixels are to have, in the file's unit: one number, or one for each axis, slowest first
    #[arg(long, value_name = "S[,S,S]", group = "motion", value_parser = factors)]
    spacing: Option<Factors>,
    /// The homogeneous matrix (npy or text) from output index to input index, slowest axis first. An image's may
    /// be a perspective
    #[arg(long, value_name = "FILE", group = "motion")]
    matrix: Option<PathBuf>,
    /// The input's coordinates for each output pixel: an array whose first axis counts the input's axes
    #[arg(long, value_name = "FILE", group = "motion", conflicts_with = "shape")]
    map: Option<PathBuf>,
    /// The output's shape, slowest axis first and without channels
    #[arg(long, value_name = "N,N[,N]", value_parser = args::lengths)]
    shape: Option<Lengths>,
    /// Make the output just large enough to hold all of the input
    #[arg(long)]
    fit: bool,
    /// Give the output this image's grid and header. Without --matrix or --map, resample in world coordinates
    #[arg(long, value_name = "REF")]
    like: Option<PathBuf>,
    /// With --like: an ITK or ANTs affine (text or .mat) or displacement field. Several go in the order of antsApplyTransforms
    #[arg(long, value_name = "FILE")]
    transform: Vec<PathBuf>,
    /// With --like: a matrix of FSL's, from the input to REF
    #[arg(long, value_name = "FILE")]
    flirt: Option<PathBuf>,
    /// What each axis of the input is, slowest first, as in tzyx or yxc. zyx are space, and t and c are carried through
    #[arg(long, value_name = "LETTERS")]
    axes: Option<String>,
    /// Low-pass filter the axes that shrink
    #[arg(long)]
    antialias: bool,
    /// The degree of the spline
    #[arg(long, value_enum, default_value = "1")]
    order: Order,
    /// What lies beyond the edges. With --transform and --spacing it is itk, and otherwise [default: constant]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// The value of the constant modes
    #[arg(long, value_name = "V", default_value = "0", allow_hyphen_values = true, value_parser = fill)]
    cval: Fill,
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
    Itk,
}

#[derive(Clone)]
struct Factors(Vec<f64>);

fn factors(text: &str) -> Result<Factors, &'static str> {
    text.split(',').map(args::positive).collect::<Result<_, _>>().map(Factors)
}

#[derive(Clone, Copy)]
enum Fill {
    Integer(i128),
    Float(f64),
}

fn fill(text: &str) -> Result<Fill, std::num::ParseFloatError> {
    let number: f64 = text.parse()?;
    // An integer keeps all its digits, however it is written. Zero keeps its sign.
    Ok(match text.parse() {
        _ if number == 0.0 || number.fract() != 0.0 => Fill::Float(number),
        Ok(integer) => Fill::Integer(integer),
        Err(_) if number.abs() <= u64::MAX as f64 => Fill::Integer(number as i128),
        Err(_) => Fill::Float(number),
    })
}

pub(crate) fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    let output = Output::new(&args.output)?;
    let request = args.request()?;
    let input = args.dataset.options().open_all(&args.input)?;
    files::print_notes(&input);
    let (output, dtype, terminal) = (request.protect(output, &input)?, input.dtype(), Terminal::default());
    let plan = Plan::new(&request, input, &terminal)?;
    plan.notes.iter().for_each(|note| messages::note(note));
    let writer = output.create(plan.shape.clone(), dtype, plan.metadata.clone())?;

    let (device, kind) = (crate::open(choice)?, plan.describe());
    let warped = plan.run(&Resources::new(&device).observer(&terminal), &args.options(&request), &writer)?;
    let narrowed = if warped.is_narrowed { " (computed as float32)" } else { "" };
    let weights =
        if args.order == Order::Nearest { "no weights" } else { args::name_weights(warped.weights) };
    let written = files::finish(writer, &args.output)?;
    Ok(format!("{written}{narrowed}, {kind}order {}, {weights}, on {device}", args.order as u8))
}

impl Args {
    fn request(&self) -> Result<Request> {
        let [matrix, map] =
            [&self.matrix, &self.map].map(|path| path.as_deref().map(files::open_table).transpose());
        let [zoom, spacing] =
            [&self.zoom, &self.spacing].map(|factors| factors.clone().map(|factors| factors.0));
        Ok(Request {
            rotate: self.rotate,
            zoom,
            spacing,
            matrix: matrix?,
            map: map?,
            shape: self.shape.clone().map(|shape| shape.0),
            fit: self.fit,
            like: self.like.as_ref().map(cutex_io::open).transpose()?,
            transforms: self.transform.clone(),
            flirt: self.flirt.clone(),
            axes: self.axes.clone(),
        })
    }

    fn options(&self, request: &Request) -> Options {
        let mode = self.mode.map_or(request.default_mode(), |mode| match mode {
            Mode::Constant => resample::Mode::Constant,
            Mode::GridConstant => resample::Mode::GridConstant,
            Mode::Nearest => resample::Mode::Nearest,
            Mode::Mirror => resample::Mode::Mirror,
            Mode::Reflect => resample::Mode::Reflect,
            Mode::GridWrap => resample::Mode::GridWrap,
            Mode::Itk => resample::Mode::Itk,
        });
        let order = match self.order {
            Order::Nearest => resample::Order::Nearest,
            Order::Linear => resample::Order::Linear,
            Order::Cubic => resample::Order::Cubic,
        };
        let options = Options::default()
            .order(order)
            .mode(mode)
            .antialias(self.antialias)
            .weights(args::weights(self.exact));
        match self.cval {
            Fill::Integer(label) => options.fill_label(label),
            Fill::Float(value) => options.fill_double(value),
        }
    }
}

//! `cutex reconstruct`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use cutex::DeviceChoice;
use cutex_io::data::DType;
use cutex_io::{Metadata, Output};
use cutex_ops::jobs::{self, ReconstructOptions, Reconstruction, Scan};
use cutex_ops::tomo;

use super::Computation;
use super::cleaning::{self, Frames};
use super::geometry::{self, Beam, Center};
use crate::args::{self, usage};
use crate::files::{self, Dataset};
use crate::messages::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A scan as [view][row][column], or one row as [view][column]: npy, TIFF, or numbered TIFFs as a folder or a
    /// pattern. A Data Exchange or NeXus file supplies its own flats, darks and angles
    #[arg(required = true)]
    projections: Vec<PathBuf>,
    /// The output, which holds attenuation per unit length as [z][y][x]: .npy, .tif, .nii, .nii.gz, .h5, .png, .jpg or
    /// FOLDER/
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The algorithm. For a cone beam, fbp is FDK. For a parallel beam, fourier (gridding) is faster than fbp and gives
    /// nearly the same slices
    #[arg(long, value_enum, default_value = "fbp", ignore_case = true)]
    method: Method,
    /// The number of iterations [default: 100 for sirt, 20 for cgls]
    #[arg(long, value_name = "N", value_parser = args::count)]
    iterations: Option<usize>,
    /// Constrain the voxels to be non-negative (sirt only)
    #[arg(long, alias = "nonnegative")]
    non_negative: bool,
    /// Use the exact transpose of the forward projection in sirt or cgls. Each iteration is slower, but the method
    /// converges further
    #[arg(long)]
    matched: bool,
    /// The filter for fbp and fourier. The choices are listed from sharpest to smoothest [default: ramp]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    filter: Option<Filter>,
    /// How fbp and fourier pad the detector rows: none assumes air, and edge extends the outermost values, for an
    /// object wider than the detector [default: none]
    #[arg(long, value_enum, ignore_case = true)]
    pad: Option<Pad>,
    /// The number of voxels along x and y [default: the detector's columns]
    #[arg(long, value_name = "N", value_parser = args::count)]
    size: Option<usize>,
    /// The number of slices in the volume [default: what the detector sees at the axis, in all views]
    #[arg(long, value_name = "N", value_parser = args::count)]
    height: Option<usize>,
    /// The position of the volume's centre, in the unit of --pixel [default: on the axis, level with the detector's field of view]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = position)]
    offset: Option<[f64; 3]>,
    /// Reconstruct only the slices from A up to but excluding B. Either bound may be omitted
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, value_parser = slices)]
    slices: Option<[Option<usize>; 2]>,
    #[command(flatten)]
    dataset: Dataset,
    #[command(flatten)]
    computation: Computation,
    #[command(flatten)]
    cleaning: cleaning::Args,
    #[command(flatten)]
    geometry: geometry::Args,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    #[value(alias = "fdk")]
    Fbp,
    Fourier,
    Sirt,
    Cgls,
}

#[derive(Clone, Copy, ValueEnum)]
enum Filter {
    #[value(alias = "ram-lak")]
    Ramp,
    SheppLogan,
    Cosine,
    Hann,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Pad {
    None,
    Edge,
}

fn position(text: &str) -> Result<[f64; 3], &'static str> {
    let numbers = text.split(',').map(args::finite).collect::<Result<Vec<_>, _>>().ok();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("expected three numbers, with commas between them")
}

fn slices(text: &str) -> Result<[Option<usize>; 2], &'static str> {
    let end =
        |text: &str| if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) };
    match text.split_once(':').map(|(start, stop)| (end(start), end(stop))) {
        Some((Some(start), Some(stop))) if stop.is_none_or(|stop| start.unwrap_or(0) < stop) => {
            Ok([start, stop])
        }
        _ => Err("expected A:B, with whole numbers from 0 and A below B"),
    }
}

impl Args {
    fn filter(&self) -> (tomo::Filter, &'static str) {
        match self.filter.unwrap_or(Filter::Ramp) {
            Filter::Ramp => (tomo::Filter::Ramp, "ramp"),
            Filter::SheppLogan => (tomo::Filter::SheppLogan, "Shepp-Logan"),
            Filter::Cosine => (tomo::Filter::Cosine, "cosine"),
            Filter::Hann => (tomo::Filter::Hann, "Hann"),
        }
    }

    fn options(&self) -> Result<ReconstructOptions> {
        let [start, stop] = self.slices.unwrap_or_default();
        let mut options = ReconstructOptions::default()
            .method(match self.method {
                Method::Fbp => jobs::Method::Fbp,
                Method::Fourier => jobs::Method::Fourier,
                Method::Sirt => jobs::Method::Sirt,
                Method::Cgls => jobs::Method::Cgls,
            })
            .filter(self.filter().0)
            .padding(if self.pad == Some(Pad::Edge) { tomo::Padding::Edge } else { tomo::Padding::None })
            .non_negative(self.non_negative)
            .matched(self.matched)
            .slices(start.unwrap_or(0)..stop.unwrap_or(usize::MAX))
            .find_center(self.geometry.center == Some(Center::Auto))
            .weights(self.computation.weights());
        options = self.iterations.into_iter().fold(options, ReconstructOptions::iterations);
        options = self.size.into_iter().fold(options, ReconstructOptions::size);
        options = self.height.into_iter().fold(options, ReconstructOptions::height);
        options = self.offset.into_iter().fold(options, ReconstructOptions::offset);
        options = self.geometry.trial_centers().into_iter().fold(options, ReconstructOptions::trial_centers);
        self.cleaning.add_to(self.geometry.voxel.into_iter().fold(options, ReconstructOptions::voxel))
    }

    /// Describes the method for the summary line.
    fn describe(&self, job: &Reconstruction) -> String {
        let name = match self.method {
            Method::Fbp if self.geometry.beam == Beam::Cone => "FDK",
            Method::Fbp => "FBP",
            Method::Fourier => "Fourier gridding",
            Method::Sirt => "SIRT",
            Method::Cgls => "CGLS",
        };
        let axis = match self.geometry.center {
            Some(Center::Sweep([start, _, step])) => {
                format!(
                    ", slice {} in each plane n with the axis at column {start} + {step} n",
                    job.slices().start
                )
            }
            _ => job.center().map_or_else(String::new, |column| format!(", axis at column {column}")),
        };
        match job.iterations() {
            Some(iterations) => format!("{iterations} iterations of {name}{axis}"),
            None => format!("{name} with the {} filter{axis}", self.filter().1),
        }
    }
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    args.geometry.check()?;
    let is_direct = matches!(args.method, Method::Fbp | Method::Fourier);
    usage!(!is_direct || args.iterations.is_none(), "--iterations is for --method sirt or cgls");
    usage!(is_direct || args.filter.is_none(), "--filter is for --method fbp or fourier");
    usage!(args.method == Method::Sirt || !args.non_negative, "--non-negative is for --method sirt");
    usage!(!is_direct || !args.matched, "--matched is for --method sirt or cgls");
    usage!(
        !args.computation.half || !(args.matched || args.method == Method::Fourier),
        "--half goes with neither --matched nor --method fourier, which work in f32"
    );
    usage!(
        is_direct || args.pad != Some(Pad::Edge),
        "--pad is for --method fbp or fourier; give the others a --size that holds the object"
    );
    usage!(
        args.cleaning.paganin.is_none() || args.geometry.has_pixel(),
        "--paganin needs --pixel, in metres"
    );
    let mut output = Output::new(&args.output)?.stretch(true);
    let frames = [&args.cleaning.flat, &args.cleaning.dark].map(Option::as_ref);
    let ([flats, darks], [flat, dark]) =
        (frames.map(|frames| frames?.file()), frames.map(|frames| frames.and_then(Frames::level)));
    let arrays =
        args.dataset.options().has_other_flats(flat.is_some()).open_scan(&args.projections, flats, darks)?;
    arrays.inputs().for_each(files::print_notes);
    output =
        output.apart_from(arrays.inputs().flat_map(|input| input.files()).chain(args.geometry.file()))?;
    usage!(
        arrays.flats().is_some() || flat.is_some() || (arrays.darks().is_none() && dark.is_none()),
        "--dark needs --flat"
    );
    let mut scan = Scan::new(arrays.projections())?;
    scan = arrays.flats().map_or(scan, |flats| scan.flats(flats));
    scan = arrays.darks().map_or(scan, |darks| scan.darks(darks));
    scan = flat.map_or(scan, |level| scan.flat_level(level));
    scan = dark.map_or(scan, |level| scan.dark_level(level));
    let trajectory = args.geometry.trajectory(Some(scan.size()[2]), || Ok(arrays.degrees()?))?;

    let (device, terminal) = (crate::open(choice)?, Terminal::default());
    let job = Reconstruction::new(
        &args.computation.resources(&device, &terminal),
        scan,
        &trajectory,
        &args.options()?,
    )?;
    let (scale, unit) = args.geometry.unit_length(arrays.projections().metadata());
    let metadata =
        Metadata::upright(job.grid().voxel() * scale, job.origin().map(|position| position * scale), unit);
    if args.slices.is_some() && args.geometry.trial_centers().is_none() {
        output = output.first_plane(job.slices().start);
    }
    let writer = output.create(job.shape(), DType::F32, metadata)?;
    job.run(&writer)?;
    let (written, weights) = (files::finish(writer, &args.output)?, args::name_weights(job.weights()));
    Ok(format!("{written}, {}, {weights}, on {device}", args.describe(&job)))
}

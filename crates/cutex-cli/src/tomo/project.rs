//! `cutex project`.

use std::path::PathBuf;

use anyhow::Result;
use cutex::DeviceChoice;
use cutex_io::data::{ArraySource, DType};
use cutex_io::{Metadata, Output, Spacing};
use cutex_ops::jobs::{ProjectOptions, Projection};

use super::Computation;
use super::geometry::{self, Center};
use crate::args::{self, Lengths, usage};
use crate::files::{self, Dataset};
use crate::messages::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The volume, in attenuation per unit length, as [z][y][x], or one slice as [y][x]
    #[arg(required = true)]
    volume: Vec<PathBuf>,
    /// The output, which holds line integrals as [view][row][column]: .npy, .tif, .nii, .nii.gz, .h5, .png, .jpg or
    /// FOLDER/
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The detector's size in pixels; for one slice, COLS alone is enough. The default is too narrow to cover the
    /// volume's corners [default: the volume's size at the axis]
    #[arg(long, value_name = "ROWS,COLS", value_parser = args::lengths)]
    detector: Option<Lengths>,
    #[command(flatten)]
    dataset: Dataset,
    #[command(flatten)]
    computation: Computation,
    #[command(flatten)]
    geometry: geometry::Args,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    args.geometry.check()?;
    usage!(
        matches!(args.geometry.center, None | Some(Center::Column(_))),
        "--center auto and a sweep are for a measured scan: give a column"
    );
    let trajectory = args.geometry.trajectory(None, || Ok(None))?;
    let output = Output::new(&args.output)?.stretch(true);
    let volume = args.dataset.options().open_all(&args.volume)?.into_grey()?;
    files::print_notes(&volume);
    let output = output.apart_from(volume.files().iter().chain(args.geometry.file()))?;

    let mut options = ProjectOptions::default().weights(args.computation.weights());
    if let Some(voxel) = args.geometry.voxel {
        options = options.voxel(voxel);
    }
    options = match args.detector.as_ref().map_or(&[][..], |lengths| &lengths.0) {
        [] => options,
        &[columns] if volume.shape().size()[2] == 1 => options.detector([columns, 1]),
        &[rows, columns] => options.detector([columns, rows]),
        _ => return Err(args::Usage("--detector is ROWS,COLS".into()).into()),
    };
    let (device, terminal) = (crate::open(choice)?, Terminal::default());
    let job =
        Projection::new(&args.computation.resources(&device, &terminal), &volume, &trajectory, &options)?;

    let pixel = args.geometry.pixel.unwrap_or(1.0);
    let mut metadata = Metadata::default().with_spacing(Spacing::new([pixel, pixel, 1.0], None));
    if let Some(degrees) = trajectory.degrees() {
        metadata = metadata.with_degrees(degrees.into());
    }
    let writer = output.create(job.shape(), DType::F32, metadata)?;
    job.run(&writer)?;
    Ok(format!(
        "{}, {}, on {device}",
        files::finish(writer, &args.output)?,
        args::name_weights(job.weights())
    ))
}

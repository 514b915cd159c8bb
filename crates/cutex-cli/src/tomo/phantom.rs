//! `cutex phantom`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use cutex_io::data::{DType, Shape};
use cutex_io::{Metadata, Output};
use cutex_ops::jobs;
use cutex_ops::tomo::MAX_SIDE;

use crate::files;
use crate::messages::Terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The number of voxels along each axis
    #[arg(long, value_name = "N", value_parser = crate::args::count)]
    size: usize,
    /// The output: .npy, .tif, .nii, .nii.gz, .h5, .png, .jpg or FOLDER/. A PNG or JPEG shows the three middle slices
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(&Args { size, ref output }: &Args) -> Result<String> {
    ensure!(size <= MAX_SIDE, "the size is {size}, and the limit is {MAX_SIDE}");
    let metadata = Metadata::upright(1.0, [(1.0 - size as f64) / 2.0; 3], None);
    let writer = Output::new(output)?.create(Shape::new(&[size; 3], 1), DType::F32, metadata)?;
    jobs::phantom(&writer, &Terminal::default())?;
    Ok(format!("{}, the Shepp-Logan head", files::finish(writer, output)?))
}

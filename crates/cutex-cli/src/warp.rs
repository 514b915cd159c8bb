//! `cutex warp`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use bytemuck::Pod;
use clap::{ArgGroup, ValueEnum};
use cutex::{Buffer2d, Device, DeviceChoice};
use cutex_ops::resample::{self, Affine2d, Options, Pixel, Weights};

use crate::array::{HostArray, Values, reserve, show};
use crate::files::{self, Output};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("transform").required(true))]
pub struct Args {
    /// A PNG, or an npy of rows x columns, or of rows x columns x channels with up to 4 channels
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A .png or an .npy
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Turn counter-clockwise about the centre
    #[arg(long, value_name = "DEG", group = "transform", allow_hyphen_values = true, value_parser = finite)]
    rotate: Option<f64>,
    /// Scale by a factor
    #[arg(long, value_name = "F", group = "transform", allow_hyphen_values = true, value_parser = positive)]
    zoom: Option<f64>,
    /// The 3 x 3 or 2 x 3 matrix (npy or text) from output [row, column, 1] to input [row, column]
    #[arg(long, value_name = "FILE", group = "transform")]
    matrix: Option<PathBuf>,
    /// The output's rows and columns
    #[arg(long, value_name = "N,N", value_parser = rows_and_columns)]
    shape: Option<[usize; 2]>,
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
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    #[value(name = "0")]
    Nearest,
    #[value(name = "1")]
    Linear,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Constant,
    GridConstant,
    Nearest,
    Mirror,
    Reflect,
    GridWrap,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or("expected a finite number")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&value| value > 0.0).ok_or("expected a number above 0")
}

fn rows_and_columns(text: &str) -> Result<[usize; 2], &'static str> {
    let numbers: Option<Vec<_>> = text.split([',', 'x']).map(|number| number.trim().parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("a picture's shape is two whole numbers: ROWS,COLUMNS")
}

/// A warp of one picture. Sizes have x first.
struct Job {
    device: Device,
    sizes: [[usize; 2]; 2],
    channels: usize,
    transform: Affine2d,
    options: Options,
}

pub fn run(args: &Args, choice: DeviceChoice) -> Result<String> {
    let output = Output::new(&args.output, true)?;
    let input = files::read(&args.input)?;
    let (size, channels) = match input.shape[..] {
        [rows, columns] => ([columns, rows], 1),
        [rows, columns, channels @ 1..=4] => ([columns, rows], channels),
        _ => bail!(
            "{} has the shape {}, and a picture is rows x columns, with at most 4 channels last",
            args.input.display(),
            show(&input.shape)
        ),
    };
    let (transform, new_size) = args.transform(size)?;
    let job = Job {
        device: crate::open(choice)?,
        sizes: [size, new_size],
        channels,
        transform,
        options: args.options(),
    };
    let values = match &input.values {
        Values::U8(values) => job.by_channels(values)?.into(),
        Values::U16(values) => job.by_channels(values)?.into(),
        Values::F32(values) => job.by_channels(values)?.into(),
        other => {
            // Order 0 is for labels, which must come through unchanged.
            let is_label = |value: &f64| {
                args.order == Order::Nearest
                    && !other.type_name().starts_with("float")
                    && f64::from(*value as f32) != *value
            };
            if let Some(label) = other.iter().find(is_label) {
                bail!(
                    "the value {label} would change in float32, in which cutex computes: number the labels from 0"
                );
            }
            other.like(&job.by_channels(&other.to_f32()?)?)
        }
    };
    let result = HostArray { shape: [&[new_size[1], new_size[0]], &input.shape[2..]].concat(), values };
    if let Some(note) = output.write(&result)? {
        eprintln!("note: {note}");
    }
    let weights = match (args.order, args.exact) {
        (Order::Nearest, _) => "order 0, no weights",
        (Order::Linear, true) => "order 1, exact weights",
        (Order::Linear, false) => "order 1, hardware weights",
    };
    Ok(format!(
        "{}: {} {}, {weights}, on {}",
        args.output.display(),
        show(&result.shape),
        result.values.type_name(),
        job.device
    ))
}

impl Args {
    /// The transform, and the output's size.
    fn transform(&self, size: [usize; 2]) -> Result<(Affine2d, [usize; 2])> {
        let zoom = self.zoom.unwrap_or(1.0);
        let zoomed = size.map(|length| (length as f64 * zoom).round_ties_even() as usize);
        let new_size = self.shape.map_or(zoomed, |[rows, columns]| [columns, rows]);
        let empty = [new_size, zoomed].into_iter().find(|size| size.contains(&0));
        if let Some([columns, rows]) = empty {
            bail!("the output would be empty: {rows} rows of {columns} columns");
        }
        let transform = match (self.rotate, &self.matrix) {
            (Some(degrees), _) => Affine2d::rotation(degrees, size, new_size),
            (_, Some(path)) => read_matrix(path)?,
            _ => Affine2d::zoom(size, zoomed),
        };
        Ok((transform, new_size))
    }

    fn options(&self) -> Options {
        let mode = match self.mode {
            Mode::Constant => resample::Mode::Constant,
            Mode::GridConstant => resample::Mode::GridConstant,
            Mode::Nearest => resample::Mode::Nearest,
            Mode::Mirror => resample::Mode::Mirror,
            Mode::Reflect => resample::Mode::Reflect,
            Mode::GridWrap => resample::Mode::GridWrap,
        };
        let order =
            if self.order == Order::Linear { resample::Order::Linear } else { resample::Order::Nearest };
        Options::default().order(order).mode(mode).fill(self.cval).weights(if self.exact {
            Weights::Exact
        } else {
            Weights::Hardware
        })
    }
}

fn read_matrix(path: &Path) -> Result<Affine2d> {
    let (table, name) = (files::read_table(path)?, path.display());
    let m: Vec<_> = table.values.iter().collect();
    match table.shape[..] {
        [2, 3] => {}
        [3, 3] => {
            let affine =
                m[6..].iter().zip([0.0, 0.0, 1.0]).all(|(value, wanted)| (value - wanted).abs() < 1e-12);
            ensure!(
                affine,
                "the last row of {name} is {:?}, and that of an affine matrix is [0, 0, 1]",
                &m[6..]
            );
        }
        _ => bail!("{name} has the shape {}, and a picture's matrix is 3 x 3 or 2 x 3", show(&table.shape)),
    }
    // The file has rows first, and cutex x.
    Ok(Affine2d::new([[m[4], m[3], m[5]], [m[1], m[0], m[2]]]))
}

impl Job {
    fn by_channels<C: Pixel>(&self, values: &[C]) -> Result<Vec<C>>
    where
        [C; 2]: Pixel,
        [C; 4]: Pixel,
    {
        match self.channels {
            1 => self.warp::<C, C>(values),
            2 => self.warp::<C, [C; 2]>(values),
            4 => self.warp::<C, [C; 4]>(values),
            // The texture unit has no texel of three channels.
            _ => {
                let mut padded = reserve(&[values.len() / 3, 4])?;
                padded.extend(values.chunks_exact(3).flat_map(|rgb| [rgb[0], rgb[1], rgb[2], C::zeroed()]));
                let (mut result, mut index) = (self.warp::<C, [C; 4]>(&padded)?, 0usize);
                result.retain(|_| {
                    index += 1;
                    !index.is_multiple_of(4)
                });
                Ok(result)
            }
        }
    }

    fn warp<C: Pod, P: Pixel>(&self, values: &[C]) -> Result<Vec<C>> {
        let mut output = Buffer2d::<P>::zeroed(&self.device, self.sizes[1])?;
        let input = Buffer2d::from_slice(&self.device, self.sizes[0], bytemuck::cast_slice::<C, P>(values))?;
        resample::warp(&input, &self.transform, &self.options, &mut output).map_err(|error| match error {
            cutex_ops::Error::Device(cutex::Error::TooLarge { .. }) => {
                anyhow!("{error}; --exact needs no texture")
            }
            other => other.into(),
        })?;
        Ok(bytemuck::cast_vec(output.to_vec()?))
    }
}

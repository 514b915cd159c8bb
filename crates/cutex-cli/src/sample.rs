//! `cutex sample`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use cutex::{
    Array, Border, Buffer1d, Clamp, D1, D2, D3, DeviceChoice, Mirror, Norm, Rank, Sampler, Wrap, f16,
};

use crate::array::{HostArray, Values, show};
use crate::files::{self, Output};

#[derive(clap::Args)]
pub struct Args {
    /// An npy or a grey PNG with 1 to 3 axes. 8- and 16-bit integers are read normalized
    texels: PathBuf,
    /// An npy or a text table, with a row for each sample and x first. Texel i spans i to i + 1
    coords: PathBuf,
    /// An .npy, which gets one float32 for each sample
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// How nearby texels become one value
    #[arg(long, value_enum, default_value = "linear", ignore_case = true)]
    filter: Filter,
    /// What lies beyond the edges. wrap and mirror need --normalized
    #[arg(long, value_enum, default_value = "clamp", ignore_case = true, requires_ifs = [("wrap", "normalized"), ("mirror", "normalized")])]
    address: Address,
    /// Coordinates span 0 to 1
    #[arg(long)]
    normalized: bool,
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
    let output = Output::new(&args.output, false)?;
    let (mut texels, coords) = (files::read_table(&args.texels)?, files::read_table(&args.coords)?);
    let (rank, name) = (texels.shape.len(), args.texels.display());
    ensure!(
        (1..=3).contains(&rank),
        "{name} has the shape {}, and a texture has 1 to 3 axes",
        show(&texels.shape)
    );
    let count = match coords.shape[..] {
        [count] if rank == 1 => count,
        [count, columns] if columns == rank => count,
        _ => bail!(
            "{} has the shape {}, but the texels have {rank} axes, so it must be N x {rank}",
            args.coords.display(),
            show(&coords.shape)
        ),
    };
    if let Values::F64(_) = texels.values {
        texels.values = texels.values.to_f32()?.into();
    }

    let device = crate::open(choice)?;
    let places: Vec<_> = coords.values.iter().map(|value| value as f32).collect();
    let coordinates = Buffer1d::from_slice(&device, places.len(), &places)?;
    let mut out = Buffer1d::zeroed(&device, count)?;
    let size: [usize; 3] =
        std::array::from_fn(|axis| texels.shape.iter().rev().nth(axis).copied().unwrap_or(1));
    let plain = Sampler::with_filter(if args.filter == Filter::Linear {
        cutex::Filter::Linear
    } else {
        cutex::Filter::Point
    });

    // The types of the texture follow the file and the flags.
    macro_rules! sample {
        ($texel:ty, $values:expr) => {
            match rank {
                1 => sample!($texel, $values, D1),
                2 => sample!($texel, $values, D2),
                _ => sample!($texel, $values, D3),
            }
        };
        ($texel:ty, $values:expr, $kind:ty) => {{
            let array = Array::<$kind, _>::from_slice(&device, <$kind>::trim(size), $values)?;
            if args.normalized {
                cutex_ops::sample(
                    array.texture_as::<$texel, _>(args.address.normalized(plain))?,
                    &coordinates,
                    &mut out,
                )?
            } else {
                cutex_ops::sample(
                    array.texture_as::<$texel, _>(args.address.in_texels(plain)?)?,
                    &coordinates,
                    &mut out,
                )?
            }
        }};
    }
    match &texels.values {
        Values::F32(values) => sample!(f32, values),
        Values::F16(values) => sample!(f16, values),
        Values::U8(values) => sample!(Norm<u8>, values),
        Values::I8(values) => sample!(Norm<i8>, values),
        Values::U16(values) => sample!(Norm<u16>, values),
        Values::I16(values) => sample!(Norm<i16>, values),
        other => bail!(
            "{name} holds {}, which the texture unit cannot give as floats: save it as float32",
            other.type_name()
        ),
    }
    output.write(&HostArray { shape: vec![count], values: out.to_vec()?.into() })?;
    let weights = if args.filter == Filter::Linear { "hardware weights" } else { "no weights" };
    Ok(format!(
        "{}: {count} samples of {} {}, {weights}, on {device}",
        args.output.display(),
        show(&texels.shape),
        texels.values.type_name()
    ))
}

impl Address {
    fn normalized(self, sampler: Sampler) -> Sampler<cutex::Filtered, cutex::Normalized> {
        let sampler = sampler.normalized();
        match self {
            Self::Clamp => sampler.address(Clamp),
            Self::Border => sampler.address(Border),
            Self::Wrap => sampler.address(Wrap),
            Self::Mirror => sampler.address(Mirror),
        }
    }

    fn in_texels(self, sampler: Sampler) -> Result<Sampler> {
        match self {
            Self::Clamp => Ok(sampler.address(Clamp)),
            Self::Border => Ok(sampler.address(Border)),
            Self::Wrap | Self::Mirror => bail!("--address wrap and mirror need --normalized"),
        }
    }
}

//! `cutex sample`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use cutex::{
    Array, Border, Buffer1d, Clamp, D1, D2, D3, DeviceChoice, Mirror, Norm, Rank, Sampler, Wrap, f16,
};

use crate::files::{self, Header, Output};
use crate::number::Number;
use crate::shape::Shape;

#[derive(clap::Args)]
pub struct Args {
    /// An array or a grey picture with 1 to 3 axes. 8- and 16-bit integers are read normalized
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
    let output = Output::npy(&args.output)?.apart_from(&[Some(&args.texels), Some(&args.coords)])?;
    let (mut texels, mut coords) =
        (files::open_table(&args.texels)?.grey()?, files::open_table(&args.coords)?.grey()?);
    let (rank, name) = (texels.shape.axes.len(), args.texels.display());
    ensure!((1..=3).contains(&rank), "{name} has the shape {}, and a texture has 1 to 3 axes", texels.shape);
    let count = match coords.shape.axes[..] {
        [count] if rank == 1 => count,
        [count, columns] if columns == rank => count,
        _ => bail!(
            "{} has the shape {}, but the texels have {rank} axes, so it must be N x {rank}",
            args.coords.display(),
            coords.shape
        ),
    };

    let device = crate::open(choice)?;
    let places: Vec<_> = coords.read_all::<f64>()?.into_iter().map(|value| value as f32).collect();
    let coordinates = Buffer1d::from_slice(&device, places.len(), &places)?;
    let mut out = Buffer1d::zeroed(&device, count)?;
    let size = texels.shape.size();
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
    let number = if texels.number == Number::F64 { Number::F32 } else { texels.number };
    match number {
        Number::F32 => sample!(f32, &texels.read_all::<f32>()?),
        Number::F16 => sample!(f16, &texels.read_all::<f16>()?),
        Number::U8 => sample!(Norm<u8>, &texels.read_all::<u8>()?),
        Number::I8 => sample!(Norm<i8>, &texels.read_all::<i8>()?),
        Number::U16 => sample!(Norm<u16>, &texels.read_all::<u16>()?),
        Number::I16 => sample!(Norm<i16>, &texels.read_all::<i16>()?),
        other => bail!(
            "{name} holds {}, which the texture unit cannot give as floats: save it as float32",
            other.name()
        ),
    }
    let shape = Shape::new(&[count], 1);
    let mut writer = output.create(Header {
        shape: shape.clone(),
        number: Number::F32,
        placement: None,
        stretch: false,
    })?;
    writer.write(&shape.whole(), Number::F32, bytemuck::cast_slice(&out.to_vec()?))?;
    writer.finish()?;
    let weights = if args.filter == Filter::Linear { "hardware weights" } else { "no weights" };
    Ok(format!(
        "{}: {count} samples of {} {}, {weights}, on {device}",
        args.output.display(),
        texels.shape,
        number.name()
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
